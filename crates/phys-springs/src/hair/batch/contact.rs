//! A batch against its head, in lanes, and against other colliders, one point at a time.

use glam::DVec3;
use phys_core::tolerance::LEAST_SQUARE;
use phys_lanes::{LANES, Real, Simd, f32x8, prelude::*};

use super::{
    Batch,
    point::{Wide3, length, spread},
};
use crate::{
    collider::{Candidate, collide},
    hair::{
        column,
        nearby::Nearby,
        plan::{Obstacle, Substep},
        pull::{Coupling, Pull},
        response::{Response, Touch},
    },
};

/// A list of nearby parts is made to last this many substeps at the present speeds.
const LIST_LIFE: f64 = 8.0;

/// Which obstacles are met.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    /// Those that do not give way. Points inside one move out only once in a substep.
    Unyielding {
        eases: bool,
    },
    Dynamic,
    /// After a move that is no velocity. A point that crossed a mesh would not come back, and one that
    /// sank into a dynamic body would not pull on it.
    Guard,
}

#[inline(always)]
fn nudge<S: Simd>(vector: &mut Wide3<S>, lane: usize, by: DVec3) {
    (0..3).for_each(|axis| vector.0[axis][lane] += by[axis] as f32);
}

impl<S: Simd> Batch<'_, S> {
    /// Stops points at the head, with friction. With `eases`, those inside it move out at no speed.
    #[inline(always)]
    pub(super) fn meet_head(&mut self, substep: &Substep, eases: bool) {
        let Some(terms) = &self.plan.scalp else { return };
        let (simd, zero) = (self.simd, f32x8::splat(self.simd, 0.0));
        let (shift, turn) = (spread(simd, substep.head.shift), spread(simd, substep.head.turn));
        let radius = zero + self.plan.root_radius() as f32;
        let ease = zero + if eases { substep.ease as f32 } else { 0.0 };
        let free = &mut self.points[1..];
        for index in 0..free.len() {
            let point = &mut free[index];
            let passing = point.motion - shift;
            let end = point.start + passing;
            if !end.dot(end).simd_lt(radius * radius).any_true() {
                continue;
            }
            let distance = length(end);
            let normal = end * ((zero + 1.0) / distance);
            let depth = (length(point.start).at_most(radius) - distance).at_least(zero);
            let slip = (passing - turn.cross(point.start)).across(normal);
            let grip = (depth * terms.friction as f32 / length(slip)).at_most(zero + 1.0);
            point.motion = point.motion + (normal * depth - slip * grip);
            point.grip = point.depth.if_below(depth, grip, point.grip);
            point.depth = point.depth.at_least(depth);

            let lift = normal * (radius - distance - depth).at_least(zero).at_most(ease);
            point.start = point.start + lift;
            point.segment = point.segment + lift;
            if let Some(next) = free.get_mut(index + 1) {
                next.segment = next.segment - lift;
            }
        }
    }

    /// Returns whether any point was stopped. `pulls` has the head first.
    #[inline(always)]
    pub(super) fn meet_obstacles(
        &mut self,
        substep: &Substep,
        pass: Pass,
        used: usize,
        response: &mut Response,
        pulls: &mut [Pull],
    ) -> bool {
        if substep.obstacles.is_empty() {
            return false;
        }
        let mut fastest = f32x8::splat(self.simd, 0.0);
        for point in &self.points[1..] {
            fastest = fastest.at_least(point.motion.dot(point.motion));
        }
        let fastest = fastest.iter().take(used).copied().fold(0.0, f32::max).sqrt();
        self.travel = self.travel.max(f64::from(fastest) + substep.travel);
        if self.travel >= response.nearby.allowance {
            self.list_nearby(substep, used, &mut response.nearby);
        }
        self.meet_candidates(substep, pass, response, pulls)
    }

    /// Slots count along the points, then the lanes.
    #[inline(never)]
    fn list_nearby(&self, substep: &Substep, used: usize, nearby: &mut Nearby) {
        nearby.restart(0.5 * self.plan.length + LIST_LIFE * self.travel);
        for lane in 0..used {
            let points = self.points.iter().enumerate().skip(1).map(|(index, point)| {
                (index * LANES + lane, substep.head.centre + column(&point.start.rows(), lane))
            });
            nearby.add(points, &substep.obstacles);
        }
    }

    #[inline(never)]
    fn meet_candidates(
        &mut self,
        substep: &Substep,
        pass: Pass,
        Response { nearby, touches, .. }: &mut Response,
        pulls: &mut [Pull],
    ) -> bool {
        let mut has_met = false;
        for index in 0..nearby.candidates.len() {
            let Candidate { slot, collider, part, .. } = nearby.candidates[index];
            let (slot, place) = (slot as usize, collider as usize);
            let Obstacle { pose, terms } = &substep.obstacles[place];
            let (is_due, eases) = match pass {
                Pass::Unyielding { eases } => (!pose.is_dynamic(), eases),
                Pass::Dynamic => (pose.is_dynamic(), true),
                Pass::Guard => (pose.is_mesh() || pose.is_dynamic(), false),
            };
            if !is_due {
                continue;
            }
            let (point, lane) = (&mut self.points[slot / LANES], slot % LANES);
            let start = substep.head.centre + column(&point.start.rows(), lane);
            let motion = column(&point.motion.rows(), lane);
            let Some(correction) =
                collide(&mut nearby.candidates, index, pose, [start, start + motion], terms)
            else {
                continue;
            };
            let (push, lift) = (correction.push, correction.lift);
            has_met = true;
            nudge(&mut point.motion, lane, push);
            if pass == Pass::Guard {
                continue;
            }
            nudge(&mut point.foreign, lane, push);
            let (pull, lever) = (&mut pulls[1 + place], start - pose.position);
            pull.strike(-push, lever);
            if pass == Pass::Dynamic && push != DVec3::ZERO {
                // Friction is taken as the drag that would have stopped the same share of the slip.
                let normal = pose.proximity(part, start).normal;
                let [stopped, slip] = [push, motion - pose.carry_by(part, start)]
                    .map(|vector| vector.reject_from_normalized(normal).length_squared());
                let across = (stopped / (slip + LEAST_SQUARE)).sqrt().min(1.0);
                let coupling = Coupling { lever, normal, along: 1.0, across };
                pull.couple(&coupling);
                touches.push(Touch { slot, collider: self.plan.neighbours[place].index, coupling });
            }
            if eases {
                nudge(&mut point.start, lane, lift);
                nudge(&mut point.segment, lane, lift);
                if let Some(next) = self.points.get_mut(slot / LANES + 1) {
                    nudge(&mut next.segment, lane, -lift);
                }
            }
        }
        has_met
    }
}
