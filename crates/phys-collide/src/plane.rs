//! Half-spaces.

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, check, tolerance};

use crate::Proximity;

/// An endless flat surface that is solid behind its normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    point: DVec3,
    normal: DVec3,
}

impl Plane {
    /// The plane through `point` that faces along `normal`, which may have any length but zero.
    pub fn new(point: DVec3, normal: DVec3) -> Result<Self, InvalidValue> {
        Ok(Self {
            point: check::bounded("point", point)?,
            normal: check::direction("normal", normal)?,
        })
    }

    /// [`Self::new`], which keeps the bits of a normal that is already of unit length.
    pub fn exactly(point: DVec3, normal: DVec3) -> Result<Self, InvalidValue> {
        let plane = Self::new(point, normal)?;
        let is_unit = normal.abs_diff_eq(plane.normal, tolerance::ROUNDING);
        Ok(if is_unit { Self { normal, ..plane } } else { plane })
    }

    /// A point on the plane.
    pub fn point(&self) -> DVec3 {
        self.point
    }

    /// The unit vector out of the solid.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The plane with its frame's origin at `position`, turned by `orientation`.
    #[inline]
    pub(crate) fn at(&self, position: DVec3, orientation: DQuat) -> Self {
        Self { point: position + orientation * self.point, normal: orientation * self.normal }
    }

    /// Where `point` is, seen from the plane.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        Proximity { normal: self.normal, distance: (point - self.point).dot(self.normal) }
    }
}
