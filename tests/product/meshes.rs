//! Triangles: faces, edges, corners and the seams between them.

use phys_world::glam::DVec3;

use crate::run::{G, near, near_vector, run};

const TRIANGLE: &str = "
    simulation = { duration = 2, gravity = [0, 0, 0] }
    material.default = { restitution = 1, friction = 0 }
    mesh.sheet = { vertices = [[0, 0, 0], [4, 0, 0], [0, 0, 4]], triangles = [[0, 1, 2]] }
    body.ball = { sphere = 0.5, velocity = [0, -1, 0] }";

const FLAT: &str = "
    simulation.duration = 2
    material.default = { restitution = 0.5, friction = 0 }
    mesh.floor = { waves = { size = [20, 20], cell = 0.3, amplitude = 0, wavelength = 1 } }
    body.ball = { sphere = 0.5, mass = 1, position = [1, 0.5, 1] }";

#[test]
fn a_ball_is_mirrored_in_the_normal_of_whatever_it_meets() {
    let cases = [
        ([1.0, 1.0], DVec3::Y),
        ([2.0, -0.3], DVec3::new(0.0, 0.8, -0.6)),
        ([-0.24, -0.32], DVec3::new(-0.48, 0.6, -0.64)),
        ([2.0, -0.51], DVec3::ZERO),
    ];
    for ([x, z], normal) in cases {
        for side in [1.0, -1.0] {
            let (velocity, normal) = (DVec3::NEG_Y * side, normal * DVec3::new(1.0, side, 1.0));
            let run = run(
                TRIANGLE,
                &format!("body.ball.position=[{x},{side},{z}]; body.ball.velocity={velocity}"),
            );
            near_vector(
                run.body("ball").velocity,
                velocity - 2.0 * velocity.dot(normal) * normal,
                1e-10,
            );
        }
    }
}

#[test]
fn a_turned_and_moved_mesh_is_met_where_it_stands() {
    let changes = "mesh.sheet.rotation={axis=[0,0,1],angle_degrees=90}; mesh.sheet.position=[5,0,0]; body.ball.position=[0,1,1]; body.ball.velocity=[4.5,0,0]";
    near_vector(run(TRIANGLE, changes).body("ball").position, [0.0, 1.0, 1.0], 1e-12);
}

#[test]
fn seams_do_not_disturb_a_slide_at_any_speed() {
    for speed in [1.0, 5.0, 400.0] {
        let run = run(
            FLAT,
            &format!(
                "body.ball.velocity=[{speed},0,{}]; simulation.duration={}",
                0.7 * speed,
                15.0 / speed
            ),
        );
        near_vector(run.body("ball").position, [16.0, 0.5, 11.5], 2e-4);
        near_vector(run.force("floor"), [0.0, -G, 0.0], 0.5);
        assert!(run.impacts.is_empty());
    }
}

#[test]
fn a_bullet_onto_a_shared_corner_bounces_once() {
    let run = run(
        FLAT,
        "mesh.floor.waves.cell=1; simulation.gravity=[0,0,0]; body.ball={sphere=0.01,position=[3,7,3],velocity=[0,-900,0]}",
    );
    near_vector(run.body("ball").velocity, [0.0, 450.0, 0.0], 1e-9);
    assert_eq!(run.impacts.len(), 1);
}

#[test]
fn a_ball_settles_in_a_cone_and_all_its_facets_hold_it() {
    let run = run(
        FLAT,
        "mesh.floor={revolve={profile=[[0,0],[3,3]],segments=4}}; body.ball.position=[0.3,2,0.1]; simulation.duration=12; simulation.drag=2",
    );
    // Each facet of this square pyramid makes an angle with the axis whose sine is 1/√3.
    near_vector(run.body("ball").position, [0.0, 0.5 * 3_f64.sqrt(), 0.0], 1e-3);
    near(run.force("floor").y, -G, 1e-2);
}

