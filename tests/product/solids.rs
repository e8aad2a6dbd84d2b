//! Boxes and capsules that tumble, slide, tip and roll.

use std::f64::consts::PI;

use phys_world::glam::DVec3;

use crate::run::{BOX_ON_FLOOR, G, near, near_vector, run};

fn on_slope(degrees: f64) -> String {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    format!("simulation.gravity=[{},{},0]", G * sine, -G * cosine)
}

#[test]
fn a_box_spun_near_its_middle_axis_turns_over_on_time() {
    // Moments (5, 10, 13) and a spin of (0.1, 2, 0): the middle spin is 2 sn(rate t + K), which
    // changes sign after 2K / rate.
    let (twice_energy, momentum_squared) = (40.05_f64, 400.25);
    let above = (10.0 - 5.0) * (13.0 * twice_energy - momentum_squared);
    let below = (13.0 - 10.0) * (momentum_squared - 5.0 * twice_energy);
    let (rate, parameter) = ((above / (5.0 * 10.0 * 13.0)).sqrt(), below / above);
    let mean = (0..8)
        .fold((1.0, (1.0 - parameter).sqrt()), |(a, b): (f64, f64), _| {
            (0.5 * (a + b), (a * b).sqrt())
        })
        .0;
    let flip = PI / mean / rate;
    for integrator in ["rk4", "verlet"] {
        // A spring with no effect makes the bodies one system, which takes the chosen integrator.
        for extra in ["", "spring.s={a='box',stiffness=1e-9}"] {
            let run = run(
                "body.box = { box = [3, 2, 1], mass = 12, angular_velocity = [0.1, 2, 0] }",
                &format!(
                    "simulation={{gravity=[0,0,0],dt=0.002,duration={flip},integrator='{integrator}'}}; {extra}"
                ),
            );
            let body = run.body("box");
            near((body.orientation.conjugate() * body.spin).y, -2.0, 1e-3);
            near(run.energy_error(), 0.0, 1e-4);
            near_vector(run.last.angular_momentum, [0.5, 20.0, 0.0], 1e-9);
        }
    }
}

#[test]
fn a_capsule_precesses_as_a_symmetric_top() {
    let run = run(
        "body.pill = { capsule = { radius = 0.5, length = 2 }, angular_velocity = [1, 5, 0] }",
        "simulation={gravity=[0,0,0],duration=3}",
    );
    let momentum = run.first.angular_momentum;
    let turn = phys_world::glam::DQuat::from_scaled_axis(momentum / momentum.x * 3.0);
    near_vector(run.body("pill").orientation * DVec3::Y, turn * DVec3::Y, 1e-10);
}

#[test]
fn a_box_slides_as_far_on_every_heading() {
    for heading in [0.0_f64, 0.3, PI / 4.0, 2.0] {
        let (z, x) = heading.sin_cos();
        let changes =
            format!("body.box.velocity=[{},0,{}]; simulation.duration=2", 5.0 * x, 5.0 * z);
        let distance = 25.0 / (2.0 * 0.5 * G);
        near_vector(
            run(BOX_ON_FLOOR, &changes).body("box").position,
            [distance * x, 0.5, distance * z],
            0.025,
        );
    }
}

#[test]
fn a_box_holds_below_the_angle_of_friction_and_slides_above_it() {
    // The floor is once a plane, and once a heavy box on one.
    let slab = "body.slab={box=[20,1,5],mass=100,material='rough',position=[0,-0.5,0]}; plane.floor.point=[0,-1,0]; material.rough.friction=5; pair.p={materials=['rough','default'],friction=0.5}; plane.floor.material=rough";
    for floor in ["", slab] {
        let held =
            run(BOX_ON_FLOOR, &format!("{floor}; {}; simulation.duration=20", on_slope(25.0)));
        near(held.body("box").position.x, 0.0, 2e-3);
        let speed = |time| {
            run(BOX_ON_FLOOR, &format!("{floor}; {}; simulation.duration={time}", on_slope(30.0)))
                .body("box")
                .velocity
                .x
        };
        near(speed(2) - speed(1), G * (0.5 - 0.5 * 0.75_f64.sqrt()), 1e-3);
        near(speed(1), G * (0.5 - 0.5 * 0.75_f64.sqrt()), 0.02);
    }
}

