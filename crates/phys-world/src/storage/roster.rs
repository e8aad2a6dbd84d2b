//! The bodies in order of id, and where hecs keeps each.
//!
//! A sphere's place in that order is its *index*. Everything downstream goes by index, so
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

#[derive(Debug, Default)]
pub(crate) struct Roster {
    pub(crate) spheres: Vec<Member>,
    pub(crate) obstacles: Vec<Member>,
    /// For each row of each table, its sphere's index. An obstacle's lies past the last sphere.
    pub(super) indices: Vec<Vec<u32>>,
}

impl Roster {
    pub(crate) fn of(world: &World, tables: &Tables) -> Result<Self, StepError> {
        let indices: Vec<_> =
            tables.0.iter().map(|table| vec![u32::MAX; table.ids.len()]).collect();
        let mut spheres = Vec::with_capacity(indices.iter().map(Vec::len).sum());
        // A query visits archetypes and rows in the order of the tables.
        let places = (0..)
            .zip(&tables.0)
            .flat_map(|(table, rows)| (0..rows.ids.len() as u32).map(move |row| (table, row)));
        let mut query = world.query::<(Entity, &BodyId)>();
        spheres.extend(query.iter().zip(places).map(|((entity, &id), (table, row))| Member {
            id,
            entity,
            table,
            row,
        }));
        spheres.par_sort_unstable_by_key(|member| member.id);
        if let Some(twins) = spheres.windows(2).find(|pair| pair[0].id == pair[1].id) {
            return Err(StepError::DuplicateId(twins[0].id));
        }

        let obstacles =
            spheres.extract_if(.., |member| tables.row(member).shape.surface().is_some()).collect();
        let mut roster = Self { spheres, obstacles, indices };
        for (index, member) in (0..).zip(&roster.spheres) {
            roster.indices[member.table as usize][member.row as usize] = index;
        }
        debug_assert!(roster.matches(tables));
        Ok(roster)
    }

    /// Whether every body is still where it was, and there are no others.
    pub(crate) fn matches(&self, tables: &Tables) -> bool {
        let is_in_place = |member: &Member, is_sphere: bool| {
            let (table, row) = (&tables.0[member.table as usize], member.row as usize);
            table.ids[row] == member.id
                && table.entities[row] == member.entity.id()
                && table.shapes[row].surface().is_none() == is_sphere
        };
        self.indices.iter().map(Vec::len).eq(tables.0.iter().map(|table| table.ids.len()))
            && self.obstacles.iter().all(|member| is_in_place(member, false))
            && self
                .spheres
                .par_chunks(CHUNK)
                .all(|members| members.iter().all(|member| is_in_place(member, true)))
    }

    pub(crate) fn has_same_spheres(&self, other: &Self) -> bool {
        self.spheres.iter().map(|member| member.id).eq(other.spheres.iter().map(|member| member.id))
    }

    pub(crate) fn index_of(&self, id: BodyId) -> Option<usize> {
        self.spheres.binary_search_by_key(&id, |member| member.id).ok()
    }

    pub(crate) fn member(&self, collider: Collider) -> Option<Member> {
        match collider {
            Collider::Body(index) => self.spheres.get(index).copied(),
            Collider::Obstacle(index) => self.obstacles.get(index).copied(),
            _ => None,
        }
    }
}
