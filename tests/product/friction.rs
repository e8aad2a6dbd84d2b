//! Sliding, rolling and spin, against Coulomb's law.

use phys_world::glam::{DQuat, DVec3};

use crate::run::{BALL_ON_FLOOR, G, near, near_vector, run};

#[test]
fn a_sliding_ball_slows_at_mu_g_then_rolls_at_five_sevenths() {
    let slide = |duration: f64| {
        run(BALL_ON_FLOOR, &format!("simulation.duration={duration}; body.ball.velocity=[7,0,0]"))
            .body("ball")
    };
    near(slide(0.3).velocity.x, 7.0 - 0.5 * G * 0.3, 1e-3);
    near(slide(2.0).velocity.x, 5.0, 1e-4);
    near_vector(slide(2.0).spin, [0.0, 0.0, -10.0], 1e-3);
}

#[test]
fn a_ball_rolls_down_a_slope_only_while_friction_can_hold_it() {
    let (sine, cosine) = 0.5_f64.sin_cos();
    for (friction, expected) in [(0.5, 5.0 / 7.0 * G * sine), (0.1, G * (sine - 0.1 * cosine))] {
        let changes = format!(
            "simulation={{duration=2,gravity=[{},{},0]}}; material.default.friction={friction}",
            G * sine,
            -G * cosine
        );
        near(run(BALL_ON_FLOOR, &changes).body("ball").velocity.x, 2.0 * expected, 2e-3);
    }
}

#[test]
fn a_rolling_ball_turns_as_far_as_it_goes_even_far_from_the_origin() {
    let ball = run(BALL_ON_FLOOR, "simulation.duration=2; body.ball.position=[1e6,0.5,-1e6]; body.ball.velocity=[0.5,0,0]; body.ball.angular_velocity=[0,0,-1]").body("ball");
    near(ball.position.x, 1e6 + 1.0, 1e-5);
    assert!(ball.orientation.abs_diff_eq(DQuat::from_rotation_z(-2.0), 1e-5));
}

#[test]
fn a_glancing_bounce_slides_or_grips_as_friction_allows() {
    for (friction, lost) in [(0.25, 0.5), (2.0, 8.0 / 7.0)] {
        let changes = format!(
            "simulation={{duration=1,gravity=[0,0,0]}}; material.default={{restitution=1,friction={friction}}}; body.ball.position=[0,1,0]; body.ball.velocity=[4,-1,0]"
        );
        let ball = run(BALL_ON_FLOOR, &changes).body("ball");
        near_vector(ball.velocity, [4.0 - lost, 1.0, 0.0], 1e-12);
        near_vector(ball.spin * 0.5, DVec3::Z * -2.5 * lost, 1e-12);
    }
}

#[test]
fn a_ball_leaves_a_fixed_globe_where_the_textbook_says() {
    // Without friction it lets go at two thirds of its height, with a speed of sqrt(2gR/3).
    let scene = "
        simulation = { duration = 4, dt = 0.001 }
        material.default.friction = 0
        body.globe = { sphere = 2.5, motion = 'fixed' }
        body.ball = { sphere = 0.5, position = [0, 3, 0], velocity = [0.02, 0, 0] }";
    near(run(scene, "").body("ball").velocity.x, 2.0 / 3.0 * (2.0 * G).sqrt(), 5e-3);
}
