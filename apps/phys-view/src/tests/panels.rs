//! The sliders, the lists, the buttons and the pendulum view.

use kiss3d::event::{Action, Key, WindowEvent};
use phys_world::{ContactModel, Deformable, Hair, Integrator, Method, glam::DVec3};

use super::{
    BALL, HEAD, SHEET,
    rig::{FRAME, Rig},
};
use crate::simulation::Command;

#[test]
fn the_screen_has_the_frame_rate_the_step_time_and_the_controls() {
    let mut rig = Rig::new(HEAD);
    rig.run(40);
    assert!(rig.shows("60.0 frames/s") && rig.shows("Step: ") && rig.shows("move the head"));
}

#[test]
fn sliders_restyle_the_hair_while_it_runs() {
    let mut rig = Rig::new(HEAD);
    let before = *rig.soft::<Hair>().style();
    rig.slide("air density", 0.2);
    for (label, share) in [("hairs", 0.5), ("mass", 0.9), ("damping", 0.5), ("iterations", 0.5)] {
        rig.slide(label, share);
    }
    rig.slide("rest length", 0.4);
    rig.run(120);
    let hair = rig.soft::<Hair>();
    let (style, points) = (hair.style(), hair.positions().collect::<Vec<_>>());
    assert!(style.strands > 400 && points.len() == style.strands * 9);
    assert!(style.mass > 10.0 * before.mass && style.drag > 5.0 && style.iterations > 4);
    assert!(style.segment_length < 0.5 * before.segment_length);
    assert!((points[4].distance(points[5]) / style.segment_length - 1.0).abs() < 0.05);
    assert!(rig.viewer.report.time > 2.0);
}

#[test]
fn gravity_and_wind_carry_the_hair_their_way() {
    let middle = |slider: Option<&str>| {
        let mut rig = Rig::new(HEAD);
        slider.into_iter().for_each(|label| rig.slide(label, 0.95));
        rig.run(120);
        rig.soft::<Hair>().positions().sum::<DVec3>() / (64.0 * 9.0)
    };
    let hanging = middle(None);
    for (label, axis) in [("gravity y", 1), ("wind x", 0), ("wind z", 2)] {
        assert!(middle(Some(label))[axis] > hanging[axis] + 0.02, "{label}");
    }
}

#[test]
fn space_pauses_n_steps_and_a_reset_keeps_the_sliders() {
    let mut rig = Rig::new(BALL);
    rig.slide("gravity y", 0.2);
    let (gravity, time) = (rig.simulation.scene.physics.settings.gravity, rig.viewer.report.time);
    // A key that is held down repeats.
    rig.send(WindowEvent::Key(Key::Space, Action::Press, rig.modifiers));
    rig.hold_key(Key::Space, 5);
    assert_eq!(rig.viewer.report.time, time);
    rig.tap(Key::N);
    rig.click(rig.find("Step"));
    assert!((rig.viewer.report.time - time - 2.0 * FRAME).abs() < 1e-12);
    rig.click(rig.find("Reset"));
    assert_eq!(rig.viewer.report.time, 0.0);
    assert!(gravity.y < -15.0 && rig.simulation.scene.physics.settings.gravity == gravity);
}

#[test]
fn lists_switch_the_integrator_the_solver_and_the_scene() {
    let mut rig = Rig::new(&format!("{SHEET}stiffness = 200"));
    rig.choose("solver: sheet", "explicit");
    rig.choose("integrator", "rk4");
    assert_eq!(rig.simulation.scene.physics.settings.integrator, Integrator::Rk4);
    rig.choose("solver: sheet", "implicit");
    assert_eq!(rig.soft::<Deformable>().handling.method, Method::Implicit);
    let camera = rig.viewer.camera;
    rig.choose("scene", "cradle");
    assert_eq!(rig.viewer.report.name, "cradle");
    assert!(rig.viewer.tuning.solvers.is_empty() && rig.viewer.camera != camera);
}

/// The controls that do not answer a click.
fn greyed(scene: &str) -> Vec<&'static str> {
    let sliders = ["mass", "iterations", "gravity y", "wind x", "wind z", "drag", "air density"];
    let is_dead = |label: &&str| {
        let mut rig = Rig::new(scene);
        let before = rig.viewer.tuning.clone();
        if before.hairs.is_empty() && sliders[..2].contains(label) {
            return false;
        }
        // A click there opens a list, which then shows the names that were not chosen.
        rig.slide(label, 0.3);
        rig.viewer.tuning == before && !rig.shows("rk4") && !rig.shows("hooke")
    };
    sliders.into_iter().chain(["integrator", "contact model"]).filter(is_dead).collect()
}

