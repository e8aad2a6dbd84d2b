//! Single contacts of the Hertz and Hooke models, against their closed forms.

use std::f64::consts::PI;

use phys_world::glam::DVec3;

use crate::run::{G, near, near_vector, refusal, run, source};

/// Glass spheres that meet head on at 20 m/s.
const PAIR: &str = "
    simulation = { gravity = [0, 0, 0], duration = 3e-4, dt = 1e-4 }
    contact.model = 'hertz'
    material.default = { young = 4.8e10, poisson = 0.2, density = 2800, restitution = 1 }
    body.a = { sphere = 0.01, position = [-0.01001, 0, 0], velocity = [10, 0, 0] }
    body.b = { sphere = 0.01, position = [0.01001, 0, 0], velocity = [-10, 0, 0] }";

/// A grain of 1 g that rests on a floor of its own material.
const GRAIN: &str = "
    simulation = { duration = 0.2, dt = 0.01 }
    contact.model = 'hertz'
    material.default = { young = 1e7, restitution = 0.3 }
    body.grain = { sphere = 0.005, mass = 1e-3, position = [0, 0.005, 0] }";

const FLOOR: &str = "plane.floor.normal=[0, 1, 0]";

/// A flat fan of six triangles about the origin.
const FAN: &str = "mesh.floor.revolve={ profile = [[0, 0], [1, 0]], segments = 6 }";

/// That of two alike, with Poisson's ratio 0.3.
const REDUCED_YOUNG: f64 = 1e7 / (2.0 * (1.0 - 0.09));

/// Hertz's overlap under a force.
fn overlap(force: f64, reduced_radius: f64) -> f64 {
    (0.75 * force / (REDUCED_YOUNG * reduced_radius.sqrt())).powf(2.0 / 3.0)
}

#[test]
fn an_elastic_impact_is_as_deep_and_as_long_as_hertz_says() {
    let mut scene = source(PAIR, "simulation.dt=1e-7; simulation.duration=6e-5").build().unwrap();
    let (mut deepest, mut duration, start) =
        (0.0_f64, 0.0, scene.physics.measure(&scene.world).unwrap());
    while !scene.is_finished() {
        scene.step().unwrap();
        let now = scene.physics.measure(&scene.world).unwrap();
        (deepest, duration) = (deepest.max(now.max_overlap), duration + 1e-7 * now.contacts as f64);
        near(now.energy.total() / start.energy.total(), 1.0, 1e-4);
    }
    let (mass, young) = (0.5 * 2800.0 * 4.0 / 3.0 * PI * 1e-6, 4.8e10 / (2.0 * 0.96));
    let expected = (15.0 * mass * 400.0 / (16.0 * young * 0.005_f64.sqrt())).powf(0.4);
    near(deepest / expected, 1.0, 1e-4);
    near(duration, 2.9433 * expected / 20.0, 2e-7);
}

#[test]
fn the_restitution_is_the_one_asked_for_at_the_default_substep() {
    for model in ["contact.model=hertz", "contact={ model = 'hooke', stiffness = 1e8 }"] {
        for restitution in [0.05, 0.2, 0.5, 0.8, 0.95] {
            for (speed, radius) in [(10.0, 0.01), (1.0, 0.002), (3.0, 0.05)] {
                let other =
                    format!("body.b={{ sphere = {radius}, position = [{}, 0, 0] }}", radius + 1e-5);
                let run = run(
                    PAIR,
                    &format!(
                        "{model}; material.default.restitution={restitution}; body.a.velocity=[{speed}, 0, 0]; {other}"
                    ),
                );
                near(
                    (run.body("b").velocity.x - run.body("a").velocity.x) / speed,
                    restitution,
                    0.006,
                );
                near_vector(run.last.momentum, run.first.momentum, 1e-15);
            }
        }
    }
}

#[test]
fn an_oblique_impact_keeps_momentum_and_angular_momentum() {
    let changes = "material.default={ young = 4.8e10, restitution = 0.7, rolling_friction = 0.2 }
        ; body.b={ sphere = 0.004, position = [0.002, 0.008, 0], angular_velocity = [300, -900, 50] }";
    let run = run(PAIR, changes);
    assert!(run.body("a").spin.length() > 10.0);
    near_vector(run.last.momentum, run.first.momentum, 1e-15);
    near_vector(run.last.angular_momentum, run.first.angular_momentum, 1e-11);
}

