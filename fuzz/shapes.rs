//! Any bytes, as the file of shapes beside a table.

#![no_main]

use phys_scene::probe;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(probe::shapes(bytes));
});
