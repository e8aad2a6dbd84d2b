//! The columns of each archetype that holds bodies, as plain slices.

use glam::{DQuat, DVec3};
use hecs::{Archetype, ArchetypeColumn, Component, World};
use phys_contact::{Body, Filter, MaterialId, Materials, Obstacle, longest_substep};
use phys_core::{InvalidValue, check, tolerance};
use phys_lanes::prefetch;
use rayon::prelude::*;

use super::{CHUNK, roster::Member};
use crate::{
    AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Settings, Shape, StepError,
    Velocity, Wrench,
};

/// The archetypes with bodies in them, in the order that tables are numbered.
pub(super) fn archetypes(world: &World) -> impl Iterator<Item = &Archetype> {
    world.archetypes().filter(|archetype| archetype.has::<BodyId>() && !archetype.is_empty())
}

fn column<'w, T: Component>(
    archetype: &'w Archetype,
    id: BodyId,
) -> Result<ArchetypeColumn<'w, T>, StepError> {
    let component = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    archetype.get::<&T>().ok_or(StepError::MissingComponent { id, component })
}

/// hecs hands out each column behind a guard that cannot cross threads. So every column is named
/// twice: once as a guard, and once as the slice that threads share.
macro_rules! columns {
    ($($name:ident: $type:ty),*) => {
        struct Guards<'w> {
            entities: &'w [u32],
            ids: ArchetypeColumn<'w, BodyId>,
            pushes: Option<ArchetypeColumn<'w, Wrench>>,
            $($name: ArchetypeColumn<'w, $type>),*
        }

        pub(super) struct Table<'a> {
            /// Entity ids, without their generations.
            pub(super) entities: &'a [u32],
            pub(super) ids: &'a [BodyId],
            /// Empty if the archetype has none.
            pushes: &'a [Wrench],
            $(pub(super) $name: &'a [$type]),*
        }

        impl<'w> Guards<'w> {
            fn of(archetype: &'w Archetype, ids: ArchetypeColumn<'w, BodyId>) -> Result<Self, StepError> {
                Ok(Self {
                    $($name: column(archetype, ids[0])?,)*
                    entities: archetype.ids(),
                    pushes: archetype.get::<&Wrench>(),
                    ids,
                })
            }

            fn table(&self) -> Table<'_> {
                Table {
                    entities: self.entities,
                    ids: &self.ids,
                    pushes: self.pushes.as_deref().unwrap_or_default(),
                    $($name: &self.$name),*
                }
            }
        }
    };
}

columns!(
    positions: Position,
    orientations: Orientation,
    velocities: Velocity,
    spins: AngularVelocity,
    masses: Mass,
    shapes: Shape,
    materials: MaterialId,
    filters: Filter,
    motions: Motion
);

/// Shared borrows of every body's components.
pub(crate) struct Borrows<'w>(Vec<Guards<'w>>);

impl<'w> Borrows<'w> {
    pub(crate) fn of(world: &'w World) -> Result<Self, StepError> {
        let guards = archetypes(world)
            .filter_map(|archetype| Some(Guards::of(archetype, archetype.get::<&BodyId>()?)));
        guards.collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn tables(&self) -> Tables<'_> {
        Tables(self.0.iter().map(Guards::table).collect())
    }
}

pub(crate) struct Tables<'a>(pub(super) Vec<Table<'a>>);

impl<'a> Tables<'a> {
    #[inline(always)]
    pub(crate) fn row(&self, member: &Member) -> Row<'a> {
        self.0[member.table as usize].row(member.row as usize)
    }

    /// Fetches the wide columns that [`Row::body`] reads.
    #[inline(always)]
    pub(crate) fn prefetch(&self, member: &Member) {
        let (table, row) = (&self.0[member.table as usize], member.row as usize);
        prefetch(table.positions, row);
        prefetch(table.velocities, row);
        prefetch(table.spins, row);
        prefetch(table.shapes, row);
        prefetch(table.masses, row);
        prefetch(table.filters, row);
    }

    #[inline]
    pub(crate) fn push(&self, member: &Member) -> Wrench {
        self.0[member.table as usize].pushes.get(member.row as usize).copied().unwrap_or_default()
    }

    pub(crate) fn any_pushed(&self) -> bool {
        self.0.iter().any(|table| !table.pushes.is_empty())
    }

    /// Checks every body. Returns the longest substep that keeps all their resting contacts firm.
    pub(crate) fn survey(
        &self,
        settings: &Settings,
        materials: &Materials,
    ) -> Result<f64, StepError> {
        let mut contact_substep = f64::INFINITY;
        for table in &self.0 {
            let chunks = (0..table.ids.len()).into_par_iter().step_by(CHUNK);
            let substeps = chunks.map(|first| {
                table.survey(first..table.ids.len().min(first + CHUNK), settings, materials)
            });
            contact_substep =
                contact_substep.min(substeps.reduce(|| Ok(f64::INFINITY), |a, b| Ok(a?.min(b?)))?);
        }
        Ok(contact_substep)
    }
}

