//! The bodies of a step, in an order that keeps neighbours together.
//!
//! A body's place in that order is its *slot*. Its *index* is the caller's number for it.

mod advance;
mod arrange;
mod origin;
mod pose_delta;
mod rotation;
mod solver_body;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{DVec3, Vec3};
use phys_collide::{Ball, Flight, Periodic, Placed};
use phys_core::Rotor;
use rayon::prelude::*;

pub(crate) use self::{
    arrange::Makeup,
    origin::Origin,
    pose_delta::PoseDelta,
    rotation::Rotation,
    solver_body::{Resting, SolverBody},
};
use crate::{Body, Current, Outcome, Solid, Substep, timing::CollisionStep};

/// A chunk's records fit in the first-level cache, so a second loop over them is cheap.
const CHUNK: usize = u128::BITS as usize;

/// The most chunks that go to one task. Left alone, rayon makes so few that threads finish far apart.
const CHUNKS_PER_TASK: usize = 8;

/// How many bodies ahead of their use records are fetched.
const AHEAD: usize = 16;

/// A body is calm while its swept bound has less room than this, over its radius.
const CALM_ROOM: f64 = 0.06;

/// A crowd is calm while all but one in this many are.
const BODIES_PER_RESTLESS: usize = 32;

/// Room in every swept bound for pushes that a body's speed does not foretell, over its radius.
pub(crate) const MARGIN: f64 = 0.02;

/// The most room in a swept bound, over the radius. Faster bodies stray from theirs and are
/// searched for one by one, so that they do not coarsen the grid for the rest.
const MAX_ROOM: f64 = 0.25;

#[derive(Debug, Default)]
pub(crate) struct Bodies {
    /// Each collision step starts with every body in this cell.
    pub(crate) periodic: Periodic,
    pub(crate) bodies: Vec<Body>,
    pub(crate) solver_bodies: Vec<SolverBody>,
    /// The space that each body is expected to stay in for this collision step, about its starting centre.
    pub(crate) swept_bounds: Vec<Ball>,
    /// The slots of the bodies that have left their swept bounds.
    pub(crate) fast_bodies: Vec<u32>,
    /// What pushed each body in the last substep before this collision step, and at its end in its own last.
    pub(crate) resting: Vec<Resting>,
    /// Whether each body started the collision step slowly and within a pile.
    pub(crate) settled: Vec<bool>,
    pub(crate) radii: Vec<f64>,
    pub(crate) makeup: Makeup,
    /// For each chunk of slots, a bit for each body that has just strayed.
    escaping: Vec<u128>,
    /// For each chunk of slots. It is empty unless one of the chunk's bodies turns.
    rotations: Vec<Vec<Rotation>>,
    /// By slot, if there are solids.
    pub(crate) deltas: Vec<PoseDelta>,
    /// No point of a body has moved further in this collision step, if there are solids. The bits of an `f32`.
    furthest: AtomicU32,
    slots: Vec<AtomicU32>,
}

#[inline(always)]
fn swept_bound(body: &Body, duration: f64) -> Ball {
    let travel = (body.velocity.length() + 0.5 * body.acceleration.abs().element_sum() * duration)
        * duration;
    let (room, most) = (travel + MARGIN * body.radius, MAX_ROOM * body.radius);
    Ball::new(body.position, body.radius + if room < most { room } else { most })
}

impl Bodies {
    /// Fills `swept_bounds` by index, for the broad phase. Tells whether the crowd is calm.
    pub(crate) fn bound(&mut self, origin: &impl Origin, interval: CollisionStep) -> bool {
        self.swept_bounds.resize(origin.count(), Ball::default());
        let chunks =
            self.swept_bounds.par_chunks_mut(CHUNK).with_max_len(CHUNKS_PER_TASK).enumerate().map(
                |(chunk, bounds)| {
                    let mut restless = 0;
                    for (index, bound) in (chunk * CHUNK..).zip(bounds) {
                        let body = origin.body(index).wrapped(&self.periodic);
                        *bound = swept_bound(&body, interval.duration());
                        restless += usize::from(bound.radius >= body.radius * (1.0 + CALM_ROOM));
                    }
                    restless
                },
            );
        chunks.sum::<usize>() <= origin.count() / BODIES_PER_RESTLESS
    }

