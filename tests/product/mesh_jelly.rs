//! Jelly from a closed mesh.

use phys_world::{
    Deformable, MeshJelly,
    glam::{DQuat, DVec3},
};

use crate::{
    closed::{Closed, SOLVERS},
    run::{G, least, mean, near, near_vector},
};

const DROP: &str = "simulation = { duration = 1.5, drag = 6 }
    plane.floor.normal = [0, 1, 0]
    jelly.j = { file = 'FILE', cell = 0.1, origin = [0, 0.4, 0], young = 3e5 }";

fn fill(mesh: &Closed, cell: f64) -> Deformable {
    let mut jelly = MeshJelly::new(1000.0, 1e5);
    jelly.cell = Some(cell);
    jelly.fill(&mesh.vertices, &mesh.triangles).unwrap()
}

fn launch(jelly: &mut Deformable, velocity: impl Fn(DVec3) -> DVec3) {
    for (point, position) in jelly.positions().collect::<Vec<_>>().into_iter().enumerate() {
        jelly.set_velocity(point, velocity(position)).unwrap();
    }
}

#[test]
fn it_has_the_mass_and_the_centre_of_its_mesh_however_that_is_written() {
    let cube = || Closed::cuboid([0.0; 3], [1.0; 3]);
    let (hole, apart) = (Closed::cuboid([0.1; 3], [0.6; 3]), Closed::cuboid([3.0; 3], [3.5; 3]));
    for (mesh, volume, centre) in [
        (Closed::ball(0.6, 0), 0.288, 0.0),
        (cube().flipped(1), 1.0, 0.5),
        (cube().flipped(3).split(), 1.0, 0.5),
        (cube().and(hole.clone()), 0.875, (0.5 - 0.125 * 0.35) / 0.875),
        (cube().and(hole.flipped(1)), 0.875, (0.5 - 0.125 * 0.35) / 0.875),
        (cube().and(apart.flipped(1)), 1.125, (0.5 + 0.125 * 3.25) / 1.125),
    ] {
        let mut jelly = fill(&mesh, 0.13);
        assert!(jelly.positions().eq(mesh.vertices.iter().copied()));
        launch(&mut jelly, |_| DVec3::X);
        let totals = jelly.totals();
        near_vector(totals.momentum / (1000.0 * volume), DVec3::X, 1e-9);
        near_vector(totals.angular_momentum / (1000.0 * volume), [0.0, centre, -centre], 1e-9);
        near(totals.elastic_energy, 0.0, 1e-12);
    }
}

#[test]
fn its_inertia_tends_to_that_of_its_mesh() {
    // That of an octahedron is m a² / 5.
    for (cell, tolerance) in [(0.1, 0.04), (0.04, 0.008)] {
        let mut jelly = fill(&Closed::ball(0.9, 0), cell);
        launch(&mut jelly, |position| DVec3::Y.cross(position));
        near(jelly.totals().angular_momentum.y / (972.0 * 0.81 / 5.0), 1.0, tolerance);
    }
}

#[test]
fn moving_all_its_points_rigidly_moves_the_whole_of_it() {
    let mesh = Closed::ball(0.5, 0);
    let mut jelly = fill(&mesh, 0.1);
    [0, 2, 4].into_iter().for_each(|point| jelly.set_pinned(point, true).unwrap());
    for (point, &vertex) in mesh.vertices.iter().enumerate() {
        jelly.set_position(point, DQuat::from_rotation_z(1.0) * vertex + 5.0).unwrap();
    }
    jelly.handling.method = phys_world::Method::Implicit;
    near(jelly.totals().elastic_energy, 0.0, 1e-12);
}

