//! Counts the points that touch a collider, from their positions alone.

use glam::DVec3;
use phys_collide::Ball;
use rayon::prelude::*;

use super::ColliderState;

/// A gap below this share of the spacing of the points counts as touching. They slide over curved
/// surfaces in straight substeps, which leaves them a little outside.
pub(crate) const TOUCHING: f64 = 0.01;

const BLOCK: usize = 64;

/// The points that touch something. Internal: no stable API.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlaps {
    /// A point touches a mesh or a deformable once, and each plane apart.
    pub count: usize,
    /// In metres.
    pub deepest: f64,
}

impl Overlaps {
    pub(crate) fn one(depth: f64) -> Self {
        Self { count: 1, deepest: depth.max(0.0) }
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { count: self.count + other.count, deepest: self.deepest.max(other.deepest) }
    }

    /// `points` have this `radius`, and touch each collider within the distance beside it.
    pub(crate) fn of_points(
        points: &[DVec3],
        radius: f64,
        colliders: &[(&ColliderState, f64)],
    ) -> Self {
        let of_point = |point: DVec3, collider: &ColliderState, reach: f64| {
            let mut found = Self::default();
            collider.for_each_near(point, reach, |_, distance| {
                found = found.join(Self::one(radius - distance));
            });
            Self {
                count: if collider.is_mesh() { found.count.min(1) } else { found.count },
                ..found
            }
        };
        let of_block = |block: &[DVec3]| {
            let (min, max) = phys_core::bounds(block.iter().copied());
            let bounds = |reach| Ball::new(min.midpoint(max), 0.5 * min.distance(max) + reach);
            let near = colliders.iter().filter(|(own, reach)| own.may_reach(&bounds(*reach), 0.0));
            near.flat_map(|&(own, reach)| {
                block.iter().map(move |&point| of_point(point, own, reach))
            })
            .fold(Self::default(), Self::join)
        };
        points.par_chunks(BLOCK).with_min_len(16).map(of_block).reduce(Self::default, Self::join)
    }
}
