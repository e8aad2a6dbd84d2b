//! The gas in a closed cloth.

use std::f64::consts::PI;

use phys_world::glam::DVec3;

use crate::{
    closed::{Closed, SOLVERS},
    run::{G, near, near_vector, refusal},
};

const BALL: &str = "simulation = { duration = 0.4, drag = 40, gravity = [0, 0, 0] }
    cloth.c = { file = 'FILE', mass = 0.3, pressure = 200 }";

/// A cube with each face in `n` by `n` squares, blown out to a ball. Its threads are those of a weave.
fn woven_ball(radius: f64, n: u32) -> Closed {
    let mut mesh = Closed { vertices: Vec::new(), triangles: Vec::new() };
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let [normal, u, v] = [0, 1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3]);
        let along = |step: u32| (PI * (f64::from(step) / f64::from(n) - 0.5) / 2.0).tan();
        for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
            let corner = |[a, b]: [u32; 2]| {
                (normal * side + u * (along(i + a) * side) + v * along(j + b)).normalize() * radius
            };
            let vertices = [[0, 0], [1, 0], [1, 1], [0, 1]].map(corner).to_vec();
            mesh = mesh.and(Closed { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] });
        }
    }
    mesh
}

#[test]
fn a_ball_swells_by_laplaces_law_with_either_winding() {
    let ball = woven_ball(0.3, 6);
    for (solver, mesh) in
        SOLVERS.into_iter().zip([ball.clone().flipped(1), ball.clone().flipped(3), ball.clone()])
    {
        let points =
            mesh.run(BALL, &format!("cloth.c.stiffness=600; cloth.c.solver={solver}")).points("c");
        let stretch = (ball.volume(&points) / ball.volume(&ball.vertices)).cbrt();
        // Each thread bears the tension p R / 2 of the width that it now has.
        let tension = 200.0 / stretch.powi(3) * (0.3 * stretch) / 2.0;
        near((stretch - 1.0) / (tension * stretch / 600.0), 1.0, 0.1);
    }
}

#[test]
fn cloth_that_cannot_stretch_holds_any_pressure() {
    let ball = Closed::ball(0.3, 2);
    for solver in SOLVERS {
        for pressure in [5, 50_000] {
            let changes = format!(
                "simulation.duration=0.1; cloth.c.pressure={pressure}; cloth.c.solver={solver}"
            );
            let swelling =
                ball.volume(&ball.run(BALL, &changes).points("c")) / ball.volume(&ball.vertices);
            near(swelling.cbrt(), 1.0, 0.01);
        }
    }
}

#[test]
fn a_ball_rests_on_the_area_that_its_pressure_needs() {
    let ball = Closed::ball(0.3, 4);
    let floor = "simulation={duration=1,drag=20}; plane.floor={normal=[0,1,0],point=[0,-0.302,0]};
        cloth.c.mass=2; cloth.c.stiffness=300; material.default.friction=0";
    let run = ball.run(BALL, floor);
    let points = run.points("c");
    near(run.force("floor").y / (2.0 * G), -1.0, 0.02);
    let faces = ball.triangles.iter().map(|face| face.map(|corner| points[corner as usize]));
    let lying = faces.filter(|corners| corners.iter().all(|corner| corner.y < -0.301));
    let area: f64 = lying.map(|[a, b, c]| 0.5 * (b - a).cross(c - a).length()).sum();
    let pressure = 200.0 * ball.volume(&ball.vertices) / ball.volume(&points);
    // The cloth that lies on the floor is borne by it directly.
    let borne = 2.0 * G * (1.0 - area / (4.0 * PI * 0.09));
    near(area * pressure / borne, 1.0, 0.1);
}

#[test]
fn the_gas_gives_no_force_no_torque_and_no_energy() {
    let mut lumpy = Closed::ball(0.3, 2);
    lumpy
        .vertices
        .iter_mut()
        .for_each(|vertex| *vertex *= 1.0 + vertex.x + 3.0 * vertex.y * vertex.z);
    let charge = 200.0 * lumpy.volume(&lumpy.vertices);
    let free = "simulation.drag=0; simulation.air_density=0";
    let soft = lumpy.run(BALL, &format!("{free}; cloth.c.stiffness=300; cloth.c.solver=explicit"));
    near_vector(soft.last.momentum, DVec3::ZERO, 1e-12);
    near_vector(soft.last.angular_momentum, DVec3::ZERO, 1e-12);
    near(soft.last.energy.total() / charge, 0.0, 2e-3);
    for solver in SOLVERS {
        let drop = "simulation.gravity=[0,-9.81,0]; plane.floor={normal=[0,1,0],point=[0,-0.5,0]}";
        let changes = format!("{free}; {drop}; simulation.duration=1; cloth.c.solver={solver}");
        near(lumpy.energy_gain(BALL, &changes) / charge, 0.0, 1e-4);
    }
}

#[test]
fn relaxation_is_stable_with_too_few_substeps() {
    let ball = Closed::ball(0.3, 2);
    let run = ball.run(BALL, "simulation.substeps=1; simulation.drag=0; cloth.c.pressure=1e6");
    assert!(run.last.energy.kinetic < 1e6 * ball.volume(&ball.vertices));
}

#[test]
fn it_has_the_same_bits_on_any_threads_and_across_a_checkpoint() {
    for solver in SOLVERS {
        Closed::ball(0.3, 5).check_bits(
            BALL,
            &format!("cloth.c.pressure=2; cloth.c.solver={solver}"),
            2,
        );
    }
}

#[test]
fn an_open_cloth_is_refused() {
    let mut open = Closed::ball(0.3, 1);
    open.triangles.pop();
    let sheet = "simulation.duration = 1
        cloth.c = { u = [1, 0, 0], v = [0, 1, 0], points = [3, 3], mass = 1, pressure = 1 }";
    for message in [open.refusal(BALL, ""), refusal(sheet, "")] {
        assert!(message.contains("open") && message.contains("pressure"), "{message}");
    }
    assert!(open.refusal(BALL, "cloth.c.pressure=-1").contains("pressure must be"));
}
