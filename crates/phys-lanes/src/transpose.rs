//! Moves values between per-body records and lanes.

use fearless_simd::{f32x4, f32x8, f64x2, f64x4, f64x8, prelude::*};
use glam::{Vec3, Vec3A, Vec4};

use crate::{LANES, Vector};

/// A vector and one more number: what a single load fetches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(16))]
pub struct Quad([f32; 4]);

impl Quad {
    /// Packs a vector and a number.
    #[inline(always)]
    pub const fn new(vector: Vec3, scalar: f32) -> Self {
        Self([vector.x, vector.y, vector.z, scalar])
    }

    /// The vector.
    #[inline(always)]
    pub fn vector(&self) -> Vec3 {
        Vec3::new(self.0[0], self.0[1], self.0[2])
    }

    /// The vector, in one register.
    #[inline(always)]
    pub fn wide(&self) -> Vec3A {
        Vec3A::from_vec4(Vec4::from_array(self.0))
    }

    /// The number.
    #[inline(always)]
    pub fn scalar(&self) -> f32 {
        self.0[3]
    }

    /// Replaces the vector and keeps the number.
    #[inline(always)]
    pub fn set_vector(&mut self, vector: Vec3) {
        *self = Self::new(vector, self.scalar());
    }

    /// This and the `next`, in one register.
    #[inline(always)]
    pub fn join<S: Simd>(self, simd: S, next: Self) -> f32x8<S> {
        f32x4::simd_from(simd, self.0).combine(f32x4::simd_from(simd, next.0))
    }

    /// The inverse of [`Self::join`].
    #[inline(always)]
    pub fn split<S: Simd>(both: f32x8<S>) -> [Self; 2] {
        let (low, high) = both.split();
        [Self(low.into()), Self(high.into())]
    }
}

/// Puts `quad(lane)` in each lane.
#[inline(always)]
pub fn gather<S: Simd>(simd: S, quad: impl Fn(usize) -> Quad) -> (Vector<f32x8<S>>, f32x8<S>) {
    let [x, y, z, scalar] = transpose_halves(
        simd,
        [
            quad(0).join(simd, quad(4)),
            quad(1).join(simd, quad(5)),
            quad(2).join(simd, quad(6)),
            quad(3).join(simd, quad(7)),
        ],
    );
    (Vector([x, y, z]), scalar)
}

/// [`gather`], for a vector and a number in `f64`.
#[inline(always)]
pub fn gather_doubles<S: Simd>(
    simd: S,
    quad: impl Fn(usize) -> [f64; 4],
) -> (Vector<f64x8<S>>, f64x8<S>) {
    let low = transpose_doubles(simd, [quad(0), quad(1), quad(2), quad(3)]);
    let high = transpose_doubles(simd, [quad(4), quad(5), quad(6), quad(7)]);
    (
        Vector([low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2])]),
        low[3].combine(high[3]),
    )
}

#[inline(always)]
fn transpose_doubles<S: Simd>(simd: S, [a, b, c, d]: [[f64; 4]; 4]) -> [f64x4<S>; 4] {
    let (x, y) = zip_doubles(simd, pairs(simd, a, c, 0), pairs(simd, b, d, 0));
    let (z, scalar) = zip_doubles(simd, pairs(simd, a, c, 2), pairs(simd, b, d, 2));
    [x, y, z, scalar]
}

#[inline(always)]
fn pairs<S: Simd>(simd: S, low: [f64; 4], high: [f64; 4], first: usize) -> f64x4<S> {
    f64x2::from_slice(simd, &low[first..first + 2])
        .combine(f64x2::from_slice(simd, &high[first..first + 2]))
}

/// As [`zip_halves`].
#[inline(always)]
fn zip_doubles<S: Simd>(simd: S, a: f64x4<S>, b: f64x4<S>) -> (f64x4<S>, f64x4<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let (low, high) = avx::unpack_doubles(avx2, a.into(), b.into());
        return (low.simd_into(simd), high.simd_into(simd));
    }
    (
        f64x4::simd_from(simd, [a[0], b[0], a[2], b[2]]),
        f64x4::simd_from(simd, [a[1], b[1], a[3], b[3]]),
    )
}

/// The inverse of [`gather`]: hands `store` each lane's number and its quad.
#[inline(always)]
pub fn scatter<S: Simd>(
    Vector([x, y, z]): Vector<f32x8<S>>,
    scalar: f32x8<S>,
    mut store: impl FnMut(usize, Quad),
) {
    let rows = transpose_halves(x.simd, [x, y, z, scalar]);
    for (lane, row) in rows.into_iter().enumerate() {
        let [low, high] = Quad::split(row);
        store(lane, low);
        store(lane + LANES / 2, high);
    }
}

/// Transposes the 4x4 block of low halves, and that of high halves.
#[inline(always)]
fn transpose_halves<S: Simd>(simd: S, [a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let (ac_low, ac_high) = zip_halves(simd, a, c);
    let (bd_low, bd_high) = zip_halves(simd, b, d);
    let (first, second) = zip_halves(simd, ac_low, bd_low);
    let (third, fourth) = zip_halves(simd, ac_high, bd_high);
    [first, second, third, fourth]
}

/// Interleaves two rows without crossing between halves, which is the shuffle AVX does fastest.
#[inline(always)]
fn zip_halves<S: Simd>(simd: S, a: f32x8<S>, b: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let (low, high) = avx::unpack(avx2, a.into(), b.into());
        return (low.simd_into(simd), high.simd_into(simd));
    }
    let ((a_low, a_high), (b_low, b_high)) = (simd.split_f32x8(a), simd.split_f32x8(b));
    (
        a_low.zip_low(b_low).combine(a_high.zip_low(b_high)),
        a_low.zip_high(b_low).combine(a_high.zip_high(b_high)),
    )
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::x86_64::{
        __m256, __m256d, _mm256_unpackhi_pd, _mm256_unpackhi_ps, _mm256_unpacklo_pd,
        _mm256_unpacklo_ps,
    };

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn unpack_doubles(avx2: Avx2, a: __m256d, b: __m256d) -> (__m256d, __m256d) {
            (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b))
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn unpack(avx2: Avx2, a: __m256, b: __m256) -> (__m256, __m256) {
            (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b))
        }
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Level, dispatch};

    #[test]
    fn lanes_hold_their_quads_on_every_instruction_set() {
        let quad =
            |lane: usize| Quad::new(Vec3::new(0.0, 10.0, 20.0) + lane as f32, -(lane as f32));
        for level in [crate::portable().level(), Level::new()] {
            dispatch!(level, simd => {
                let (vector, scalar) = gather(simd, quad);
                assert_eq!(vector.rows()[1], [10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0]);
                let mut stored = [Quad::default(); LANES];
                scatter(vector, scalar, |lane, value| stored[lane] = value);
                assert_eq!(stored, std::array::from_fn(quad));

                let doubles: [_; LANES] = std::array::from_fn(|lane| quad(lane).0.map(f64::from));
                let (wide, wide_scalar) = gather_doubles(simd, |lane| doubles[lane]);
                assert_eq!(wide.narrow().rows(), vector.rows());
                assert_eq!(*wide_scalar, *crate::widen(scalar));
            });
        }
    }
}
