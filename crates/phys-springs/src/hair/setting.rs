//! Curls that come with points but no frames, as old checkpoints hold them.
//!
//! Such a curl was held by distances alone, which a mirrored or wrung helix keeps too. Its twist
//! would let go all at once, so the curl *sets*: over a second, its frames take over from those
//! distances.

use glam::{DQuat, DVec3};
use phys_lanes::{Real, Vector};

/// In seconds.
pub(super) const SETTING_TIME: f64 = 1.0;

/// The distances of a helix, in lengths of a segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Distances {
    /// Their share of the strand's stiffness.
    pub(super) share: f64,
    /// The length of the difference of two segments, and of the sum of three.
    kink: f32,
    span: f32,
}

impl Distances {
    /// `None` once the curl has set. `joint` leads from one frame to the next at rest.
    pub(super) fn new(joint: DQuat, time_left: f64) -> Option<Self> {
        let (next, set) = (joint * DVec3::Z, 1.0 - time_left / SETTING_TIME);
        (time_left > 0.0).then(|| Self {
            share: 1.0 - set * set,
            kink: next.distance(DVec3::Z) as f32,
            span: (DVec3::Z + next + joint * next).length() as f32,
        })
    }

    /// How far the joint between two tangents is from its rest, as a change of the second.
    #[inline(always)]
    pub(super) fn kink_strain<R: Real>(&self, [first, second]: [Vector<R>; 2]) -> Vector<R> {
        excess(second - first, self.kink)
    }

    /// The same for the span of three, as a change of any of them.
    #[inline(always)]
    pub(super) fn span_strain<R: Real>(&self, [a, b, c]: [Vector<R>; 3]) -> Vector<R> {
        excess(a + b + c, self.span)
    }
}

#[inline(always)]
fn excess<R: Real>(vector: Vector<R>, rest: f32) -> Vector<R> {
    let square = vector.dot(vector);
    let length = (square + square.constant(f32::MIN_POSITIVE)).root();
    vector * ((length - square.constant(rest)) / length)
}
