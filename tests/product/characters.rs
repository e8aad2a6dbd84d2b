//! Meshes that follow a point cache, and what they carry.

use std::{f64::consts::TAU, fmt::Write, fs};

use phys_scene::{FrameFormat, Frames};
use phys_world::{
    Shape,
    glam::{DQuat, DVec3},
};
use tempfile::TempDir;

use crate::run::{G, least, mean, near, near_vector, refusal, run, same_bits, source};

const FPS: f64 = 60.0;

const SHEET: &str = "cloth.c = { origin = [-0.25, 0.005, -0.25], u = [0.5, 0, 0], v = [0, 0, 0.5], points = [6, 6], mass = 0.2, thickness = 0.01 }";
const BALL: &str = "body.ball = { sphere = 0.2, mass = 2, position = [1.1, 0.2, 0.7] }";
const BOX: &str = "body.box = { box = [0.4, 0.2, 0.4], mass = 1, position = [-1, 0.1, 1] }";
const HAIR: &str = "body.head = { sphere = 0.1, motion = 'fixed', position = [-1, 0.45, -1] }
    hair.h = { head = 'head', strands = 40, segments = 8, segment_length = 0.05, mass = 0.01 }";

/// The mesh `m`, and the folder of its files.
struct Character {
    folder: TempDir,
}

fn obj(vertices: &[DVec3], triangles: &[[usize; 3]]) -> String {
    let mut text = String::new();
    vertices.iter().for_each(|DVec3 { x, y, z }| writeln!(text, "v {x} {y} {z}").unwrap());
    for [a, b, c] in triangles {
        writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1).unwrap();
    }
    text
}

/// The vertices and triangles of a sheet that `place` lays over the unit square.
fn grid(cells: [usize; 2], place: impl Fn(f64, f64) -> DVec3) -> (Vec<DVec3>, Vec<[usize; 3]>) {
    let (width, share) = (cells[0] + 1, |index, axis: usize| index as f64 / cells[axis] as f64);
    let all = 0..width * (cells[1] + 1);
    let vertices = all.map(|index| place(share(index % width, 0), share(index / width, 1)));
    let firsts = (0..width * cells[1]).filter(|index| index % width < cells[0]);
    let triangles = firsts.flat_map(|a| [[a, a + 1, a + width], [a + 1, a + width + 1, a + width]]);
    (vertices.collect(), triangles.collect())
}

/// An open cone about the y axis, from `[radius, y]` to another, with its seam closed.
fn tube(cells: [usize; 2], ends: [[f64; 2]; 2]) -> (Vec<DVec3>, Vec<[usize; 3]>) {
    grid(cells, |u, v| {
        let [radius, y] = [0, 1].map(|axis| ends[0][axis] * (1.0 - v) + ends[1][axis] * v);
        let (sine, cosine) = (TAU * u.fract()).sin_cos();
        DVec3::new(radius * cosine, y, radius * sine)
    })
}

impl Character {
    /// `pose` takes a vertex and a time, for a second.
    fn new(
        (vertices, triangles): (Vec<DVec3>, Vec<[usize; 3]>),
        pose: impl Fn(DVec3, f64) -> DVec3,
    ) -> Self {
        let words = [1, vertices.len() as u32, 0, 1_f32.to_bits(), FPS as u32 + 1];
        let mut bytes = [b"POINTCACHE2\0", words.map(u32::to_le_bytes).as_flattened()].concat();
        for frame in 0..=FPS as u32 {
            for &vertex in &vertices {
                let point = pose(vertex, f64::from(frame) / FPS).as_vec3();
                bytes.extend(point.to_array().map(f32::to_le_bytes).as_flattened());
            }
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("m.obj"), obj(&vertices, &triangles)).unwrap();
        fs::write(folder.path().join("m.pc2"), bytes).unwrap();
        Self { folder }
    }

    /// A level square, four metres wide.
    fn deck(pose: impl Fn(DVec3, f64) -> DVec3) -> Self {
        Self::new(grid([8, 8], |u, v| DVec3::new(4.0 * u - 2.0, 0.0, 4.0 * v - 2.0)), pose)
    }

    fn scene(&self, others: &[&str]) -> String {
        let [file, cache] = ["m.obj", "m.pc2"].map(|name| self.folder.path().join(name));
        format!(
            "simulation.duration = 1\nmesh.m = {{ file = {file:?}, cache = {{ file = {cache:?}, fps = {FPS} }} }}\n{}",
            others.join("\n")
        )
    }
}

/// It gains 1 m/s².
fn lift() -> Character {
    Character::deck(|vertex, time| vertex + DVec3::Y * (0.5 * time * time))
}

