//! A step keeps its memory for the next one.

use std::alloc::System;

use phys_scene::BuiltIn;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The allocations in each of 21 steps, after `warming` ones. The fewest come first.
fn allocations(name: &str, changes: &[&str], warming: usize) -> [usize; 21] {
    let mut source = BuiltIn::find(name).unwrap().source().unwrap();
    changes
        .iter()
        .chain(&["simulation.duration=100"])
        .for_each(|change| source.set(change).unwrap());
    let mut scene = source.build().unwrap();
    (0..warming).for_each(|_| _ = scene.step().unwrap());
    let mut counts = [(); 21].map(|()| {
        let region = Region::new(ALLOCATOR);
        scene.step().unwrap();
        region.change().allocations + region.change().reallocations
    });
    counts.sort_unstable();
    counts
}

#[test]
fn a_steady_step_allocates_only_when_a_list_is_longer_than_ever() {
    let scenes: [(_, &[_], _); 5] = [
        ("pile", &["lattice.balls.counts=[25, 5, 20]"], 200),
        ("gas", &["lattice.atoms.counts=[25, 5, 20]"], 600),
        ("boxes", &["lattice.cubes.counts=[25, 4, 25]"], 100),
        ("springs", &["lattice.crystal.counts=[15, 15, 15]"], 2),
        ("hertz", &["lattice.grains.counts=[10, 3, 10]"], 60),
    ];
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        for (name, changes, warming) in scenes {
            let counts = allocations(name, changes, warming);
            assert_eq!(counts[counts.len() / 2], 0, "{name}: {counts:?}");
        }
    });
}