#[test]
fn a_fast_gas_never_leaks_from_a_closed_mesh() {
    let scene = "
        simulation = { duration = 1, gravity = [0, 0, 0] }
        material.default = { restitution = 1, friction = 0 }
        mesh.drum = { revolve = { profile = [[0, -2], [2, -2], [2, 2], [0, 2]], segments = 12 } }
        lattice.shot = { sphere = 0.1, counts = [5, 5, 5], spacing = 0.4, origin = [-0.8, -0.8, -0.8], random_velocity = 100 }";
    let run = run(scene, "");
    assert!(
        run.centres()
            .iter()
            .all(|centre| centre.y.abs() < 1.91 && centre.with_y(0.0).length() < 1.91)
    );
    near(run.energy_error(), 0.0, 1e-3);
    assert!(run.impacts.len() > 5000);
}

/// A coarse floor, and a crate above whatever is put on it.
const PRESS: &str = "
    simulation.duration = 0.6
    mesh.floor = { waves = { size = [80, 80], cell = 8, amplitude = 0, wavelength = 5 }, position = [-39.3, 0, -39.6] }
    body.crate = { box = [1, 1, 1], mass = 200, position = [0, 0.6, 0] }";

#[test]
fn a_crushed_body_stays_on_its_side_of_a_mesh() {
    let bodies = [
        "box=[0.15,0.02,0.08],position=[0,0.01,0]",
        "box=[0.15,0.002,0.08],position=[0,0.001,0]",
        "sphere=0.001,position=[0,0.001,0]",
        "capsule={radius=0.01,length=0.1},position=[0,0.01,0],rotation={axis=[1,0,0],angle_degrees=90}",
    ];
    let driven = "body.crate={box=[1,1,1],position=[0,0.6,0],motion='kinematic'}";
    let loads = [
        (0.0, "body.crate.velocity=[0,-4,0]".to_owned()),
        (0.0, format!("{driven}; body.crate.velocity=[0,-1,0]")),
        (0.0, format!("{driven}; body.crate.velocity=[0,-10,0]; material.default.restitution=1")),
        (1.2, format!("{driven}; mesh.floor.motion='kinematic'; mesh.floor.velocity=[0.1,2,0]")),
    ];
    for (floor, load) in &loads {
        for (body, substeps) in bodies.into_iter().flat_map(|body| [(body, 1), (body, 6)]) {
            let changes =
                format!("body.thing={{mass=0.1,{body}}}; {load}; simulation.substeps={substeps}");
            assert!(run(PRESS, &changes).body("thing").position.y > *floor, "{changes}");
        }
    }
}

#[test]
fn a_ball_that_bounces_around_an_edge_within_a_substep_goes_on() {
    // The straight line from its start to its end passes through the screen.
    let scene = "
        simulation = { duration = 0.1, dt = 0.1, substeps = 1, gravity = [0, 0, 0] }
        material.default = { restitution = 1, friction = 0 }
        plane.floor = { normal = [0, 1, 0] }
        mesh.screen = { vertices = [[0, 0.5, -1], [0, 0.5, 1], [0, 5, 0]], triangles = [[0, 1, 2]] }
        body.ball = { sphere = 0.05, position = [-1, 1.05, 0], velocity = [20, -20, 0] }";
    let ball = run(scene, "").body("ball");
    near_vector(ball.position, [1.0, 1.05, 0.0], 1e-9);
    near_vector(ball.velocity, [20.0, 20.0, 0.0], 1e-9);
}

#[test]
fn seams_of_a_fine_mesh_do_not_disturb_any_shape() {
    let bodies = [
        "box=[0.5,0.5,0.5]",
        "sphere=0.25",
        "capsule={radius=0.25,length=0.3},rotation={axis=[1,0,0],angle_degrees=90}",
    ];
    for body in bodies {
        let changes = format!(
            "mesh.floor.waves={{size=[1.5,1.5],cell=0.02,amplitude=0,wavelength=1}}; simulation.duration=0.2;
            body.ball={{{body},position=[0.6,0.25,0.6],velocity=[1,0,0.7]}}"
        );
        let run = run(FLAT, &changes);
        near_vector(run.body("ball").position, [0.8, 0.25, 0.74], 5e-4);
        near_vector(run.body("ball").velocity, [1.0, 0.0, 0.7], 1e-3);
        assert!(run.impacts.is_empty(), "{body}");
    }
}