#[test]
fn a_glancing_impact_slides_throughout() {
    let changes = "simulation.gravity=[0, 0, 0]; material.default={ restitution = 0.9, friction = 0.1 }; body.grain.velocity=[3, -1, 0]";
    let grain = run(
        GRAIN,
        &format!("{FLOOR}; {changes}; material.default.young=1e11; simulation.duration=1e-3"),
    )
    .body("grain");
    let rubbing = 0.1 * (1.0 + 0.9);
    near_vector(grain.velocity, [3.0 - rubbing, 0.9, 0.0], 0.003);
    near(grain.spin.z * 0.005, -2.5 * rubbing, 0.003);
}

#[test]
fn a_grain_sinks_as_far_into_any_flat_wall() {
    let walls = [
        FLOOR.to_owned(),
        FAN.to_owned(),
        format!("{FAN}; mesh.floor.position=[0, 0, -0.3]"),
        format!("{FAN}; plane.under.normal=[0, 1, 0]"),
        "body.slab={ box = [1, 1, 1], position = [0.1, -0.5, 0], motion = 'fixed' }".to_owned(),
    ];
    for wall in walls {
        let run = run(GRAIN, &wall);
        assert_eq!(run.last.contacts, 1, "{wall}");
        near(run.last.max_overlap / overlap(1e-3 * G, 0.005), 1.0, 1e-4);
        near(run.last.energy.elastic / (0.4 * 1e-3 * G * run.last.max_overlap), 1.0, 1e-4);
    }
    let on_ball =
        run(GRAIN, "body.ball={ sphere = 0.02, position = [0, -0.02, 0], motion = 'fixed' }");
    near(on_ball.last.max_overlap / overlap(1e-3 * G, 0.004), 1.0, 1e-4);
    near_vector(on_ball.force("ball"), [0.0, -1e-3 * G, 0.0], 1e-7);
}

#[test]
fn a_box_bears_a_grain_across_a_periodic_face_among_few_walls_or_many() {
    let slab = |size: f64| {
        format!("body.slab={{ box = [{size}, 1, 1], position = [0.9, -0.5, 0], motion = 'fixed' }}")
    };
    let post = |z| {
        format!("; body.p{z}={{ box = [0.1, 1, 1], position = [0, 5, {z}], motion = 'fixed' }}")
    };
    let posts: String = (0..40).map(post).collect();
    for walls in [slab(0.4), slab(0.4) + &posts, slab(1000.0) + &posts] {
        let run = run(GRAIN, &format!("periodic.x=[-0.01, 0.99]; {walls}"));
        assert_eq!(run.last.contacts, 1);
        near(run.last.max_overlap / overlap(1e-3 * G, 0.005), 1.0, 1e-4);
        near_vector(run.force("slab"), [0.0, -1e-3 * G, 0.0], 1e-7);
    }
}

#[test]
fn a_stiff_grain_far_from_the_origin_rests_at_its_tiny_overlap() {
    let changes = "material.default.young=2e11; body.grain.position=[1000, 100.005, 0]; plane.floor.point=[0, 99.99, 0]
        ; body.lower={ sphere = 0.005, mass = 1e-3, position = [1000, 99.995, 0] }; simulation.duration=0.01";
    let run = run(GRAIN, &format!("{FLOOR}; {changes}"));
    let apart = run.body("grain").position.y - run.body("lower").position.y;
    near(
        (0.01 - apart) / (overlap(1e-3 * G, 0.0025) * (1e7_f64 / 2e11).powf(2.0 / 3.0)),
        1.0,
        1e-3,
    );
}

#[test]
fn a_valley_bears_a_grain_on_both_sides() {
    let valley = "mesh.valley={ vertices = [[0, 0, -1], [0, 0, 1], [-1, 1, 0], [1, 1, 0]], triangles = [[0, 1, 2], [0, 1, 3]] }";
    let run = run(
        GRAIN,
        &format!("{valley}; body.grain.position=[0, 0.00707, 0]; material.default.friction=0"),
    );
    assert_eq!(run.last.contacts, 2);
    near(run.last.max_overlap / overlap(1e-3 * G / 2_f64.sqrt(), 0.005), 1.0, 1e-3);
}