impl<'a> Table<'a> {
    #[inline(always)]
    fn row(&self, row: usize) -> Row<'a> {
        Row {
            position: self.positions[row].0,
            orientation: self.orientations[row].0,
            velocity: self.velocities[row].0,
            spin: self.spins[row].0,
            mass: self.masses[row].0,
            shape: &self.shapes[row],
            material: self.materials[row],
            filter: self.filters[row],
            motion: self.motions[row],
        }
    }

    fn survey(
        &self,
        rows: std::ops::Range<usize>,
        settings: &Settings,
        materials: &Materials,
    ) -> Result<f64, StepError> {
        let field = settings.field(DVec3::ZERO);
        let (mut least_radius, mut pushed_substep) = (f64::INFINITY, f64::INFINITY);
        for index in rows {
            let (row, blame) =
                (self.row(index), |reason| StepError::InvalidBody { id: self.ids[index], reason });
            row.check(materials).map_err(blame)?;
            if row.motion != Motion::Dynamic {
                continue;
            }
            least_radius = least_radius.min(row.radius());
            if let Some(push) = self.pushes.get(index) {
                let acceleration =
                    check::bounded("force over mass", push.force / row.mass).map_err(blame)?;
                pushed_substep = pushed_substep
                    .min(longest_substep(row.radius(), (field + acceleration).length()));
            }
        }
        Ok(pushed_substep.min(longest_substep(least_radius, field.length())))
    }
}

/// One body's components.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) position: DVec3,
    pub(crate) orientation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    pub(crate) mass: f64,
    pub(crate) shape: &'a Shape,
    pub(crate) material: MaterialId,
    pub(crate) filter: Filter,
    pub(crate) motion: Motion,
}

impl Row<'_> {
    #[inline(always)]
    pub(crate) fn check(&self, materials: &Materials) -> Result<(), InvalidValue> {
        check::bounded("position", self.position)?;
        check::bounded("velocity", self.velocity)?;
        check::bounded("angular_velocity", self.spin)?;
        materials.check(self.material)?;
        let is_rotation = (self.orientation.length_squared() - 1.0).abs() <= tolerance::UNIT_LENGTH;
        if !is_rotation {
            return Err(InvalidValue::new(
                "orientation",
                "a unit quaternion",
                self.orientation.to_array(),
            ));
        }
        if self.shape.surface().is_some() && self.motion != Motion::Fixed {
            return Err(InvalidValue::new(
                "motion",
                "fixed for a plane, a container or a mesh",
                self.motion,
            ));
        }
        Ok(())
    }

    /// Zero for what is not a sphere.
    #[inline(always)]
    pub(crate) fn radius(&self) -> f64 {
        self.shape.sphere_radius().unwrap_or_default()
    }

    /// The sphere as the solver takes it, with the acceleration of gravity and drag.
    #[inline(always)]
    pub(crate) fn body(&self, settings: &Settings) -> Body {
        let mass = if self.motion == Motion::Dynamic { self.mass } else { f64::INFINITY };
        let mut body = Body::checked_sphere(self.radius(), mass);
        (body.position, body.material, body.filter) = (self.position, self.material, self.filter);
        if self.motion != Motion::Fixed {
            (body.velocity, body.spin) = (self.velocity, self.spin);
        }
        if self.motion == Motion::Dynamic {
            body.acceleration = settings.field(self.velocity);
        }
        body
    }

    pub(crate) fn obstacle(&self) -> Option<Obstacle> {
        let mut obstacle = Obstacle::new(self.shape.surface()?.clone());
        (obstacle.position, obstacle.orientation) = (self.position, self.orientation.normalize());
        (obstacle.material, obstacle.filter) = (self.material, self.filter);
        Some(obstacle)
    }
}