#[test]
fn a_tall_box_tips_once_its_centre_is_past_its_edge() {
    let tall = "body.box.box=[1,3,1]; body.box.position=[0,1.5,0]; material.default.friction=2; simulation.duration=5";
    let edge = (1.0_f64 / 3.0).atan().to_degrees();
    let height = |degrees| {
        run(BOX_ON_FLOOR, &format!("{tall}; {}", on_slope(degrees))).body("box").position.y
    };
    near(height(edge - 0.5), 1.5, 1e-3);
    near(height(edge + 0.5), 0.5, 1e-3);
}

#[test]
fn friction_under_an_even_pressure_stops_a_spinning_box() {
    // The mean distance from the centre of a unit square is (√2 + asinh 1) / 6.
    let run = run(BOX_ON_FLOOR, "body.box.angular_velocity=[0,20,0]; simulation.duration=0.5");
    near(
        run.body("box").spin.y,
        20.0 - 0.5 * (0.5 * G * 6.0 * (2_f64.sqrt() + 1_f64.asinh()) / 6.0),
        0.1,
    );
}

#[test]
fn a_capsule_rolls_down_a_slope_without_slipping() {
    let pill = "plane.floor.normal = [0, 1, 0]
        body.pill = { capsule = { radius = 0.5, length = 2 }, position = [0, 0.5, 0], rotation = { axis = [1, 0, 0], angle_degrees = 90 } }";
    let body = run(pill, &format!("{}; simulation.duration=2", on_slope(20.0))).body("pill");
    // Three quarters of the mass is a cylinder, and the rest a sphere.
    let speed = 2.0 * G * 20_f64.to_radians().sin() / (1.0 + 0.75 * 0.5 + 0.25 * 0.4);
    near_vector(body.velocity, [speed, 0.0, 0.0], 0.01);
    near_vector(body.spin, [0.0, 0.0, -2.0 * speed], 0.02);
}

#[test]
fn nothing_catches_on_the_seams_of_a_flat_floor() {
    let vertices: Vec<_> = (0..441).map(|point| [point % 21 - 5, 0, point / 21 - 5]).collect();
    let cells = (0..400).map(|cell| cell / 20 * 21 + cell % 20);
    let triangles: Vec<_> =
        cells.flat_map(|i| [[i, i + 21, i + 1], [i + 1, i + 21, i + 22]]).collect();
    let mesh = format!("mesh.floor={{vertices={vertices:?},triangles={triangles:?}}}");
    let tiles =
        "lattice.floor={box=[1,1,1],counts=[20,1,20],spacing=1,origin=[-5,-0.5,-5],motion='fixed'}";
    let lying = "capsule={radius=0.5,length=2},rotation={axis=[0,0,1],angle_degrees=90}";
    for floor in [&mesh, tiles] {
        for shape in
            ["box=[1,1,1]", "box=[2,1,0.3],rotation={axis=[0,1,0],angle_degrees=20}", lying]
        {
            let body = format!("body.b={{{shape},position=[0,0.5,0],velocity=[4,0,3]}}");
            let body = run(
                "material.default.friction = 0",
                &format!("{floor}; {body}; simulation.duration=2"),
            )
            .body("b");
            near_vector(body.position, [8.0, 0.5, 6.0], 0.01);
            near_vector(body.spin, DVec3::ZERO, 0.01);
        }
    }
}

#[test]
fn a_heap_of_every_shape_comes_to_rest_and_the_box_bears_its_weight() {
    let heap = "container.tank = { min = [0, 0, 0], max = [8, 30, 8] }
        lattice.a = { box = [1, 0.5, 0.7], mass = 1, counts = [5, 4, 5], spacing = 1.5, origin = [1, 1, 1], random_rotation = true }
        lattice.b = { capsule = { radius = 0.3, length = 0.7 }, mass = 1, counts = [5, 4, 5], spacing = 1.5, origin = [1, 7, 1], random_rotation = true }
        lattice.c = { sphere = 0.4, mass = 1, counts = [5, 2, 5], spacing = 1.5, origin = [1, 13, 1], jitter = 0.1 }";
    for restitution in [0.0, 0.5] {
        let run = run(
            heap,
            &format!("simulation.duration=10; material.default.restitution={restitution}"),
        );
        near(run.force("tank").y / (250.0 * G), -1.0, 0.01);
        assert!(run.last.max_overlap < 0.005, "{}", run.last.max_overlap);
        assert!(
            run.last.energy.kinetic < 1e-4 * run.first.energy.total(),
            "{}",
            run.last.energy.kinetic
        );
    }
}
