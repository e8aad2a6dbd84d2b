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

    /// `self * factor + addend`, rounded once. It is slow on processors that have to emulate it.
    fn fused(self, factor: Self, addend: Self) -> Self;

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
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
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
            fn at_least(self, floor: Self) -> Self {
                if chooses_by_comparison(self.simd) { floor.max(self) } else { self.if_below(floor, floor, self) }
            }

            #[inline(always)]
            fn at_most(self, ceiling: Self) -> Self {
                if chooses_by_comparison(self.simd) { ceiling.min(self) } else { ceiling.if_below(self, ceiling, self) }
            }

            #[inline(always)]
            fn constant(self, value: f32) -> Self {
                Self::splat(self.simd, value.into())
            }

            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                if !has_fused(self.simd) {
                    return fused_singly(*self, *factor, *addend).simd_into(self.simd);
                }
                self.mul_add_precise(factor, addend)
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

/// Whether the processor multiplies and adds in one instruction.
#[inline(always)]
fn has_fused<S: Simd>(simd: S) -> bool {
    cfg_select! {
        target_arch = "x86_64" => simd.level().as_avx2().is_some(),
        _ => !simd.level().is_fallback(),
    }
}

/// Inlined, the emulation's branches would make a kernel take many minutes to compile.
#[inline(never)]
fn fused_singly<R: Real, const N: usize>(
    values: [R; N],
    factors: [R; N],
    addends: [R; N],
) -> [R; N] {
    std::array::from_fn(|lane| values[lane].fused(factors[lane], addends[lane]))
}

/// On x86, `max` and `min` return their second operand unless the first compares beyond it.
#[inline(always)]
fn chooses_by_comparison<S: Simd>(_simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return _simd.level().as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Level, dispatch};

    #[test]
    fn every_instruction_set_chooses_the_same_bits_among_zeros_and_nans() {
        let values = [0.0, -0.0, 1.0, -1.0, f32::NAN, f32::INFINITY, f32::MIN_POSITIVE, 2.0];
        for (level, bound) in [crate::portable().level(), Level::new()]
            .into_iter()
            .flat_map(|level| values.map(|bound| (level, bound)))
        {
            dispatch!(level, simd => {
                let (wide, bounds) = (f32x8::simd_from(simd, values), f32x8::splat(simd, bound));
                assert_eq!(wide.at_least(bounds).map(f32::to_bits), values.map(|value| value.at_least(bound).to_bits()));
                assert_eq!(wide.at_most(bounds).map(f32::to_bits), values.map(|value| value.at_most(bound).to_bits()));
            });
        }
    }
}
