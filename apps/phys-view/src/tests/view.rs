//! The scene's `[view]`.

use std::fs;

use egui::vec2;
use phys_world::glam::{DVec2, DVec3};

use super::{
    BALL,
    rig::{LEFT, Rig},
};
use crate::handle::Handle;

#[test]
fn the_camera_starts_at_the_eye_and_follows_a_save_that_moves_it() {
    let mut rig = Rig::new(&format!("{BALL}[view]\neye = [8, 5, 8]\ntarget = [0, 1, 0]"));
    assert!(rig.viewer.camera.eye().distance(DVec3::new(8.0, 5.0, 8.0)) < 1e-9);
    assert_eq!(rig.viewer.camera.target, DVec3::Y);

    let text = fs::read_to_string(rig.file()).unwrap();
    fs::write(rig.file(), text.replace("[8, 5, 8]", "[-3, 4.5, 0]")).unwrap();
    rig.run(4);
    assert!(rig.viewer.camera.eye().distance(DVec3::new(-3.0, 4.5, 0.0)) < 1e-9);
}

#[test]
fn an_orbit_goes_round_the_line_of_gravity() {
    let mut rig = Rig::new("gravity = [0, 0, -9.81]\n[body.ball]\nsphere = 1\nmotion = 'fixed'");
    let (before, from) = (rig.viewer.camera.eye(), rig.viewer.stage.left_top() + vec2(40.0, 60.0));
    rig.drag(LEFT, from, from + vec2(200.0, 0.0));
    let after = rig.viewer.camera.eye();
    assert!(before.z > 0.0 && (after.z - before.z).abs() < 1e-9 && after.distance(before) > 1.0);
}

#[test]
fn the_legend_gives_the_weight_of_a_ball_at_rest() {
    let mut rig = Rig::new(&format!("{BALL}mass = 1\n[view]\ncolour_by = 'load'"));
    rig.run(30);
    assert!(rig.shows("load (N)") && rig.shows("t = 0.5"));
    // The scale ends at the first round number past 9.81.
    rig.find("10");
}

#[test]
fn the_mouse_passes_through_what_a_slice_hides() {
    let rig = Rig::new(
        "gravity = [0, 0, 0]
        [body.near]\nsphere = 1\nposition = [0, 0, 2]
        [body.cut]\nsphere = 1\nposition = [0, 0, -0.5]
        [view]\nslice = { normal = [0, 0, 1] }",
    );
    let picture = &rig.viewer.report.picture;
    let (pick, _) = picture.pick(&rig.viewer.camera, DVec2::ZERO).unwrap();
    assert_eq!((pick.handle, picture.cuts.len()), (Handle::Body(rig.body("cut")), 1));
}
