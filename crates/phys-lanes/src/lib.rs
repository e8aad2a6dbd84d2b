//! Eight-wide arithmetic shared by the phys crates. Internal: it has no stable API.
//!
//! A kernel is written once over [`Real`] and runs on one `f32` or on eight. Only correctly
//! rounded operations are offered, so every instruction set gives the same bits.

mod double;
mod prefetch;
mod real;
mod transpose;
mod vector;

use std::sync::OnceLock;

pub use double::{Double, narrow, widen};
pub use fearless_simd::{Level, Simd, dispatch, f32x8, f64x4, f64x8, prelude};
use fearless_simd::{prelude::*, u32x8};
pub use prefetch::prefetch;
pub use real::Real;
pub use transpose::{Quad, gather, gather_doubles, scatter};
pub use vector::Vector;

/// How many values a wide kernel handles at once.
pub const LANES: usize = 8;

/// Where `wanted` first is in a `row` of [`LANES`] values, or [`LANES`] if nowhere. It does not branch.
#[inline(always)]
pub fn position(row: &[u32], wanted: u32) -> usize {
    let matches = dispatch!(Level::baseline(), simd => {
        u32x8::from_slice(simd, row).simd_eq(u32x8::splat(simd, wanted)).to_bitmask()
    });
    (matches | 1 << LANES).trailing_zeros() as usize
}

/// The widest instruction set of this processor, or the portable one if `PHYS_SIMD=off`.
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| match std::env::var_os("PHYS_SIMD") {
        Some(choice) if choice == "off" => Level::fallback(),
        _ => Level::new(),
    })
}

/// The name of [`level`], for reports.
pub fn level_name() -> &'static str {
    match level() {
        Level::Fallback(_) => "off",
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        #[cfg(target_arch = "x86_64")]
        Level::Sse4_2(_) => "sse4.2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "baseline",
    }
}
