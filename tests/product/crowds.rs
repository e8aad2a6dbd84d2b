//! Thousands of bodies, against statistics and conservation laws.

use std::f64::consts::PI;

use crate::run::{G, near, run};

const SMALL_PILE: &str = "lattice.balls.counts=[10,14,10]; container.box.max=[11,30,11]";

#[test]
fn a_gas_keeps_its_energy_and_collides_at_enskogs_rate() {
    let run = run("gas", "simulation.duration=3");
    near(run.energy_error(), 0.0, 1e-6);
    assert!(run.impacts.is_sorted_by(|a, b| a.time <= b.time));

    // Centres stay half a diameter from the walls, though the density there reaches a little further.
    let density = 1e4 / (37.0 * 29.5 * 29.5);
    let packing = density * PI / 6.0;
    let contact = (1.0 - packing / 2.0) / (1.0 - packing).powi(3);
    let temperature = 2.0 / 3.0 * run.first.energy.kinetic / (1e4 * 1000.0 * PI / 6.0);
    let expected = 1e4 * 2.0 * density * contact * (PI * temperature).sqrt();
    let in_last_second =
        run.impacts.iter().filter(|impact| impact.time > 2.0 && impact.ids[0].get() > 0).count();
    near(in_last_second as f64 / expected, 1.0, 0.05);
}

#[test]
fn a_gas_a_hundred_times_as_fast_stays_hard() {
    let small = "lattice.atoms.counts=[8,8,8]; container.box.max=[12,12,12]";
    let run =
        run("gas", &format!("{small}; lattice.atoms.random_velocity=300; simulation.duration=0.2"));
    near(run.energy_error(), 0.0, 1e-4);
    assert!(run.last.max_overlap < 0.1, "{}", run.last.max_overlap);
}

#[test]
fn a_pile_comes_to_rest_and_the_box_bears_its_weight() {
    for restitution in [0.0, 0.6] {
        let run = run(
            "pile",
            &format!(
                "{SMALL_PILE}; simulation.duration=30; material.default.restitution={restitution}"
            ),
        );
        near(run.force("box").y / (1400.0 * 1000.0 * PI / 6.0 * G), -1.0, 0.01);
        assert!(run.last.max_overlap < 0.006 * 0.5, "{}", run.last.max_overlap);
        // Nothing resists rolling, so a few balls rock in their hollows for long.
        let mut speeds = run.speeds();
        speeds.sort_by(f64::total_cmp);
        assert!(speeds[speeds.len() * 98 / 100] < 1e-3, "{:?}", &speeds[speeds.len() - 30..]);
    }
}

#[test]
fn mixed_sizes_pour_without_sinking_into_each_other() {
    let grit =
        "lattice.grit={sphere=0.15,counts=[20,4,20],spacing=0.5,origin=[0.7,5,0.7],jitter=0.1}";
    let run = run(
        "pile",
        &format!(
            "{SMALL_PILE}; lattice.balls.counts=[10,4,10]; {grit}; body.rock={{sphere=1.5,position=[5,9,5]}}; simulation.duration=4"
        ),
    );
    assert!(run.last.max_overlap < 0.04 * 0.15, "{}", run.last.max_overlap);
    assert!(run.last.energy.kinetic < 1e-2 * run.first.energy.total());
}

#[test]
fn nothing_falls_through_the_hills() {
    let run = run(
        "terrain",
        "lattice.balls.counts=[25,3,20]; lattice.balls.velocity=[0,-20,0]; simulation.duration=2",
    );
    assert!(
        run.centres()
            .iter()
            .all(|centre| centre.y > 1.45 + (centre.x / 2.0).sin() * (centre.z / 2.0).cos())
    );
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let scenes = [
        (
            "pile",
            "lattice.balls.counts=[40,5,60]; container.box.max=[44,30,66]; simulation.duration=0.6",
        ),
        // Past 16,384 bodies, with eight tiles for each thread, the passes follow the threads.
        (
            "pile",
            "lattice.balls.counts=[25,4,200]; container.box.max=[27.5,30,220]; simulation.duration=0.6",
        ),
        ("gas", "simulation.duration=0.5"),
        ("funnel", "simulation.duration=1"),
        ("spring-cube", "simulation.duration=0.7"),
        ("gas", "simulation.duration=0.2; contact.model=exact"),
        ("boxes-random", "lattice.cubes.counts=[25,4,25]; simulation.duration=1"),
        ("drum", "simulation.duration=1"),
        ("drape", "simulation.duration=0.6; cloth.sheet.points=[80,80]"),
        ("trampoline", "simulation.duration=0.7"),
        ("jelly", "simulation.duration=0.8"),
        ("hair", "simulation.duration=0.7; hair.style.strands=500"),
    ];
    for (scene, changes) in scenes {
        let on = |threads| {
            let run = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| run(scene, changes));
            (run.last, run.impacts)
        };
        let one = on(1);
        assert!(one.0.energy.kinetic > 0.0 && one == on(2) && one == on(5), "{scene}");
    }
}
