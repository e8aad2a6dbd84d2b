//! The answer of every narrow-phase query.

use glam::DVec3;
use phys_core::tolerance;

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
    /// The proximity of a point that lies `offset` from the nearest spot.
    #[inline]
    pub(crate) fn along(offset: DVec3, normal_if_zero: DVec3) -> Self {
        let distance = offset.length();
        Self { normal: if distance > 0.0 { offset / distance } else { normal_if_zero }, distance }
    }

    /// Whether a sphere would have to pass through this shape to reach `other`.
    ///
    /// Both must be measured from that sphere's centre. Leaving out the triangles that another
    /// one hides takes the bumps out of a mesh: a flat seam gives one contact, a concave corner
    /// keeps both. It needs no shared vertices, so it also works from one mesh to the next.
    #[doc(hidden)]
    #[inline]
    pub fn hides(&self, other: &Self) -> bool {
        let slack = tolerance::COPLANAR * other.distance;
        self.distance <= other.distance
            && other.distance * other.normal.dot(self.normal) >= self.distance - slack
    }
}
