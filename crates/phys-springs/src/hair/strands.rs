//! Hair that shares its substeps with dynamic bodies.
//!
//! A substep has two halves. The hair moves against the bodies as they are given, and tells each its
//! impulse and the added mass of the hair that would follow it. Whoever moves the bodies solves for
//! their change of velocity with that mass, and the hair follows. So a body may be far lighter than
//! the hair on it.

use glam::{DMat3, DVec3};
use phys_core::rotate;
use phys_lanes::LANES;
use phys_tasks::prelude::*;

use super::{
    Hair, Pull, batch,
    plan::{HeadMove, Plan},
    pull::Coupling,
    response::Response,
    task::BATCHES_PER_TASK,
};
use crate::{
    Environment, Method, SoftError,
    collider::{ColliderState, MaterialFriction},
    linear::spatial::Spatial,
};

/// The share of a wrong guess of the head's support that the next guess makes up.
const LEARNING: f64 = 0.5;

/// Roots that lie close together do not tell the head's spin. This share of its inertia decides.
const LEAST_INERTIA: f64 = 1e-3;

/// A point that follows a body moves no more than this many times as far.
const MOST_RESPONSE: f64 = 3.0;

/// Hair in the middle of a step, on a copy of its own. It steps by relaxation, whatever its solver.
#[derive(Clone, Debug)]
pub(crate) struct Strands {
    hair: Hair,
    plan: Plan,
    longest: f64,
    /// How much of the step has been taken.
    time: f64,
    responses: Vec<Response>,
    pulls: Vec<Pull>,
    /// The head's velocity and spin that the hair moved against, less those that it was given.
    lead: [DVec3; 2],
    /// From the head's centre of mass to the centre of its sphere, which the hair is stepped about.
    offset: DVec3,
    /// The farthest from its centre that each collider touches hair, or zero if it is not dynamic.
    levers: Vec<f64>,
}

impl Strands {
    /// Starts a step of `dt`, with the colliders as they stand at its start. `frictions` has that
    /// against each, or `None` if the hair does not meet it.
    pub(crate) fn new(
        hair: &Hair,
        head: usize,
        colliders: &[ColliderState],
        mut frictions: Vec<Option<f64>>,
        materials: MaterialFriction,
        environment: &Environment,
        dt: f64,
    ) -> Result<Self, SoftError> {
        let reach = hair.sweep(colliders[head].source, dt);
        for (friction, collider) in frictions.iter_mut().zip(colliders) {
            friction.take_if(|_| !collider.may_reach(&reach, dt));
        }
        let plan = Plan::new(hair, head, colliders, &frictions, materials, environment, dt)?;
        let count = hair.substeps_among(Method::Relaxation, &plan, colliders)?;
        let mut hair = hair.clone();
        hair.prepare(&plan, colliders);
        let lever = |collider: &ColliderState| {
            if collider.is_dynamic() { plan.lever(collider, colliders[head].position) } else { 0.0 }
        };
        Ok(Self {
            longest: dt / f64::from(count),
            time: 0.0,
            responses: vec![Response::default(); hair.roots.len()],
            pulls: vec![Pull::ZERO; colliders.len()],
            lead: [DVec3::ZERO; 2],
            offset: DVec3::ZERO,
            levers: colliders.iter().map(lever).collect(),
            hair,
            plan,
        })
    }

    /// It goes into the step a whole number of times. Longer ones are stable, but less accurate.
    pub(crate) fn longest_substep(&self) -> f64 {
        self.longest
    }

