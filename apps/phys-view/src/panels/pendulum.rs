//! The pendulum view: a pendulum for each integrator, and plots of their angles and energies.

use egui::{Align2, Color32, FontId, Rect, Sense, SliderClamping, Stroke, Ui, Vec2, vec2};
use egui_plot::{Corner, Legend, Line, LineStyle, PlotPoints};
use phys_world::Integrator;

use super::{
    readings,
    widgets::{INKS, brief, heading, live_plot, slider},
};
use crate::{
    swings::{Moment, Swings},
    viewer::Viewer,
};

const EXACT: Color32 = Color32::from_gray(225);

/// The share of the height that the row of pendulums takes.
const ROW_SHARE: f32 = 0.28;

/// In points: the height of a line of text.
const LINE: f32 = 18.0;

pub(super) fn show_setup(ui: &mut Ui, viewer: &mut Viewer) {
    heading(ui, "Pendulum");
    let (before, setup) = (viewer.swings.setup, &mut viewer.swings.setup);
    let sliders = [
        slider("angle", &mut setup.degrees, 1.0..=179.0, "°"),
        slider("length", &mut setup.length, 0.1..=10.0, " m").logarithmic(true),
        slider("time step", &mut setup.dt, 1e-4..=0.2, " s").logarithmic(true),
    ];
    for slider in sliders {
        ui.add(slider.clamping(SliderClamping::Edits));
    }
    if *setup != before {
        viewer.swings.restart();
    }
    ui.separator();
    readings::frame_rate(ui, viewer);
    ui.label("The white ring is the exact solution. Click a name in a plot to hide its curve.");
    ui.label("Space pauses, N steps, R resets and P goes back to the scene.");
}

pub(super) fn show(ui: &mut Ui, swings: &Swings) {
    draw_row(ui, &swings.now());
    ui.separator();
    let height = (0.5 * ui.available_height() - 1.5 * LINE).max(LINE);
    let legend = Legend::default().position(Corner::LeftTop).follow_insertion_order(true);
    let curve = |name: &str, value: &dyn Fn(&Moment) -> f64| {
        let points = swings.history.iter().map(|moment| [moment.time, value(moment)]);
        Line::new(name, points.collect::<PlotPoints<'_>>())
    };

    ui.strong("Angle in degrees, against time in s");
    live_plot("angles", height).legend(legend.clone()).show(ui, |plot| {
        for (index, name, ink) in methods() {
            plot.line(curve(name, &|moment| wrapped_degrees(moment.angles[index])).color(ink));
        }
        let exact = curve("exact", &|moment| moment.exact_angle.to_degrees());
        plot.line(exact.color(EXACT).style(LineStyle::dashed_loose()));
    });
    ui.strong("Energy gained in percent, against time in s");
    live_plot("energies", height).legend(legend).show(ui, |plot| {
        for (index, name, ink) in methods() {
            plot.line(curve(name, &|moment| 100.0 * moment.energy_errors[index]).color(ink));
        }
    });
}

fn methods() -> impl Iterator<Item = (usize, &'static str, Color32)> {
    let inked = Integrator::ALL.iter().zip(INKS.into_iter().cycle());
    inked.enumerate().map(|(index, (method, ink))| (index, method.name(), ink))
}

/// A pendulum that goes over the top would soon flatten all the others' curves.
fn wrapped_degrees(angle: f64) -> f64 {
    (angle.to_degrees() + 180.0).rem_euclid(360.0) - 180.0
}

fn draw_row(ui: &mut Ui, now: &Moment) {
    let size = ui.available_size() * vec2(1.0, ROW_SHARE);
    let (row, painter) = ui.allocate_painter(size, Sense::hover());
    let cell = size / vec2(Integrator::ALL.len() as f32, 1.0);
    for (index, name, ink) in methods() {
        let cell = Rect::from_min_size(row.rect.min + Vec2::X * cell.x * index as f32, cell);
        let reach = (0.42 * cell.width().min(cell.height() - 2.0 * LINE)).max(0.0);
        let (pivot, radius) = (cell.center(), 0.12 * reach);
        let bob = |angle: f64| pivot + reach * vec2(angle.sin() as f32, angle.cos() as f32);
        let faint = Stroke::new(1.0, Color32::from_gray(60));
        painter.circle_stroke(pivot, reach, faint);
        painter.line_segment([pivot, bob(now.exact_angle)], faint);
        painter.line_segment([pivot, bob(now.angles[index])], Stroke::new(2.0, ink));
        painter.circle_filled(bob(now.angles[index]), radius, ink);
        painter.circle_stroke(bob(now.exact_angle), 1.4 * radius, Stroke::new(1.5, EXACT));

        let font = FontId::proportional(0.75 * LINE);
        let energy = format!("energy {} %", brief(100.0 * now.energy_errors[index]));
        painter.text(cell.center_top(), Align2::CENTER_TOP, name, font.clone(), ink);
        painter.text(cell.center_bottom(), Align2::CENTER_BOTTOM, energy, font, ink);
    }
}
