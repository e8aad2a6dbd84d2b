//! Two-sided triangles.

use glam::{DMat3, DQuat, DVec3};
use phys_core::tolerance;

use crate::{Ball, Proximity};

/// A triangle with an area, which collides on both sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    corners: [DVec3; 3],
    normal: DVec3,
}

impl Triangle {
    /// `None` if the corners lie on a line or are not finite.
    #[inline]
    pub fn new(corners: [DVec3; 3]) -> Option<Self> {
        let [a, b, c] = corners;
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        let across = (b - a).cross(c - a);
        let normal = across.try_normalize()?;
        (across.length() > tolerance::SLIVER * longest).then_some(Self { corners, normal })
    }

    /// The triangle of finite `corners`. If they lie on a line, two are moved a hair to give it an area.
    #[inline]
    pub(crate) fn widened(corners: [DVec3; 3]) -> Self {
        /// A share of the largest coordinate, well above its rounding.
        const HAIR: f64 = 1e-7;
        Self::new(corners).unwrap_or_else(|| {
            let [a, b, c] = corners;
            let hair = HAIR * a.abs().max(b.abs()).max(c.abs()).max_element().max(1.0);
            let step = |axis: usize| DVec3::AXES[axis % 3] * hair;
            let tries =
                (0..3).filter_map(|axis| Self::new([a, b + step(axis), c + step(axis + 1)]));
            let speck = Self { corners: [a, a + step(0), a + step(1)], normal: DVec3::Z };
            tries.max_by(|a, b| a.area().total_cmp(&b.area())).unwrap_or(speck)
        })
    }

    /// The same triangle, moved by `shift`.
    #[doc(hidden)]
    #[must_use]
    pub fn shifted(&self, shift: DVec3) -> Self {
        self.at(shift, DQuat::IDENTITY)
    }

    /// The barycentric coordinates of the spot nearest to `point`.
    #[inline]
    pub(crate) fn weights(&self, point: DVec3) -> [f64; 3] {
        let spot = point - self.offset_from_rim(point).unwrap_or_default();
        let [ab, bc, ca] =
            self.edges().map(|[from, to]| (to - from).cross(spot - from).dot(self.normal).max(0.0));
        let sum = ab + bc + ca;
        if sum > 0.0 { [bc / sum, ca / sum, ab / sum] } else { [1.0, 0.0, 0.0] }
    }

    /// Along the first edge, across it, and along the normal.
    #[inline]
    pub(crate) fn axes(&self) -> DMat3 {
        let along = (self.corners[1] - self.corners[0]).normalize();
        DMat3::from_cols(along, self.normal.cross(along), self.normal)
    }

    /// The corners, in the order given.
    pub fn corners(&self) -> [DVec3; 3] {
        self.corners
    }

    /// The unit normal of the side from which the corners run anticlockwise.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The area.
    pub fn area(&self) -> f64 {
        let [a, b, c] = self.corners;
        0.5 * (b - a).cross(c - a).length()
    }

    /// Where `point` is, seen from the nearest spot on the face, an edge or a corner.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let height = (point - self.corners[0]).dot(self.normal);
        let facing = if height < 0.0 { -self.normal } else { self.normal };
        match self.offset_from_rim(point) {
            Some(offset) => Proximity::along(offset, facing),
            None => Proximity { normal: facing, distance: height.abs() },
        }
    }

    /// The triangle with its frame's origin at `position`, turned by `orientation`.
    #[inline]
    pub(crate) fn at(&self, position: DVec3, orientation: DQuat) -> Self {
        if orientation == DQuat::IDENTITY {
            return Self { corners: self.corners.map(|corner| position + corner), ..*self };
        }
        let corners = self.corners.map(|corner| position + orientation * corner);
        Self { corners, normal: orientation * self.normal }
    }

    /// The normal of the side that `point` is on.
    #[inline]
    pub(crate) fn facing(&self, point: DVec3) -> DVec3 {
        if (point - self.corners[0]).dot(self.normal) < 0.0 { -self.normal } else { self.normal }
    }

    /// The start and the end of each edge.
    #[inline]
    pub(crate) fn edges(&self) -> [[DVec3; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }

    /// Whether `ball` reaches the triangle.
    #[inline]
    pub(crate) fn touches(&self, ball: &Ball) -> bool {
        (ball.centre - self.corners[0]).dot(self.normal).abs() <= ball.radius
            && self
                .offset_from_rim(ball.centre)
                .is_none_or(|offset| offset.length_squared() <= ball.radius * ball.radius)
    }

    /// From the nearest spot on the rim to `point`, unless `point` is over the face.
    #[inline]
    fn offset_from_rim(&self, point: DVec3) -> Option<DVec3> {
        offset_from_rim(self.edges(), self.normal, point)
    }
}

/// The same for any convex polygon, whose `edges` run anticlockwise about its `normal`.
#[inline]
pub(crate) fn offset_from_rim(
    edges: impl IntoIterator<Item = [DVec3; 2]>,
    normal: DVec3,
    point: DVec3,
) -> Option<DVec3> {
    let mut nearest: Option<DVec3> = None;
    for [from, to] in edges {
        let (edge, to_point) = (to - from, point - from);
        if edge.cross(to_point).dot(normal) >= 0.0 {
            continue;
        }
        let offset = to_point - edge * (to_point.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
        if nearest.is_none_or(|best| offset.length_squared() < best.length_squared()) {
            nearest = Some(offset);
        }
    }
    nearest
}
