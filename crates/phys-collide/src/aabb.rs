//! Axis-aligned bounding boxes.

use glam::{DMat3, DQuat, DVec3};

use crate::ball::Ball;

/// A box along the axes (an AABB).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The least coordinates.
    pub min: DVec3,
    /// The greatest coordinates.
    pub max: DVec3,
}

impl Aabb {
    /// All of space: the bounds of a plane.
    pub const ENDLESS: Self = Self { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY };

    /// The box that reaches `half_extents` from `centre`.
    #[inline]
    pub fn around(centre: DVec3, half_extents: DVec3) -> Self {
        Self { min: centre - half_extents, max: centre + half_extents }
    }

    /// The least box that holds `points`.
    #[inline]
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let (min, max) = phys_core::bounds(points);
        Self { min, max }
    }

    /// Whether it has an end on every side.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.min.is_finite() && self.max.is_finite()
    }

    /// The centre.
    #[inline]
    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The least box that holds both.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box with each face moved out by `margin`.
    #[inline]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The ball that holds it with `margin` to spare.
    #[inline]
    pub fn ball(&self, margin: f64) -> Ball {
        Ball::new(self.centre(), 0.5 * self.min.distance(self.max) + margin)
    }

    /// The distance to `point`, which is zero inside.
    #[inline]
    pub fn distance(&self, point: DVec3) -> f64 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// The distance from `point` to the furthest corner.
    #[inline]
    pub fn furthest_from(&self, point: DVec3) -> f64 {
        (self.min - point).abs().max((self.max - point).abs()).length()
    }

    /// Whether `ball` reaches it.
    #[inline]
    pub fn touches(&self, ball: &Ball) -> bool {
        let nearest = ball.centre.max(self.min).min(self.max);
        ball.centre.distance_squared(nearest) <= ball.radius * ball.radius
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// The box around this one, once its frame is at `position` and turned by `orientation`.
    #[inline]
    pub(crate) fn at(&self, position: DVec3, orientation: DQuat) -> Self {
        let axes = DMat3::from_quat(orientation);
        Self::around(position + axes * self.centre(), axes.abs() * (0.5 * (self.max - self.min)))
    }
}
