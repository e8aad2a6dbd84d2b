//! The panels round the scene.

mod idle;
mod legend;
mod notices;
mod pendulum;
mod readings;
mod transport;
mod tuning;
mod widgets;

use egui::{
    CentralPanel, Color32, Context, FontDefinitions, Panel, ScrollArea, Theme, Ui,
    style::ScrollStyle,
};

use crate::viewer::{View, Viewer};

/// In points.
const LEFT_WIDTH: f32 = 290.0;
const RIGHT_WIDTH: f32 = 240.0;
const LIST_HEIGHT: f32 = 720.0;

pub(crate) fn set_style(gui: &Context) {
    // kiss3d puts a proportional font in place of the monospaced one, which errors need to line up.
    gui.set_fonts(FontDefinitions::default());
    gui.set_theme(Theme::Dark);
    gui.all_styles_mut(|style| {
        style.spacing.slider_width = 110.0;
        style.spacing.combo_width = 150.0;
        style.spacing.combo_height = LIST_HEIGHT;
        style.spacing.default_area_size.y = LIST_HEIGHT;
        style.spacing.scroll = ScrollStyle::solid();
        style.spacing.interact_size.x = 72.0;
        style.interaction.selectable_labels = false;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
    });
}

pub(crate) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    side(Panel::left("settings").exact_size(LEFT_WIDTH), ui, |ui| {
        transport::show(ui, viewer);
        match viewer.view {
            View::Scene => {
                tuning::show(ui, viewer);
                notices::show_controls(ui);
            }
            View::Pendulum => pendulum::show_setup(ui, viewer),
        }
    });
    match viewer.view {
        View::Scene => {
            side(Panel::right("readings").exact_size(RIGHT_WIDTH), ui, |ui| {
                readings::show(ui, viewer);
            });
            let stage = ui.available_rect_before_wrap();
            viewer.set_stage(stage * ui.ctx().pixels_per_point());
            if let Some(legend) = &viewer.report.picture.legend {
                legend::show(ui.ctx(), stage, legend, viewer.report.time);
            }
            notices::show_errors(ui.ctx(), stage, &viewer.report.errors);
        }
        View::Pendulum => {
            CentralPanel::default_margins().show(ui, |ui| pendulum::show(ui, &viewer.swings));
        }
    }
}

fn side(panel: Panel, ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    panel.resizable(false).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space(6.0);
            contents(ui);
        });
    });
}
