//! Cloth: its stiffness, wind, and what it meets.

use std::fmt::Write;

use phys_world::glam::DVec3;

use crate::run::{G, least, mean, near, near_vector, run};

/// It hangs from its first row.
const CURTAIN: &str = "simulation = { duration = 5, drag = 4 }
    cloth.c = { u = [1, 0, 0], v = [0, -1, 0], points = [17, 17], mass = 1, pin_box = { min = [0, 0, 0], max = [1, 0, 0] } }";

const SHEET: &str = "simulation.duration = 1
    cloth.c = { origin = [-1, 0, -1], u = [2, 0, 0], v = [0, 0, 2], points = [33, 33], mass = 1 }";

/// The mean and the greatest stretch of the threads of a square grid.
fn stretch(points: &[DVec3], side: f64) -> (f64, f64) {
    let count = points.len().isqrt();
    let threads = (0..points.len()).flat_map(|i| {
        [
            (i % count + 1 < count).then_some([i, i + 1]),
            (i + count < points.len()).then_some([i, i + count]),
        ]
    });
    let strains: Vec<_> = threads
        .flatten()
        .map(|[a, b]| (points[a].distance(points[b]) * (count - 1) as f64 / side - 1.0).max(0.0))
        .collect();
    (strains.iter().sum::<f64>() / strains.len() as f64, strains.into_iter().fold(0.0, f64::max))
}

#[test]
fn a_curtain_stretches_and_shears_by_its_stiffnesses() {
    for changes in ["", "cloth.c.points=[40,40]", "cloth.c.solver=explicit"] {
        let points = run(CURTAIN, &format!("cloth.c.stiffness=200; {changes}")).points("c");
        near((-points.last().unwrap().y - 1.0) * 2.0 * 200.0 / G, 1.0, 0.01);
    }
    // A short, wide strip pulled sideways is in simple shear.
    let strip = "cloth.c.v=[0,-0.1,0]; cloth.c.points=[41,5]; cloth.c.stiffness=2e4; cloth.c.shear=100; simulation.gravity=[9.81,0,0]; simulation.duration=3";
    near(
        (run(CURTAIN, strip).points("c")[4 * 41 + 20].x - 0.5) / (G * 0.1 / (2.0 * 100.0)),
        1.0,
        0.03,
    );
}

#[test]
fn a_loose_sheet_falls_and_drifts_as_one() {
    for changes in [
        "",
        "cloth.c.damping_time=0.1; cloth.c.stiffness=1e3; cloth.c.bending=0.01",
        "cloth.c.solver=explicit",
    ] {
        let points = run(SHEET, &format!("cloth.c.velocity=[3,0,0]; {changes}")).points("c");
        near_vector(points[0], [2.0, -0.5 * G, -1.0], 0.011);
        near(stretch(&points, 2.0).1, 0.0, 1e-9);
    }
}

#[test]
fn cloth_with_no_settings_hardly_stretches_when_hung_by_two_corners() {
    for points in [16, 64] {
        let hung = format!(
            "cloth.c.points=[{points},{points}]; cloth.c.pin=[0,{}]; simulation.duration=3",
            points - 1
        );
        let run = run(SHEET, &hung);
        let (mean, most) = stretch(&run.points("c"), 2.0);
        assert!(mean < 0.01 && most < 0.1 && run.last.energy.total() < 0.0, "{mean} {most}");
    }
}

#[test]
fn wind_pushes_only_along_the_normal() {
    let space = "simulation.gravity=[0,0,0]";
    near_vector(
        run(SHEET, &format!("{space}; simulation.wind=[5,0,0]; simulation.drag=1")).last.momentum,
        [0.0; 3],
        1e-9,
    );
    // The speed past the air falls as 1 / (1 + ρ Cd A u t / 2m).
    for solver in ["relaxation", "explicit"] {
        let blown =
            run(SHEET, &format!("{space}; simulation.wind=[7,2,0]; cloth.c.solver={solver}"));
        near_vector(
            blown.last.momentum,
            [0.0, 2.0 - 2.0 / (1.0 + 0.5 * 1.2 * 1.2 * 4.0 * 2.0), 0.0],
            2e-3,
        );
    }
    assert!(mean(&run("flag", "simulation.duration=3").points("flag")).x > 0.5);
}

#[test]
fn a_sheet_drapes_over_each_shape_and_stays_outside_it() {
    let shapes = [
        "sphere=0.5",
        "box=[1,1,1]",
        "capsule={radius=0.5,length=1},rotation={axis=[1,0,0],angle_degrees=90}",
    ];
    for shape in shapes {
        let run = run(
            SHEET,
            &format!(
                "body.b={{{shape},motion='fixed'}}; cloth.c.origin=[-1,0.8,-1]; simulation.drag=2; simulation.duration=4"
            ),
        );
        let (points, solid) = (
            run.points("c"),
            run.scene
                .world
                .get::<&phys_world::Shape>(run.entity("b"))
                .unwrap()
                .primitive()
                .unwrap(),
        );
        let solid = solid.at(DVec3::ZERO, run.body("b").orientation);
        assert!(
            least(points.iter().map(|&point| solid.proximity(point).distance)) > 0.002,
            "{shape}"
        );
        assert!(least(points.iter().map(|point| point.y)) < 0.0 && stretch(&points, 2.0).0 < 0.01);
        near(run.force("b").y, -G, 0.5);
    }
}

