//! The box around some points.

use glam::DVec3;

/// The lowest and the highest corner of the box around `points`.
///
/// With no points, the first is infinitely above the second.
#[inline]
pub fn bounds(points: impl IntoIterator<Item = DVec3>) -> (DVec3, DVec3) {
    let widen = |(min, max): (DVec3, DVec3), point| (min.min(point), max.max(point));
    points.into_iter().fold((DVec3::INFINITY, DVec3::NEG_INFINITY), widen)
}
