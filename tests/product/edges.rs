//! Rigid things that reach between the points of a deformable.

use phys_world::glam::DVec3;

use crate::{
    crossings::crossed_triangles,
    run::{G, least, near, run},
    surfaces::{SOLVERS, edit, top, uncrossed},
};

#[test]
fn a_rail_thinner_than_the_mesh_bears_a_towel() {
    let scene = "
        simulation.duration = 3
        body.rail = { capsule = { radius = 0.002, length = 1.2 }, position = [0, 1, 0], rotation = { axis = [1, 0, 0], angle_degrees = 90 }, motion = 'fixed' }
        cloth.c = { origin = [-0.5, 1.02, -0.2], u = [1, 0, 0], v = [0, 0, 0.4], points = [12, 5], mass = 0.3, thickness = 0.004 }";
    for solver in SOLVERS {
        let done =
            uncrossed(scene, &format!("cloth.c.solver='{solver}'; simulation.drag=2"), |_| {});
        near(done.force("rail").y, -0.3 * G, 0.03 * G);
        // The edges that cross it rest on it, with no point near.
        let points = done.points("c");
        let axis = |point: DVec3| point.truncate() - DVec3::Y.truncate();
        let (a, b) = (axis(points[5]), axis(points[6]));
        near(a.perp_dot(b).abs() / a.distance(b), 0.004, 1e-3);
        assert!(done.last.contacts >= 5);
    }
}

#[test]
fn a_blow_does_not_drive_a_sheet_through_what_is_behind_it() {
    // Neither the sheet nor the ball would reach the plate by its own flight in the first step.
    let scene = "
        simulation = { duration = 0.2, gravity = [0, 0, 0] }
        body.plate = { box = [9, 0.002, 9], position = [0, -0.6, 0], motion = 'fixed' }
        body.ball = { sphere = 0.05, mass = 5, position = [0.01, 0.06, 0.02], velocity = [0, -40, 0] }
        cloth.c = { origin = [-0.1, 0, -0.1], u = [0.2, 0, 0], v = [0, 0, 0.2], points = [8, 8], mass = 0.01 }";
    for solver in SOLVERS {
        uncrossed(scene, &format!("cloth.c.solver='{solver}'"), |scene| {
            edit(scene, |cloth| {
                assert!(least(cloth.positions().map(|point| point.y)) > -0.6, "{solver}")
            });
        });
    }
}

#[test]
fn a_heavy_body_that_bounces_on_a_cloth_on_the_floor_gains_no_energy() {
    let scene = "
        simulation.duration = 0.6
        material.default.restitution = 0.8
        plane.floor = { normal = [0, 1, 0] }
        cloth.c = { origin = [-0.4, 0.002, -0.4], u = [0.8, 0, 0], v = [0, 0, 0.8], points = [7, 7], mass = 0.2, stiffness = 2000 }";
    for shape in
        ["sphere = 0.1", "box = [0.2, 0.2, 0.2]", "capsule = { radius = 0.05, length = 0.2 }"]
    {
        for height in [0.3, 0.304, 0.308] {
            let scene = format!(
                "{scene}
                body.b = {{ {shape}, mass = 100, position = [0.06, {height}, 0.05], velocity = [0, -7, 0], rotation = {{ axis = [1, 0, 2], angle_degrees = 40 }} }}"
            );
            let error = uncrossed(&scene, "", |_| {}).energy_error();
            assert!(error < 0.0, "{shape} {height}: {error}");
        }
    }
}

#[test]
fn a_roller_drives_a_coarse_sheet_by_its_edges() {
    // No point comes near it, and it turns about the axis that the edges meet.
    let scene = "
        simulation.duration = 0.05
        material.default.friction = 0.5
        body.roller = { capsule = { radius = 0.05, length = 3 }, position = [0, -0.055, 0], rotation = { axis = [1, 0, 0], angle_degrees = 90 }, motion = 'kinematic', angular_velocity = [0, 0, -40] }
        cloth.c = { origin = [-1, 0, -1], u = [2, 0, 0], v = [0, 0, 2], points = [2, 2], mass = 1, thickness = 0.01 }";
    for solver in SOLVERS {
        let done = uncrossed(scene, &format!("cloth.c.solver='{solver}'"), |_| {});
        let force = done.force("roller");
        near(force.x / force.y, 0.5, 0.05);
        assert!(done.last.momentum.x > 0.1, "{solver}");
    }
}

