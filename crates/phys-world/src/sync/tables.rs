//! The columns of each archetype that holds bodies, as plain slices.

use std::ops::Range;

use hecs::{Archetype, ArchetypeColumn, Component, Entity, World};
use phys_contact::{Filter, MaterialId, Wrench};
use phys_tasks::prelude::*;

use super::row::Row;
use crate::{
    Active, AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Shape, StepError,
    Velocity,
};

/// One item for each archetype. Most worlds have few, and then it takes no allocation.
pub(super) type PerArchetype<T> = smallvec::SmallVec<[T; 8]>;

/// The fewest rows that are worth a task.
pub(crate) const CHUNK: usize = 1024;

/// A body, and where hecs now keeps it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) id: BodyId,
    pub(crate) entity: Entity,
    pub(super) table: usize,
    pub(super) row: usize,
}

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
            handles: &'w [u32],
            ids: ArchetypeColumn<'w, BodyId>,
            pushes: Option<ArchetypeColumn<'w, Wrench>>,
            intervals: Option<ArchetypeColumn<'w, Active>>,
            $($name: ArchetypeColumn<'w, $type>),*
        }

        pub(crate) struct Table<'a> {
            /// The indices of the entities.
            pub(super) handles: &'a [u32],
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
                    handles: archetype.ids(),
                    pushes: archetype.get::<&Wrench>(),
                    intervals: archetype.get::<&Active>(),
                    ids,
                })
            }

            fn table(&self) -> Table<'_> {
                Table {
                    handles: self.handles,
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
        self.0[member.table].row(member.row)
    }

    /// False for a wall outside its interval.
    pub(crate) fn is_on(&self, member: &Member) -> bool {
        self.0[member.table].intervals.get(member.row).is_none_or(Active::is_on)
    }

    /// Each table's number, with each run of its rows that makes a task.
    pub(super) fn chunks(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.0.iter().enumerate().flat_map(|(number, table)| {
            let count = table.ids.len();
            (0..count).step_by(CHUNK).map(move |first| (number, first..count.min(first + CHUNK)))
        })
    }

    /// Every row, in no order that a result may depend on.
    pub(crate) fn rows(&self) -> impl ParallelIterator<Item = Row<'a>> {
        let rows = |table: &'a Table<'a>| {
            (0..table.ids.len()).into_par_iter().with_min_len(CHUNK).map(move |row| table.row(row))
        };
        self.0.par_iter().flat_map(rows)
    }

    /// Every body of `world`, planes and meshes too, in order of id.
    pub(crate) fn members(&self, world: &World) -> Result<Vec<Member>, StepError> {
        // A query visits archetypes and rows in the order of the tables.
        let places = self.chunks().flat_map(|(table, rows)| rows.map(move |row| (table, row)));
        let mut query = world.query::<(Entity, &BodyId)>();
        let mut members = Vec::with_capacity(query.iter().len());
        members.extend(query.iter().zip(places).map(|((entity, &id), (table, row))| Member {
            id,
            entity,
            table,
            row,
        }));
        members.par_sort_unstable_by_key(|member| member.id);
        match members.windows(2).find(|pair| pair[0].id == pair[1].id) {
            Some(twins) => Err(StepError::DuplicateId(twins[0].id)),
            None => Ok(members),
        }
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
