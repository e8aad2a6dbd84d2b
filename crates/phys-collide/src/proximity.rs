//! The answer of every narrow-phase query.

use glam::DVec3;

/// Where a point is, seen from the nearest spot on a shape.
///
/// A sphere about the point touches the shape when `distance` is its radius.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proximity {
    /// The unit vector out of the shape, towards the point.
    pub normal: DVec3,
    /// How far the point is along `normal`. It is negative inside a solid.
    pub distance: f64,
}

impl Proximity {
    /// The proximity of a part that does not exist.
    pub(crate) const NOWHERE: Self = Self { normal: DVec3::Y, distance: f64::INFINITY };

    /// The proximity of a point that lies `offset` from the nearest spot.
    #[inline]
    pub(crate) fn along(offset: DVec3, normal_if_zero: DVec3) -> Self {
        let distance = offset.length();
        Self { normal: if distance > 0.0 { offset / distance } else { normal_if_zero }, distance }
    }
}
