//! Six numbers that go together.

use std::ops::{Add, Mul, Sub};

use glam::DVec3;

/// A velocity and a spin, or an impulse and a torque.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spatial(pub(super) DVec3, pub(super) DVec3);

impl Spatial {
    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> f64 {
        self.0.dot(other.0) + self.1.dot(other.1)
    }

    #[inline(always)]
    pub(super) fn to_array(self) -> [f64; 6] {
        [self.0.x, self.0.y, self.0.z, self.1.x, self.1.y, self.1.z]
    }

    pub(super) fn from_array([x, y, z, u, v, w]: [f64; 6]) -> Self {
        Self(DVec3::new(x, y, z), DVec3::new(u, v, w))
    }

    /// A unit impulse along `direction`, at `point`.
    #[inline(always)]
    pub(super) fn at(point: DVec3, direction: DVec3) -> Self {
        Self(direction, point.cross(direction))
    }
}

impl Add for Spatial {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Spatial {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<f64> for Spatial {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}
