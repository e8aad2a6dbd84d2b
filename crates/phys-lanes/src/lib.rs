//! Eight-wide arithmetic shared by the phys crates. Internal: it has no stable API.
//!
//! A kernel is written once over [`Real`] and runs on one `f32` or on eight. Only correctly
//! rounded operations are offered, so every instruction set gives the same bits.

mod real;
mod transpose;
mod vector;

use std::sync::OnceLock;

pub use fearless_simd::{Level, Simd, dispatch, f32x8, prelude};
pub use real::Real;
pub use transpose::{Quad, gather, scatter};
pub use vector::Vector;

/// How many values a wide kernel handles at once.
pub const LANES: usize = 8;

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
