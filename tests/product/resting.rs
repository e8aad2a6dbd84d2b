//! Weights and overlaps at rest.

use crate::run::{BALL_ON_FLOOR, G, near, near_vector, run};

#[test]
fn the_floor_bears_a_heavy_ball_on_a_light_one() {
    let run = run(
        BALL_ON_FLOOR,
        "simulation.duration=6; body.top={sphere=0.5,mass=100,position=[0,1.5,0]}",
    );
    near_vector(run.force("floor"), [0.0, -101.0 * G, 0.0], 1.0);
    assert!(run.last.max_overlap < 0.02 * 0.5 && run.last.energy.kinetic < 1e-4);
}

#[test]
fn a_groove_shares_the_weight_between_its_sides() {
    let scene = "
        simulation.duration = 2
        material.default.friction = 0
        plane.left = { normal = [3, 4, 0] }
        plane.right = { normal = [-3, 4, 0] }
        body.ball = { sphere = 0.4, mass = 1, position = [0, 0.6, 0] }";
    near_vector(run(scene, "").force("left"), [-0.375 * G, -0.5 * G, 0.0], 1e-3);
}

#[test]
fn grains_and_boulders_rest_equally_well() {
    for radius in [1e-4_f64, 1.0, 1e3] {
        let time = radius.sqrt();
        let changes = format!(
            "simulation={{duration={},dt={}}}; body.ball={{sphere={radius},position=[0,{},0]}}",
            2.0 * time,
            time / 7.0,
            2.0 * radius
        );
        near(run(BALL_ON_FLOOR, &changes).body("ball").position.y / radius, 1.0, 5e-4);
    }
}

#[test]
fn a_ball_rests_on_a_fixed_planet() {
    let scene = "
        simulation.duration = 2
        body.planet = { sphere = 6e6, position = [0, -6e6, 0], motion = 'fixed' }
        body.ball = { sphere = 0.5, mass = 1, position = [0, 1, 0] }";
    let run = run(scene, "");
    near(run.body("ball").position.y, 0.5, 2e-4);
    near_vector(run.force("planet"), [0.0, -G, 0.0], 1e-3);
}

#[test]
fn balls_that_start_inside_things_come_out_calmly() {
    let buried = run(BALL_ON_FLOOR, "simulation.duration=2; body.ball.position=[0,-1,0]");
    near(buried.body("ball").position.y, 0.5, 2e-4);

    let twins = run(
        "body.a = { sphere = 0.5, mass = 1 }\nbody.b = { sphere = 0.5, mass = 3 }",
        "simulation={duration=5,gravity=[0,0,0]}",
    );
    near(twins.body("b").position.distance(twins.body("a").position), 1.0, 1e-3);
    near_vector(twins.body("a").position + 3.0 * twins.body("b").position, [0.0; 3], 1e-5);
    near(twins.last.energy.kinetic, 0.0, 1e-9);
}
