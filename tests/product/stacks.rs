//! What is stacked stays stacked.

use crate::run::{BOX_ON_FLOOR, G, near, near_vector, run};

const FLOOR: &str = "plane.floor.normal = [0, 1, 0]";

#[test]
fn a_pyramid_of_twenty_levels_stands_for_a_minute() {
    for spacing in [1.02, 1.2] {
        let level = |up: u32| {
            let (count, inset, y) = (20 - up, 0.5 * spacing * f64::from(up), 0.5 + f64::from(up));
            format!(
                "lattice.level-{up}={{box=[1,1,1],counts=[{count},1,1],spacing={spacing},origin=[{inset},{y},0]}};"
            )
        };
        let run = run(FLOOR, &((0..20).map(level).collect::<String>() + "simulation.duration=60"));
        near_vector(run.body("level-19").position, [9.5 * spacing, 19.5, 0.0], 0.03);
        near(run.force("floor").y / (210e3 * G), -1.0, 1e-3);
        assert!(run.last.energy.kinetic < 0.01, "{}", run.last.energy.kinetic);
    }
}

#[test]
fn towers_of_any_block_stand_still() {
    for (size, count) in
        [([1.0, 1.0, 1.0], 18), ([2.0, 0.5, 2.0], 20), ([1.0, 3.0, 1.0], 5), ([0.01; 3], 10)]
    {
        let (height, half) = (size[1], 0.5 * size[1]);
        let tower = format!(
            "lattice.t={{box={size:?},counts=[1,{count},1],spacing={height},origin=[0,{half},0]}}"
        );
        let run = run(FLOOR, &format!("{tower}; simulation.duration=20"));
        let top = run.centres().into_iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
        near_vector(top / height, [0.0, f64::from(count) - 0.5, 0.0], 0.04);
        assert!(run.last.energy.kinetic < 1e-7 * run.last.energy.potential, "{size:?}");
    }
}

#[test]
fn a_tall_column_of_balls_stops_ringing() {
    let run = run(
        FLOOR,
        "lattice.t={sphere=0.5,counts=[1,40,1],spacing=1,origin=[0,0.5,0]}; simulation.duration=15",
    );
    assert!(run.last.energy.kinetic < 1e-3, "{}", run.last.energy.kinetic);
}

#[test]
fn a_light_box_bears_a_hundred_times_its_weight() {
    let run = run(
        BOX_ON_FLOOR,
        "body.heavy={box=[1,1,1],mass=100,position=[0,1.5,0]}; simulation.duration=20",
    );
    near_vector(run.body("heavy").position, [0.0, 1.5, 0.0], 0.02);
    near_vector(run.body("heavy").velocity, [0.0; 3], 1e-4);
}

#[test]
fn a_plank_overhangs_by_just_under_half_its_length() {
    let height = |x: f64| {
        let plank = format!(
            "body.plank={{box=[3,0.2,0.5],mass=0.5,position=[{x},1.1,0]}}; simulation.duration=4"
        );
        run(BOX_ON_FLOOR, &plank).body("plank").position.y
    };
    near(height(0.48), 1.1, 2e-3);
    assert!(height(0.52) < 1.0);
}

#[test]
fn a_stack_far_from_the_origin_is_as_steady() {
    let far = "body.box.position=[1e6,0.5,1e6]; body.top={box=[1,1,1],mass=1,position=[1000000.2,1.5,1e6],rotation={axis=[0,1,0],angle_degrees=40}}";
    near_vector(
        run(BOX_ON_FLOOR, &format!("{far}; simulation.duration=10")).body("top").position,
        [1e6 + 0.2, 1.5, 1e6],
        1e-3,
    );
}

#[test]
fn every_domino_falls() {
    let run = run("dominoes", "simulation.duration=12");
    assert!(run.centres().iter().all(|centre| centre.y < 0.25));
}
