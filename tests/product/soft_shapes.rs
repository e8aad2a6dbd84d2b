//! Ropes, cloth, jelly and hair against hulls, cylinders and compounds.

use std::f64::consts::TAU;

use phys_world::{
    Shape,
    glam::{DVec3, Vec3Swizzles},
};

use crate::{
    run::{G, Run, least, mean, near, near_vector, run, same_bits, source},
    surfaces::{SOLVERS, top},
};

/// It is sharp at the bottom, and its centre of mass is off its origin.
const SPIKE: &str = "hull = [[0, -0.2, 0], [0.12, 0.1, 0], [-0.06, 0.1, 0.1], [-0.06, 0.15, -0.1], [0.2, 0.2, 0.1]]";

/// Every kind of part, with principal axes that are not its own.
const MALLET: &str = "parts = [
    { box = [0.3, 0.1, 0.1], position = [0.1, 0, 0] },
    { cylinder = { radius = 0.06, length = 0.25 }, position = [0.2, 0.05, 0.03] },
    { capsule = { radius = 0.03, length = 0.2 }, position = [-0.05, -0.05, 0] },
    { sphere = 0.07, position = [0, 0, 0.1] }]";

const DRUM: &str = "cylinder = { radius = 0.15, length = 0.2 }";

const LOADED_BOX: &str =
    "box = [0.3, 0.2, 0.2], centre_of_mass = [0.05, 0.02, 0], inertia = [0.004, 0.006, 0.008]";

/// A coarse sheet that is pinned at its corners.
const HAMMOCK: &str = "cloth.s = { origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [4, 4], mass = 0.3, pin = [0, 3, 12, 15], thickness = 0.01 }";

/// One box of 0.6 × 0.2 × 0.4 about `centre`, in five ways. Each comes with the place of the box in its frame.
fn twins(centre: DVec3) -> [(String, DVec3); 5] {
    let hull = |middle: DVec3| {
        let sign = |bits: u32| DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0) - 0.5));
        let corners = (0..8).map(|bits| middle + sign(bits) * DVec3::new(0.6, 0.2, 0.4));
        format!("hull = {:?}", corners.map(|corner| corner.to_array()).collect::<Vec<_>>())
    };
    let halves = "parts = [{ box = [0.3, 0.2, 0.4], position = [-0.15, 0, 0] }, { box = [0.3, 0.2, 0.4], position = [0.15, 0, 0] }]";
    let turned = "parts = [{ box = [0.2, 0.6, 0.4], position = [0, 1, 0], rotation = { axis = [0, 0, 1], angle_degrees = 90 } }]";
    let off = DVec3::new(0.5, -0.7, 0.3);
    [
        ("box = [0.6, 0.2, 0.4]".into(), DVec3::ZERO),
        (hull(DVec3::ZERO), DVec3::ZERO),
        (hull(off), off),
        (halves.into(), DVec3::ZERO),
        (turned.into(), DVec3::Y),
    ]
    .map(|(shape, middle): (String, _)| {
        (format!("{shape}, position = {}", centre - middle), middle)
    })
}

/// Runs `scene` with each twin as the body `b`. The points of `s` and the body must end as with the box.
#[track_caller]
fn twins_agree(scene: &str, body: &str, centre: DVec3, changes: &str, tolerance: f64) {
    let ends = twins(centre).map(|(shape, middle)| {
        let done = run(&format!("{scene}\nbody.b = {{ {shape}, {body} }}"), changes);
        let (body, mut points) = (done.body("b"), done.points("s"));
        points.extend(
            DVec3::AXES.map(|axis| body.position + body.orientation * (middle + 0.3 * axis)),
        );
        points
    });
    for (twin, points) in ends.iter().enumerate() {
        let error = points.iter().zip(&ends[0]).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        assert!(error <= tolerance, "twin {twin} is {error} off, with {changes}");
    }
}

