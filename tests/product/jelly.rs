//! Jelly, against linear elasticity.

use phys_world::{Deformable, glam::DVec3};

use crate::{
    closed::SOLVERS,
    run::{G, least, mean, near, near_vector, run},
};

const BLOCK: &str = "simulation = { duration = 3, drag = 8 }
    material.default.friction = 0
    plane.floor.normal = [0, 1, 0]
    jelly.j = { origin = [0, 0.002, 0], size = 1, points = [6, 6, 6], young = 1e6 }";

fn height(points: &[DVec3], layer: usize) -> f64 {
    mean(&points[points.len() - layer..]).y - mean(&points[..layer]).y
}

#[test]
fn a_block_settles_by_youngs_modulus_whatever_its_cells() {
    for ([x, y, z], changes) in [
        ([6, 6, 6], ""),
        ([10, 10, 10], ""),
        ([3, 12, 5], ""),
        ([9, 4, 9], "jelly.j.poisson=0"),
        ([6, 6, 6], "jelly.j.solver=explicit"),
    ] {
        let run = run(BLOCK, &format!("jelly.j.points=[{x},{y},{z}]; {changes}"));
        near((1.0 - height(&run.points("j"), x * z)) / (1000.0 * G / 2e6), 1.0, 0.05);
        near(run.force("floor").y / (1000.0 * G), -1.0, 0.01);
    }
}

#[test]
fn a_column_bulges_by_poissons_ratio() {
    for poisson in [0.1, 0.25, 0.45] {
        let points = run(BLOCK, &format!("jelly.j.size=[0.3,1,0.3]; jelly.j.points=[3,9,3]; jelly.j.poisson={poisson}; simulation.duration=2; simulation.substeps=80")).points("j");
        near(
            (points[4 * 9 + 5].distance(points[4 * 9 + 3]) / 0.3 - 1.0) / (500.0 * G / 1e6),
            poisson,
            0.003,
        );
    }
}

#[test]
fn a_beam_bends_by_timoshenkos_formula() {
    let beam = "plane.floor.point=[0,-9,0]; jelly.j={size=[1,0.2,0.2],points=[21,7,4],young=1e7,pin_box={min=[0,0,0],max=[0,1,1]}}";
    let droop = 0.1
        - mean(&run(BLOCK, beam).points("j").into_iter().skip(20).step_by(21).collect::<Vec<_>>())
            .y;
    let (load, area) = (40.0 * G, 0.04);
    near(
        droop / (load / (8.0 * 1e7 * area * area / 12.0) + load / (2.0 * 5.0 / 6.0 * 4e6 * area)),
        1.0,
        0.08,
    );
}

/// A metre long and 0.1 m thick. The drag all but stills it in its first swing.
const CANTILEVER: &str = "simulation = { duration = 0.5, drag = 70 }
    jelly.j = { size = [1, 0.1, 0.1], points = [21, 3, 3], young = 1e8, pin_box = { min = [0, 0, 0], max = [0, 9, 9] } }";

/// The sag of its tip, over that of beam theory.
fn sag(changes: &str) -> f64 {
    let mut points = run(CANTILEVER, changes).points("j");
    points.retain(|point| point.x > 0.99);
    (0.05 - mean(&points).y) / (1.5 * 1000.0 * G / (1e8 * 0.01))
}

#[test]
fn a_thin_beam_sags_by_beam_theory_whatever_its_cells_and_its_solver() {
    for changes in [
        "jelly.j.points=[21,2,2]",
        "jelly.j.points=[11,2,2]; jelly.j.solver=explicit",
        "jelly.j.points=[11,3,2]; jelly.j.poisson=0",
        "jelly.j.points=[21,5,5]; jelly.j.solver=implicit",
        "jelly.j.points=[6,2,3]; jelly.j.solver=implicit",
        "jelly.j.points=[41,2,3]; jelly.j.poisson=0.45; jelly.j.solver=implicit",
    ] {
        near(sag(changes), 1.0, 0.02);
    }
}

