//! The number type that kernels are generic over.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{f32x8, prelude::*};

/// One `f32`, or eight side by side.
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

impl Real for f32 {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self < bound { then } else { otherwise }
    }
}

impl<S: Simd> Real for f32x8<S> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(then, otherwise)
    }
}
