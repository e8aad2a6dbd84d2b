//! The bodies in order of id, and where hecs keeps each.
//!
//! The place of a sphere, a box or a capsule in that order is its *index*. Everything downstream goes by index, so
//! unrelated entities and components cannot change a result.

use hecs::{Entity, World};
use phys_contact::Collider;
use rayon::prelude::*;

use super::{CHUNK, Tables};
use crate::{BodyId, StepError};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) id: BodyId,
    pub(crate) entity: Entity,
    pub(super) table: u32,
    pub(super) row: u32,
}

impl Member {
    #[inline(always)]
    pub(super) fn place(&self) -> [usize; 2] {
        [self.table as usize, self.row as usize]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Roster {
    pub(crate) bodies: Vec<Member>,
    pub(crate) obstacles: Vec<Member>,
    /// For each row of each table, its body's index. An obstacle's lies past the last body.
    pub(super) indices: Vec<Vec<u32>>,
    /// The table and the row of the first body, if the others follow it in order, as they often do.
    run: Option<[usize; 2]>,
}

impl Roster {
    pub(crate) fn of(world: &World, tables: &Tables) -> Result<Self, StepError> {
        let indices: Vec<_> =
            tables.0.iter().map(|table| vec![u32::MAX; table.ids.len()]).collect();
        let mut bodies = Vec::with_capacity(indices.iter().map(Vec::len).sum());
        // A query visits archetypes and rows in the order of the tables.
        let places = (0..)
            .zip(tables.0)
            .flat_map(|(table, rows)| (0..rows.ids.len() as u32).map(move |row| (table, row)));
        let mut query = world.query::<(Entity, &BodyId)>();
        bodies.extend(query.iter().zip(places).map(|((entity, &id), (table, row))| Member {
            id,
            entity,
            table,
            row,
        }));
        bodies.par_sort_unstable_by_key(|member| member.id);
        if let Some(twins) = bodies.windows(2).find(|pair| pair[0].id == pair[1].id) {
            return Err(StepError::DuplicateId(twins[0].id));
        }

        let obstacles =
            bodies.extract_if(.., |member| tables.row(member).shape.surface().is_some()).collect();
        let follows =
            |pair: &[Member]| (pair[0].table, pair[0].row + 1) == (pair[1].table, pair[1].row);
        let run = bodies.first().filter(|_| bodies.windows(2).all(follows)).map(Member::place);
        let mut roster = Self { bodies, obstacles, indices, run };
        for (index, member) in (0..).zip(&roster.bodies) {
            roster.indices[member.table as usize][member.row as usize] = index;
        }
        debug_assert!(roster.matches(tables));
        Ok(roster)
    }

    /// Only the order of some bodies, which no world matches.
    pub(crate) fn of_ids(ids: impl Iterator<Item = BodyId>) -> Self {
        let member = |id| Member { id, entity: Entity::DANGLING, table: 0, row: 0 };
        Self { bodies: ids.map(member).collect(), ..Self::default() }
    }

    /// The table and the row of a body. A run saves a look at the list, which may miss the cache.
    #[inline(always)]
    pub(crate) fn place(&self, index: usize) -> [usize; 2] {
        self.run.map_or_else(|| self.bodies[index].place(), |[table, first]| [table, first + index])
    }

    /// Whether every body is still where it was, and there are no others.
    pub(crate) fn matches(&self, tables: &Tables) -> bool {
        let is_in_place = |member: &Member, is_body: bool| {
            let (table, row) = (&tables.0[member.table as usize], member.row as usize);
            table.ids[row] == member.id
                && table.entities[row] == member.entity.id()
                && table.shapes[row].surface().is_none() == is_body
        };
        self.indices.iter().map(Vec::len).eq(tables.0.iter().map(|table| table.ids.len()))
            && self.obstacles.iter().all(|member| is_in_place(member, false))
            && self
                .bodies
                .par_chunks(CHUNK)
                .all(|members| members.iter().all(|member| is_in_place(member, true)))
    }

    pub(crate) fn has_same_bodies(&self, other: &Self) -> bool {
        self.bodies.iter().map(|member| member.id).eq(other.bodies.iter().map(|member| member.id))
    }

    /// Finds the index of an entity.
    pub(crate) fn by_entity(&self) -> impl Fn(Entity) -> Option<u32> + Sync {
        let highest = self.bodies.iter().map(|member| member.entity.id() as usize).max();
        let mut indices = vec![u32::MAX; highest.map_or(0, |id| id + 1)];
        (0..)
            .zip(&self.bodies)
            .for_each(|(index, member)| indices[member.entity.id() as usize] = index);
        move |entity| {
            let index = *indices.get(entity.id() as usize)?;
            (self.bodies.get(index as usize)?.entity == entity).then_some(index)
        }
    }

    pub(crate) fn index_of(&self, id: BodyId) -> Option<usize> {
        self.bodies.binary_search_by_key(&id, |member| member.id).ok()
    }

    /// Of a body or an obstacle.
    pub(crate) fn entity_of(&self, id: BodyId) -> Option<Entity> {
        let find = |members: &[Member]| {
            Some(members[members.binary_search_by_key(&id, |member| member.id).ok()?].entity)
        };
        find(&self.obstacles).or_else(|| find(&self.bodies))
    }

    pub(crate) fn member(&self, collider: Collider) -> Option<Member> {
        match collider {
            Collider::Body(index) => self.bodies.get(index).copied(),
            Collider::Obstacle(index) => self.obstacles.get(index).copied(),
            _ => None,
        }
    }
}