/// How far the surface of `b` is from the nearest spot on the faces of the square sheet `s`.
fn clearance(scene: &phys_scene::Scene) -> f64 {
    const STEPS: u32 = 12;
    let entity = scene.groups().iter().find(|group| group.name == "b").unwrap().first;
    let mut query =
        scene.world.query_one::<(&Shape, &phys_world::Position, &phys_world::Orientation)>(entity);
    let (shape, position, orientation) = query.get().unwrap();
    let shape = shape.solid_shape().unwrap();
    let placed = shape.at(position.0, orientation.0);
    let sheet =
        scene.world.get::<&phys_world::Deformable>(scene.softs().next().unwrap().1).unwrap();
    let points: Vec<_> = sheet.positions().collect();
    let shares = (0..=STEPS).flat_map(|s| {
        (0..=STEPS - s).map(move |t| [s, t].map(|own| f64::from(own) / f64::from(STEPS)))
    });
    least(sheet.triangles().iter().flat_map(|face| {
        let [a, b, c] = face.map(|point| points[point as usize]);
        shares.clone().map(move |[s, t]| placed.proximity(a + (b - a) * s + (c - a) * t).distance)
    }))
}

#[test]
fn a_cloth_drapes_over_each_twin_of_a_fixed_box_alike() {
    let scene = "simulation.duration = 0.25
        cloth.s = { origin = [-0.43, 0.15, -0.36], u = [0.9, 0, 0], v = [0, 0, 0.7], points = [8, 8], mass = 0.2, thickness = 0.01 }";
    for solver in SOLVERS {
        twins_agree(
            scene,
            "motion = 'fixed'",
            DVec3::ZERO,
            &format!("cloth.s.solver={solver}"),
            4e-3,
        );
    }
}

#[test]
fn each_twin_of_a_box_lands_on_a_cloth_and_on_a_jelly_alike() {
    let jelly = "plane.floor = { normal = [0, 1, 0], point = [0, -0.3, 0] }
        jelly.s = { origin = [-0.4, -0.3, -0.4], size = [0.8, 0.3, 0.8], points = [4, 3, 4], mass = 20, young = 2e4 }";
    for solver in SOLVERS {
        for (kind, soft) in [("cloth", HAMMOCK), ("jelly", jelly)] {
            let changes = format!("simulation.duration=0.4; {kind}.s.solver={solver}");
            let body = "mass = 1, angular_velocity = [0.5, 0.3, 1]";
            twins_agree(soft, body, DVec3::new(0.04, 0.2, 0.03), &changes, 2e-3);
        }
    }
}

#[test]
fn each_twin_of_a_box_swings_alike_on_a_rope_that_it_bears() {
    let scene = "simulation = { duration = 1, gravity = [0, 0, 0] }
        rope.s = { from = [0.31, 0.05, 0.1], to = [1.31, 0.05, 0.1], segments = 10, mass = 1, pin = [0], attach = 'b' }";
    for solver in SOLVERS {
        let body = "mass = 1, velocity = [0, 0.5, 0], angular_velocity = [1, 0, 0.5]";
        twins_agree(scene, body, DVec3::ZERO, &format!("rope.s.solver={solver}"), 1e-3);
    }
}

#[test]
fn hair_lies_on_each_twin_of_a_box_alike() {
    let scene = "simulation.duration = 0.5
        body.h = { sphere = 0.1, motion = 'fixed' }
        hair.s = { head = 'h', strands = 16, segments = 12, segment_length = 0.02, mass = 0.01 }";
    for solver in ["relaxation", "implicit"] {
        let changes = format!("hair.s.solver={solver}");
        twins_agree(scene, "motion = 'fixed'", DVec3::NEG_Y * 0.21, &changes, 2e-3);
    }
}

