//! Counts the points that touch a collider, from their positions alone.

use glam::DVec3;
use phys_collide::{Ball, ColliderTree, SweptBounds};
use phys_tasks::prelude::*;

use super::ColliderState;

/// A gap below this share of the spacing of the points counts as touching. They slide over curved
/// surfaces in straight substeps, which leaves them a little outside.
pub(crate) const TOUCHING: f64 = 0.01;

const CHUNK: usize = 1024;

/// The points that touch something. Internal: no stable API.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlaps {
    /// A point touches a solid, a mesh or a deformable once, and each plane apart.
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

    /// `point` has this `radius`, and touches within `reach`.
    pub(crate) fn of_point(
        point: DVec3,
        radius: f64,
        collider: &ColliderState,
        reach: f64,
    ) -> Self {
        let mut found = Self::default();
        collider.for_each_near(point, reach, |part, distance| {
            // Between two parts, a point is deeper in the whole than in either.
            let is_inside = distance <= 0.0;
            let distance =
                if is_inside { collider.proximity(part, point).distance } else { distance };
            found = found.join(Self::one(radius - distance));
        });
        Self { count: if collider.has_seams() { found.count.min(1) } else { found.count }, ..found }
    }

    /// `points` have this `radius`, and touch each collider within the distance beside it.
    pub(crate) fn of_points(
        points: &[DVec3],
        radius: f64,
        colliders: &[(&ColliderState, f64)],
    ) -> Self {
        let mut tree = ColliderTree::default();
        tree.update(colliders.iter().map(|&(collider, reach)| {
            let bounds = collider.source.swept_bounds(0.0);
            SweptBounds { aabb: bounds.aabb.grown(reach), ..bounds }
        }));
        let of_point = |&point: &DVec3| {
            let mut found = Self::default();
            tree.for_each_near(&Ball::new(point, 0.0), |index| {
                let (collider, reach) = colliders[index as usize];
                found = found.join(Self::of_point(point, radius, collider, reach));
            });
            found
        };
        points.par_iter().with_min_len(CHUNK).map(of_point).reduce(Self::default, Self::join)
    }
}
