//! Rolling friction and the torque on walls, in each model that has them.

use phys_world::glam::DVec3;

use crate::run::{G, near, near_vector, run};

const BALL: &str = "
    simulation = { duration = 0.5, dt = 0.01 }
    material.default = { young = 1e9, restitution = 0.1, friction = 0.8, rolling_friction = 0.1 }
    body.ball = { sphere = 0.1, mass = 1, position = [0, 0.1, 0] }";

const MODELS: [&str; 4] = [
    "contact.model=impulse",
    "contact.model=exact",
    "contact.model=hertz",
    "contact={ model = 'hooke', stiffness = 1e6 }",
];

const FLOORS: [&str; 3] = [
    "plane.floor.normal=[0, 1, 0]",
    "mesh.floor.revolve={ profile = [[0, 0], [5, 0]], segments = 5 }",
    "body.floor={ box = [9, 1, 9], position = [0, -0.5, 0], motion = 'fixed' }",
];

fn each_model_and_floor() -> impl Iterator<Item = String> {
    let all = MODELS.into_iter().flat_map(|model| FLOORS.map(|floor| format!("{model}; {floor}")));
    all.filter(|changes| !(changes.contains("exact") && changes.contains("box")))
}

#[test]
fn a_rolling_ball_slows_at_five_sevenths_of_its_rolling_friction() {
    for changes in each_model_and_floor() {
        let ball = run(
            BALL,
            &format!(
                "{changes}; body.ball.velocity=[1, 0, 0]; body.ball.angular_velocity=[0, 0, -10]"
            ),
        )
        .body("ball");
        near(ball.velocity.x, 1.0 - 5.0 / 7.0 * 0.1 * G * 0.5, 3e-3);
        near(ball.spin.z * 0.1, -ball.velocity.x, 3e-3);
    }
}

#[test]
fn a_ball_stays_on_a_gentle_slope_and_rolls_down_a_steeper_one() {
    for changes in each_model_and_floor() {
        let on = |slope: f64| {
            run(BALL, &format!("{changes}; simulation.gravity=[{}, -10, 0]", 10.0 * slope))
                .body("ball")
        };
        assert!(on(0.08).velocity.length() < 1e-4 && on(0.08).position.x < 1e-4, "{changes}");
        near(on(0.3).velocity.x, 5.0 / 7.0 * 10.0 * (0.3 - 0.1) * 0.5, 5e-3);
    }
}

#[test]
fn a_ball_stays_near_the_top_of_a_fixed_one_by_their_reduced_radius() {
    for model in MODELS {
        // The reduced radius is three quarters of the ball's, so it holds up to a slope of 0.075.
        let on = |slope: f64| {
            let dome = "body.dome={ sphere = 0.3, position = [0, -0.3, 0], motion = 'fixed' }";
            run(BALL, &format!("{model}; {dome}; simulation.gravity=[{}, -10, 0]", 10.0 * slope))
        };
        let held = on(0.065);
        assert!(
            held.body("ball").velocity.length() < 1e-4
                && on(0.085).body("ball").velocity.length() > 0.03,
            "{model}"
        );
        near_vector(
            held.load("dome").torque,
            (DVec3::Y * 0.4).cross(DVec3::new(0.65, -10.0, 0.0)),
            3e-3,
        );
    }
}

#[test]
fn a_capsule_stops_rolling() {
    let log = "body.ball={ capsule = { radius = 0.1, length = 1 }, position = [0, 0.1, 0], velocity = [0.2, 0, 0], rotation = { axis = [1, 0, 0], angle_degrees = 90 } }";
    let speed = |rolling: f64| {
        run(BALL, &format!("{}; {log}; material.default.rolling_friction={rolling}", FLOORS[0]))
            .body("ball")
            .velocity
            .length()
    };
    assert!(speed(0.1) < 1e-3 && speed(0.0) > 0.1);
}

#[test]
fn a_wall_feels_the_moment_of_the_weight_on_it() {
    for changes in each_model_and_floor() {
        let run = run(
            BALL,
            &format!(
                "{changes}; body.ball.position=[2, 0.1, -1]; simulation.gravity=[0.5, -10, 0]"
            ),
        );
        let (lever, weight) =
            (run.body("ball").position - run.body("floor").position, DVec3::new(0.5, -10.0, 0.0));
        near_vector(run.load("floor").force, weight, 2e-3);
        near_vector(run.load("floor").torque, lever.cross(weight), 5e-3);
    }
}

#[test]
fn a_wall_takes_the_angular_momentum_that_an_impact_takes_from_a_body() {
    let throw = "simulation={ duration = 0.1, dt = 0.1, gravity = [0, 0, 0] }; material.default.restitution=0.7
        ; body.ball={ sphere = 0.1, position = [1, 0.2, 2], velocity = [1, -3, 0.5], angular_velocity = [9, 4, 20] }";
    let brick = format!(
        "{}; {throw}; body.ball={{ box = [0.2, 0.1, 0.3], position = [1, 0.3, 2], velocity = [1, -4, 0], angular_velocity = [1, 2, 3] }}",
        FLOORS[0]
    );
    for changes in
        each_model_and_floor().map(|changes| format!("{changes}; {throw}")).chain([brick])
    {
        let run = run(BALL, &changes);
        let (load, lost) =
            (run.load("floor"), run.first.angular_momentum - run.last.angular_momentum);
        assert!(lost.length() > 10.0);
        near_vector(
            (load.torque + run.body("floor").position.cross(load.force)) * 0.1,
            lost,
            2e-3 * lost.length(),
        );
    }
}
