//! The paths of all bodies, as they stand between rounds.

use phys_collide::Path;

use super::{
    clocks::{Clock, Clocks},
    supports::Support,
};
use crate::{
    Rules,
    bodies::{BLOCK, Bodies},
    solver::Surroundings,
    solver_body::SolverBody,
    timing::Substep,
};

pub(super) struct Predictor<'a> {
    pub(super) at: Surroundings<'a>,
    pub(super) store: &'a Bodies,
    pub(super) solver_bodies: &'a [SolverBody],
    /// By block.
    pub(super) clocks: &'a [Clocks],
    /// Those that are struck together, while a round is resolved.
    pub(super) supports: &'a [Support],
    pub(super) rules: Rules,
    pub(super) substep: Substep,
}

impl Predictor<'_> {
    #[inline(always)]
    pub(super) fn clock(&self, slot: u32) -> Clock {
        self.clocks[slot as usize / BLOCK].get(slot as usize % BLOCK)
    }

    #[inline(always)]
    pub(super) fn solver_body(&self, slot: u32) -> &SolverBody {
        &self.solver_bodies[slot as usize]
    }

    /// What is left of a body's path, and when that starts.
    #[inline]
    pub(super) fn remainder(&self, slot: u32) -> (Path, f64) {
        let from = self.clock(slot).time;
        (self.store.path(slot).at(from - self.substep.duration), from)
    }
}
