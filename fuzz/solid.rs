//! Any bytes, as the OBJ file of a hull and of a solid.

#![no_main]

use phys_scene::probe;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(probe::scene("simulation.duration = 1\nbody.a.hull.file = 'a.obj'", bytes));
    drop(probe::scene("simulation.duration = 1\nbody.a.solid.file = 'a.obj'", bytes));
});