#[test]
fn vertices_go_straight_between_frames_and_hold_the_last() {
    let lift = lift();
    let height = |changes| {
        let done = run(&lift.scene(&[]), changes);
        let shape = done.scene.world.get::<&Shape>(done.entity("m")).unwrap();
        shape.surface().unwrap().mesh().unwrap().bounds().1.y
    };
    let between = 0.25 * ((30.0 / FPS).powi(2) + (31.0 / FPS).powi(2));
    near(height("mesh.m.cache.fps=30.5"), between, 1e-7);
    near(height("simulation.duration=3"), 0.5, 1e-7);
    near(height("mesh.m.scale=3"), 1.5, 1e-7);
}

#[test]
fn a_lift_carries_cloth_and_bodies_at_its_own_speed() {
    let lift = lift();
    for changes in ["", "cloth.c.solver=explicit; cloth.c.stiffness=100"] {
        let done = run(&lift.scene(&[SHEET, BALL, BOX]), changes);
        done.points("c").iter().for_each(|point| near(point.y, 0.505, 1e-3));
        near_vector(done.body("ball").position, [1.1, 0.7, 0.7], 2e-3);
        near_vector(done.body("box").position, [-1.0, 0.6, 1.0], 2e-3);
        near(done.body("ball").velocity.y, 1.0, 0.02);
        let load = done.load("m");
        near(-load.force.y / (G + 1.0), 3.2, 0.05);
        near(-load.torque.z / (G + 1.0), 2.0 * 1.1 - 1.0, 0.05);
    }
    // When the lift stops, they fly on for v / g.
    let done = run(&lift.scene(&[SHEET, BALL]), "simulation.duration=1.1");
    near(mean(&done.points("c")).y, 0.505 + 0.5 / G, 5e-3);
    near(done.body("ball").position.y, 0.7 + 0.5 / G, 5e-3);
}

#[test]
fn a_sliding_surface_drags_by_coulombs_law() {
    let belt = Character::deck(|vertex, time| vertex + DVec3::X * time);
    let done = run(&belt.scene(&[SHEET, BALL, BOX]), "material.default.friction=0.2");
    // What slides falls behind by v² / 2μg. A ball ends up rolling at 2/7 of the speed.
    let travel = 1.0 - 0.5 / (0.2 * G);
    near(mean(&done.points("c")).x, travel, 0.01);
    near(done.body("box").position.x + 1.0, travel, 0.01);
    near(done.body("ball").velocity.x, 2.0 / 7.0, 0.01);
}

#[test]
fn each_part_of_a_surface_has_its_own_velocity() {
    // One half stands still while the other rises, in a frame that is turned and moves.
    let fold = Character::deck(|vertex, time| {
        vertex + DVec3::Y * if vertex.x < -0.4 { 0.5 * time * time } else { 0.0 }
    });
    let changes = "mesh.m.rotation={axis=[0,1,0],angle_degrees=180}; mesh.m.motion=kinematic; mesh.m.velocity=[0,0.1,0]; cloth.c.origin=[1,0.005,-1]";
    let done = run(&fold.scene(&[SHEET, BALL, BOX]), changes);
    near(mean(&done.points("c")).y, 0.605, 2e-3);
    near(done.body("ball").position.y, 0.8, 3e-3);
    near(done.body("box").position.y, 0.2, 3e-3);
}

#[test]
fn a_fast_surface_passes_through_nothing() {
    let bat = Character::deck(|vertex, time| vertex + DVec3::Y * (20.0 * time - 1.0));
    let done = run(&bat.scene(&[SHEET, BALL, BOX]), "simulation.duration=0.2");
    assert!(least(done.points("c").iter().map(|point| point.y)) > 3.0);
    assert!(done.body("ball").position.y > 3.19 && done.body("box").position.y > 3.09);
    assert!(done.impacts.iter().all(|impact| impact.entities.contains(&done.entity("m"))));
}

#[test]
fn a_capsule_is_lifted_and_rolls_on_a_belt() {
    let capsule = "body.log = { capsule = { radius = 0.1, length = 0.4 }, mass = 1, position = [0.1, 0.1, 0.2], rotation = { axis = [1, 0, 0], angle_degrees = 90 } }";
    let log = run(&lift().scene(&[capsule]), "").body("log");
    near_vector(log.position, [0.1, 0.6, 0.2], 2e-3);
    near(log.velocity.y, 1.0, 0.02);

    // It ends at k / (1 + k) of the belt's speed, where I = k m r². Its caps are a quarter of its mass.
    let belt = Character::deck(|vertex, time| vertex + DVec3::X * time);
    let k = 0.75 * 0.5 + 0.25 * 0.4;
    near(run(&belt.scene(&[capsule]), "").body("log").velocity.x, k / (1.0 + k), 0.01);
}