#[test]
fn controls_that_would_have_no_effect_are_greyed_out() {
    assert_eq!(greyed(BALL), ["wind x", "wind z", "air density"]);
    assert_eq!(greyed(&format!("drag = 1\n{BALL}")), ["air density"]);
    assert_eq!(greyed("drag = 1\n[body.ball]\nsphere = 1"), ["air density", "contact model"]);
    assert_eq!(greyed(&format!("{BALL}motion = 'fixed'")).len(), 7);
    assert_eq!(greyed(SHEET), ["integrator"]);
    assert_eq!(greyed(HEAD), ["mass", "integrator"]);
    assert_eq!(
        greyed(&format!("{HEAD}bending = 1e-7\nsolver = 'implicit'")),
        ["iterations", "integrator"]
    );
}

#[test]
fn a_greyed_control_says_why_and_comes_back_when_it_can_act() {
    let mut rig = Rig::new(BALL);
    rig.point_at(rig.find("wind x"));
    rig.run(3);
    assert!(rig.shows("Wind acts through drag"));
    rig.slide("drag", 0.5);
    rig.slide("wind x", 0.9);
    assert!(rig.simulation.scene.physics.settings.wind.x > 5.0);
}

#[test]
fn with_no_contact_model_a_ball_falls_through_the_floor() {
    let mut rig = Rig::new(BALL);
    rig.choose("contact model", "none");
    rig.run(60);
    assert!(rig.pose("ball").0.y < -3.0);
    assert_eq!(rig.viewer.report.model, "none");
}

#[test]
fn a_model_that_the_scene_refuses_is_reported_and_the_old_one_runs_on() {
    let mut rig = Rig::new(&BALL.replace("sphere = 0.5", "box = [1, 1, 1]"));
    rig.choose("contact model", "exact");
    assert!(rig.viewer.report.errors[0].contains("exact") && rig.shows("exact"));
    rig.tap(Key::R);
    assert!(rig.viewer.report.errors.is_empty() && !rig.viewer.report.is_paused);
    assert_eq!(rig.simulation.scene.physics.settings.contact, ContactModel::Impulse);
}

#[test]
fn a_step_that_fails_pauses_and_says_why() {
    let mut rig = Rig::new(BALL);
    rig.simulation.scene.physics.settings.drag = -1.0;
    rig.run(3);
    assert!(rig.viewer.report.is_paused && rig.shows("The step failed"));
    rig.slide("drag", 0.5);
    rig.tap(Key::Space);
    assert!(!rig.viewer.report.is_paused && rig.viewer.report.errors.is_empty());
}

#[test]
fn the_pendulum_view_swings_every_integrator_while_the_scene_waits() {
    let mut rig = Rig::new(BALL);
    let scene_time = rig.viewer.report.time;
    rig.tap(Key::P);
    rig.run(300);
    let now = rig.viewer.swings.now();
    let index = |method| Integrator::ALL.iter().position(|&other| other == method).unwrap();
    assert!((now.time - 5.0).abs() < 0.03 && rig.viewer.report.time == scene_time);
    assert!((now.angles[index(Integrator::Rk4)] - now.exact_angle).abs() < 1e-5);
    assert!(now.energy_errors[index(Integrator::Euler)] > 0.5);
    assert!(now.energy_errors[index(Integrator::Verlet)].abs() < 2e-3);
    assert!(Integrator::ALL.iter().all(|method| rig.shows(method.name())));

    rig.slide("angle", 0.9);
    assert!(rig.viewer.swings.now().time < 0.2 && rig.viewer.swings.now().exact_angle > 2.5);
    rig.tap(Key::P);
    assert!(rig.viewer.report.time > scene_time);
}

#[test]
fn the_hair_bears_each_slider_at_either_end() {
    let labels = ["mass", "rest length", "damping", "iterations", "bending", "gravity y", "wind x"];
    for (label, share) in labels.into_iter().flat_map(|label| [(label, 0.01), (label, 0.99)]) {
        let mut rig = Rig::new(&format!("air_density = 1.2\n{HEAD}"));
        rig.slide(label, share);
        rig.run(20);
        assert_eq!(rig.viewer.report.errors, [""; 0], "{label}");
        let reach = 0.1 + 8.0 * rig.soft::<Hair>().style().segment_length.max(0.02);
        assert!(
            rig.soft::<Hair>().positions().all(|point| point.length() < 1.1 * reach),
            "{label}"
        );
    }
}

#[test]
fn a_value_that_the_engine_refuses_is_reported_and_not_applied() {
    let mut rig = Rig::new(HEAD);
    let mut tuning = rig.viewer.tuning.clone();
    tuning.hairs[0].1.mass = -1.0;
    rig.viewer.commands.push(Command::Tune(tuning));
    rig.run(3);
    assert!(rig.viewer.report.errors[0].contains("mass") && !rig.viewer.report.is_paused);
    assert_eq!(rig.soft::<Hair>().style().mass, 0.1);
}
