//! Any bytes, as a checkpoint with a good checksum.
//!
//! Start its corpus from `tests/files/*.checkpoint`, which has files of each version.

#![no_main]

use phys_scene::probe;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(probe::checkpoint(bytes));
});
