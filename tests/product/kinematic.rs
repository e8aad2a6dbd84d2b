//! Bodies and meshes that move as they are told.

use std::f64::consts::PI;

use phys_world::glam::{DQuat, DVec3};

use crate::run::{BALL_ON_FLOOR, BOX_ON_FLOOR, ELASTIC_SPACE, G, near, near_vector, run};

#[test]
fn a_paddle_of_any_shape_sends_a_ball_off_at_twice_its_speed() {
    let paddles = [
        "body.paddle={box=[1,2,2]}",
        "body.paddle={capsule={radius=0.5,length=1}}",
        "plane.paddle={point=[0.5,0,0],normal=[1,0,0]}",
        "mesh.paddle={vertices=[[0.5,-1,-1],[0.5,-1,1],[0.5,1,0]],triangles=[[0,1,2]]}",
    ];
    for (paddle, speed) in paddles.into_iter().flat_map(|paddle| [(paddle, 1.0), (paddle, 500.0)]) {
        let (name, _) = paddle.split_once('=').unwrap();
        let moving = format!("{paddle}; {name}.motion=kinematic; {name}.velocity=[{speed},0,0]");
        let run = run(
            ELASTIC_SPACE,
            &format!("{moving}; body.ball={{sphere=0.25,position=[1.003,0,0]}}"),
        );
        near_vector(run.body("ball").velocity / speed, [2.0, 0.0, 0.0], 1e-6);
        near(run.impacts[0].time, 0.253 / speed, 1e-8);
        near(run.body("paddle").velocity.x, speed, 0.0);
    }
}

#[test]
fn keyframes_are_followed_through_many_turns_and_the_last_is_held() {
    let body = "body.b = { box = [1, 1, 1], motion = 'kinematic', keyframes = [
        { time = 0, position = [0, 0, 0] },
        { time = 1, position = [4, 0, 0], rotation = { axis = [0, 1, 0], angle_degrees = 900 } },
        { time = 2, position = [4, 2, 0], rotation = { axis = [0, 1, 0], angle_degrees = 900 } }] }";
    let at = |time: f64| run(body, &format!("simulation.duration={time}")).body("b");
    let (early, late) = (at(0.25), at(3.0));
    near_vector(early.position, [1.0, 0.0, 0.0], 1e-12);
    near_vector(early.spin, [0.0, 5.0 * PI, 0.0], 1e-9);
    near(early.orientation.angle_between(DQuat::from_rotation_y(1.25 * PI)), 0.0, 1e-6);
    near_vector(late.position, [4.0, 2.0, 0.0], 0.0);
    near_vector(late.velocity, DVec3::ZERO, 0.0);
}

#[test]
fn a_belt_drags_a_box_up_to_its_speed() {
    let run = run(
        BOX_ON_FLOOR,
        "plane.floor.motion=kinematic; plane.floor.velocity=[2,0,0]; simulation.duration=2",
    );
    near(run.body("box").position.x, 4.0 - 4.0 / (2.0 * 0.5 * G), 0.01);
}

#[test]
fn a_turntable_carries_a_box_round_and_a_ball_at_two_sevenths_of_its_rate() {
    let table = "plane.floor.motion=kinematic; plane.floor.angular_velocity=[0,1,0]";
    let carried = "body.box.position=[2,0.5,0]; body.box.velocity=[0,0,-2]; body.box.angular_velocity=[0,1,0]";
    let body =
        run(BOX_ON_FLOOR, &format!("{table}; {carried}; simulation.duration={PI}")).body("box");
    near_vector(body.position, [-2.0, 0.5, 0.0], 0.005);

    let rolling = "body.ball.velocity=[1,0,0]; body.ball.angular_velocity=[0,0,-2]";
    let ball = run(
        BALL_ON_FLOOR,
        &format!(
            "{table}; {rolling}; material.default.friction=2; simulation.duration={}",
            3.5 * PI
        ),
    )
    .body("ball");
    near_vector(ball.velocity, [-1.0, 0.0, 0.0], 0.02);
}

#[test]
fn a_lift_carries_a_stack_and_bears_its_weight() {
    let lift = "body.lift={box=[4,1,4],position=[0,9.5,0],motion='kinematic',velocity=[0,3,0]}; body.box.position=[0,10.5,0]";
    let run = run(
        BOX_ON_FLOOR,
        &format!(
            "{lift}; body.top={{box=[1,1,1],mass=1,position=[0,11.5,0]}}; simulation.duration=3"
        ),
    );
    near_vector(run.body("top").position, [0.0, 20.5, 0.0], 0.01);
    near_vector(run.force("lift"), [0.0, -2.0 * G, 0.0], 0.01);
}

