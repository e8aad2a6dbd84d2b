//! Eight-wide arithmetic shared by the phys crates. Internal: it has no stable API.
//!
//! A kernel is written once over [`Real`] and runs on one `f32` or on eight. Only correctly
//! rounded operations are offered, so every instruction set gives the same bits.

mod double;
mod level;
mod prefetch;
mod real;
mod transpose;
mod vector;

pub use double::{Double, narrow, widen};
use fearless_simd::prelude::*;
pub use fearless_simd::{
    Level, Simd, f32x8, f64x2, f64x4, f64x8, mask32x8, mask64x8, prelude, u32x8,
};
pub use level::{level, level_name, portable};
pub use prefetch::{prefetch, prefetch_all};
pub use real::Real;
pub use transpose::{Quad, gather, gather_doubles, scatter};
pub use vector::Vector;

/// How many values a wide kernel handles at once.
pub const LANES: usize = 8;

/// Where `wanted` first is in a `row` of [`LANES`] values, or [`LANES`] if nowhere. It does not branch.
#[inline(always)]
pub fn position(row: &[u32], wanted: u32) -> usize {
    let matches = fearless_simd::dispatch!(Level::baseline(), simd => {
        u32x8::from_slice(simd, row).simd_eq(u32x8::splat(simd, wanted)).to_bitmask()
    });
    (matches | 1 << LANES).trailing_zeros() as usize
}
