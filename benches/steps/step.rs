//! Times one step of the built-in scenes, part-way through their runs.

use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};
use phys_scene::BuiltIn;

/// Each sample replays the same steps, since a scene's cost changes as it runs.
const TIMED_STEPS: u32 = 20;

fn time_steps(name: &str, changes: &[&str], skipped: u32) -> Duration {
    let mut source =
        BuiltIn::find(name).and_then(|scene| scene.source()).expect("a built-in scene");
    changes.iter().try_for_each(|change| source.set(change)).expect("valid changes");
    let mut scene = source.build().expect("a valid scene");
    let mut run = |steps| {
        let start = Instant::now();
        (0..steps)
            .try_for_each(|_| scene.physics.step(&mut scene.world, scene.dt).map(drop))
            .expect("a sound run");
        start.elapsed()
    };
    run(skipped);
    run(TIMED_STEPS) / TIMED_STEPS
}

fn steps(criterion: &mut Criterion) {
    let cases: [(_, _, &[&str], _); 5] = [
        ("collapsing pile", "pile", &[], 50),
        ("gas", "gas", &[], 30),
        ("terrain", "terrain", &[], 80),
        ("springs, verlet", "springs", &[], 1),
        ("springs, rk4", "springs", &["simulation.integrator=rk4"], 1),
    ];
    for (label, scene, changes, skipped) in cases {
        criterion.bench_function(label, |bencher| {
            bencher.iter_custom(|runs| (0..runs).map(|_| time_steps(scene, changes, skipped)).sum())
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(1)).measurement_time(Duration::from_secs(1));
    targets = steps
}
criterion_main!(benches);