    pub(crate) fn furthest(&self) -> f32 {
        f32::from_bits(self.furthest.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn slot(&self, index: usize) -> usize {
        self.slots[index].load(Relaxed) as usize
    }

    /// From where the first body started the collision step to where the second did, for the images that
    /// are now nearest.
    #[inline(always)]
    pub(crate) fn starting_offset(&self, first: usize, second: usize) -> DVec3 {
        let offset = self.swept_bounds[second].centre - self.swept_bounds[first].centre;
        if self.periodic.repeats() { offset - self.periods_between(first, second) } else { offset }
    }

    #[inline]
    pub(crate) fn periods_between(&self, first: usize, second: usize) -> DVec3 {
        self.periodic.whole_periods(self.bodies[second].position - self.bodies[first].position)
    }

    /// Whether two bodies' swept bounds touch.
    #[inline(always)]
    pub(crate) fn are_near(&self, first: usize, second: usize) -> bool {
        self.periodic.touches(&self.swept_bounds[first], &self.swept_bounds[second])
    }

    /// `None` for a body whose orientation is not followed.
    #[inline(always)]
    pub(crate) fn turning(&self, slot: usize) -> Option<&Rotation> {
        self.rotations[slot / CHUNK]
            .get(slot % CHUNK)
            .filter(|turning| turning.solid.shape.inner_radius() > 0.0)
    }

    /// The shape and orientation of any body.
    #[inline]
    pub(crate) fn solid(&self, slot: usize) -> Solid {
        self.turning(slot)
            .map_or_else(|| Solid::sphere(self.bodies[slot].radius), |turning| turning.solid)
    }

    #[inline]
    pub(crate) fn placed(&self, slot: usize) -> Placed {
        let Solid { shape, rotor } = self.solid(slot);
        shape.at(self.bodies[slot].position, rotor.orientation)
    }

    /// A body's motion, with time zero where the body now is. Its inertia is that of a unit mass.
    #[inline]
    pub(crate) fn flight(&self, slot: usize, solid: &Solid) -> Flight {
        let body = &self.bodies[slot];
        let rotor =
            if body.is_dynamic() { solid.rotor } else { Rotor::steady(solid.orientation()) };
        Flight::new(body.path(), rotor, body.spin)
    }

    /// A body as `unsettled`, the substep that has just been solved, will leave it.
    #[inline]
    pub(crate) fn current(&self, index: usize, unsettled: Option<Substep>, h: f64) -> Current {
        let slot = self.slot(index);
        let (mut body, mut solver_body, mut turning) =
            (self.bodies[slot], self.solver_bodies[slot], self.turning(slot).copied());
        if let Some(substep) = unsettled {
            solver_body.settle(&mut body, self.swept_bounds[slot].centre, substep);
            turning.iter_mut().for_each(|turning| turning.settle(&body, &solver_body));
        }
        Current {
            body,
            orientation: turning.map(|turning| turning.solid.orientation()),
            support: solver_body.support(h),
        }
    }

    #[inline(always)]
    pub(crate) fn outcome(&self, index: usize, per_dt: f64) -> Outcome {
        let slot = self.slot(index);
        let Body { position, velocity, spin, .. } = self.bodies[slot];
        let orientation = self.turning(slot).map(|turning| turning.solid.orientation());
        let lag = if orientation.is_none() { self.solver_bodies[slot].lag } else { Vec3::ZERO };
        let position = self.periodic.wrap(position);
        Outcome { position, velocity, spin, mean_spin: spin - lag.as_dvec3() * per_dt, orientation }
    }
}
