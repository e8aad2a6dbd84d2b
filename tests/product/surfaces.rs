//! Faces and edges in contact. What starts apart never crosses.

use std::f64::consts::{PI, TAU};

use phys_scene::Scene;
use phys_world::{Deformable, glam::DVec3};

use crate::{
    crossings::{crossed_triangles, knot_determinant},
    run::{G, Run, least, mean, near, run, same_bits, source},
};

pub(crate) const SOLVERS: [&str; 3] = ["relaxation", "explicit", "implicit"];

/// A sheet that falls on its edge.
const HEAP: &str = "
    simulation.duration = 3
    plane.floor = { normal = [0, 1, 0] }
    cloth.c = { origin = [-0.5, 0.1, 0], u = [1, 0.15, 0.05], v = [-0.15, 1, 0.08], points = [32, 32], mass = 0.2 }";

/// Two sheets on the floor, with meshes that do not line up.
const PAIR: &str = "
    simulation.duration = 1
    plane.floor = { normal = [0, 1, 0] }
    cloth.under = { origin = [-1, 0.005, -1], u = [2, 0, 0], v = [0, 0, 2], points = [7, 7], mass = 1, thickness = 0.01, pin_box = { min = [-9, -9, -9], max = [9, 9, 9] } }
    cloth.c = { origin = [-0.3, 0.015, -0.2], u = [0.4, 0, 0.1], v = [-0.1, 0, 0.4], points = [6, 6], mass = 0.1, thickness = 0.01 }";

/// Runs a scene, and `acts` before each step. No frame may have a crossing.
pub(crate) fn uncrossed(scene: &str, changes: &str, mut acts: impl FnMut(&mut Scene)) -> Run {
    Run::watched(scene, changes, |scene| {
        acts(scene);
        assert_eq!(crossed_triangles(scene), 0, "at {} s, with {changes}", scene.physics.time());
    })
}

pub(crate) fn edit(scene: &mut Scene, change: impl FnOnce(&mut Deformable)) {
    change(&mut scene.world.get::<&mut Deformable>(scene.softs().next().unwrap().1).unwrap());
}

pub(crate) fn top(points: &[DVec3]) -> f64 {
    -least(points.iter().map(|point| -point.y))
}

/// A loose overhand knot about the origin, with its ends along x. `along` runs from -1 to 1.
fn overhand(along: f64) -> DVec3 {
    const OPENING: f64 = 0.72;
    let knot = |t: f64| {
        let radius = 2.0 + (3.0 * t + PI).cos();
        DVec3::new(radius * (2.0 * t).sin(), radius * (2.0 * t).cos(), -(3.0 * t).sin()) * 0.05
    };
    let inner = along.clamp(-OPENING, OPENING);
    knot(inner * PI) + DVec3::X * (-0.8 * (along - inner))
}

/// `count` places on it, evenly apart, and their spacing.
fn tied(count: usize) -> (Vec<DVec3>, f64) {
    let fine: Vec<_> = (0..=20_000).map(|step| overhand(f64::from(step) / 1e4 - 1.0)).collect();
    let mut lengths = vec![0.0];
    fine.windows(2)
        .for_each(|ends| lengths.push(lengths.last().unwrap() + ends[0].distance(ends[1])));
    let spacing = lengths[20_000] / (count - 1) as f64;
    let place =
        |point: usize| fine[lengths.partition_point(|&own| own < (point as f64 - 1e-6) * spacing)];
    ((0..count).map(place).collect(), spacing)
}

/// Ties the first deformable, whose points come in rows of `width`, and then draws its ends apart.
fn tighten(scene: &mut Scene, width: usize, places: &[DVec3], pull: f64) {
    let share = (scene.physics.time() / 1.5).min(1.0);
    edit(scene, |line| {
        for point in 0..width * places.len() {
            let row = point / width;
            let place = places[row] + DVec3::Z * (0.012 * (point % width) as f64);
            if share == 0.0 {
                line.set_position(point, place).unwrap();
            } else if row == 0 || row == places.len() - 1 {
                line.lead_pin(point, place + DVec3::X * (place.x.signum() * pull * share)).unwrap();
            }
        }
    });
}

#[test]
fn the_exact_count_sees_a_heap_cross_itself_with_no_self_contact() {
    let done = run(HEAP, "cloth.c.self_collision=false; simulation.duration=0.7");
    assert!(crossed_triangles(&done.scene) > 100);
}

#[test]
fn a_heap_never_crosses_and_comes_to_rest() {
    let mut done = uncrossed(HEAP, "", |_| {});
    assert!(top(&done.points("c")) < 0.25);
    edit(&mut done.scene, |cloth| {
        assert!(cloth.velocities().map(DVec3::length).sum::<f64>() < 0.02 * 1024.0)
    });
    near(done.force("floor").y, -0.2 * G, 0.02 * G);
    for solver in &SOLVERS[1..] {
        let changes =
            format!("cloth.c.solver='{solver}'; cloth.c.points=[14,14]; simulation.duration=1");
        assert!(top(&uncrossed(HEAP, &changes, |_| {}).points("c")) < 0.4);
    }
}