#[test]
fn keyframes_add_to_a_cache() {
    // The keyframes turn the deck over, so that the cache lowers it as they raise it.
    let over = "rotation = { axis = [0, 0, 1], angle_degrees = 180 }";
    let changes = format!(
        "mesh.m.motion='kinematic'; mesh.m.keyframes=[{{ time = 0, position = [0, 0, 0], {over} }}, {{ time = 1, position = [0, 1.5, 0], {over} }}]"
    );
    let done = run(&lift().scene(&[SHEET, BALL, BOX]), &changes);
    near(mean(&done.points("c")).y, 1.005, 2e-3);
    near_vector(done.body("ball").position, [1.1, 1.2, 0.7], 3e-3);
    near_vector(done.body("box").position, [-1.0, 1.1, 1.0], 3e-3);
    near(done.body("ball").velocity.y, 0.5, 0.02);
}

#[test]
fn a_body_that_is_struck_towards_the_mesh_meets_it_in_that_step() {
    let slow = Character::deck(|vertex, time| vertex + DVec3::Y * (0.01 * time));
    // The hammer passes through the mesh, so only the ball can call for its triangles.
    let scene = slow.scene(&[
        "body.ball = { sphere = 0.05, mass = 1, position = [0.1, 0.3, 0.2] }",
        "body.hammer = { sphere = 0.05, mass = 1, position = [0.1, 0.41, 0.2], velocity = [0, -30, 0], layers = [1] }",
    ]);
    let changes = "simulation.gravity=[0,0,0]; material.default.restitution=1; mesh.m.collides_with=[0]; simulation.duration=1/60";
    let ball = run(&scene, changes).body("ball");
    // It takes the hammer's speed, and goes 0.49 m: 0.25 m down, and the rest back up.
    near(ball.velocity.y, 30.02, 1e-3);
    near(ball.position.y, 0.29, 1e-3);
    same_bits(&source(&format!("{scene}\n{SHEET}"), &format!("{changes}; simulation.duration=1")));
}

#[test]
fn the_substeps_that_a_turning_surface_needs_are_foretold() {
    let table = Character::deck(|vertex, time| DQuat::from_rotation_y(28.0 * time) * vertex);
    let mut scene = source(&table.scene(&[BALL]), "").build().unwrap();
    let foretold = scene.physics.substeps(&scene.world, scene.dt).unwrap();
    // A substep may turn it by 0.05 radians.
    assert!(foretold >= 9, "{foretold}");
    assert_eq!(foretold, scene.step().unwrap().substeps);
}

#[test]
fn hair_is_lifted() {
    let lift = lift();
    for solver in ["", "hair.h.solver=implicit"] {
        let done = run(&lift.scene(&[HAIR]), &format!("simulation.duration=0.75; {solver}"));
        near(least(done.points("h").iter().map(|point| point.y)), 0.5 * 0.75 * 0.75, 5e-3);
    }
}

#[test]
fn a_ball_rides_on_a_sheet_on_a_lift() {
    let changes = "body.ball.position=[0.05,0.21,0.05]; body.ball.mass=0.5";
    let done = run(&lift().scene(&[SHEET, BALL]), changes);
    assert!(least(done.points("c").iter().map(|point| point.y)) > 0.5);
    near(done.body("ball").position.y, 0.71, 5e-3);
}

/// Hips that swing aside and twist, over a foot that stands still.
fn sway(vertex: DVec3, time: f64) -> DVec3 {
    let phase = 0.5 - 0.5 * (1.5 * TAU * time).cos();
    let height = vertex.y.min(0.8) / 0.8;
    DQuat::from_rotation_y(0.5 * phase * height) * vertex + DVec3::X * (0.2 * phase * height)
}

fn dancer() -> (Character, String) {
    let dancer = Character::new(tube([16, 12], [[0.15, 0.0], [0.15, 1.2]]), sway);
    let ((vertices, triangles), file) =
        (tube([24, 10], [[0.16, 1.0], [0.25, 0.5]]), dancer.folder.path().join("skirt.obj"));
    fs::write(&file, obj(&vertices, &triangles)).unwrap();
    let scene = dancer.scene(&[&format!(
        "cloth.skirt = {{ file = {file:?}, mass = 0.2, thickness = 0.01, self_collision = false, attach = 'm', pin_box = {{ min = [-1, 0.99, -1], max = [1, 2, 1] }} }}"
    )]);
    (dancer, scene)
}

