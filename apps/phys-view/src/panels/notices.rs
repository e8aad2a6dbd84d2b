//! The list of controls, and errors.

use egui::{Area, Color32, Context, Frame, Grid, Id, Rect, RichText, Ui};

use super::widgets::heading;
use crate::controls::HELP;

/// In points.
const MARGIN: f32 = 8.0;

const ALARM: Color32 = Color32::from_rgb(110, 25, 25);

pub(super) fn show_controls(ui: &mut Ui) {
    heading(ui, "Controls");
    Grid::new("controls").show(ui, |ui| {
        for (input, effect) in HELP {
            ui.strong(input);
            ui.label(effect);
            ui.end_row();
        }
    });
}

/// They lie over the top of the scene, and the mouse passes through them.
pub(super) fn show_errors(gui: &Context, stage: Rect, errors: &[String]) {
    let width = stage.width() - 4.0 * MARGIN;
    if errors.is_empty() || width <= 0.0 {
        return;
    }
    let area = Area::new(Id::new("errors")).fixed_pos(stage.shrink(MARGIN).min);
    area.interactable(false).fade_in(false).show(gui, |ui| {
        Frame::new().fill(ALARM).corner_radius(4.0).inner_margin(MARGIN).show(ui, |ui| {
            ui.set_width(width);
            for error in errors {
                ui.label(RichText::new(error).monospace().color(Color32::WHITE));
            }
        });
    });
}
