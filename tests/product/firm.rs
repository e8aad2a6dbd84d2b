//! Rigid things do not give, at any load and with no settings.

use phys_world::glam::DVec3;

use crate::run::{G, Run, mean, near, near_vector, run, source};

const FLOOR: &str = "plane.floor = { normal = [0, 1, 0] }";

/// Each is 0.4 m high.
const SHAPES: [&str; 3] = [
    "box=[0.4,0.4,0.4]",
    "sphere=0.2",
    "capsule={radius=0.2,length=0.5},rotation={axis=[1,0,0],angle_degrees=90}",
];

#[test]
fn a_light_body_bears_a_heavy_one() {
    for (shape, mass) in
        SHAPES.into_iter().flat_map(|shape| [1e2, 1e4, 1e6].map(|mass| (shape, mass)))
    {
        let run = run(
            FLOOR,
            &format!(
                "body.light={{{shape},mass=1,position=[0,0.2,0]}}; body.heavy={{box=[1,1,1],mass={mass},position=[0,0.9,0]}}; simulation.duration=1"
            ),
        );
        near_vector(run.body("heavy").position, [0.0, 0.9, 0.0], 1e-3);
        near(run.force("floor").y / ((mass + 1.0) * G), -1.0, 1e-8 * mass + 1e-3);
    }
}

#[test]
fn a_crate_that_drops_on_marbles_rolls_on_them() {
    let marbles =
        "lattice.marbles={sphere=0.02,counts=[3,1,3],spacing=0.25,origin=[-0.25,0.02,-0.25]}";
    let run = run(
        FLOOR,
        &format!(
            "{marbles}; body.crate={{box=[1,0.5,1],position=[0,0.5,0],velocity=[0.1,0,0]}}; simulation.duration=1"
        ),
    );
    near(run.body("crate").position.y, 0.29, 2e-4);
    near(run.body("crate").velocity.x, 0.1, 1e-3);
    near(run.body("marbles").velocity.x, 0.05, 1e-3);
}

#[test]
fn towers_stand() {
    for (count, drop) in [(8, 0.1), (13, 0.0), (16, 0.1), (21, 0.0), (60, 0.0), (30, 0.02)] {
        let run = run(
            FLOOR,
            &format!(
                "lattice.tower={{box=[1,1,1],counts=[1,{count},1],spacing={},origin=[0,0.5,0],jitter=[0.005,0,0.005]}}; simulation.duration=40",
                1.0 + drop
            ),
        );
        let height = f64::from(count);
        near_vector(mean(&run.centres()), [0.0, 0.5 * height, 0.0], 3e-3 * height);
        near(run.force("floor").y / (1000.0 * height * G), -1.0, 0.01);
    }
}

#[test]
fn a_light_tower_bears_a_heavy_cap() {
    for count in [5, 17, 25] {
        let tower = format!(
            "lattice.tower={{box=[1,1,1],mass=1,counts=[1,{count},1],spacing=1,origin=[0,0.5,0],jitter=[0.005,0,0.005]}}"
        );
        let run = run(
            FLOOR,
            &format!(
                "{tower}; body.cap={{box=[1,1,1],mass=1000,position=[0,{count}.5,0]}}; simulation.duration=6"
            ),
        );
        near_vector(run.body("cap").position, [0.0, f64::from(count) + 0.5, 0.0], 0.01);
    }
}

#[test]
fn a_wall_that_moves_holds_a_ball_against_a_spring() {
    let scene = "
        simulation = { gravity = [0, 0, 0], duration = 0.5 }
        plane.wall = { normal = [1, 0, 0], motion = 'kinematic', velocity = [0.002, 0, 0] }
        body.ball = { sphere = 0.1, mass = 1, position = [0.1, 0, 0] }
        spring.ram = { a = 'ball', anchor_b = [-1000, 0, 0], rest_length = 0, stiffness = 98 }";
    near_vector(run(scene, "").body("ball").position, [0.101, 0.0, 0.0], 3e-4);
}

#[test]
fn a_row_that_cannot_bounce_stops_at_a_wall() {
    let space =
        "simulation = { gravity = [0, 0, 0], duration = 2 }\nplane.wall = { normal = [1, 0, 0] }";
    for (shape, count) in
        [("sphere=0.5", 10), ("sphere=0.5", 50), ("sphere=0.5", 200), ("box=[1,1,1]", 30)]
    {
        for substeps in ["", "simulation.substeps=20"] {
            let run = run(
                space,
                &format!(
                    "lattice.row={{{shape},counts=[{count},1,1],spacing=1,origin=[1,0,0],velocity=[-2,0,0]}}; {substeps}"
                ),
            );
            assert!(
                run.energy_error() < -0.99,
                "{count} of {shape}, {substeps}: {}",
                run.energy_error()
            );
        }
    }
}

#[test]
fn overlap_is_removed_by_mass_and_gives_no_speed() {
    let space = "simulation = { gravity = [0, 0, 0], duration = 1 }";
    for shape in SHAPES {
        let run = run(
            space,
            &format!("body.a={{{shape},mass=1}}; body.b={{{shape},mass=3,position=[0.3,0,0]}}"),
        );
        near_vector(run.body("a").position, [-0.075, 0.0, 0.0], 1e-3);
        near_vector(run.body("b").position, [0.325, 0.0, 0.0], 1e-3);
        assert_eq!(run.last.energy.kinetic, 0.0);

        let run = self::run(
            space,
            &format!("lattice.all={{{shape},counts=[8,8,1],spacing=0.36}}; simulation.duration=2"),
        );
        near_vector(mean(&run.centres()), [1.26, 1.26, 0.0], 1e-4);
        assert!(
            run.last.max_overlap < 2e-3 && run.fastest() < 1e-6,
            "{shape}: {}",
            run.last.max_overlap
        );
    }
}