#[test]
fn things_that_are_put_right_on_each_other_stay_there() {
    const FLOOR: &str = "simulation = { duration = 0.7, drag = 5 }\nplane.floor.normal = [0, 1, 0]";
    let jelly = |name: &str, y: f64, solver: &str| {
        format!(
            "jelly.{name} = {{ origin = [-0.15, {y}, -0.15], size = [0.3, 0.2, 0.3], points = [4, 3, 4], young = 1e6, solver = '{solver}' }}"
        )
    };
    let sheet = |name: &str, more: &str, solver: &str| {
        format!(
            "cloth.{name} = {{ origin = [-0.25, 0.2, -0.25], u = [0.5, 0, 0], v = [0, 0, 0.5], points = [6, 6], mass = 0.1, {more} solver = '{solver}' }}"
        )
    };
    let post = "body.post = { box = [0.06, 0.2, 0.06], position = [0, 0.1, 0], motion = 'fixed' }"
        .to_owned();
    for solver in SOLVERS {
        let pinned = sheet("under", "pin_box = { min = [-1, 0, -1], max = [1, 1, 1] },", solver);
        for under in [jelly("under", 0.0, solver), post.clone(), pinned.clone()] {
            for (upper, height) in
                [(jelly("upper", 0.2, solver), 0.4), (sheet("upper", "", solver), 0.2)]
            {
                let done = run(&format!("{FLOOR}\n{under}\n{upper}"), "");
                assert_eq!(crossed_triangles(&done.scene), 0, "{under} {upper}");
                near(top(&done.points("upper")), height, 0.02);
            }
        }
        let die =
            "body.die = { box = [0.05, 0.05, 0.05], position = [0.1, 0.225, 0.1], mass = 0.1 }";
        near(run(&format!("{FLOOR}\n{pinned}\n{die}"), "").body("die").position.y, 0.225, 2e-3);
    }
}

#[test]
fn a_stamp_leaves_a_sheet_where_it_lay() {
    // It comes nearer to the floor than the middle of the sheet lies.
    let scene = "
        simulation.duration = 1
        plane.floor.normal = [0, 1, 0]
        cloth.c = { origin = [-0.25, 0.001, -0.25], u = [0.5, 0, 0], v = [0, 0, 0.5], points = [8, 8], mass = 0.05 }
        body.stamp = { box = [0.2, 0.1, 0.2], motion = 'kinematic', keyframes = [{ time = 0, position = [0, 0.1, 0] }, { time = 0.4, position = [0, 0.0501, 0] }, { time = 0.6, position = [0, 0.0501, 0] }, { time = 1, position = [0, 0.8, 0] }] }";
    for solver in SOLVERS {
        assert!(
            top(&run(scene, &format!("cloth.c.solver='{solver}'")).points("c")) < 1e-3,
            "{solver}"
        );
    }
}

#[test]
fn two_round_fingers_hold_a_sheet_between_its_points() {
    let finger = |name: &str, side: f64| {
        let [from, to] = [0.0303, 0.030025].map(|z| [0.007, -0.035, side * z]);
        format!(
            "body.{name} = {{ sphere = 0.03, motion = 'kinematic', keyframes = [{{ time = 0, position = {from:?} }}, {{ time = 0.0167, position = {to:?} }}] }}"
        )
    };
    let sheet = "cloth.c = { origin = [-0.1, 0, 0], u = [0.2, 0, 0], v = [0, -0.2, 0], points = [9, 9], mass = 0.01 }";
    let scene =
        format!("simulation.duration = 0.5\n{sheet}\n{}\n{}", finger("a", 1.0), finger("b", -1.0));
    for solver in SOLVERS {
        assert!(
            top(&run(&scene, &format!("cloth.c.solver='{solver}'")).points("c")) > -0.035,
            "{solver}"
        );
    }
}
