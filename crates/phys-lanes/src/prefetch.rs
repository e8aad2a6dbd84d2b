//! Asks for memory ahead of its use.

const CACHE_LINE: usize = 64;

/// Starts loading `items[index]` into the cache. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let start = items.as_ptr().wrapping_add(index).cast::<i8>();
    for line in 0..size_of::<T>().div_ceil(CACHE_LINE) {
        request(start.wrapping_add(line * CACHE_LINE));
    }
}

/// Asks for all of `items`.
#[inline(always)]
pub fn prefetch_all<T>(items: &[T]) {
    let start = items.as_ptr().cast::<i8>();
    (0..size_of_val(items)).step_by(CACHE_LINE).for_each(|byte| request(start.wrapping_add(byte)));
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn request(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address);
        }
    );
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        hint(sse2, address);
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn request(_: *const i8) {}
