//! Moving and turning things with the mouse and the keys.

use egui::vec2;
use kiss3d::event::{Action, Key, Modifiers, WindowEvent};
use phys_world::{Deformable, Hair, Motion, glam::DVec3};

use super::{
    BALL, HEAD, SHEET,
    rig::{LEFT, RIGHT, Rig},
};

#[test]
fn the_head_follows_a_drag_with_its_hair_and_stays() {
    let mut rig = Rig::new(HEAD);
    let (camera, shift) = (rig.viewer.camera, vec2(120.0, -70.0));
    let root = |rig: &Rig| rig.soft::<Hair>().positions().next().unwrap();
    let (nose, first_root) = (camera.eye().normalize() * 0.1, root(&rig));
    let from = rig.pixel_of(nose);
    rig.drag(LEFT, from, from + shift);
    rig.run(30);
    let head = rig.pose("head").0;
    assert!(rig.pixel_of(head + nose).distance(from + shift) < 3.0);
    assert!(root(&rig).distance(first_root + head) < 1e-5);
    assert_eq!(rig.viewer.camera, camera);
}

#[test]
fn the_face_follows_a_right_drag_on_both_axes() {
    for shift in [vec2(40.0, 0.0), vec2(0.0, 40.0)] {
        let mut rig = Rig::new(HEAD);
        let nose = rig.viewer.camera.orientation * DVec3::Z * 0.1;
        let from = rig.pixel_of(nose);
        rig.drag(RIGHT, from, from + shift);
        let (position, orientation) = rig.pose("head");
        let moved = rig.pixel_of(orientation * nose) - from;
        assert!(moved.length() > 20.0 && moved.normalized().dot(shift.normalized()) > 0.99);
        assert!(position.length() < 1e-6);
    }
}

#[test]
fn keys_move_and_turn_the_head_as_the_camera_sees_it() {
    let (x, y, z) = (DVec3::X, DVec3::Y, DVec3::Z);
    let press = |key| {
        let mut rig = Rig::new(HEAD);
        rig.hold_key(key, 12);
        rig.run(40);
        let (seen, (position, turn)) = (rig.viewer.camera.orientation.inverse(), rig.pose("head"));
        (seen * position, seen * turn.to_scaled_axis())
    };
    for (keys, way) in [([Key::D, Key::A], x), ([Key::W, Key::S], y), ([Key::E, Key::Q], z)] {
        let [there, back] = keys.map(|key| press(key).0);
        assert!(there.dot(way) > 0.02 && there.normalize().abs_diff_eq(way, 1e-6));
        assert!(back.abs_diff_eq(-there, 1e-6));
    }
    let turns = [([Key::Down, Key::Up], x), ([Key::Right, Key::Left], y), ([Key::Z, Key::X], z)];
    for (keys, axis) in turns {
        // A fifth of a second at 2.5 rad/s.
        let [there, back] = keys.map(|key| press(key).1);
        assert!(there.abs_diff_eq(0.5 * axis, 1e-3) && back.abs_diff_eq(-0.5 * axis, 1e-3));
    }
}

#[test]
fn a_tap_within_one_frame_still_moves_a_fixed_head_which_stays_fixed() {
    let mut rig = Rig::new(&HEAD.replace("kinematic", "fixed"));
    rig.tap(Key::W);
    rig.run(60);
    assert!(rig.pose("head").0.y > 1e-3);
    let motion = *rig.simulation.scene.world.get::<&Motion>(rig.body("head")).unwrap();
    assert_eq!(motion, Motion::Fixed);
}

#[test]
fn a_head_that_was_taken_leaves_its_keyframes_until_a_reset() {
    let path =
        "keyframes = [{ time = 0, position = [0, 0, 0] }, { time = 9, position = [9, 0, 0] }]";
    let mut rig = Rig::new(&HEAD.replace("[hair", &format!("{path}\n[hair")));
    rig.tap(Key::Left);
    rig.run(60);
    assert!(rig.pose("head").0.x < 0.1);
    rig.tap(Key::R);
    rig.run(59);
    assert!((rig.pose("head").0.x - 1.0).abs() < 1e-9);
}