#[test]
fn a_fast_sheet_does_not_pass_through_a_thin_mesh() {
    let shelf = "mesh.m={vertices=[[-9,-1,-9],[9,-1,-9],[0,-1,9]],triangles=[[0,1,2]]}; cloth.c.velocity=[0,-300,0]";
    near(least(run(SHEET, shelf).points("c").iter().map(|point| point.y)), -0.9975, 1e-6);
}

#[test]
fn points_that_start_inside_a_body_are_eased_out() {
    let run = run(
        SHEET,
        "simulation.gravity=[0,0,0]; body.b={sphere=0.5,position=[0,-0.3,0],motion='fixed'}",
    );
    assert!(least(run.points("c").iter().map(|point| point.distance(DVec3::Y * -0.3))) > 0.5);
    assert!(run.last.energy.kinetic < 0.1, "{}", run.last.energy.kinetic);
}

#[test]
fn cloth_and_bodies_share_momentum_and_bear_each_other() {
    for shape in ["sphere=0.2", "box=[0.4,0.4,0.4]", "sphere=0.01"] {
        let shot = format!(
            "simulation.gravity=[0,0,0]; body.b={{{shape},mass=2,position=[0.23,0.3,0.1],velocity=[0,-1,0]}}; simulation.duration=2"
        );
        let run = run(SHEET, &shot);
        near_vector(run.last.momentum, run.first.momentum, 1e-5);
        near_vector(run.last.angular_momentum, run.first.angular_momentum, 5e-3);
        assert!(run.body("b").velocity.y > -0.9 && run.energy_error() < 0.0);
    }
    let stack = "body.ball={box=[0.6,0.2,0.6],mass=10,position=[0,0.2,0]}; body.crate={box=[0.3,0.3,0.3],mass=20,position=[0,0.5,0]}; body.pill={sphere=0.1,mass=0.01,position=[9,0,0],motion='fixed'}";
    let run = run("trampoline", &format!("{stack}; simulation.drag=2; simulation.duration=8"));
    near(run.body("crate").position.y - run.body("ball").position.y, 0.25, 2e-3);
    assert!(
        run.body("ball").position.y > -0.4 && run.last.energy.kinetic < 0.01,
        "{}",
        run.last.energy.kinetic
    );
}

#[test]
fn cloth_keeps_apart_from_itself_and_from_other_cloth() {
    let strip = "plane.floor={normal=[0,1,0]}; simulation={duration=4,drag=2};
        cloth.c={origin=[0,0.05,0],u=[0.1,0,0],v=[0,1.2,0.02],points=[6,61],mass=0.1,thickness=0.02,self_collision=true}";
    let points = run(SHEET, strip).points("c");
    let pairs =
        (0..points.len()).flat_map(|i| (0..(i / 6).saturating_sub(2) * 6).map(move |j| (i, j)));
    assert!(least(pairs.map(|(i, j)| points[i].distance(points[j]))) > 0.017);

    let napkin = "cloth.napkin={origin=[-0.3,0.3,-0.33],u=[0.6,0,0],v=[0,0,0.6],points=[12,12],mass=0.1}; cloth.c.pin=[0,32,1056,1088]; simulation.drag=2; simulation.duration=3";
    let run = run(SHEET, napkin);
    assert!(mean(&run.points("napkin")).y > run.points("c")[544].y);
}

#[test]
fn cloth_from_a_file_is_welded_keeps_its_order_and_stretches_as_a_grid() {
    let mut text = String::new();
    for cell in 0..64 {
        for [u, v] in [[0, 0], [1, 0], [1, 1], [0, 1]] {
            writeln!(text, "v {} {} 0", 125 * (cell % 8 + u), -125 * (cell / 8 + v)).unwrap();
        }
        text += "f -4 -3 -2 -1\n";
    }
    let file = tempfile::Builder::new().suffix(".obj").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let cloth = format!(
        "cloth.c={{file={:?},scale=0.001,mass=1,stiffness=200,pin_box={{min=[0,0,0],max=[1,0,0]}}}}",
        file.path()
    );
    let points = run(CURTAIN, &cloth).points("c");
    assert!(points.len() == 256 && points[2] == points[7]);
    near_vector(
        mean(&[points[4 * 59 + 2], points[4 * 60 + 2]]),
        [0.5625, -1.0 - G / 400.0, 0.0],
        2e-3,
    );
}
