//! Any bytes, as a table.

#![no_main]

use phys_scene::probe;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(probe::scene("simulation.duration = 1\nimport.t.file = 't.csv'", bytes));
});
