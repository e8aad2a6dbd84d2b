//! The points of a batch within a substep, and the linear algebra of a chain of them.

use glam::DVec3;
use phys_lanes::{Real, Simd, Vector, f32x8, prelude::*};

pub(super) type Wide3<S> = Vector<f32x8<S>>;

/// Keeps the division by a length finite.
pub(super) const LEAST_SQUARE: f32 = 1e-30;

/// A point of each strand, and the segment that ends at it.
#[derive(Clone, Copy)]
pub(super) struct Point<S: Simd> {
    /// From the point before, at the start of the substep.
    pub(super) segment: Wide3<S>,
    /// From the head's centre, at the start.
    pub(super) start: Wide3<S>,
    pub(super) motion: Wide3<S>,
    /// The part of the motion that is the doing of neither the head nor the strand.
    pub(super) foreign: Wide3<S>,
    /// The motion that is kept as its velocity, if the lengths had to be clamped.
    pub(super) unclamped: Wide3<S>,
    /// The segment's direction and length, as [`aim`] last found them.
    pub(super) tangent: Wide3<S>,
    pub(super) span: f32x8<S>,
    /// What the segment does to the point before. It does the opposite to this one.
    pub(super) force: Wide3<S>,
    /// The bending and twisting moment at the start of the segment.
    pub(super) moment: Wide3<S>,
    /// The right side of a tridiagonal system, and then its solution.
    pub(super) value: f32x8<S>,
    /// The multiplier of that system's elimination.
    pub(super) ratio: f32x8<S>,
    /// How far the head has pushed it out, and the share of its slip that friction then took.
    pub(super) depth: f32x8<S>,
    pub(super) grip: f32x8<S>,
}

impl<S: Simd> Point<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let (zero, none) = (f32x8::splat(simd, 0.0), spread(simd, DVec3::ZERO));
        Self {
            segment: none,
            start: none,
            motion: none,
            foreign: none,
            unclamped: none,
            tangent: none,
            span: zero,
            force: none,
            moment: none,
            value: zero,
            ratio: zero,
            depth: zero,
            grip: zero,
        }
    }

    /// The segment at the end of the substep, if the point before moves by `behind`.
    #[inline(always)]
    pub(super) fn ending(&self, behind: Wide3<S>) -> Wide3<S> {
        self.segment + (self.motion - behind)
    }

    #[inline(always)]
    pub(super) fn aim_along(&mut self, segment: Wide3<S>) {
        self.span = length(segment);
        self.tangent = segment * (self.span.constant(1.0) / self.span);
    }
}

#[inline(always)]
pub(super) fn spread<S: Simd>(simd: S, vector: DVec3) -> Wide3<S> {
    Vector([
        f32x8::splat(simd, vector.x as f32),
        f32x8::splat(simd, vector.y as f32),
        f32x8::splat(simd, vector.z as f32),
    ])
}

#[inline(always)]
pub(super) fn length<S: Simd>(vector: Wide3<S>) -> f32x8<S> {
    (vector.dot(vector) + LEAST_SQUARE).root()
}

/// Finds each segment's direction and length at the end of the substep. `points` has the root first.
#[inline(always)]
pub(super) fn aim<S: Simd>(points: &mut [Point<S>]) {
    let mut behind = points[0].motion;
    for point in &mut points[1..] {
        point.aim_along(point.ending(behind));
        behind = point.motion;
    }
}

/// Moves the points after the root by the forces of their segments.
#[inline(always)]
pub(super) fn apply_forces<S: Simd>(free: &mut [Point<S>]) {
    let mut beyond = spread(free[0].span.simd, DVec3::ZERO);
    for point in free.iter_mut().rev() {
        point.motion = point.motion + (beyond - point.force);
        beyond = point.force;
    }
}

/// What the ends of a strand add to the diagonal of [`solve`]. Every point between adds one to each
/// of its two segments.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub(super) root: f32,
    pub(super) tip: f32,
}

/// Solves for one number along each segment, in `value`. The matrix is tridiagonal, with minus the
/// cosine between two segments beside the diagonal.
#[inline(always)]
pub(super) fn solve<S: Simd>(free: &mut [Point<S>], ends: Ends) {
    let zero = free[0].span.constant(0.0);
    let one = zero + 1.0;
    let (mut tangent, mut inverse, mut value) = (Vector([zero; 3]), zero, zero);
    let mut outer = ends.tip;
    for (index, point) in free.iter_mut().enumerate().rev() {
        // Rounded past one, it would make the matrix of a long strand indefinite.
        let cosine = point.tangent.dot(tangent).at_most(one).at_least(-one);
        let diagonal = zero + (outer + if index == 0 { ends.root } else { 1.0 });
        point.ratio = cosine * inverse;
        value = point.value + point.ratio * value;
        inverse = one / (diagonal - cosine * cosine * inverse);
        point.value = value * inverse;
        (tangent, outer) = (point.tangent, 1.0);
    }
    let mut carried = zero;
    for point in free {
        point.value += carried;
        carried = point.value * point.ratio;
    }
}
