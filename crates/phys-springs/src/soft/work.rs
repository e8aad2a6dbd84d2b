//! The memory that each deformable's solvers keep from one step to the next.

use std::sync::Arc;

use glam::DVec3;
use phys_core::integrate::{Scratch, State};

use super::{air::Air, inflation::Inflation, regions::Regions};
use crate::{
    Convergence, Effort,
    embedding::TieSprings,
    fabric::columns::Columns,
    implicit::{Newton, System},
    pattern::Pattern,
};

#[derive(Default)]
pub(super) struct Work {
    pub(super) positions: Columns,
    /// Where each point was at the start of the substep.
    pub(super) starts: Columns,
    /// The body's own, but that borne pins have a mass.
    pub(super) inverse_masses: Vec<f64>,
    pub(super) regions: Regions,
    pub(super) air: Air,
    pub(super) inflation: Inflation,
    pub(super) ties: TieSprings,
    pub(super) explicit: Explicit,
    /// Its island's, if it is the first implicit member there.
    pub(super) implicit: Option<Box<Implicit>>,
    /// Where each pin is at the end of the substep.
    pub(super) pins: Vec<DVec3>,
}

/// The implicit members of an island, and its bodies, as one system of equations.
#[derive(Default)]
pub(super) struct Implicit {
    /// Those that the system's parts were made from.
    pub(super) patterns: Vec<Arc<Pattern>>,
    /// Each part's member, and its first node.
    pub(super) places: Vec<[usize; 2]>,
    pub(super) convergence: Convergence,
    pub(super) system: System,
    pub(super) newton: Newton,
    pub(super) effort: Effort,
}

/// The state of each point in the explicit solver.
#[derive(Default)]
pub(super) struct Explicit {
    pub(super) states: Vec<(State<DVec3>, Scratch<DVec3>)>,
    pub(super) velocities: Columns,
    pub(super) forces: Columns,
    /// Whether contact moved each slot in the last substep.
    pub(super) touched: Vec<bool>,
    pub(super) leaps: bool,
    /// Whether every velocity is that of the middle of the last substep, and not just the touched ones.
    pub(super) lags: bool,
}

impl Explicit {
    pub(super) fn load(
        &mut self,
        positions: &[DVec3],
        velocity: impl Fn(usize) -> DVec3,
        touched: &[bool],
        is_borne: bool,
    ) {
        touched.clone_into(&mut self.touched);
        self.touched.resize(positions.len(), false);
        (self.leaps, self.lags) = (is_borne || touched.contains(&true), false);
        self.velocities.fill(positions.len(), &velocity);
        self.forces.fill(positions.len(), |_| DVec3::ZERO);
        self.states.clear();
        self.states.extend(positions.iter().enumerate().map(|(slot, &position)| {
            let state = State { position, velocity: velocity(slot) };
            (state, Scratch::new(&state))
        }));
    }

    /// A point that contact has moved takes the velocity of that move.
    pub(super) fn follow(&mut self, positions: &Columns, starts: &Columns, h: f64) {
        for (slot, ((state, _), touched)) in
            self.states.iter_mut().zip(&mut self.touched).enumerate()
        {
            let position = positions.get(slot);
            *touched = position != state.position;
            if *touched {
                *state = State { position, velocity: (position - starts.get(slot)) / h };
                self.velocities.set(slot, state.velocity);
                self.leaps = true;
            }
        }
    }

    pub(super) fn velocity(&self, slot: usize) -> DVec3 {
        self.states[slot].0.velocity
    }
}
