//! What speeds Gauss-Seidel up: before each pass, an island's impulses and velocities leap along a line.
//!
//! Velocities are linear in the impulses. So contacts and bodies can each leap on their own, by the
//! same factor, and still agree.

use std::ops::{Add, Mul, Sub};

use phys_lanes::{LANES, Simd, f32x8, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Leap {
    /// Along the warm start, to where it fits best. Otherwise a blow would be dealt again.
    Rescale,
    /// Nowhere, but the place is noted.
    Begin,
    /// Along the way from the end of the last pass but one to the end of the last. The factor is that of
    /// nonsmooth conjugate gradients (Silcowitz-Hansen, Niebe and Erleben, 2010).
    Extrapolate,
}

impl Leap {
    /// That before the pass of this number, from zero.
    pub(super) fn before(pass: u32) -> Self {
        match pass {
            0 => Self::Rescale,
            1 => Self::Begin,
            _ => Self::Extrapolate,
        }
    }

    /// Of an impulse. `previous` is where the last leap started.
    #[inline(always)]
    pub(super) fn apply<T, F>(self, value: &mut T, previous: &mut T, factor: F)
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<F, Output = T>,
    {
        match self {
            Self::Rescale => *value = *value + *value * factor,
            Self::Begin => *previous = *value,
            Self::Extrapolate => {
                let way = *value - std::mem::replace(previous, *value);
                *value = *value + way * factor;
            }
        }
    }

    /// The same for rows of them.
    #[inline(always)]
    pub(super) fn rows<S: Simd>(
        self,
        values: &mut [[f32; LANES]],
        previous: &mut [[f32; LANES]],
        factor: f32x8<S>,
    ) {
        for (row, old) in values.iter_mut().zip(previous) {
            let mut value = f32x8::simd_from(factor.simd, *row);
            let mut previous = f32x8::simd_from(factor.simd, *old);
            self.apply(&mut value, &mut previous, factor);
            *row = value.into();
            *old = previous.into();
        }
    }
}
