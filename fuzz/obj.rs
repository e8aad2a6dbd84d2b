//! Any bytes, as an OBJ file.

#![no_main]

use phys_scene::probe;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(probe::scene("simulation.duration = 1\nmesh.m.file = 'm.obj'", bytes));
});
