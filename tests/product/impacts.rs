//! Bounces, against Newton's law of restitution.

use phys_world::glam::DVec3;

use crate::run::{BALL_ON_FLOOR, G, near, near_vector, run};

/// A ball of 1 kg heads for one of 3 kg, a metre off.
const PAIR: &str = "
    simulation = { duration = 1, gravity = [0, 0, 0] }
    material.default = { restitution = 1, friction = 0 }
    body.a = { sphere = 0.5, mass = 1, velocity = [4, 0, 0] }
    body.b = { sphere = 0.5, mass = 3, position = [2, 0, 0] }";

#[test]
fn a_head_on_hit_follows_the_law_at_any_speed() {
    for (e, speed) in
        [0.0, 0.3, 1.0].into_iter().flat_map(|e| [1e-3, 4.0, 3e3].map(|speed| (e, speed)))
    {
        let duration = 2.0 / speed;
        let run = run(
            PAIR,
            &format!(
                "material.default.restitution={e}; body.a.velocity=[{speed},0,0]; simulation.duration={duration}; simulation.dt={}",
                duration / 7.0
            ),
        );
        let kick = (1.0 + e) * speed / 4.0;
        near(run.body("a").velocity.x, speed - 3.0 * kick, 1e-6 * speed);
        near(run.body("b").position.x, 2.0 + kick / speed, 1e-6);
        assert_eq!(run.impacts.len(), 1);
        near(run.impacts[0].time, 1.0 / speed, 1e-12 / speed);
        near(run.impacts[0].impulse, 3.0 * kick, 1e-12 * speed);
        near_vector(run.impacts[0].point, [1.5, 0.0, 0.0], 1e-12);
        assert_eq!(run.impacts[0].normal, DVec3::X);
    }
}

#[test]
fn equal_balls_part_at_a_right_angle_and_a_near_miss_feels_nothing() {
    let hit = run(PAIR, "body.b.mass=1; body.b.position=[2,0.6,0]");
    near_vector(hit.body("b").velocity, DVec3::new(0.8, 0.6, 0.0) * 3.2, 1e-11);
    near(hit.body("a").velocity.dot(hit.body("b").velocity), 0.0, 1e-11);
    for e in [0, 1] {
        let miss =
            run(PAIR, &format!("body.b.position=[2,1.00001,0]; material.default.restitution={e}"));
        assert_eq!(
            (miss.body("a").velocity, miss.body("b").velocity),
            (DVec3::X * 4.0, DVec3::ZERO)
        );
    }
}

#[test]
fn a_rough_hit_keeps_both_momenta_and_gains_no_energy() {
    let run = run(
        PAIR,
        "material.default.friction=0.4; body.b.position=[2,0.5,0.3]; body.a.angular_velocity=[3,-20,9]; body.b.sphere=0.8",
    );
    near_vector(run.last.momentum, run.first.momentum, 1e-12);
    near_vector(run.last.angular_momentum, run.first.angular_momentum, 1e-11);
    assert!(run.body("b").spin.length() > 0.1 && run.energy_error() < 0.0);
}

#[test]
fn a_cradle_passes_the_blow_down_a_long_touching_row_in_one_step() {
    let run = run(
        "cradle",
        "lattice.row.counts=[200,1,1]; lattice.row.spacing=1.0000001; simulation.duration=1.5",
    );
    assert_eq!(run.impacts.len(), 200);
    near(run.centres().last().unwrap().x, 200.0, 1e-4);
    near(run.last.momentum.x / run.first.momentum.x, 1.0, 1e-6);
    near(run.energy_error(), 0.0, 1e-6);
}

#[test]
fn an_elastic_ball_keeps_its_energy_at_any_step() {
    for dt in ["1/13", "1/60", "1/240"] {
        let run = run(
            BALL_ON_FLOOR,
            &format!(
                "simulation.duration=40; simulation.dt={dt}; material.default.restitution=1; body.ball.position=[0,1.5,0]"
            ),
        );
        near(run.energy_error(), 0.0, 1e-9);
        assert_eq!(run.impacts.len(), 44);
    }
}

#[test]
fn bounces_shorten_geometrically_and_end_at_rest() {
    let run = run(
        BALL_ON_FLOOR,
        "simulation.duration=4; material.default.restitution=0.7; body.ball.position=[0,1.5,0]",
    );
    let fall = (2.0 / G).sqrt();
    for (bounce, pair) in (1..).zip(run.impacts.windows(2)) {
        near(pair[1].time - pair[0].time, 2.0 * fall * 0.7_f64.powi(bounce), 1e-9);
    }
    assert!(run.impacts.len() > 10);
    near_vector(run.body("ball").position, [0.0, 0.5, 0.0], 1e-4);
    near_vector(run.body("ball").velocity, [0.0; 3], 1e-6);
}

#[test]
fn a_ball_dropped_on_a_resting_one_bounces_back_up() {
    let run = run(
        BALL_ON_FLOOR,
        "simulation.duration=1.2; material.default.restitution=1; body.top={sphere=0.5,mass=1,position=[0,3.5,0]}",
    );
    near(run.body("top").position.y, 3.5 - 0.5 * G * (2.0 * (4.0 / G).sqrt() - 1.2).powi(2), 0.01);
}

