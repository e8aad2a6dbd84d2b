//! Three-vectors of lanes.

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use crate::{LANES, Real};

/// A three-vector in each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector<R>(pub [R; 3]);

impl<R: Real> Vector<R> {
    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> R {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        x * u + y * v + z * w
    }

    /// `then` where `value < bound`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_below(value: R, bound: R, then: Self, otherwise: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (then.0, otherwise.0);
        Self([
            value.if_below(bound, x, u),
            value.if_below(bound, y, v),
            value.if_below(bound, z, w),
        ])
    }

    /// [`Self::dot`], in [fused](Real::fused) steps.
    #[inline(always)]
    pub fn fused_dot(self, other: Self) -> R {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        z.fused(w, y.fused(v, x * u))
    }

    /// [`Self::cross`], in the same way.
    #[inline(always)]
    pub fn fused_cross(self, other: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        Self([y.fused(w, -(z * v)), z.fused(u, -(x * w)), x.fused(v, -(y * u))])
    }

    /// `self * factor + addend`, in the same way.
    #[inline(always)]
    pub fn fused(self, factor: R, addend: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, addend.0);
        Self([x.fused(factor, u), y.fused(factor, v), z.fused(factor, w)])
    }

    /// What is left without the part along the unit vector `normal`.
    #[inline(always)]
    pub fn across(self, normal: Self) -> Self {
        self - normal * self.dot(normal)
    }

    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        Self([y * w - z * v, z * u - x * w, x * v - y * u])
    }
}

impl<S: Simd> Vector<f32x8<S>> {
    /// Reads a row of each coordinate.
    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[[f32; LANES]; 3]) -> Self {
        Self([(*x).simd_into(simd), (*y).simd_into(simd), (*z).simd_into(simd)])
    }

    /// A row of each coordinate.
    #[inline(always)]
    pub fn rows(self) -> [[f32; LANES]; 3] {
        let [x, y, z] = self.0;
        [x.into(), y.into(), z.into()]
    }
}

impl<R: Real> Add for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        Self([x + u, y + v, z + w])
    }
}

impl<R: Real> Sub for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        Self([x - u, y - v, z - w])
    }
}

impl<R: Real> Neg for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        let [x, y, z] = self.0;
        Self([-x, -y, -z])
    }
}

impl<R: Real> Mul<R> for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: R) -> Self {
        let [x, y, z] = self.0;
        Self([x * factor, y * factor, z * factor])
    }
}

impl From<Vec3> for Vector<f32> {
    #[inline(always)]
    fn from(vector: Vec3) -> Self {
        Self(vector.to_array())
    }
}

impl From<Vector<f32>> for Vec3 {
    #[inline(always)]
    fn from(vector: Vector<f32>) -> Self {
        Self::from_array(vector.0)
    }
}
