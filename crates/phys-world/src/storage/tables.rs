//! The columns of each archetype that holds bodies, as plain slices.

use hecs::{Archetype, ArchetypeColumn, Component, World};
use phys_contact::{Filter, MaterialId};
use phys_lanes::prefetch;

use super::{PerArchetype, Row, roster::Member};
use crate::{
    Active, AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Shape, StepError,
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
            intervals: Option<ArchetypeColumn<'w, Active>>,
            $($name: ArchetypeColumn<'w, $type>),*
        }

        pub(crate) struct Table<'a> {
            /// Entity ids, without their generations.
            pub(super) entities: &'a [u32],
            pub(super) ids: &'a [BodyId],
            /// Empty if the archetype has none.
            pub(super) pushes: &'a [Wrench],
            intervals: &'a [Active],
            $(pub(super) $name: &'a [$type]),*
        }

        impl<'w> Guards<'w> {
            fn of(archetype: &'w Archetype, ids: ArchetypeColumn<'w, BodyId>) -> Result<Self, StepError> {
                Ok(Self {
                    $($name: column(archetype, ids[0])?,)*
                    entities: archetype.ids(),
                    pushes: archetype.get::<&Wrench>(),
                    intervals: archetype.get::<&Active>(),
                    ids,
                })
            }

            fn table(&self) -> Table<'_> {
                Table {
                    entities: self.entities,
                    ids: &self.ids,
                    pushes: self.pushes.as_deref().unwrap_or_default(),
                    intervals: self.intervals.as_deref().unwrap_or_default(),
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
pub(crate) struct Borrows<'w>(PerArchetype<Guards<'w>>);

impl<'w> Borrows<'w> {
    pub(crate) fn of(world: &'w World) -> Result<Self, StepError> {
        let guards = archetypes(world)
            .filter_map(|archetype| Some(Guards::of(archetype, archetype.get::<&BodyId>()?)));
        guards.collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn tables(&self) -> PerArchetype<Table<'_>> {
        self.0.iter().map(Guards::table).collect()
    }
}

pub(crate) struct Tables<'a>(pub(crate) &'a [Table<'a>]);

impl<'a> Tables<'a> {
    #[inline(always)]
    pub(crate) fn row(&self, member: &Member) -> Row<'a> {
        self.row_at(member.place())
    }

    #[inline(always)]
    pub(crate) fn row_at(&self, [table, row]: [usize; 2]) -> Row<'a> {
        self.0[table].row(row)
    }

    /// Fetches the columns that [`Row::body`] reads.
    #[inline(always)]
    pub(crate) fn prefetch(&self, [table, row]: [usize; 2]) {
        let table = &self.0[table];
        prefetch(table.positions, row);
        prefetch(table.velocities, row);
        prefetch(table.spins, row);
        prefetch(table.shapes, row);
        prefetch(table.masses, row);
        prefetch(table.filters, row);
        prefetch(table.materials, row);
        prefetch(table.motions, row);
    }

    #[inline]
    pub(crate) fn push(&self, member: &Member) -> Wrench {
        self.0[member.table as usize].pushes.get(member.row as usize).copied().unwrap_or_default()
    }

    /// False for a wall outside its interval.
    pub(crate) fn is_on(&self, member: &Member) -> bool {
        self.0[member.table as usize].intervals.get(member.row as usize).is_none_or(Active::is_on)
    }

    pub(crate) fn any_pushed(&self) -> bool {
        self.0.iter().any(|table| !table.pushes.is_empty())
    }
}

impl<'a> Table<'a> {
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Row<'a> {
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
}