#[test]
fn a_wrung_cloth_never_crosses() {
    // Its top is held, and a bar that hangs from its hem turns twice.
    let scene = "
        simulation.duration = 2
        cloth.c = { origin = [-0.2, 0, 0], u = [0.4, 0, 0], v = [0, 1, 0], points = [12, 28], mass = 0.1 }";
    for solver in SOLVERS {
        let done = uncrossed(scene, &format!("cloth.c.solver='{solver}'"), |scene| {
            let time = scene.physics.time();
            edit(scene, |cloth| {
                for across in 0..12 {
                    let x = 0.4 * (across as f64 / 11.0 - 0.5);
                    let (sin, cos) = (TAU * time).sin_cos();
                    cloth.set_pinned(27 * 12 + across, true).unwrap();
                    cloth.set_pinned(across, true).unwrap();
                    cloth.lead_pin(across, DVec3::new(x * cos, 0.15 * time, x * sin)).unwrap();
                }
            });
        });
        // Had it slipped through itself, it would hang open.
        let waist = &done.points("c")[14 * 12..15 * 12];
        assert!(waist.iter().all(|point| point.distance(mean(waist)) < 0.1), "{solver}");
    }
}

#[test]
fn a_knot_in_a_ribbon_never_crosses() {
    let (places, spacing) = tied(100);
    for solver in SOLVERS {
        let scene = format!(
            "simulation = {{ duration = 2, gravity = [0, 0, 0] }}
            cloth.c = {{ u = [0, 0, 0.024], v = [{}, 0, 0], points = [3, 100], mass = 0.02, pin = [0, 1, 2, 297, 298, 299], solver = '{solver}' }}",
            99.0 * spacing
        );
        let done = uncrossed(&scene, "", |scene| tighten(scene, 3, &places, 0.48));
        let middle: Vec<_> = done.points("c").into_iter().skip(1).step_by(3).collect();
        assert_eq!(knot_determinant(&middle), 3.0, "{solver}");
    }
}

#[test]
fn a_knot_in_a_rope_holds_when_it_is_pulled_tight() {
    let (places, spacing) = tied(120);
    assert_eq!(knot_determinant(&places), 3.0);
    let length = 119.0 * spacing;
    // The ends are drawn as far apart as if there were no knot.
    let pull = 0.5 * (length - places[0].distance(places[119]));
    for (solver, self_collision, determinant) in
        SOLVERS.map(|own| (own, true, 3.0)).into_iter().chain([("relaxation", false, 1.0)])
    {
        let scene = format!(
            "simulation.duration = 2
            rope.r = {{ from = [0, 0, 0], to = [{length}, 0, 0], segments = 119, mass = 0.1, thickness = 0.01, pin = [0, 119], solver = '{solver}', self_collision = {self_collision} }}"
        );
        let done = Run::watched(&scene, "", |scene| {
            tighten(scene, 1, &places, pull);
            edit(scene, |rope| {
                let points: Vec<_> = rope.positions().collect();
                assert!(!self_collision || knot_determinant(&points) == 3.0, "{solver}");
            });
        });
        assert_eq!(knot_determinant(&done.points("r")), determinant, "{solver}");
    }
}

#[test]
fn five_sheets_on_a_ball_keep_their_order() {
    for (solver, points) in [("relaxation", 20), ("explicit", 12), ("implicit", 10)] {
        let sheet = |number: i32| {
            let (sin, cos) = (0.3 * f64::from(number)).sin_cos();
            let (u, v) = (DVec3::new(cos, 0.0, sin), DVec3::new(-sin, 0.0, cos));
            let origin = DVec3::Y * (0.65 + 0.04 * f64::from(number)) - 0.5 * (u + v);
            format!(
                "cloth.c{number} = {{ origin = {origin}, u = {u}, v = {v}, points = [{points}, {points}], mass = 0.2, solver = '{solver}' }}\n"
            )
        };
        let scene = format!(
            "simulation.duration = 1.5
            plane.floor = {{ normal = [0, 1, 0] }}
            body.ball = {{ sphere = 0.3, position = [0, 0.3, 0], motion = 'fixed' }}
            {}",
            (0..5).map(sheet).collect::<String>()
        );
        let done = uncrossed(&scene, "", |_| {});
        let tops: Vec<_> = (0..5).map(|number| top(&done.points(&format!("c{number}")))).collect();
        assert!(tops[0] > 0.59 && tops[4] < 0.7, "{solver} {tops:?}");
    }
}