#[test]
fn a_slow_ball_on_a_table_still_bounces() {
    let changes = "simulation.duration=3; material.default={restitution=1,friction=0}; body.ball.velocity=[0.002,0,0]; body.other={sphere=0.5,mass=1,position=[1.003,0.5,0]}";
    near(run(BALL_ON_FLOOR, changes).body("other").velocity.x, 0.002, 1e-6);
}

#[test]
fn bullets_do_not_pass_through_each_other() {
    let run = run(
        PAIR,
        "body.a={sphere=0.05,velocity=[300,0,0]}; body.b={sphere=0.05,position=[7,0,0],velocity=[-300,0,0]}",
    );
    near(run.body("a").position.x, 6.9 - 300.0, 1e-9);
    assert_eq!(run.impacts.len(), 1);
}

#[test]
fn a_kinematic_bat_sends_a_ball_off_at_twice_its_speed() {
    let run = run(PAIR, "body.a.motion=kinematic");
    assert_eq!((run.body("a").velocity.x, run.body("b").velocity.x), (4.0, 8.0));
}

#[test]
fn layers_and_pairs_choose_who_bounces() {
    assert!(run(PAIR, "body.a.layers=[3]; body.b.collides_with=[0,1]").impacts.is_empty());
    let run = run(
        PAIR,
        "material.clay={}; body.b.material=clay; pair.dull={materials=['clay','default'],restitution=0.5}",
    );
    near(run.body("b").velocity.x - run.body("a").velocity.x, 2.0, 1e-12);
}

#[test]
fn an_inelastic_blow_carries_a_whole_row_along_at_one_speed() {
    let table = "simulation.gravity=[0,-9.81,0]; plane.table={normal=[0,1,0],point=[0,-0.5,0]}";
    for (speed, spacing, setting) in
        [(2.0, 1.0, ""), (2.0, 1.001, table), (2.0, 1.1, ""), (500.0, 1.0, "")]
    {
        let run = run(
            "cradle",
            &format!(
                "material.default.restitution=0; body.striker.velocity=[{speed},0,0]; lattice.row.spacing={spacing}; {setting}"
            ),
        );
        near(run.body("striker").velocity.x / speed, 0.2, 1e-4);
        near(run.last.energy.kinetic / run.first.energy.kinetic, 0.2, 1e-5);
        assert!(spacing > 1.0 || run.impacts.len() < 12);
    }
}

#[test]
fn points_that_touch_at_once_strike_symmetrically() {
    let scene = "simulation = { duration = 0.2, gravity = [0, 0, 0] }";
    let block = |name: &str, [width, depth]: [f64; 2], x: f64| {
        format!("body.{name}={{box=[{width},1,{depth}],position=[{x},-0.5,0],motion='fixed'}}")
    };
    let supports = [
        block("pedestal", [0.1, 0.1], 0.0),
        block("pedestal", [0.002, 0.002], 0.0),
        block("ridge", [0.05, 3.0], 0.01),
        format!("{}; {}", block("left", [0.02, 2.0], -0.1), block("right", [0.02, 2.0], 0.1)),
        "mesh.top={waves={size=[0.1,0.1],cell=0.02,amplitude=0,wavelength=1},position=[-0.05,0,-0.05]}".into(),
    ];
    let bodies =
        ["box=[1,1,1]", "capsule={radius=0.5,length=2},rotation={axis=[0,0,1],angle_degrees=90}"];
    for (support, body) in supports.iter().flat_map(|support| bodies.map(|body| (support, body))) {
        for (e, friction) in [(1.0, 0.0), (1.0, 0.5), (0.5, 0.5), (0.0, 0.5)] {
            let changes = format!(
                "{support}; material.default={{restitution={e},friction={friction}}};
                body.it={{{body},mass=1,position=[0,0.7,0],velocity=[0,-2,0]}}"
            );
            let run = run(scene, &changes);
            near_vector(run.body("it").velocity, [0.0, 2.0 * e, 0.0], 1e-4);
            near_vector(run.body("it").spin, [0.0; 3], 1e-4);
            near(run.impacts.iter().map(|impact| impact.impulse).sum(), 2.0 * (1.0 + e), 1e-4);
        }
    }
}

#[test]
fn a_ball_rebounds_straight_out_of_a_groove() {
    let scene = "
        simulation = { duration = 0.5, gravity = [0, 0, 0] }
        plane.left = { normal = [1, 2, 0] }
        plane.right = { normal = [-1, 2, 0] }
        body.ball = { sphere = 0.5, position = [0, 1, 0], velocity = [0, -2, 0] }";
    for friction in [0.0, 0.5] {
        let run = run(scene, &format!("material.default={{restitution=1,friction={friction}}}"));
        // It slides up each side, whose slope is a half.
        near_vector(run.body("ball").velocity, [0.0, 2.0 * (1.0 - 0.5 * friction), 0.0], 1e-8);
        near_vector(run.body("ball").spin, [0.0; 3], 1e-8);
    }
}