#[test]
fn a_heavy_body_is_lifted_out_of_a_light_one() {
    let run = run(
        FLOOR,
        "body.light={box=[1,1,1],mass=1,position=[0,0.5,0]}; body.heavy={box=[1,1,1],mass=1e4,position=[0,1.4,0]}; simulation.duration=0.5",
    );
    near_vector(run.body("heavy").position, [0.0, 1.5, 0.0], 3e-3);
    assert!(run.fastest() < 1e-3);
}

#[test]
fn a_rod_holds_two_light_balls_under_a_heavy_one() {
    let scene = "
        plane.floor = { normal = [0, 1, 0] }
        material.default = { friction = 0 }
        body.a = { sphere = 0.5, mass = 1, position = [-0.6, 0.5, 0] }
        body.b = { sphere = 0.5, mass = 1, position = [0.6, 0.5, 0] }
        body.top = { sphere = 0.5, mass = 1000, position = [0, 1.3, 0] }
        rod.tie = { a = 'a', b = 'b' }";
    let run = run(scene, "simulation.duration=1");
    near_vector(run.body("top").position, [0.0, 1.3, 0.0], 5e-3);
    near(run.body("b").position.x - run.body("a").position.x, 1.2, 1e-3);
}

#[test]
fn a_falling_pole_keeps_its_vertical_angular_momentum() {
    for shape in ["capsule={radius=0.04,length=1.5}", "box=[0.08,1.5,0.12]"] {
        let run = run(
            FLOOR,
            &format!(
                "body.pole={{{shape},position=[0,0.8,0],rotation={{axis=[0,0,1],angle_degrees=15}},angular_velocity=[0,4,0]}}; material.default.friction=0; simulation.duration=3"
            ),
        );
        near(run.last.angular_momentum.y / run.first.angular_momentum.y, 1.0, 0.02);
        near_vector(run.body("pole").position * DVec3::new(1.0, 0.0, 1.0), DVec3::ZERO, 1e-4);
    }
}

/// Jaws that are `start` from the middle close to `closed`, lift by 1 m, and ease to `eased`.
fn grip(shape: &str, [start, closed, eased]: [f64; 3]) -> Run {
    let jaw = |name: &str, side: f64| {
        let keys = [(0.0, start, 0.2), (0.5, closed, 0.2), (1.0, closed, 1.2), (2.0, eased, 1.2)];
        let keys = keys
            .map(|(time, x, y)| format!("{{time={time},position=[{},{y},0]}}", side * (x + 0.05)));
        format!(
            "body.{name}={{box=[0.1,0.3,0.3],motion='kinematic',keyframes=[{}]}}",
            keys.join(",")
        )
    };
    let jaws = [jaw("left", -1.0), jaw("right", 1.0)].join(";");
    run(
        FLOOR,
        &format!("{jaws}; body.part={{{shape},position=[0,0.2,0.02]}}; simulation.duration=2.5"),
    )
}

#[test]
fn jaws_grip_for_as_long_as_they_squeeze() {
    for shape in SHAPES {
        for gaps in [[0.25, 0.195, 0.195], [0.195; 3], [0.25, 0.19, 0.198]] {
            let part = grip(shape, gaps).body("part");
            assert!(
                part.position.abs_diff_eq(DVec3::new(0.0, 1.2, 0.02), 0.01),
                "{shape}, {gaps:?}: {}",
                part.position
            );
            near_vector(part.velocity, DVec3::ZERO, 1e-3);
        }
        // Jaws that open at 0.11 m/s throw nothing.
        let part = grip(shape, [0.25, 0.19, 0.3]).body("part");
        near(part.position.y, 0.2, 1e-3);
        assert!(part.velocity.length() < 0.06, "{shape}: {}", part.velocity);
    }
}

#[test]
fn a_squeeze_bears_a_load_that_grows_with_its_depth() {
    let loads =
        [0.198, 0.19, 0.18].map(|closed| grip(SHAPES[1], [0.25, closed, closed]).force("right").x);
    assert!(loads[0] > 0.0 && loads.is_sorted_by(|a, b| 1.5 * a < *b), "{loads:?}");
}

#[test]
fn a_lift_carries_a_heavy_stack() {
    let lift = "body.lift = { box = [3, 1, 3], motion = 'kinematic', position = [0, -0.5, 0], velocity = [0, 0.5, 0] }";
    let run = run(
        lift,
        "body.light={box=[1,1,1],mass=1,position=[0,0.5,0]}; body.heavy={box=[1,1,1],mass=5000,position=[0,1.5,0]}; simulation.duration=2",
    );
    near_vector(run.body("heavy").position, [0.0, 2.5, 0.0], 5e-3);
    near(run.force("lift").y / (5001.0 * G), -1.0, 1e-3);
}

#[test]
fn a_settled_pile_takes_under_two_passes_a_step() {
    let small =
        "lattice.balls.counts=[8,8,8]; container.box.max=[8.8,30,8.8]; simulation.duration=20";
    let (mut scene, mut passes) = (source("pile", small).build().unwrap(), Vec::new());
    while !scene.is_finished() {
        let report = scene.step().unwrap();
        assert_eq!(report.unconverged, None);
        passes.push(report.contact_passes);
    }
    assert!(passes.iter().any(|&count| count > 4));
    assert!(passes[passes.len() - 60..].iter().sum::<usize>() < 2 * 60);
}
