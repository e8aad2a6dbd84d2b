//! The frame rate, what a step costs, and the energy.

use egui::{Align, Layout, Ui};
use egui_plot::{Line, PlotPoints};
use phys_world::Energy;

use super::widgets::{INKS, heading, live_plot};
use crate::{simulation::Readings, viewer::Viewer};

const PLOT_HEIGHT: f32 = 200.0;

type Part = fn(&Energy) -> f64;

const ENERGIES: [(&str, Part); 4] = [
    ("kinetic", |energy| energy.kinetic),
    ("potential", |energy| energy.potential),
    ("elastic", |energy| energy.elastic),
    ("total", Energy::total),
];

pub(super) fn show(ui: &mut Ui, viewer: &Viewer) {
    let (report, readings) = (&viewer.report, &viewer.report.readings);
    frame_rate(ui, viewer);
    row(ui, "time", format!("{:.2} s", report.time));
    let pace = format!("{:.2} × real time", readings.pace);
    row(ui, "pace", if report.is_paused { "paused".to_owned() } else { pace });
    row(ui, "bodies", readings.latest.bodies.to_string());
    row(ui, "points", readings.latest.points.to_string());
    row(ui, "contacts", readings.latest.contacts.to_string());
    row(ui, "substeps", readings.substeps.to_string());

    heading(ui, "Energy in J, against time in s");
    plot_energy(ui, readings);

    heading(ui, &format!("Step: {}", milliseconds(readings.step)));
    for &(stage, seconds) in &readings.stages {
        row(ui, stage, milliseconds(seconds));
    }
}

pub(super) fn frame_rate(ui: &mut Ui, viewer: &Viewer) {
    ui.heading(format!("{:.1} frames/s", viewer.frame_rate.per_second));
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.2} ms", 1e3 * seconds)
}

fn row(ui: &mut Ui, name: &str, value: String) {
    ui.horizontal(|ui| {
        ui.label(name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(value));
    });
}

fn plot_energy(ui: &mut Ui, readings: &Readings) {
    live_plot("energy", PLOT_HEIGHT).show(ui, |plot| {
        for ((name, part), ink) in ENERGIES.into_iter().zip(INKS) {
            let points = readings.energies.iter().map(|(time, energy)| [*time, part(energy)]);
            plot.line(Line::new(name, points.collect::<PlotPoints<'_>>()).color(ink));
        }
    });
    // A legend inside so small a plot would hide it.
    ui.horizontal(|ui| {
        for ((name, _), ink) in ENERGIES.into_iter().zip(INKS) {
            ui.colored_label(ink, name);
        }
    });
}
