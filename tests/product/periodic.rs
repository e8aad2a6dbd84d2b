//! Space that repeats, in every contact model.

use std::f64::consts::PI;

use phys_world::glam::DVec3;

use crate::run::{ELASTIC_SPACE, G, near, near_vector, refusal, run};

const MODELS: [&str; 4] = [
    "contact.model=impulse",
    "contact.model=exact",
    "contact.model=hertz; material.default.young=1e11",
    "contact={ model = 'hooke', stiffness = 1e10 }",
];

#[test]
fn a_body_leaves_by_one_face_and_enters_by_the_other() {
    let scene = format!(
        "{ELASTIC_SPACE}\nperiodic = {{ x = [-1, 2], z = [5, 8] }}\nbody.a = {{ sphere = 0.5, velocity = [10, 7, -4.5] }}"
    );
    for model in MODELS.into_iter().chain(["contact.model=none"]) {
        near_vector(run(&scene, model).body("a").position, [1.0, 7.0, 7.5], 1e-9);
    }
}

#[test]
fn two_spheres_meet_across_a_face_and_then_within_the_cell() {
    let scene = format!(
        "{ELASTIC_SPACE}\nperiodic.x = [0, 2.5]
        body.a = {{ sphere = 0.5, position = [0.6, 0, 0], velocity = [-0.7, 0, 0] }}
        body.b = {{ sphere = 0.5, position = [1.9, 0, 0] }}"
    );
    for model in MODELS {
        // They have 0.2 m to go across the face, and after that 0.5 m each time.
        let (once, twice) = (
            run(&scene, &format!("{model}; simulation.duration=0.5")),
            run(&scene, &format!("{model}; simulation.duration=1.5")),
        );
        near_vector(once.body("b").velocity, [-0.7, 0.0, 0.0], 2e-3);
        near_vector(twice.body("b").position, [1.4, 0.0, 0.0], 5e-3);
        near_vector(twice.body("a").position, [0.05, 0.0, 0.0], 5e-3);
    }
}

#[test]
fn a_bullet_finds_a_target_several_periods_on() {
    let scene = format!(
        "{ELASTIC_SPACE}\nperiodic.x = [0, 3]
        body.bullet = {{ sphere = 0.1, position = [0.5, 0, 0], velocity = [10, 1, 0] }}
        body.target = {{ sphere = 0.1, position = [1.5, 0.7, 0] }}"
    );
    let run = run(
        &scene,
        "contact.model=exact; simulation.dt=1; simulation.substeps=1; simulation.duration=1",
    );
    near(run.impacts[0].time, 0.7 - 0.2 / 101_f64.sqrt(), 1e-12);
}

#[test]
fn a_hard_sphere_gas_collides_as_often_as_enskog_says() {
    let gas = format!(
        "{ELASTIC_SPACE}\nperiodic = {{ x = [0, 9.1], y = [0, 9.1], z = [0, 9.1] }}
        lattice.gas = {{ sphere = 0.5, mass = 1, counts = [7, 7, 7], spacing = 1.3, random_velocity = 1.732 }}"
    );
    for model in ["contact.model=exact", "simulation.dt=0.005"] {
        let run = run(&gas, &format!("{model}; simulation.duration=12"));
        let temperature = (2.0 * run.last.energy.kinetic
            - run.last.momentum.length_squared() / 343.0)
            / (3.0 * 342.0);
        let (density, count) = (
            343.0 / 9.1_f64.powi(3),
            run.impacts.iter().filter(|impact| impact.time > 2.0).count(),
        );
        // The pair correlation at contact is that of Carnahan and Starling.
        let packing = PI / 6.0 * density;
        let expected = 4.0 * density * (1.0 - 0.5 * packing) / (1.0 - packing).powi(3)
            * (PI * temperature).sqrt();
        near(2.0 * count as f64 / 3430.0 / expected, 1.0, 0.03);
        near(run.energy_error(), 0.0, 1e-9);
    }
}

#[test]
fn a_thin_slice_of_a_pile_settles_with_no_overlap_across_its_faces() {
    let slice = "simulation.duration = 7
        material.default = { young = 1e9, restitution = 0.1, rolling_friction = 0.1 }
        periodic = { x = [0, 4.4], z = [0, 2.5] }
        plane.floor.normal = [0, 1, 0]
        lattice.grains = { sphere = 0.5, mass = 500, counts = [4, 5, 2], spacing = [1.1, 1.1, 1.25], origin = [0.1, 0.6, 0.1], jitter = 0.04 }";
    for model in [
        "contact.model=impulse",
        "contact.model=exact",
        "contact.model=hertz",
        "contact={ model = 'hooke', stiffness = 1e7 }",
    ] {
        let run = run(slice, model);
        let (centres, period) = (run.centres(), DVec3::new(4.4, 1e9, 2.5));
        for (index, centre) in centres.iter().enumerate() {
            assert!((0.0..4.4).contains(&centre.x) && (0.0..2.5).contains(&centre.z));
            for offset in centres[..index].iter().map(|other| other - centre) {
                assert!((offset - period * (offset / period).round()).length() > 0.99, "{model}");
            }
        }
        near(run.force("floor").y / (-40.0 * 500.0 * G), 1.0, 0.02);
    }
}

#[test]
fn boxes_stack_and_strike_across_a_face() {
    let scene = "simulation.duration = 1
        periodic.x = [0, 4]
        body.floor = { box = [6, 1, 6], position = [2, -0.5, 0], motion = 'fixed' }
        body.lower = { box = [1, 1, 1], position = [3.9, 0.5, 0] }
        body.upper = { box = [1, 1, 1], position = [0.1, 1.5, 0] }";
    let stacked = run(scene, "");
    near_vector(stacked.body("upper").position, [0.1, 1.5, 0.0], 2e-3);
    assert_eq!(stacked.last.contacts, 2);

    let thrown = "simulation.gravity=[0, 0, 0]; material.default={ restitution = 1, friction = 0 }; body.floor.position=[2, -9, 0]
        ; body.upper={ box = [1, 1, 1], position = [1.5, 0.5, 0], velocity = [-1, 0, 0] }";
    near_vector(run(scene, thrown).body("lower").position, [3.5, 0.5, 0.0], 1e-6);
}

#[test]
fn a_short_period_and_what_cannot_cross_a_face_are_refused() {
    let scene = "simulation.duration = 1\nperiodic.x = [0, 2]\nbody.ball.sphere = 0.5";
    run(scene, "");
    for (change, cause) in [
        ("periodic.z=[0, 1.9]", "shorter than two diameters"),
        (
            "emitter.feed={ sphere = 0.6, min = [0, 0, 0], max = [1, 1, 1], rate = 1 }",
            "shorter than two diameters",
        ),
        ("periodic.y=[1, 0]", "the lower first"),
        ("spring.tie={ a = 'ball', stiffness = 1 }", "do not support a spring"),
    ] {
        assert!(refusal(scene, change).contains(cause), "{}", refusal(scene, change));
    }
}
