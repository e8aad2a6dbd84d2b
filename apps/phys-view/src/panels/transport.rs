//! What is shown, and how its time runs.

use egui::{ComboBox, SliderClamping, Ui};
use phys_scene::BuiltIn;

use super::widgets::slider;
use crate::{
    controls::Shortcut,
    simulation::{Command, Origin},
    viewer::{View, Viewer},
};

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    ui.horizontal(|ui| {
        for (view, name) in [(View::Scene, "Scene"), (View::Pendulum, "Pendulum")] {
            if ui.selectable_label(viewer.view == view, name).clicked() {
                viewer.show(view);
            }
        }
    });
    ui.separator();
    let is_paused = match viewer.view {
        View::Scene => {
            pick_scene(ui, viewer);
            viewer.report.is_paused
        }
        View::Pendulum => viewer.swings.is_paused,
    };
    ui.horizontal(|ui| {
        let pause = (if is_paused { "Run" } else { "Pause" }, Shortcut::Pause);
        for (name, shortcut) in [pause, ("Step", Shortcut::Step), ("Reset", Shortcut::Reset)] {
            if ui.add_sized(ui.spacing().interact_size, egui::Button::new(name)).clicked() {
                viewer.take(shortcut);
            }
        }
    });
    let speed = slider("speed", &mut viewer.speed, 0.01..=10.0, " ×").logarithmic(true);
    if ui.add(speed.clamping(SliderClamping::Edits)).changed() {
        viewer.commands.push(Command::SetSpeed(viewer.speed));
    }
}

fn pick_scene(ui: &mut Ui, viewer: &mut Viewer) {
    let name = &viewer.report.name;
    ComboBox::from_label("scene").selected_text(name).truncate().show_ui(ui, |ui| {
        for &scene in BuiltIn::ALL {
            let entry = ui.selectable_label(scene.name() == name, scene.name());
            if entry.on_hover_text(scene.summary()).clicked() {
                viewer.commands.push(Command::Open(Origin::built_in(scene)));
            }
        }
    });
}