#[test]
fn a_wide_plate_is_stiffer_than_a_beam_by_poissons_ratio() {
    let plate = "jelly.j.size=[1,0.1,8]; jelly.j.points=[11,2,33]; jelly.j.poisson=0.4; jelly.j.solver=implicit";
    near(sag(plate) / (1.0 - 0.4 * 0.4), 1.0, 0.03);
}

#[test]
fn a_block_that_is_squashed_flat_recovers() {
    for changes in [
        "jelly.j.velocity=[0,-8,0]",
        "jelly.j.velocity=[0,-15,0]; jelly.j.poisson=0",
        "jelly.j.velocity=[0,-8,0]; jelly.j.solver=explicit",
    ] {
        near(
            height(&run(BLOCK, &format!("jelly.j.young=1e5; {changes}")).points("j"), 36),
            0.95,
            0.02,
        );
    }
}

#[test]
fn a_block_that_is_inside_out_or_zigzagged_recovers() {
    let inverted = |point: DVec3| point * DVec3::new(1.0, -0.5, 1.0);
    // Each cell keeps its mean shape, and has only an hourglass mode.
    let zigzagged = |point: DVec3| {
        let steps = (2.0 * point).round().element_sum();
        point + DVec3::Y * if steps % 2.0 == 0.0 { 0.1 } else { -0.1 }
    };
    let free = "simulation={duration=0,drag=10,gravity=[0,0,0]}; plane.floor.point=[0,-9,0];
        jelly.j.points=[3,3,3]; jelly.j.young=1e5";
    for solver in SOLVERS {
        for deform in [inverted, zigzagged] {
            let mut run = run(BLOCK, &format!("{free}; jelly.j.solver={solver}"));
            let (rest, entity) = (run.points("j"), run.entity("j"));
            let jelly = run.scene.world.query_one_mut::<&mut Deformable>(entity).unwrap();
            for (index, &point) in rest.iter().enumerate() {
                jelly.set_position(index, deform(point)).unwrap();
            }
            (0..240).for_each(|_| run.scene.step().map(drop).unwrap());
            let points = run.points("j");
            let [x, z, y] = [2, 6, 18].map(|corner| points[corner] - points[0]);
            near(x.cross(y).dot(z), 1.0, 0.01);
            for (point, at_rest) in points.iter().zip(&rest) {
                near(point.distance(points[13]), at_rest.distance(rest[13]), 0.01);
            }
        }
    }
}

#[test]
fn blocks_stack_and_collide_without_passing_through() {
    let top = "material.default.friction=0.5; jelly.top={origin=[0.13,1.3,0.1],size=0.8,points=[5,5,5],young=3e5}";
    let stacked = run(BLOCK, top);
    near(least(stacked.points("top").iter().map(|point| point.y)), 1.0, 0.03);
    near(stacked.force("floor").y / (1512.0 * G), -1.0, 0.01);

    let shot = "simulation={duration=1,gravity=[0,0,0]}; plane.floor.point=[0,-99,0]; jelly.top={origin=[0,1.3,0],size=1,points=[6,6,6],young=1e6,velocity=[0,-3,0]}";
    let run = run(BLOCK, shot);
    near_vector(run.last.momentum, [0.0, -3000.0, 0.0], 1e-6);
    assert!(mean(&run.points("top")).y > mean(&run.points("j")).y + 1.0);
}

#[test]
fn a_block_bears_a_body_and_rests_on_one() {
    let bodies = "material.default.friction=0.5; jelly.j.origin=[0,0.31,0]; body.under={box=[1.2,0.3,1.2],position=[0.5,0.15,0.5]}; body.over={box=[0.9,0.3,0.9],position=[0.5,1.5,0.5]}";
    let run = run(BLOCK, bodies);
    near(run.force("floor").y / ((1000.0 + 432.0 + 243.0) * G), -1.0, 0.01);
    near(run.body("under").position.y, 0.15, 2e-3);
    // The block gives way by (m/2 + M) g / EA.
    near(run.body("over").position.y, 1.45 - 743.0 * G / 1e6, 0.004);
}