#[test]
fn cloth_on_cloth_holds_and_slides_as_coulomb_says() {
    let friction = 0.5;
    for solver in SOLVERS {
        for slope in [0.45_f64, 0.6] {
            let (sin, cos) = slope.atan().sin_cos();
            let changes = format!(
                "material.default.friction={friction}; simulation.gravity=[{},{},0]; cloth.c.solver='{solver}'; cloth.under.solver='{solver}'",
                G * sin,
                -G * cos
            );
            let centre = mean(&uncrossed(PAIR, &changes, |_| {}).points("c"));
            let slide = (0.5 * G * (sin - friction * cos)).max(0.0);
            near(centre.x + 0.15, slide, 1e-3 + 0.05 * slide);
            // They lie one thickness apart.
            near(centre.y, 0.015, 1e-3);
        }
    }
}

#[test]
fn sheets_that_collide_in_space_keep_their_momentum() {
    let scene = "
        simulation = { duration = 0.5, gravity = [0, 0, 0] }
        cloth.a = { origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [9, 9], mass = 1 }
        cloth.b = { origin = [-0.2, 0.3, -0.3], u = [0.5, 0.2, 0], v = [0, 0.1, 0.5], points = [6, 6], mass = 0.5, velocity = [1, -20, 0] }";
    for solver in SOLVERS {
        let done = uncrossed(
            scene,
            &format!("cloth.a.solver='{solver}'; cloth.b.solver='{solver}'"),
            |_| {},
        );
        assert!(
            done.last.momentum.abs_diff_eq(done.first.momentum, 1e-2),
            "{solver} {}",
            done.last.momentum
        );
        assert!(done.last.energy.kinetic < done.first.energy.kinetic);
        assert!(mean(&done.points("a")).y < -1.0);
    }
}

#[test]
fn a_heap_that_a_press_crushes_does_not_cross_itself() {
    // The press stops a fifth of one layer's thickness above the floor, and comes up again.
    let scene = format!(
        "{HEAP}
        plane.press = {{ normal = [0, -1, 0], motion = 'kinematic', keyframes = [{{ time = 0, position = [0, 1.5, 0] }}, {{ time = 1, position = [0, 0.0005, 0] }}, {{ time = 1.5, position = [0, 1, 0] }}] }}"
    );
    let done = uncrossed(&scene, "cloth.c.points=[12,12]; simulation.duration=2.5", |_| {});
    assert!(done.points("c").iter().all(|point| point.length() < 2.0 && point.y > 0.0));
    assert!(done.last.energy.kinetic < 0.01);
}

#[test]
fn a_tangled_start_gains_no_energy() {
    let scene = "
        simulation.duration = 2
        plane.floor = { normal = [0, 1, 0] }
        cloth.a = { origin = [0, 0.6, 0], u = [1, 0, 0], v = [0, 0, 1], points = [9, 9], mass = 0.2 }";
    // Through its faces, through its edges, and right on it.
    for other in [
        "origin = [0.43, 0.1, 0.07], u = [0.1, 1, 0], v = [0, 0, 1]",
        "origin = [0.5, 0.1, 0], u = [0, 1, 0], v = [0, 0, 1]",
        "origin = [0, 0.6, 0], u = [1, 0, 0], v = [0, 0, 1]",
    ] {
        for solver in SOLVERS {
            let scene = format!(
                "{scene}\ncloth.b = {{ {other}, points = [9, 9], mass = 0.2, solver = '{solver}' }}"
            );
            let done = Run::watched(&scene, &format!("cloth.a.solver='{solver}'"), |scene| {
                let energy = scene.physics.measure(&scene.world).unwrap().energy;
                assert!(energy.total() < 1.02 * 0.4 * G * 0.6, "{solver} {other}");
            });
            assert!(done.last.energy.kinetic < 0.01, "{solver} {other}");
        }
    }
}

#[test]
fn an_implicit_sheet_of_nine_points_lands_on_a_finer_one() {
    let scene = "
        simulation.duration = 0.3
        cloth.c = { origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [12, 12], mass = 0.2, pin = [0, 11, 132, 143], solver = 'implicit' }
        cloth.d = { origin = [-0.25, 0.01, -0.25], u = [0.5, 0, 0], v = [0, 0, 0.5], points = [3, 3], mass = 0.05, velocity = [0, -3, 0], solver = 'implicit' }";
    assert!(mean(&uncrossed(scene, "", |_| {}).points("d")).y > -0.3);
}

#[test]
fn a_heap_has_the_same_bits_on_any_threads_and_after_a_checkpoint() {
    let scene = format!(
        "{HEAP}\nbody.box = {{ box = [0.2, 0.2, 0.2], mass = 0.5, position = [0, 1.5, 0.05] }}"
    );
    same_bits(&source(&scene, ""));
    for solver in &SOLVERS[1..] {
        same_bits(&source(&scene, &format!("cloth.c.solver='{solver}'; cloth.c.points=[10,10]")));
    }
}
