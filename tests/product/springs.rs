//! Springs and integrators in a world, against solutions in closed form.

use phys_scene::Scene;
use phys_world::{Integrator, Position, Spring, SpringLaw};

use crate::run::{BALL_ON_FLOOR, G, near, near_vector, run};

/// A 1 kg bob, a tenth of a metre out on a spring of 100 N/m.
const BOB: &str = "
    simulation = { duration = 1, substeps = 1, gravity = [0, 0, 0] }
    body.bob = { sphere = 0.1, mass = 1, position = [2.1, 0, 0] }
    spring.tie = { a = 'bob', stiffness = 100, rest_length = 2 }";

#[test]
fn a_damped_oscillator_shows_each_integrators_order_with_or_without_contact() {
    let frequency = 99_f64.sqrt();
    let (decay, (sine, cosine)) = ((-1_f64).exp(), frequency.sin_cos());
    let (x, v) = (0.1 * decay * (cosine + sine / frequency), -10.0 * decay * sine / frequency);
    for (method, model) in
        Integrator::ALL.iter().flat_map(|method| [(method, "impulse"), (method, "none")])
    {
        let error = |dt: f64| {
            let bob = run(BOB, &format!("spring.tie.damping=2; simulation.integrator={method}; contact.model={model}; simulation.dt={dt}")).body("bob");
            (bob.position.x - 2.0 - x).hypot((bob.velocity.x - v) / 10.0)
        };
        near((error(0.002) / error(0.001)).log2(), f64::from(method.order()), 0.15);
    }
}

#[test]
fn verlets_shared_force_sum_changes_no_bit() {
    let hash = |model: &str| {
        run(BOB, &format!("simulation.substeps=7; simulation.gravity=[1,-9,0]; body.bob.velocity=[0,1,2]; contact.model={model}")).last.state_hash
    };
    assert_eq!(hash("none"), hash("impulse"));
}

#[test]
fn a_force_sum_is_not_carried_past_an_edit() {
    let path = |model: &str| {
        let mut run = run(BOB, &format!("contact.model={model}"));
        let bob = run.entity("bob");
        for step in 0..6 {
            let Scene { world, physics, .. } = &mut run.scene;
            match step {
                1 => world.get::<&mut Position>(bob).unwrap().0.y += 0.5,
                3 => world.query_mut::<&mut Spring>().into_iter().for_each(|spring| {
                    spring.set_law(SpringLaw::new(50.0, 1.0).unwrap());
                }),
                _ => {}
            }
            physics.step(world, 0.01).unwrap();
        }
        run.body("bob").position
    };
    assert_eq!(path("none"), path("impulse"));
}

#[test]
fn drag_brings_a_falling_ball_to_its_terminal_velocity_in_the_wind() {
    let run =
        run("body.ball.sphere = 1", "simulation={duration=1,drag=3,wind=[2,0,0],integrator='rk4'}");
    let reached = 1.0 - (-3_f64).exp();
    near_vector(run.body("ball").velocity, [2.0 * reached, -G / 3.0 * reached, 0.0], 1e-7);
}

#[test]
fn a_spring_of_no_length_passes_smoothly_through_its_anchor() {
    let run = run(
        BOB,
        "spring.tie.rest_length=0; body.bob.position=[0,0,0]; body.bob.velocity=[1,0,0]; simulation.integrator=rk4; simulation.dt=0.001",
    );
    near(run.body("bob").position.x, 0.1 * 10_f64.sin(), 1e-9);
}

#[test]
fn an_off_centre_spring_spins_a_ball_and_keeps_energy_and_angular_momentum() {
    let pair = "body.other={sphere=0.3,mass=2,position=[0,1,1]}; spring.tie.b=other; spring.tie.anchor_a=[0,0.1,0]; spring.tie.anchor_b=[0,0,0.3]";
    for (method, tolerance) in [("rk4", 1e-6), ("verlet", 1e-3)] {
        let run =
            run(BOB, &format!("{pair}; simulation.integrator={method}; simulation.dt=0.0005"));
        assert!(run.body("bob").spin.length() > 1.0);
        near(run.energy_error(), 0.0, tolerance);
        near_vector(run.last.angular_momentum, [0.0; 3], 1e-6);
    }
}

#[test]
fn damping_leaves_a_spinning_pair_turning_at_its_balanced_length() {
    let run = run("spinning-pair", "");
    let length = run.body("left").position.distance(run.body("right").position);
    // The spring supplies L²/(μ l³), with L = 1 and a reduced mass of a half.
    near(100.0 * (length - 1.0), 2.0 / length.powi(3), 1e-6);
    near_vector(run.last.momentum, run.first.momentum, 1e-12);
}

#[test]
fn the_floor_bears_what_a_spring_does_not() {
    for method in Integrator::ALL {
        let changes = format!(
            "simulation={{duration=2,integrator='{method}'}}; spring.lift={{a='ball',anchor_b=[0,3,0],stiffness=10,damping=20,rest_length=2}}"
        );
        near(run(BALL_ON_FLOOR, &changes).force("floor").y, 5.0 - G, 5e-3);
    }
}

#[test]
fn a_stiff_spring_gets_the_substeps_it_needs() {
    near(
        run(BOB, "simulation={duration=0.1,gravity=[0,0,0]}; spring.tie.stiffness=1e8")
            .energy_error(),
        0.0,
        0.02,
    );
}

#[test]
fn a_lattice_of_springs_keeps_its_energy() {
    let run = run("springs", "lattice.crystal.counts=[9,8,7]; simulation.substeps=40");
    near(run.energy_error(), 0.0, 1e-3);
    near(run.last.energy.elastic / run.last.energy.total(), 0.5, 0.05);
}

#[test]
fn a_hung_cradle_lifts_its_last_ball_as_high_as_the_first_began() {
    let run = run("hung-cradle", "simulation.duration=1.028");
    near(run.body("ball4").position.y, 0.2, 2e-3);
    near(run.body("ball0").position.y, 0.0, 2e-3);
}