#[test]
fn a_dynamic_body_is_lifted_pushed_by_the_wheel_and_dropped() {
    let mut rig = Rig::new(BALL);
    let from = rig.pixel_of(rig.pose("ball").0);
    rig.pull(LEFT, from, from + vec2(0.0, -200.0));
    let (lifted, camera) = (rig.pose("ball").0, rig.viewer.camera);
    assert!(lifted.y > 0.7);
    rig.send(WindowEvent::Scroll(0.0, 10.0, Modifiers::empty()));
    rig.run(30);
    assert!(rig.pose("ball").0.distance(camera.eye()) > 1.02 * lifted.distance(camera.eye()));
    rig.button(LEFT, Action::Release);
    rig.run(60);
    assert!((rig.pose("ball").0.y - 0.5).abs() < 0.01);
}

#[test]
fn the_floor_stops_a_body_that_is_dragged_down() {
    let mut rig = Rig::new(BALL);
    let from = rig.pixel_of(rig.pose("ball").0);
    rig.pull(LEFT, from, from + vec2(0.0, 300.0));
    assert!(rig.pose("ball").0.y > 0.48);
}

#[test]
fn a_body_may_vanish_while_it_is_held() {
    let mut rig = Rig::new(BALL);
    let (ball, from) = (rig.body("ball"), rig.pixel_of(rig.pose("ball").0));
    rig.pull(LEFT, from, from + vec2(0.0, -50.0));
    rig.simulation.scene.world.despawn(ball).unwrap();
    rig.point_at(from);
    rig.tap(Key::W);
    let report = &rig.viewer.report;
    assert!(report.errors.is_empty() && !report.is_paused);
    assert!(report.picture.spheres.instances.is_empty());
}

#[test]
fn a_point_of_cloth_or_jelly_follows_the_mouse_in_every_solver_and_is_let_go() {
    let jelly = "[jelly.cube]\norigin = [0, 0, 0]\nsize = [1, 1, 1]\npoints = [3, 3, 3]\n\
                 mass = 1\nyoung = 1e3\npin = [0, 2, 6, 8]\n";
    let sheet = format!("{SHEET}stiffness = 200\n");
    for (scene, index) in [(&sheet[..], 58), (jelly, 16)] {
        for solver in ["relaxation", "explicit", "implicit"] {
            let mut rig = Rig::new(&format!("{scene}solver = \"{solver}\""));
            rig.simulation.scene.physics.settings.drag = 20.0;
            rig.run(60);
            let point = |rig: &Rig| rig.soft::<Deformable>().positions().nth(index).unwrap();
            let from = rig.pixel_of(point(&rig));
            let to = from + vec2(40.0, -40.0);
            rig.pull(LEFT, from, to);
            assert!(rig.soft::<Deformable>().is_pinned(index), "{solver}");
            let miss = rig.pixel_of(point(&rig)) - to;
            assert!(miss.length() < 4.0, "{miss} with {solver} in {scene}");
            rig.button(LEFT, Action::Release);
            let soft = rig.soft::<Deformable>();
            assert!(!soft.is_pinned(index) && soft.is_pinned(0));
        }
    }
}

#[test]
fn a_pin_that_a_body_carries_stays_where_it_is_put() {
    let bar = "[body.bar]\nsphere = 0.05\nposition = [0.5, 0.3, 0]\nmotion = \"fixed\"\n";
    let mut rig = Rig::new(&format!("{bar}{SHEET}attach = \"bar\""));
    let corner = |rig: &Rig| rig.pixel_of(rig.soft::<Deformable>().positions().next().unwrap());
    let (start, shift) = (corner(&rig), vec2(60.0, 0.0));
    let from = start + vec2(6.0, 10.0);
    rig.drag(LEFT, from, from + shift);
    rig.run(20);
    assert!(corner(&rig).distance(start + shift) < 2.0);
}

#[test]
fn cloth_that_cannot_stretch_recovers_from_a_pull_past_its_reach() {
    let mut rig = Rig::new(&format!("{SHEET}damping_time = 0.01"));
    let point = |rig: &Rig| rig.soft::<Deformable>().positions().nth(67).unwrap();
    let (start, from) = (point(&rig), rig.pixel_of(point(&rig)));
    rig.drag(LEFT, from, from + vec2(900.0, 300.0));
    rig.simulation.scene.physics.settings.drag = 5.0;
    rig.run(240);
    assert_eq!(rig.viewer.report.errors, [""; 0]);
    assert!(point(&rig).distance(start) < 0.1, "{}", point(&rig));
}
