//! Keeps each segment at its length.

use glam::DVec3;
use phys_lanes::{Real, Simd, f32x8, prelude::*};

use super::{
    Batch,
    point::{Ends, Point, Wide3, aim, apply_forces, length, solve, spread},
};

/// No segment ends a substep longer than its rest length by more than this share.
const TOLERANCE: f32 = 0.005;

/// Past this `T h² / m l`, a pull along the present directions would overshoot sideways.
const TAUT: f32 = 0.25;

/// The inverse masses of the root and the tip.
pub(super) const HELD: Ends = Ends { root: 0.0, tip: 1.0 };

/// The share of `vector` that is beyond the length `rest`.
#[inline(always)]
fn excess<S: Simd>(vector: Wide3<S>, rest: f32) -> f32x8<S> {
    let length = length(vector);
    (length - rest) / length
}

impl<S: Simd> Batch<'_, S> {
    /// One pass of relaxation. Alternate segments share no point, so the processor can overlap them.
    #[inline(always)]
    pub(super) fn relax_lengths(&mut self) {
        let (points, rest) = (&mut self.points[..], self.plan.length as f32);
        let first = points[1].ending(points[0].motion);
        let share = excess(first, rest);
        points[1].motion = points[1].motion - first * share;
        self.tension += share * rest;
        for first in [2, 1] {
            for [inner, outer] in points[first..].as_chunks_mut().0 {
                let segment = outer.ending(inner.motion);
                let push = segment * (excess(segment, rest) * 0.5);
                inner.motion = inner.motion + push;
                outer.motion = outer.motion - push;
            }
        }
    }

    /// Finds the tensions that would bring all the segments to their length at once, and applies them.
    #[inline(always)]
    pub(super) fn solve_lengths(&mut self) {
        let rest = self.plan.length as f32;
        aim(&mut self.points);
        let free = &mut self.points[1..];
        for point in &mut *free {
            point.value = point.span - rest;
        }
        solve(free, HELD);
        self.tension += free[0].value;
        let mut greatest = f32x8::splat(self.simd, 0.0);
        for point in &mut *free {
            point.force = point.tangent * point.value;
            greatest = greatest.at_least(point.value);
        }
        if greatest.simd_gt(TAUT * rest).any_true() {
            pull_taut(free, rest);
        }
        apply_forces(free);
    }

    /// Whether any segment would end the substep too far from its length.
    #[inline(always)]
    pub(super) fn is_strained(&self) -> bool {
        let (rest, mut behind) = (self.plan.length as f32, self.points[0].motion);
        let mut worst = f32x8::splat(self.simd, 0.0);
        for point in &self.points[1..] {
            let segment = point.ending(behind);
            worst = worst.at_least((segment.dot(segment) - rest * rest).magnitude());
            behind = point.motion;
        }
        worst.simd_gt(2.0 * TOLERANCE * rest * rest).any_true()
    }

    /// The last resort: from the root on, draws each point towards the one before until its segment is
    /// short enough. It changes no velocity.
    #[inline(always)]
    pub(super) fn clamp_lengths(&mut self) {
        let (rest, mut behind) = (self.plan.length as f32, self.points[0].motion);
        for point in &mut self.points[1..] {
            let segment = point.ending(behind);
            let share = excess(segment, rest * (1.0 + TOLERANCE));
            point.unclamped = point.motion;
            point.motion = point.motion - segment * share.at_least(share.constant(0.0));
            behind = point.motion;
        }
    }
}

/// Makes each tension act along its segment as that will be once all have acted, which is stable at
/// any tension.
///
/// With `τ` for the tension over the length, a segment `e` has the force `f = τ (e - K f)`, where `K`
/// is the chain's second difference. A segment that is squeezed keeps the force that it has.
#[inline(always)]
fn pull_taut<S: Simd>(free: &mut [Point<S>], rest: f32) {
    let zero = free[0].span.constant(0.0);
    let none = spread(zero.simd, DVec3::ZERO);
    let (mut force, mut ratio) = (none, zero);
    for (index, point) in free.iter_mut().enumerate().rev() {
        let taut = point.value.at_least(zero) * rest.recip();
        let diagonal = zero + if index == 0 { 1.0 } else { 2.0 };
        let inverse = (zero + 1.0) / (taut * (diagonal - ratio) + 1.0);
        let own = point.force + point.tangent * (taut * (point.span - rest));
        force = (own + force * taut) * inverse;
        ratio = taut * inverse;
        (point.force, point.ratio) = (force, ratio);
    }
    let mut behind = none;
    for point in free {
        point.force = point.force + behind * point.ratio;
        behind = point.force;
    }
}
