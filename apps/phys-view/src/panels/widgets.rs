//! The few kinds of widget that the panels are made of.

use std::ops::RangeInclusive;

use egui::{Color32, ComboBox, Slider, SliderClamping, Ui, emath::Numeric};
use egui_plot::{AxisHints, Plot};

/// For the curves of a plot.
pub(super) const INKS: [Color32; 6] = [
    Color32::from_rgb(240, 100, 90),
    Color32::from_rgb(90, 170, 250),
    Color32::from_rgb(245, 200, 70),
    Color32::from_rgb(110, 205, 120),
    Color32::from_rgb(200, 135, 240),
    Color32::from_rgb(80, 215, 210),
];

pub(super) fn heading(ui: &mut Ui, text: &str) {
    ui.separator();
    ui.strong(text);
}

/// Adds controls that are greyed out if there is a reason why they are `idle`, which a hover shows.
pub(super) fn unless<T>(ui: &mut Ui, idle: Option<&str>, add: impl FnOnce(&mut Ui) -> T) -> T {
    let added = ui.add_enabled_ui(idle.is_none(), add);
    if let Some(reason) = idle.filter(|_| ui.rect_contains_pointer(added.response.rect)) {
        added.response.show_tooltip_text(reason);
    }
    added.inner
}

/// A scene may start outside the range, and a value that is typed may go outside it too.
pub(super) fn slider<'a, T: Numeric>(
    label: &str,
    value: &'a mut T,
    range: RangeInclusive<T>,
    unit: &str,
) -> Slider<'a> {
    let slider = Slider::new(value, range).clamping(SliderClamping::Never);
    slider
        .update_while_editing(false)
        .custom_formatter(|value, _| brief(value))
        .suffix(unit)
        .text(label)
}

/// Four significant digits at most, or a whole number.
pub(super) fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match value.abs() {
        1e3..1e7 => format!("{value:.0}"),
        0.0 | 1e-3..1e3 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// A list that drops down. It returns what was picked from it.
pub(super) fn choice<T>(
    ui: &mut Ui,
    label: &str,
    current: &str,
    options: impl IntoIterator<Item = (&'static str, T)>,
) -> Option<T> {
    let mut picked = None;
    ComboBox::from_label(label).selected_text(current).show_ui(ui, |ui| {
        for (name, option) in options {
            if ui.selectable_label(name == current, name).clicked() {
                picked = Some(option);
            }
        }
    });
    picked
}

/// A plot against time that follows its data.
pub(super) fn live_plot<'a>(name: &str, height: f32) -> Plot<'a> {
    Plot::new(name)
        .height(height)
        .custom_x_axes(vec![AxisHints::new_x().label_spacing(20.0..=30.0)])
        .custom_y_axes(vec![
            AxisHints::new_y().label_spacing(12.0..=16.0).formatter(|mark, _| brief(mark.value)),
        ])
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
}
