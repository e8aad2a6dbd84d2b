//! The number type that kernels are generic over.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{f32x8, f64x4, f64x8, prelude::*};

/// One number, or several side by side.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// `value` in every lane of a number as wide as `self`.
    fn constant(self, value: f32) -> Self;

    /// The square root.
    fn root(self) -> Self;

    /// The value without its sign.
    fn magnitude(self) -> Self;

    /// The value, negated where `other` is below zero.
    #[inline(always)]
    fn signed_as(self, other: Self) -> Self {
        other.if_below(self.constant(0.0), -self, self)
    }

    /// `then` where `self < bound`, and `otherwise` elsewhere.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;

    /// The greater value. Hardware maxima disagree about `-0.0` and NaN; a comparison does not.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        self.if_below(floor, floor, self)
    }

    /// The lesser value.
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        ceiling.if_below(self, ceiling, self)
    }
}

/// The methods that are written the same for every type.
macro_rules! root_and_magnitude {
    () => {
        #[inline(always)]
        fn root(self) -> Self {
            self.sqrt()
        }

        #[inline(always)]
        fn magnitude(self) -> Self {
            self.abs()
        }
    };
}

macro_rules! single {
    ($($number:ty),*) => {$(
        impl Real for $number {
            root_and_magnitude!();

            #[inline(always)]
            fn constant(self, value: f32) -> Self {
                value.into()
            }

            #[inline(always)]
            fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
                if self < bound { then } else { otherwise }
            }
        }
    )*};
}

macro_rules! wide {
    ($($lanes:ident),*) => {$(
        impl<S: Simd> Real for $lanes<S> {
            root_and_magnitude!();

            #[inline(always)]
            fn constant(self, value: f32) -> Self {
                Self::splat(self.simd, value.into())
            }

            #[inline(always)]
            fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
                self.simd_lt(bound).select(then, otherwise)
            }
        }
    )*};
}

single!(f32, f64);
wide!(f32x8, f64x4, f64x8);
