//! Deformables that bear bodies, and bodies that bear deformables, at any ratio of masses.

use phys_world::{Measurements, glam::DVec3};

use crate::run::{G, least, near, near_vector, run, same_bits, source};

const SOLVERS: [&str; 3] = ["relaxation", "explicit", "implicit"];

const SLAB: &str = "simulation.duration = 0.8
    plane.floor = { normal = [0, 1, 0] }
    body.slab = { box = [0.3, 0.1, 0.3], position = [0, 0.05, 0] }
    jelly.j = { origin = [-0.3, 0.25, -0.3], size = [0.6, 0.6, 0.6], points = [5, 5, 5], young = 2e5 }";

/// A load on a rope that is slung over a bar. Gravity points up, since a slack rope starts below its ends.
const SLING: &str = "simulation = { duration = 1.5, drag = 3, gravity = [0, 9.81, 0] }
    body.bar = { capsule = { radius = 0.1, length = 1 }, position = [0, -0.25, 0], rotation = { axis = [1, 0, 0], angle_degrees = 90 }, motion = 'fixed' }
    body.load = { box = [0.4, 0.2, 0.3], position = [0, 0.11, 0] }
    rope.r = { from = [-0.15, 0, 0], to = [0.15, 0, 0], length = 1.4, segments = 20, mass = 0.1, pin = [0, 20], attach = 'load' }";

/// A ball on a sheet that is held all round.
fn trampoline() -> String {
    let is_rim = |point: &usize| [point % 13, point / 13].iter().any(|i| [0, 12].contains(i));
    let rim: Vec<_> = (0..169).filter(is_rim).collect();
    format!(
        "simulation.duration = 1
        body.b = {{ sphere = 0.25, mass = 1, position = [0, 0.45, 0] }}
        cloth.c = {{ origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [13, 13], mass = 0.3, pin = {rim:?} }}"
    )
}

/// The measurements at the start, and after each step.
fn history(scene: &str, changes: &str) -> Vec<Measurements> {
    let mut scene = source(scene, changes).build().unwrap();
    let mut all = vec![scene.physics.measure(&scene.world).unwrap()];
    while !scene.is_finished() {
        scene.step().unwrap();
        all.push(scene.physics.measure(&scene.world).unwrap());
    }
    all
}

fn gains_no_energy_and_sinks_into_nothing(scene: &str, changes: &str) {
    let all = history(scene, changes);
    for now in &all {
        let gain = now.energy.total() / all[0].energy.total() - 1.0;
        assert!(gain < 0.01 && now.max_overlap < 0.005, "{changes}: {gain}, {now:?}");
    }
}

fn length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}

#[test]
fn jelly_that_lands_on_a_slab_of_any_mass_gains_no_energy_and_leaves_it_on_the_floor() {
    for solver in SOLVERS {
        for mass in [0.1, 10.0, 1000.0] {
            let changes = format!("jelly.j.solver={solver}; body.slab.mass={mass}");
            gains_no_energy_and_sinks_into_nothing(SLAB, &changes);
        }
    }
}

#[test]
fn the_floor_bears_the_weight_of_jelly_through_a_light_slab() {
    let calm = "simulation={duration=2,drag=8}; body.slab={box=[1,0.1,1],mass=0.5,position=[0,0.05,0]}; jelly.j.mass=100";
    let run = run(SLAB, calm);
    near_vector(run.force("floor"), [0.0, -100.5 * G, 0.0], 0.01 * 100.5 * G);
    near(run.body("slab").position.y, 0.05, 1e-3);
    // The slab on the floor, and the jelly's lowest layer on the slab.
    assert_eq!(run.last.contacts, 1 + 25);
}

#[test]
fn a_cloth_between_jelly_and_a_ball_stays_out_of_the_ball() {
    let pinch = "body.slab={sphere=0.15,position=[0,0.15,0]}; jelly.j.origin=[-0.3,0.9,-0.3]; \
        cloth.c={origin=[-0.4,0.32,-0.4],u=[0.8,0,0],v=[0,0,0.8],points=[9,9],mass=0.5}";
    gains_no_energy_and_sinks_into_nothing(SLAB, pinch);
}

#[test]
fn a_rope_keeps_its_length_under_any_load() {
    for mass in [0.5, 20.0, 5000.0] {
        let run = run(SLING, &format!("body.load.mass={mass}"));
        near(length(&run.points("r")), 1.4, 0.015 * 1.4);
        assert!(least(run.points("r").iter().map(|point| point.y)) < -0.34, "{mass}");
    }
}

#[test]
fn a_sheet_catches_a_ball_of_any_mass_in_its_middle_and_gives_it_no_energy() {
    for mass in [0.5, 10.0, 200.0] {
        let changes = format!("body.b.mass={mass}");
        gains_no_energy_and_sinks_into_nothing(&trampoline(), &changes);
        let run = run(&trampoline(), &format!("{changes}; simulation.drag=2"));
        let (ball, thread) = (run.body("b").position, length(&run.points("c")[78..91]));
        assert!(ball.with_y(0.0).length() < 0.06 && thread < 1.05, "{mass}: {ball}, {thread}");
    }
}

#[test]
fn a_light_head_and_its_heavy_hair_keep_their_momentum() {
    let head = "simulation = { duration = 1, gravity = [0, 0, 0] }
        body.h = { sphere = 0.1, mass = 0.02, velocity = [3, 0, 0] }
        hair.s = { head = 'h', strands = 40, segments = 10, segment_length = 0.02, mass = 2, drag = 0 }";
    let run = run(head, "");
    near_vector(run.last.momentum, run.first.momentum, 1e-3 * run.first.momentum.length());
    assert!(run.energy_error() <= 0.0, "{}", run.energy_error());
}

#[test]
fn loaded_deformables_have_the_same_bits_on_any_threads_and_across_checkpoints() {
    same_bits(&source(&trampoline(), "body.b.mass=20"));
    same_bits(&source(SLING, "body.load.mass=50"));
    same_bits(&source(SLAB, ""));
}
