//! The same arithmetic in `f64`, on one value, on four or on eight.

use fearless_simd::{f64x4, f64x8, prelude::*};
use glam::DVec3;

use crate::{Real, Vector};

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