#[test]
fn it_lands_on_its_mesh_and_recovers_in_every_solver() {
    for solver in SOLVERS {
        // The first lands on a sharp tip, and the faces of the second are a third of a cell.
        for (mesh, speed) in [(Closed::ball(0.3, 0), 2), (Closed::ball(0.2, 3), 0)] {
            let changes = format!(
                "simulation.duration=2.5; jelly.j.damping_time=0.0005; jelly.j.solver={solver};
                jelly.j.velocity=[{speed},0,{speed}]"
            );
            let run = mesh.run(DROP, &changes);
            let (points, volume) = (run.points("j"), mesh.volume(&mesh.vertices));
            near(least(points.iter().map(|point| point.y)), 0.0, 1e-3);
            near(mesh.volume(&points) / volume, 1.0, 0.02);
            near(run.force("floor").y / (1000.0 * volume * G), -1.0, 0.01);
        }
    }
}

#[test]
fn a_ball_rests_on_the_middle_of_a_large_face() {
    let slab = Closed::cuboid([-0.5, -0.399, -0.5], [0.5, -0.2, 0.5]);
    for solver in SOLVERS {
        let ball = "body.ball={sphere=0.12,mass=3,position=[0.13,0.5,-0.21]}";
        let run = slab.run(DROP, &format!("{ball}; jelly.j.solver={solver}"));
        near(run.body("ball").position.y, 0.2 + 0.11, 0.02);
    }
}

#[test]
fn a_beam_that_is_pinned_by_the_corners_of_its_end_sags_by_beam_theory() {
    let beam = Closed::cuboid([0.0; 3], [1.0, 0.1, 0.1]);
    for solver in SOLVERS {
        let changes = format!(
            "simulation={{duration=0.8,drag=40}}; jelly.j.cell=0.05; jelly.j.young=3e7; jelly.j.solver={solver};
            jelly.j.pin_box={{min=[0,0,0],max=[0,1,1]}}"
        );
        let tip: Vec<_> =
            beam.run(DROP, &changes).points("j").into_iter().skip(1).step_by(2).collect();
        near((0.45 - mean(&tip).y) / (1.5 * 1000.0 * G / (3e7 * 0.01)), 1.0, 0.06);
    }
}

#[test]
fn a_fine_mesh_hangs_by_one_vertex() {
    let ball = Closed::ball(0.1, 4);
    for solver in SOLVERS {
        let changes = format!(
            "simulation.duration=0.3; simulation.drag=30; jelly.j.cell=0.07; jelly.j.pin=[2]; jelly.j.solver={solver}"
        );
        near(mean(&ball.run(DROP, &changes).points("j")).y, 0.4, 0.02);
    }
}

#[test]
fn shells_with_a_gap_between_them_fall_apart() {
    let (upper, lower) = ([0.0, 0.21, 0.0], [0.2, 0.2, 0.2]);
    let pair = Closed::cuboid(upper, [0.2, 0.4, 0.2]).and(Closed::cuboid([0.0; 3], lower));
    let points = pair.run(DROP, "jelly.j.pin=[2,3,6,7]").points("j");
    near(mean(&points[..8]).y, 0.705, 0.005);
    near(mean(&points[8..]).y, 0.1, 0.005);
}

#[test]
fn it_has_the_same_bits_on_any_threads_and_across_a_checkpoint() {
    for solver in SOLVERS {
        let changes = format!(
            "jelly.j.cell=0.05; jelly.j.young=1e5; jelly.j.origin=[0,0.301,0]; jelly.j.solver={solver}"
        );
        Closed::ball(0.3, 4).check_bits(DROP, &changes, 4);
    }
}

#[test]
fn bad_meshes_and_keys_are_refused_by_name() {
    let cube = Closed::cuboid([0.0; 3], [1.0; 3]);
    let mut open = cube.clone();
    open.triangles.remove(0);
    for (mesh, changes, cause) in [
        (&open, "", "open at the edge from [0, 0.4, 0] to [0, 1.4, 0]"),
        (&Closed::cuboid([0.0; 3], [1.0, 1e-13, 1.0]), "", "flat"),
        (&cube, "jelly.j.cell=1e-5", "limit of 16777216 points"),
        (&cube, "jelly.j.cell=0", "cell must be"),
        (&cube, "jelly.j.size=1", "the file gives the jelly's shape"),
    ] {
        let message = mesh.refusal(DROP, changes);
        assert!(message.contains(cause), "{message}");
    }
}
