//! The sliders and lists that change a running scene.

use egui::Ui;
use phys_world::{HairStyle, Integrator, Method, glam::DVec3};

use super::{
    idle::Idle,
    widgets::{choice, heading, slider, unless},
};
use crate::{
    simulation::{AIR_DENSITY, Command, Tuning},
    viewer::Viewer,
};

/// As `contact.model` has them.
const MODELS: [&str; 5] = ["impulse", "exact", "hertz", "hooke", "none"];

const SOLVERS: [(&str, Method); 3] = [
    ("relaxation", Method::Relaxation),
    ("explicit", Method::Explicit),
    ("implicit", Method::Implicit),
];

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let (before, tuning) = (viewer.tuning.clone(), &mut viewer.tuning);
    let idle = &Idle::of(viewer.report.contents, tuning, &viewer.report.model);
    for (name, style) in &mut tuning.hairs {
        heading(ui, &format!("Hair: {name}"));
        hair(ui, style, idle);
    }
    heading(ui, "Surroundings");
    surroundings(ui, tuning, idle);
    heading(ui, "Methods");
    methods(ui, tuning, idle);
    let model = unless(ui, idle.model, |ui| {
        choice(ui, "contact model", &viewer.report.model, MODELS.map(|name| (name, name)))
    });
    if *tuning != before {
        viewer.commands.push(Command::Tune(tuning.clone()));
    }
    viewer.commands.extend(model.map(Command::SetModel));
}

fn hair(ui: &mut Ui, style: &mut HairStyle, idle: &Idle) {
    ui.add(slider("hairs", &mut style.strands, 10..=50_000, "").logarithmic(true));
    unless(ui, idle.hair_mass(style), |ui| {
        ui.add(slider("mass", &mut style.mass, 1e-3..=10.0, " kg").logarithmic(true))
            .on_hover_text("Of all the hair. It tells against the air and against bending.");
    });
    ui.add(slider("rest length", &mut style.segment_length, 1e-3..=0.05, " m").logarithmic(true))
        .on_hover_text(format!("Of each of the {} segments of a hair.", style.segments));
    ui.add(slider("damping", &mut style.drag, 0.0..=20.0, " /s"));
    unless(ui, idle.iterations(style), |ui| {
        ui.add(slider("iterations", &mut style.iterations, 1..=16, ""))
    });
    let bending = slider("bending", &mut style.bending, 0.0..=1e-4, " N·m²");
    ui.add(bending.logarithmic(true).smallest_positive(1e-10));
}

fn surroundings(ui: &mut Ui, tuning: &mut Tuning, idle: &Idle) {
    unless(ui, idle.forces, |ui| {
        ui.add(slider("gravity y", &mut tuning.gravity.y, -30.0..=30.0, " m/s²"))
    });
    let was_still = tuning.wind == DVec3::ZERO;
    unless(ui, idle.wind, |ui| {
        ui.add(slider("wind x", &mut tuning.wind.x, -15.0..=15.0, " m/s"));
        ui.add(slider("wind z", &mut tuning.wind.z, -15.0..=15.0, " m/s"));
    });
    // As in a scene file, a wind brings air with it.
    if was_still && tuning.wind != DVec3::ZERO && tuning.air_density == 0.0 {
        tuning.air_density = AIR_DENSITY;
    }
    unless(ui, idle.forces, |ui| {
        ui.add(slider("drag", &mut tuning.drag, 0.0..=10.0, " /s"))
            .on_hover_text("Pulls everything towards the speed of the wind.");
    });
    unless(ui, idle.air_density, |ui| {
        ui.add(slider("air density", &mut tuning.air_density, 0.0..=5.0, " kg/m³"))
            .on_hover_text("Air presses on cloth and hair.");
    });
}

fn methods(ui: &mut Ui, tuning: &mut Tuning, idle: &Idle) {
    let integrators = Integrator::ALL.iter().map(|&method| (method.name(), method));
    let current = tuning.integrator;
    let picked =
        unless(ui, idle.integrator, |ui| choice(ui, "integrator", current.name(), integrators));
    tuning.integrator = picked.unwrap_or(current);
    for (name, method) in &mut tuning.solvers {
        solver(ui, name, method, SOLVERS);
    }
    for (name, style) in &mut tuning.hairs {
        let offered = SOLVERS.into_iter().filter(|solver| solver.1 != Method::Explicit);
        solver(ui, name, &mut style.method, offered);
    }
}

fn solver(
    ui: &mut Ui,
    name: &str,
    method: &mut Method,
    offered: impl IntoIterator<Item = (&'static str, Method)>,
) {
    let current = SOLVERS.iter().find(|solver| solver.1 == *method);
    let current = current.map_or("other", |solver| solver.0);
    *method = choice(ui, &format!("solver: {name}"), current, offered).unwrap_or(*method);
}