    /// Takes a substep of `h` against the colliders as they now stand and move, and returns the pull
    /// on each. [`Self::follow`] must come next, even if no collider gains anything.
    pub(crate) fn advance(&mut self, colliders: &[ColliderState], h: f64) -> &[Pull] {
        let head = &colliders[self.plan.head].about_origin();
        self.offset = head.position - colliders[self.plan.head].position;
        self.lead = self.guess_gains(head, h);
        let Self { hair, plan, pulls, responses, lead, offset, .. } = self;
        let moves = HeadMove::new(head, [head.shift + lead[0] * h, head.turn + lead[1] * h]);
        let substeps = [plan.substep(self.time, h, moves, |index| colliders[index].clone())];
        pulls.fill(Pull::ZERO);
        hair.for_each_task(plan, h, responses.iter_mut().map(Some), pulls, |locks, shares| {
            batch::run(plan, &substeps, locks, shares);
        });
        let Pull { impulse, added_mass } = &mut pulls[plan.head];
        let led = *added_mass * *lead;
        *impulse = [0, 1].map(|part| impulse[part] + led[part]);
        if *offset != DVec3::ZERO {
            pulls[plan.head] = pulls[plan.head].moved(*offset);
        }
        hair.head = (moves.centre + moves.shift, moves.orientations[1], plan.head_radius);
        self.time += h;
        pulls
    }

    /// Gives the hair its response to the velocity and spin that each dynamic collider has gained
    /// over the last substep. It takes `added_mass * gains` of momentum from each.
    pub(crate) fn follow(&mut self, gains: &[[DVec3; 2]], h: f64) {
        let Self { hair, plan, responses, lead, offset, levers, .. } = self;
        let mut gains = gains.to_vec();
        if plan.is_head_dynamic {
            let [velocity, spin] = gains[plan.head];
            let [velocity, spin] = [velocity + spin.cross(*offset) - lead[0], spin - lead[1]];
            gains[plan.head] = [velocity, spin];
            hair.head.0 += velocity * h;
            hair.head.1 = rotate(hair.head.1, spin, h);
            hair.support = (hair.support + velocity * (LEARNING / h))
                .clamp_length_max(plan.environment.gravity.length());
        }
        let speeds = gains.iter().zip(&*levers).filter(|(_, lever)| **lever > 0.0);
        let fastest = speeds
            .map(|([velocity, spin], lever)| velocity.length() + spin.length() * lever)
            .fold(0.0, f64::max);
        if fastest == 0.0 {
            return;
        }
        let travel = (1.0 + MOST_RESPONSE) * fastest * h;
        let batches = hair.knots.par_chunks_mut(plan.style.segments + 1).zip(responses);
        batches
            .with_min_len(BATCHES_PER_TASK)
            .for_each(|(knots, response)| response.follow(plan, knots, &gains, h, travel));
    }

    pub(crate) fn has_moved(&self) -> bool {
        self.time > 0.0
    }

    pub(crate) fn into_hair(self) -> Hair {
        self.hair
    }

    /// What a dynamic head will probably gain in this substep.
    ///
    /// The hair's response is only linear, so it should move against the head as that will end up.
    /// Whatever held the head up will go on doing so, and a light head that was kicked will be
    /// stopped by its hair.
    fn guess_gains(&self, head: &ColliderState, h: f64) -> [DVec3; 2] {
        if !head.is_dynamic() {
            return [DVec3::ZERO; 2];
        }
        let (mass, radius) = (1.0 / head.source.inverse_mass, self.plan.root_radius());
        // The rigid motion that best fits how the first batch's roots move past the head.
        let mut fit = Pull::ZERO;
        for strand in 0..LANES {
            let (position, velocity) = self.hair.point(strand, 0);
            let lever = position - self.hair.head.0;
            fit.strike(velocity - (head.shift + head.turn.cross(lever)) / h, lever);
            fit.couple(&Coupling { lever, normal: DVec3::ZERO, along: 1.0, across: 1.0 });
        }
        let least = Spatial::diagonal(0.0, DMat3::IDENTITY * (LEAST_INERTIA * radius * radius));
        let [velocity, spin] = (fit.added_mass + least).inverse() * fit.impulse;
        // Gravity and the support account for some of that in every substep.
        let (kick, usual) = (
            velocity.length() + spin.length() * radius,
            2.0 * self.plan.environment.gravity.length() * h,
        );
        let stopped = self.plan.style.mass / (self.plan.style.mass + mass);
        let share = if kick > usual { stopped * (1.0 - usual / kick) } else { 0.0 };
        [self.hair.support * h + velocity * share, spin * share]
    }
}
