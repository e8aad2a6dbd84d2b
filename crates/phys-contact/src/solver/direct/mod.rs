//! The direct solve, for islands that Gauss-Seidel is slow on: tall stacks, and heavy things on light ones.
//!
//! The contacts leave their lanes as [`Patch`]es, and come back with new impulses.

mod contact;
mod hot_spots;
mod island;
mod newton;
mod order;
mod patch;
mod spatial;

use phys_tasks::prelude::*;

use self::island::Room;
pub(super) use self::patch::{Patch, Source};
use super::progress::Progress;
use crate::{bodies::Bodies, scratch::PerThread, solver_body::SolverBody};

#[derive(Debug, Default)]
pub(super) struct Direct {
    patches: Vec<Patch>,
    rooms: PerThread<Room>,
}

impl Direct {
    pub(super) fn clear(&mut self) {
        self.patches.clear();
    }

    pub(super) fn add(&mut self, patches: &[Patch]) {
        let numbered = patches.iter().zip(self.patches.len() as u32..);
        self.patches.extend(numbered.map(|(patch, number)| Patch { number, ..*patch }));
    }

    /// After a [solve](Self::solve), in the order that they were added.
    pub(super) fn patches(&self) -> &[Patch] {
        &self.patches
    }

    /// Finds what impulses it can, and tells the islands how far it got.
    pub(super) fn solve(
        &mut self,
        store: &Bodies,
        bodies: &mut [SolverBody],
        islands: &mut [Progress],
    ) {
        self.for_each_island(&|room, patches| {
            room.solve(patches, &islands[patches[0].island as usize], store, bodies)
        });
        self.patches.par_sort_unstable_by_key(|patch| patch.number);
        for room in self.rooms.iter_mut() {
            for (island, has_converged) in room.solved.drain(..) {
                islands[island as usize].restart(!has_converged);
            }
            for (slot, [velocity, rim]) in room.gains.drain(..) {
                let body = &mut bodies[slot as usize];
                body.linear.set_vector(body.linear.vector() + velocity);
                body.angular.set_vector(body.angular.vector() + rim);
                body.is_held = true;
            }
        }
    }

    /// Moves bodies out of their overlaps. The patches' biases must be distances.
    pub(super) fn separate(
        &mut self,
        store: &Bodies,
        bodies: &mut [SolverBody],
        islands: &[Progress],
    ) {
        self.for_each_island(&|room, patches| {
            room.separate(patches, &islands[patches[0].island as usize], store)
        });
        for (slot, [shift, turn]) in self.rooms.iter_mut().flat_map(|room| room.gains.drain(..)) {
            let body = &mut bodies[slot as usize];
            body.place.set_vector(body.place.vector() + shift);
            body.turn += turn;
            body.is_held = true;
        }
    }

    fn for_each_island(&mut self, visit: &(dyn Fn(&mut Room, &mut [Patch]) + Sync)) {
        let _span = tracing::debug_span!("direct", contacts = self.patches.len()).entered();
        self.rooms.fit();
        self.patches.par_sort_unstable_by_key(|patch| (patch.island, patch.number));
        self.patches.par_for_each_run(
            1,
            |a, b| a.island == b.island,
            |patches| self.rooms.with(|room| visit(room, patches)),
        );
    }
}