#[test]
fn a_lopsided_body_and_a_free_deformable_keep_their_momenta() {
    let softs = [
        (
            "cloth",
            "origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [7, 7], mass = 1",
        ),
        (
            "jelly",
            "origin = [-0.3, -0.3, -0.3], size = [0.6, 0.3, 0.6], points = [4, 3, 4], mass = 2, young = 2e3",
        ),
        ("rope", "from = [-0.5, 0, 0.01], to = [0.5, 0, 0.03], segments = 8, mass = 1"),
    ];
    for shape in [SPIKE, MALLET, DRUM, LOADED_BOX] {
        for (solver, (kind, soft)) in
            SOLVERS.into_iter().flat_map(|own| softs.map(|soft| (own, soft)))
        {
            let scene = format!(
                "simulation = {{ duration = 0.5, gravity = [0, 0, 0], air_density = 0 }}
                {kind}.s = {{ {soft}, solver = '{solver}' }}
                body.b = {{ {shape}, mass = 1, position = [0.1, 0.3, 0], velocity = [0, -1, 0], angular_velocity = [0.5, 1, 0] }}"
            );
            let done = run(&scene, "");
            let (first, last) = (&done.first, &done.last);
            let errors =
                [last.momentum - first.momentum, last.angular_momentum - first.angular_momentum];
            assert!(errors.iter().all(|error| error.length() < 5e-3), "{errors:?} in {scene}");
            assert!(done.body("b").velocity.y > -0.95 && done.energy_error() < 0.0, "{scene}");
        }
    }
}

#[test]
fn hair_on_a_loaded_head_keeps_its_roots_and_the_momenta() {
    let scene = "simulation = { duration = 1, gravity = [0, 0, 0], air_density = 0 }
        body.h = { sphere = 0.1, mass = 0.2, centre_of_mass = [0.04, 0, 0.02], angular_velocity = [0, 3, 1] }
        hair.s = { head = 'h', strands = 16, segments = 8, segment_length = 0.02, mass = 0.05, drag = 0 }";
    let done = run(scene, "");
    near_vector(done.last.momentum, done.first.momentum, 1e-4);
    near_vector(done.last.angular_momentum, done.first.angular_momentum, 1e-4);
    for root in done.points("s").into_iter().step_by(9) {
        near(root.distance(done.body("h").position), 0.1, 1e-3);
    }
}

#[test]
fn no_corner_or_rim_pokes_through_a_coarse_cloth() {
    for shape in [SPIKE, MALLET, DRUM] {
        for (solver, speed) in SOLVERS.into_iter().flat_map(|own| [(own, 0), (own, 20)]) {
            let scene = format!(
                "simulation.duration = 0.5\n{HAMMOCK}
                body.b = {{ {shape}, mass = 0.2, position = [0.03, 0.3, -0.05], velocity = [0, -{speed}, 0], rotation = {{ axis = [1, 0, 0], angle_degrees = 20 }} }}"
            );
            let mut nearest = f64::INFINITY;
            let changes = format!("cloth.s.solver={solver}");
            let done =
                Run::watched(&scene, &changes, |scene| nearest = nearest.min(clearance(scene)));
            assert!(
                nearest > 0.0 && done.body("b").position.y > -0.3,
                "{nearest}: {changes} in {scene}"
            );
        }
    }
}