#[test]
fn a_grain_rolls_down_a_finely_cut_slope_as_down_a_plane() {
    let slope = "simulation.gravity=[3, -9, 1]; body.grain.position=[0.011, 0.005, 0.013]; simulation.substeps=500";
    let cut = "mesh.floor.waves={ size = [0.1, 0.1], cell = 0.002, amplitude = 0, wavelength = 1 }";
    let [smooth, cut] =
        [FLOOR, cut].map(|floor| run(GRAIN, &format!("{slope}; {floor}")).body("grain"));
    near_vector(smooth.velocity, DVec3::new(3.0, 0.0, 1.0) * (0.2 * 5.0 / 7.0), 1e-3);
    near_vector(cut.velocity, smooth.velocity, 1e-6);
    near_vector(cut.spin, smooth.spin, 1e-3);
}

#[test]
fn a_moving_wall_spins_a_grain_up_to_two_sevenths_of_its_speed() {
    let belt = "{ motion = 'kinematic', velocity = [0.2, 0, 0] }";
    for wall in [
        format!("plane.floor={belt}; {FLOOR}"),
        format!("mesh.floor={belt}; {FAN}"),
        format!("body.slab={belt}; body.slab.box=[1, 1, 1]; body.slab.position=[0, -0.5, 0]"),
    ] {
        near(run(GRAIN, &wall).body("grain").velocity.x, 0.2 * 2.0 / 7.0, 2e-4);
    }
}

#[test]
fn springs_and_drag_act_on_grains_with_any_integrator() {
    let spring =
        "spring.press={ a = 'grain', anchor_b = [0, -1, 0], stiffness = 0.1, rest_length = 0.005 }";
    for integrator in ["verlet", "rk4", "midpoint", "symplectic-euler"] {
        let run = run(
            GRAIN,
            &format!("{FLOOR}; {spring}; simulation.drag=2; simulation.integrator={integrator}"),
        );
        near(run.force("floor").y, -1e-3 * G - 0.1, 1e-5);
        near(run.last.max_overlap / overlap(1e-3 * G + 0.1, 0.005), 1.0, 2e-3);
    }
    let falling = run(GRAIN, "simulation.drag=2").body("grain");
    near(falling.velocity.y, -0.5 * G * (1.0 - (-0.4_f64).exp()), 1e-7);
}

#[test]
fn the_substep_follows_from_the_rayleigh_time() {
    let mut scene = source(GRAIN, "simulation.gravity=[0, 0, 0]; material.default.restitution=1")
        .build()
        .unwrap();
    let (density, shear) = (1e-3 / (4.0 / 3.0 * PI * 0.005_f64.powi(3)), 1e7 / 2.6);
    let rayleigh = PI * 0.005 * (density / shear).sqrt() / (0.1631 * 0.3 + 0.8766);
    assert_eq!(
        f64::from(scene.physics.substeps(&scene.world, 0.01).unwrap()),
        (0.01 / (0.15 * rayleigh)).ceil()
    );
}

#[test]
fn what_is_no_grain_is_refused_by_name() {
    for (change, cause) in [
        ("body.brick.box=[1, 1, 1]", "does not support a dynamic box"),
        (
            "emitter.pills={ capsule = { radius = 1, length = 1 }, min = [0, 0, 0], max = [1, 1, 1], rate = 1 }",
            "a dynamic capsule",
        ),
        ("rod.string={ a = 'grain', anchor_b = [0, 1, 0] }", "a rod"),
        ("rope.cable={ from = [1, 0, 0], to = [2, 0, 0], segments = 2, mass = 1 }", "a rope"),
        ("material.default.young=inf", "young must be finite"),
        ("material.default.poisson=0.6", "poisson"),
        ("contact.stiffness=-1", "stiffness"),
        ("simulation.substeps=2", "too stiff for 2 substeps"),
    ] {
        assert!(refusal(GRAIN, change).contains(cause), "{}", refusal(GRAIN, change));
    }
}

/// The crease is a ridge along its length, and nothing resists rolling.
#[test]
fn a_fine_grain_rolls_out_of_the_crease_between_two_coarse_ones() {
    let scene = "
        simulation = { duration = 0.3, dt = 0.001 }
        contact.model = 'hertz'
        material.default = { density = 2500, young = 5e8, restitution = 0.5 }
        lattice.coarse = { counts = [2, 1, 1], spacing = 0.01, origin = [-0.005, 0, 0], motion = 'fixed' }
        body.fine = { sphere = 0.00025, position = [0, 0.001600461, 0.000032013] }";
    // Grains meet a capsule as a wall.
    for shape in ["sphere=0.005", "capsule={ radius = 0.005, length = 1e-13 }"] {
        let height = run(scene, &format!("lattice.coarse.{shape}")).body("fine").position.y;
        assert!(height < -0.05, "{shape}: {height}");
    }
}
