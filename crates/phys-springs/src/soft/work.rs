//! The memory that each deformable's solvers keep from one step to the next.

use std::sync::Arc;

use glam::DVec3;
use phys_core::integrate::{Scratch, State};

use phys_tasks::prelude::*;

use super::{air::Air, inflation::Inflation, regions::Regions};
use crate::{
    Convergence, Deformable, Effort, Method,
    embedding::TieSprings,
    fabric::columns::Columns,
    implicit::{Newton, System},
    pattern::Pattern,
    tethers::Tethers,
};

const CHUNK: usize = 4096;

#[derive(Default)]
pub(super) struct Work {
    pub(super) positions: Columns,
    /// Where each point was at the start of the substep.
    pub(super) starts: Columns,
    /// Each point's move before it met its walls. Empty if it has none, or nothing else pushes it.
    pub(super) unwalled: Columns,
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
    pub(super) ending: Ending,
}

/// What a step leaves for its deformable, beside the moves of the points.
#[derive(Default)]
pub(super) struct Ending {
    /// The last substep.
    pub(super) h: f64,
    pub(super) firmness: f64,
    pub(super) method: Method,
    pub(super) effort: Effort,
    pub(super) may_be_sunk: bool,
    pub(super) attachments: Vec<DVec3>,
    pub(super) tethers: Option<Arc<Tethers>>,
}

impl Work {
    /// Makes the step that has been taken final.
    pub(super) fn store(&mut self, body: &mut Deformable) {
        let Ending { h, firmness, method, effort, may_be_sunk, attachments, tethers } =
            std::mem::take(&mut self.ending);
        let Self { positions, starts, explicit, .. } = &*self;
        let (is_explicit, per_h) = (method == Method::Explicit, 1.0 / h);
        let points = (&mut body.positions, &mut body.velocities).into_par_iter().enumerate();
        points.with_min_len(CHUNK).for_each(|(slot, (position, velocity))| {
            *position = positions.get(slot);
            *velocity = if is_explicit {
                explicit.states[slot].0.velocity
            } else {
                (*position - starts.get(slot)) * per_h
            };
        });
        body.touched.clear();
        if is_explicit {
            body.touched.extend(&explicit.touched);
        }
        body.firmness = firmness;
        body.leads.clear();
        body.edits = Default::default();
        (body.effort, body.may_be_sunk) = (effort, may_be_sunk);
        (body.attachments, body.tethers) = (attachments, tethers);
    }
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
    /// Half of the last substep, if every velocity is that of its middle, and not just the touched ones.
    pub(super) lag: Option<f64>,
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
        (self.leaps, self.lag) = (is_borne || touched.contains(&true), None);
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
}
