//! The same arithmetic in `f64`, on one value, on four or on eight.

use fearless_simd::{f32x8, f64x4, f64x8, prelude::*};
use glam::DVec3;

use crate::{LANES, Real, Vector};

/// One `f64`, or several side by side.
pub trait Double: Real {
    /// `value` in every lane of a number as wide as `self`.
    fn filled(self, value: f64) -> Self;

    /// Reads a number as wide as `self`, from `first` on.
    fn read(self, values: &[f64], first: usize) -> Self;

    /// Writes the lanes, from `first` on.
    fn write(self, values: &mut [f64], first: usize);
}

impl Double for f64 {
    #[inline(always)]
    fn filled(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn read(self, values: &[f64], first: usize) -> Self {
        values[first]
    }

    #[inline(always)]
    fn write(self, values: &mut [f64], first: usize) {
        values[first] = self;
    }
}

macro_rules! wide {
    ($lanes:ident, $width:literal) => {
        impl<S: Simd> Double for $lanes<S> {
            #[inline(always)]
            fn filled(self, value: f64) -> Self {
                Self::splat(self.simd, value)
            }

            #[inline(always)]
            fn read(self, values: &[f64], first: usize) -> Self {
                Self::from_slice(self.simd, &values[first..first + $width])
            }

            #[inline(always)]
            fn write(self, values: &mut [f64], first: usize) {
                values[first..first + $width].copy_from_slice(&<[f64; $width]>::from(self));
            }
        }
    };
}

wide!(f64x4, 4);
wide!(f64x8, 8);

/// Rounds each lane to `f32`.
#[inline(always)]
pub fn narrow<S: Simd>(value: f64x8<S>) -> f32x8<S> {
    let (low, high) = value.split();
    value.simd.narrow_f64x4(low, high)
}

/// The same numbers in `f64`.
#[inline(always)]
pub fn widen<S: Simd>(value: f32x8<S>) -> f64x8<S> {
    let (low, high) = value.simd.widen_f32x8(value);
    low.combine(high)
}

impl<S: Simd> Vector<f64x8<S>> {
    /// Reads a row of each coordinate.
    #[inline(always)]
    pub fn load_doubles(simd: S, [x, y, z]: &[[f64; LANES]; 3]) -> Self {
        Self([(*x).simd_into(simd), (*y).simd_into(simd), (*z).simd_into(simd)])
    }

    /// A row of each coordinate.
    #[inline(always)]
    pub fn doubles(self) -> [[f64; LANES]; 3] {
        let [x, y, z] = self.0;
        [x.into(), y.into(), z.into()]
    }

    /// Rounds each coordinate to `f32`.
    #[inline(always)]
    pub fn narrow(self) -> Vector<f32x8<S>> {
        let [x, y, z] = self.0;
        Vector([narrow(x), narrow(y), narrow(z)])
    }
}

impl<S: Simd> Vector<f32x8<S>> {
    /// The same vectors in `f64`.
    #[inline(always)]
    pub fn widen(self) -> Vector<f64x8<S>> {
        let [x, y, z] = self.0;
        Vector([widen(x), widen(y), widen(z)])
    }
}

impl<R: Double> Vector<R> {
    /// `vector` in every lane of numbers as wide as `lanes`.
    #[inline(always)]
    pub fn spread(vector: DVec3, lanes: R) -> Self {
        Self([lanes.filled(vector.x), lanes.filled(vector.y), lanes.filled(vector.z)])
    }
}

impl From<DVec3> for Vector<f64> {
    #[inline(always)]
    fn from(vector: DVec3) -> Self {
        Self(vector.to_array())
    }
}

impl From<Vector<f64>> for DVec3 {
    #[inline(always)]
    fn from(vector: Vector<f64>) -> Self {
        Self::from_array(vector.0)
    }
}