#[test]
fn a_coarse_cloth_hangs_on_the_tip_of_a_fixed_spike() {
    let scene = "simulation = { duration = 2, drag = 4 }
        material.default.friction = 2
        cloth.s = { origin = [-0.5, 0.05, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [4, 4], mass = 0.3, thickness = 0.01 }
        body.b = { hull = [[1, 0, 0], [0.9, -1, -0.1], [1.1, -1, -0.1], [1, -1, 0.1]], position = [-1, 0, 0], motion = 'fixed' }";
    for solver in SOLVERS {
        let mut loads = Vec::new();
        let done = Run::watched(scene, &format!("cloth.s.solver={solver}"), |scene| {
            let is_late = scene.physics.time() > 1.0;
            loads.extend(scene.physics.contact_forces().filter(|_| is_late).map(|own| own.1));
        });
        assert!(done.last.contacts > 0 && done.last.max_overlap < 2e-3, "{solver}");
        let (forces, torques): (Vec<_>, Vec<_>) =
            loads.iter().map(|own| (own.force, own.torque)).unzip();
        // The torque is about the body's origin, which is a metre from the tip.
        near_vector(mean(&forces), [0.0, -0.3 * G, 0.0], 0.1);
        near_vector(mean(&torques), [0.0, 0.0, -0.3 * G], 0.1);
    }
}

#[test]
fn a_rope_lies_round_a_cylinder_at_its_true_radius() {
    let scene = "simulation = { duration = 2, drag = 3 }
        rope.s = { from = [-1, 0.52, 0], to = [1, 0.52, 0], segments = 80, mass = 1, thickness = 0.02 }
        body.b = { cylinder = { radius = 0.5, length = 0.3 }, rotation = { axis = [1, 0, 0], angle_degrees = 90 }, motion = 'fixed' }";
    for solver in SOLVERS {
        let done = run(scene, &format!("rope.s.solver={solver}"));
        done.points("s")[15..=65].iter().for_each(|point| near(point.xy().length(), 0.51, 2e-4));
        near(done.force("b").y, -G, 0.05);
    }
}

#[test]
fn a_rope_slides_over_seams_with_the_friction_of_each_part() {
    // Twenty tiles, of which the first ten have no friction.
    let tiles = (0..20).map(|tile| {
        let material = if tile < 10 { ", material = 'ice'" } else { "" };
        format!(
            "{{ box = [0.1, 0.2, 1], position = [{}, -0.1, 0]{material} }}",
            0.1 * f64::from(tile) + 0.05
        )
    });
    let scene = format!(
        "simulation.duration = 1.5
        material = {{ default.friction = 0.4, ice.friction = 0 }}
        plane.floor = {{ normal = [0, 1, 0], point = [0, -0.2, 0] }}
        rope.s = {{ from = [0.05, 0.005, -0.3], to = [0.05, 0.005, 0.3], segments = 6, mass = 0.1, thickness = 0.01, velocity = [2, 0, 0] }}
        body.b = {{ parts = [{}], mass = 1000 }}",
        tiles.collect::<Vec<_>>().join(", ")
    );
    for (solver, motion) in SOLVERS.into_iter().flat_map(|own| [(own, "fixed"), (own, "dynamic")]) {
        let changes =
            format!("simulation.air_density=0; rope.s.solver={solver}; body.b.motion={motion}");
        let end = mean(&run(&scene, &changes).points("s"));
        // It stops v² / 2μg past the ice.
        let expected = DVec3::new(1.0 + 4.0 / (2.0 * 0.4 * G), 0.005, 0.0);
        assert!(end.abs_diff_eq(expected, 0.03), "{end}, with {changes}");
    }
}

/// Twelve bars of this `shape` in a ring of radius 0.15 about x.
fn ring(shape: &str) -> String {
    let bars = (0..12).map(|bar| {
        let (z, y) = (TAU * f64::from(bar) / 12.0).sin_cos();
        let degrees = 30 * bar + 90;
        format!("{{ {shape}, position = [0, {}, {}], rotation = {{ axis = [1, 0, 0], angle_degrees = {degrees} }} }}", 0.15 * y, 0.15 * z)
    });
    format!("parts = [{}]", bars.collect::<Vec<_>>().join(", "))
}

fn threaded(bar: &str) -> String {
    format!(
        "simulation = {{ duration = 1.5, drag = 2 }}
        rope.s = {{ from = [-0.5, 0, 0], to = [0.5, 0, 0], segments = 5, mass = 0.2, pin = [0, 5], thickness = 0.01 }}
        body.b = {{ {}, mass = 0.3, position = [0.02, 0, 0.03] }}",
        ring(bar)
    )
}

#[test]
fn a_ring_hangs_between_the_points_of_a_rope_that_runs_through_it() {
    let bars = [
        "box = [0.02, 0.09, 0.02]",
        "capsule = { radius = 0.01, length = 0.08 }",
        "cylinder = { radius = 0.01, length = 0.09 }",
    ];
    for (solver, bar) in SOLVERS.into_iter().flat_map(|own| bars.map(|bar| (own, bar))) {
        let done = run(&threaded(bar), &format!("rope.s.solver={solver}"));
        let below = least(done.points("s").iter().map(|point| point.y)) - done.body("b").position.y;
        assert!((below - 0.137).abs() < 0.01, "{below}: {solver}, {bar}");
    }
}

#[test]
fn a_cloth_and_a_jelly_come_to_rest_in_a_trough() {
    let trough = "simulation = { duration = 2, drag = 6 }
        body.b = { motion = 'fixed', parts = [
            { box = [1, 0.1, 1], position = [0.3, 0.3, 0], rotation = { axis = [0, 0, 1], angle_degrees = 45 } },
            { box = [1, 0.1, 1], position = [-0.3, 0.3, 0], rotation = { axis = [0, 0, 1], angle_degrees = -45 } }] }
        material.default.friction = 0.1";
    let softs = [
        (
            "cloth",
            "origin = [-0.25, 0.45, -0.2], u = [0.5, 0, 0], v = [0, 0, 0.4], points = [9, 6], mass = 1",
        ),
        (
            "jelly",
            "origin = [-0.1, 0.3, -0.1], size = [0.24, 0.2, 0.2], points = [4, 4, 4], mass = 1, young = 2e3",
        ),
    ];
    for (solver, (kind, soft)) in SOLVERS.into_iter().flat_map(|own| softs.map(|soft| (own, soft)))
    {
        let done = run(&format!("{trough}\n{kind}.s = {{ {soft}, solver = '{solver}' }}"), "");
        let points = done.points("s");
        let lowest = least(points.iter().map(|point| point.y - point.x.abs()));
        assert!(lowest > 0.05 * 2_f64.sqrt() && top(&points) < 0.45, "{solver}, {kind}");
        assert!(
            done.force("b").abs_diff_eq(DVec3::NEG_Y * G, 0.3),
            "{solver}, {kind}: {}",
            done.force("b")
        );
    }
}

#[test]
fn a_solid_bowl_holds_a_cloth_and_a_kinematic_one_lifts_it() {
    let scene = "simulation = { duration = 1, drag = 2 }
        cloth.s = { origin = [-0.15, 0.2, -0.15], u = [0.3, 0, 0], v = [0, 0, 0.3], points = [7, 7], mass = 0.1, thickness = 0.01 }
        body.b = { solid = { revolve = { profile = [[0, -0.05], [0.15, -0.05], [0.4, 0.3], [0.34, 0.3], [0.12, 0], [0, 0]], segments = 8 } }, motion = 'kinematic' }";
    for (solver, speed) in SOLVERS.into_iter().flat_map(|own| [(own, 0), (own, 3)]) {
        let changes = format!("cloth.s.solver={solver}; body.b.velocity=[0,{speed},0]");
        let mut nearest = f64::INFINITY;
        let done = Run::watched(scene, &changes, |scene| nearest = nearest.min(clearance(scene)));
        let height = done.points("s")[24].y - done.body("b").position.y;
        assert!(nearest > 0.0 && (0.0..0.1).contains(&height), "{nearest}, {height}: {changes}");
    }
}

#[test]
fn a_rope_that_starts_in_a_seam_is_eased_out() {
    let (halves, _) = &twins(DVec3::ZERO)[3];
    let scene = format!(
        "simulation.duration = 1
        rope.s = {{ from = [0, 0.04, -0.1], to = [0, 0.04, 0.1], segments = 4, mass = 0.1, thickness = 0.01 }}
        body.b = {{ {halves}, motion = 'fixed' }}"
    );
    let start = run(&scene, "").first;
    assert_eq!(start.contacts, 5);
    near(start.max_overlap, 0.065, 1e-6);
    for solver in SOLVERS {
        near_vector(
            mean(&run(&scene, &format!("rope.s.solver={solver}")).points("s")),
            [0.0, 0.105, 0.0],
            2e-3,
        );
    }
}

#[test]
fn any_shape_gives_the_same_bits_on_any_threads_and_after_a_checkpoint() {
    let others = format!(
        "simulation.duration = 1\n{HAMMOCK}
        body.b = {{ {MALLET}, mass = 0.3, position = [-0.2, 0.3, 0] }}
        body.c = {{ {SPIKE}, mass = 0.3, position = [0.2, 0.3, 0.25] }}
        rope.r = {{ from = [0.2, 0.51, 0.25], to = [0.2, 0.9, 0.3], segments = 5, mass = 0.05, pin = [0], attach = 'c' }}"
    );
    same_bits(&source(&others, ""));
    same_bits(&source(
        &threaded("cylinder = { radius = 0.01, length = 0.09 }"),
        "rope.s.solver=implicit",
    ));
}
