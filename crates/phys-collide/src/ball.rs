//! The shape that the broad phase knows.

use glam::DVec3;

use crate::Proximity;

/// A sphere, or a bound on something else.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ball {
    /// The centre.
    pub centre: DVec3,
    /// The radius.
    pub radius: f64,
}

impl Ball {
    /// A ball of `radius` about `centre`.
    #[inline]
    pub const fn new(centre: DVec3, radius: f64) -> Self {
        Self { centre, radius }
    }

    /// The ball with its radius multiplied by `factor`.
    #[inline]
    pub fn grown(&self, factor: f64) -> Self {
        Self::new(self.centre, self.radius * factor)
    }

    /// The ball with `margin` added to its radius.
    #[inline]
    pub fn widened(&self, margin: f64) -> Self {
        Self::new(self.centre, self.radius + margin)
    }

    /// Whether the balls touch or overlap.
    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        let reach = self.radius + other.radius;
        self.centre.distance_squared(other.centre) <= reach * reach
    }

    /// Whether all of `other` lies inside this ball.
    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        let room = self.radius - other.radius;
        room >= 0.0 && self.centre.distance_squared(other.centre) <= room * room
    }

    /// Where `point` is, seen from this ball's surface. Inside, the distance is negative.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let to_centre = Proximity::along(point - self.centre, phys_core::laws::COINCIDENT_NORMAL);
        Proximity { distance: to_centre.distance - self.radius, ..to_centre }
    }
}