#[test]
fn a_drum_lifts_its_load_and_loses_none() {
    let centres = run("drum", "simulation.duration=5").centres();
    assert!(centres.iter().all(|centre| centre.x.hypot(centre.y) < 4.9 && centre.z.abs() < 1.9));
    assert!(centres.iter().sum::<DVec3>().x / centres.len() as f64 > 1.0);
}

/// Keyframes for `name`, at these times and places along an axis.
fn keyframes(name: &str, axis: DVec3, frames: impl IntoIterator<Item = (f64, f64)>) -> String {
    let frame = |(time, along): (f64, f64)| format!("{{time={time},position={}}}", axis * along);
    let frames: Vec<_> = frames.into_iter().map(frame).collect();
    format!("{name}.motion=kinematic; {name}.keyframes=[{}]", frames.join(","))
}

#[test]
fn a_paddle_that_darts_out_and_back_within_a_step_strikes_a_ball() {
    let paddles = [
        "body.paddle={box=[0.2,0.2,0.2]}",
        "plane.paddle={point=[0.1,0,0],normal=[1,0,0]}",
        "mesh.paddle={vertices=[[0.1,-1,-1],[0.1,-1,1],[0.1,1,0]],triangles=[[0,1,2]]}",
    ];
    let settings = [
        "",
        "simulation.substeps=1",
        "simulation.substeps=7",
        "contact.model=hertz; material.default.young=1e10",
    ];
    for (paddle, setting) in paddles.into_iter().flat_map(|own| settings.map(|other| (own, other)))
    {
        let (name, _) = paddle.split_once('=').unwrap();
        let dart = keyframes(name, DVec3::X, [(0.101, 0.0), (0.108, 0.05), (0.115, 0.0)]);
        let ball =
            "body.ball={sphere=0.05,mass=1,position=[0.17,0,0]}; simulation.duration=0.11666";
        let run = run(ELASTIC_SPACE, &format!("{paddle}; {dart}; {ball}; {setting}"));
        let speed = 2.0 * 0.05 / 0.007;
        near_vector(run.body("ball").velocity, [speed, 0.0, 0.0], 0.01 * speed);
        near(run.force("paddle").x / 60.0, -speed, 0.01 * speed);
        run.impacts.iter().for_each(|impact| near(impact.time, 0.1038, 1e-8));
        assert_eq!(run.scene.physics.steps(), 7);
    }
}

#[test]
fn a_floor_that_shakes_once_in_each_step_throws_a_ball_as_with_short_steps() {
    let wave =
        (0..=96).map(|n| (f64::from(n) / 960.0, 1e-3 * (1.0 - (f64::from(n) * PI / 8.0).cos())));
    let shaken = format!("{}; simulation.duration=0.05", keyframes("plane.floor", DVec3::Y, wave));
    let height = |dt: f64| {
        run(BALL_ON_FLOOR, &format!("{shaken}; simulation.dt={dt}")).body("ball").position.y - 0.5
    };
    let fine = height(1.0 / 960.0);
    assert!(fine > 0.005, "{fine}");
    near(height(1.0 / 60.0), fine, 0.05 * fine);
}

#[test]
fn a_ball_rolls_as_far_in_a_step_that_is_cut() {
    let jiggle = keyframes(
        "body.post",
        DVec3::Y,
        (0..40).map(|n| (0.007 * f64::from(n), 50.0 + f64::from(n % 2))),
    );
    let slide = "body.ball.velocity=[3,0,0]; simulation.duration=0.25; simulation.substeps=16";
    let [cut, whole] = [format!("body.post={{sphere=1}}; {jiggle}"), String::new()]
        .map(|post| run(BALL_ON_FLOOR, &format!("{slide}; {post}")).body("ball"));
    near_vector(cut.position, whole.position, 1e-3);
    near(cut.orientation.angle_between(whole.orientation), 0.0, 2e-3);
}

#[test]
fn an_arm_that_makes_a_whole_turn_in_a_step_strikes_a_ball() {
    let arm = "body.arm={box=[2,0.1,0.1], motion='kinematic', keyframes=[{time=0}, {time=0.1, rotation={axis=[0,1,0], angle_degrees=2160}}]}";
    let ball = "body.ball={sphere=0.05, position=[0,0,-0.8]}; simulation.duration=0.05";
    let speed = run(ELASTIC_SPACE, &format!("{arm}; {ball}")).body("ball").velocity.length();
    assert!(speed > 0.8 * 120.0 * PI, "{speed}");
}
