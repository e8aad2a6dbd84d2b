//! Backward Euler for hair, one strand at a time, in `f64`.
//!
//! The unknowns are the rotations of the segments, so the lengths are exact. A substep minimises the
//! points' distance from their free flight, plus the energy of the joints, the air and the contacts.

mod contact;
mod newton;
mod strand;

use std::sync::OnceLock;

use self::strand::Strand;
use super::{
    plan::{Obstacle, Plan, Substep, flown},
    pull::Pull,
    task::Lock,
};
use crate::collider::{ColliderState, Terms};

/// A strand that does not converge halves its own substep, at most this often.
const MAX_HALVINGS: u32 = 4;

/// The substeps of one step.
pub(super) struct Schedule<'a> {
    plan: &'a Plan,
    colliders: &'a [ColliderState<'a>],
    stages: Vec<Stage<'a>>,
}

/// A substep, whose last obstacle is the head if the hair meets that.
struct Stage<'a> {
    time: f64,
    substep: Substep<'a>,
    /// Made when a strand first needs them.
    halves: OnceLock<Box<[Stage<'a>; 2]>>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(plan: &'a Plan, colliders: &'a [ColliderState<'a>], count: u32) -> Self {
        let (mut schedule, h) =
            (Self { plan, colliders, stages: Vec::new() }, plan.dt / f64::from(count));
        schedule.stages = (0..count).map(|index| schedule.stage(f64::from(index) * h, h)).collect();
        schedule
    }

    fn stage(&self, time: f64, h: f64) -> Stage<'a> {
        let mut substep = self.plan.flown_substep(self.colliders, time, h);
        if let Some(terms) = &self.plan.scalp {
            let pose = flown(&self.colliders[self.plan.head], time, h);
            substep.travel = substep
                .travel
                .max(pose.shift.length() + pose.deforming_speed() * substep.h + substep.ease);
            substep
                .obstacles
                .push(Obstacle { pose, terms: Terms { ease: substep.ease, ..terms.clone() } });
        }
        Stage { time, substep, halves: OnceLock::new() }
    }

    fn take(&self, stage: &Stage<'a>, halvings: u32, strand: &mut Strand, pulls: &mut [Pull]) {
        let Stage { time, substep, halves } = stage;
        if strand.solve(substep) || halvings == MAX_HALVINGS {
            // The pulls are in units of a whole substep.
            strand.finish(substep, f64::from(1 << halvings), pulls);
            return;
        }
        let h = 0.5 * substep.h;
        for half in
            &**halves.get_or_init(|| Box::new([*time, time + h].map(|at| self.stage(at, h))))
        {
            self.take(half, halvings + 1, strand, pulls);
        }
    }
}

/// Takes `locks` through a step. `pulls` has the head first.
pub(super) fn run(schedule: &Schedule, locks: &mut [(Lock, ())], pulls: &mut [Pull]) {
    let mut strand = Strand::new(schedule.plan);
    let mut unfelt = pulls.to_vec();
    for (lock, ()) in locks {
        for lane in 0..phys_lanes::LANES {
            let pulls = if lane < lock.used { &mut *pulls } else { &mut unfelt };
            strand.load(lock, lane);
            schedule.stages.iter().for_each(|stage| schedule.take(stage, 0, &mut strand, pulls));
            strand.store(lock, lane);
        }
    }
}
