//! Orbit, pan and zoom.

use egui::{Pos2, vec2};
use kiss3d::event::{Key, Modifiers, WindowEvent};

use super::{
    BALL,
    rig::{LEFT, RIGHT, Rig},
};

fn empty_corner(rig: &Rig) -> Pos2 {
    rig.viewer.stage.left_top() + vec2(40.0, 60.0)
}

#[test]
fn the_near_side_follows_an_orbit_on_both_axes_even_upside_down() {
    for pitch in [0.0, 3.0] {
        for shift in [vec2(30.0, 0.0), vec2(-30.0, 0.0), vec2(0.0, 30.0), vec2(0.0, -30.0)] {
            let mut rig = Rig::new(BALL);
            rig.viewer.camera.orientation *= phys_world::glam::DQuat::from_rotation_x(pitch);
            let (camera, from) = (rig.viewer.camera, empty_corner(&rig));
            let near = camera.target.lerp(camera.eye(), 0.2);
            let before = rig.pixel_of(near);
            rig.drag(LEFT, from, from + shift);
            let moved = rig.pixel_of(near) - before;
            assert!(moved.normalized().dot(shift.normalized()) > 0.99, "{moved} for {shift}");
            assert_eq!(rig.viewer.camera.target, camera.target);
        }
    }
}

#[test]
fn the_target_follows_a_pan_pixel_for_pixel() {
    let mut rig = Rig::new(BALL);
    let (target, from, shift) = (rig.viewer.camera.target, empty_corner(&rig), vec2(90.0, 50.0));
    rig.drag(RIGHT, from, from + shift);
    assert!(rig.pixel_of(target).distance(rig.viewer.stage.center() + shift) < 0.01);
}

#[test]
fn the_wheel_zooms_over_the_scene_alone_and_f_frames_it_again() {
    let mut rig = Rig::new(BALL);
    let distance = rig.viewer.camera.distance;
    for (pixel, zooms) in [(Pos2::new(100.0, 700.0), false), (empty_corner(&rig), true)] {
        rig.point_at(pixel);
        rig.send(WindowEvent::Scroll(0.0, 30.0, Modifiers::empty()));
        assert_eq!(rig.viewer.camera.distance < 0.8 * distance, zooms);
    }
    rig.tap(Key::F);
    rig.run(1);
    assert!((rig.viewer.camera.distance / distance - 1.0).abs() < 0.01);
}

#[test]
fn shift_orbits_over_a_body_and_leaves_it_alone() {
    let mut rig = Rig::new(BALL);
    let (camera, ball) = (rig.viewer.camera, rig.pose("ball").0);
    let from = rig.pixel_of(ball);
    rig.modifiers = Modifiers::Shift;
    rig.drag(LEFT, from, from + vec2(100.0, 0.0));
    assert!(rig.viewer.camera.orientation.angle_between(camera.orientation) > 0.3);
    assert!(rig.pose("ball").0.distance(ball) < 0.01);
}

#[test]
fn a_drag_that_starts_on_a_panel_leaves_the_camera_alone() {
    let mut rig = Rig::new(BALL);
    let camera = rig.viewer.camera;
    rig.drag(LEFT, Pos2::new(100.0, 700.0), empty_corner(&rig));
    assert_eq!(rig.viewer.camera, camera);
}