#[test]
fn a_skirt_keeps_to_the_waist_and_off_the_legs() {
    let (_files, scene) = dancer();
    let starts = run(&scene, "simulation.duration=0").points("skirt");
    for time in [0.25, 0.5, 1.0, 1.5] {
        let points = run(&scene, &format!("simulation.duration={time}")).points("skirt");
        for (&start, &point) in starts.iter().zip(&points) {
            if start.y > 0.99 {
                near_vector(point, sway(start, f64::min(time, 1.0)), 1e-5);
            }
            assert!(point.distance(sway(DVec3::Y * point.y, f64::min(time, 1.0))) > 0.147);
        }
    }
}

#[test]
fn pins_follow_a_rigid_mesh() {
    let scene = "simulation.duration = 1
        mesh.m = { vertices = [[0, 1, 0], [1, 1, 0], [0, 1, 1]], triangles = [[0, 1, 2]], motion = 'kinematic', velocity = [1, 0, 0] }
        cloth.c = { u = [1, 0, 0], v = [0, -1, 0], points = [5, 5], mass = 1, attach = 'm', pin_box = { min = [0, 0, 0], max = [1, 0, 0] } }";
    near_vector(run(scene, "").points("c")[0], [1.0, 0.0, 0.0], 1e-9);
}

#[test]
fn checkpoints_and_threads_change_no_bit() {
    // The cache ends within the steps that are compared.
    let swell = Character::deck(|vertex, time| vertex + DVec3::Y * 0.05 * time * vertex.x.sin());
    same_bits(&source(&swell.scene(&[SHEET, BALL, BOX, HAIR]), "mesh.m.cache.fps=130"));
    same_bits(&source(&dancer().1, "mesh.m.cache.fps=130"));
}

#[test]
fn frames_show_each_pose() {
    let (lift, out) = (lift(), tempfile::tempdir().unwrap());
    let mut scene = source(&lift.scene(&[]), "").build().unwrap();
    let mut frames = Frames::new(out.path(), &[FrameFormat::Vtk, FrameFormat::Usd], 1.0);
    frames.write(&mut scene).unwrap();
    while !scene.is_finished() {
        scene.step().unwrap();
    }
    frames.write(&mut scene).unwrap();
    let clip = fs::read_to_string(out.path().join("usd/frame.000001.usda")).unwrap();
    assert!(clip.contains("points.timeSamples") && clip.contains("0.5,"), "{clip}");
    let is_mesh = |path: &std::path::PathBuf| path.to_string_lossy().ends_with(".m.vtu");
    let poses: Vec<_> = Frames::files_in(out.path()).filter(is_mesh).flat_map(fs::read).collect();
    assert!(poses.len() == 2 && poses[0] != poses[1]);
}

#[test]
fn a_bad_cache_is_refused() {
    let lift = lift();
    let (path, scene) = (lift.folder.path().join("m.pc2"), lift.scene(&[]));
    let sound = fs::read(&path).unwrap();
    let with = |at: usize, word: [u8; 4]| [&sound[..at], &word, &sound[at + 4..]].concat();
    let cases = [
        (Vec::new(), "not a PC2 file"),
        (sound[..20].to_vec(), "ends within its header"),
        (sound[..sound.len() - 1].to_vec(), "take 59292 bytes after the header, but it has 59291"),
        (with(12, 2_i32.to_le_bytes()), "version 2"),
        (with(16, 80_i32.to_le_bytes()), "80 points in a frame, but the mesh has 81"),
        (with(28, 0_i32.to_le_bytes()), "0 frames"),
        (with(28, i32::MAX.to_le_bytes()), "2147483647 frames"),
        (with(32 + 12 * 83, f32::NAN.to_le_bytes()), "point 2 of frame 1"),
        (with(32, 1e30_f32.to_le_bytes()), "vertex"),
    ];
    assert!(refusal(&scene, "mesh.m.cache.fps=0").contains("fps"));
    for (bytes, reason) in cases {
        fs::write(&path, bytes).unwrap();
        let refusal = refusal(&scene, "");
        assert!(refusal.contains(reason) && refusal.contains("m.pc2"), "{refusal}");
    }
}

#[test]
fn what_cannot_meet_a_cache_is_refused() {
    let lift = lift();
    for model in ["exact", "hertz", "hooke"] {
        let refusal = refusal(&lift.scene(&[BALL]), &format!("contact.model={model}"));
        assert!(refusal.contains("a mesh with a point cache"), "{refusal}");
    }
}
