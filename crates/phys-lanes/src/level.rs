//! Chooses the instruction set when the program starts.

use std::sync::OnceLock;

use fearless_simd::{Level, Simd};

/// Runs `$work` with `$simd` as the token of `$level`.
///
/// Every kernel is compiled for each arm, so x86 processors older than AVX2 share the portable one.
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $work:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::Level::Avx512(token) => $crate::dispatch!(@with token, $simd => $work),
            #[cfg(target_arch = "x86_64")]
            $crate::Level::Avx2(token) => $crate::dispatch!(@with token, $simd => $work),
            #[cfg(target_arch = "aarch64")]
            $crate::Level::Neon(token) => $crate::dispatch!(@with token, $simd => $work),
            _ => $crate::dispatch!(@with $crate::portable(), $simd => $work),
        }
    };
    (@with $token:expr, $simd:pat => $work:expr) => {{
        let token = $token;
        let $simd = token;
        $crate::Simd::vectorize(
            token,
            #[inline(always)]
            || $work,
        )
    }};
}

/// The instruction set that every processor of this kind has.
#[inline(always)]
pub fn portable() -> impl Simd {
    cfg_select! {
        target_arch = "x86_64" => Level::baseline().as_sse2().expect("SSE2 is part of x86-64"),
        _ => fearless_simd::Fallback::new(),
    }
}

/// The widest instruction set of this processor, or the portable one if `PHYS_SIMD=off`.
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| match std::env::var_os("PHYS_SIMD") {
        Some(choice) if choice == "off" => portable().level(),
        _ => Level::new(),
    })
}

/// The name of the arm that [`level`] takes, for reports.
pub fn level_name() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "off",
    }
}
