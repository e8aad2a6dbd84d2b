//! What the colours of the scene mean.

use egui::{Align2, Area, Color32, Context, Frame, Id, Rect, Sense, TextStyle, Ui, pos2, vec2};
use phys_render::{Legend, Rgb, Scale, ramp};

/// In points.
const MARGIN: f32 = 8.0;
const SWATCH: f32 = 16.0;
const SCALE_HEIGHT: usize = 200;

/// It lies over the bottom right of the scene, clear of any errors, and the mouse passes through it.
pub(super) fn show(gui: &Context, stage: Rect, legend: &Legend, time: f64) {
    let corner = stage.shrink(MARGIN).right_bottom();
    let area = Area::new(Id::new("legend")).pivot(Align2::RIGHT_BOTTOM).fixed_pos(corner);
    area.interactable(false).fade_in(false).show(gui, |ui| {
        let frame = Frame::new().fill(ui.visuals().panel_fill).corner_radius(4.0);
        frame.inner_margin(MARGIN).show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.monospace(format!("t = {time:.3} s"));
            match legend {
                Legend::Names(names) => names.iter().for_each(|(name, own)| swatch(ui, name, *own)),
                Legend::Scale(scale) => bar(ui, scale),
            }
        });
    });
}

fn swatch(ui: &mut Ui, name: &str, own: Rgb) {
    ui.horizontal(|ui| {
        let (square, _) = ui.allocate_exact_size(vec2(SWATCH, SWATCH), Sense::empty());
        ui.painter().rect_filled(square, 2.0, colour(own));
        ui.label(name);
    });
}

fn bar(ui: &mut Ui, scale: &Scale) {
    ui.label(&scale.title);
    let (font, ink) = (TextStyle::Monospace.resolve(ui.style()), ui.visuals().text_color());
    let widest = scale.labels.iter().map(String::len).max().unwrap_or(0) as f32;
    let size = vec2(SWATCH + MARGIN + 0.6 * font.size * widest, SCALE_HEIGHT as f32 + 2.0 * MARGIN);
    let whole = ui.allocate_exact_size(size, Sense::empty()).0.shrink2(vec2(0.0, MARGIN));
    for step in 0..SCALE_HEIGHT {
        let top_left = pos2(whole.left(), whole.bottom() - 1.0 - step as f32);
        let own = colour(ramp(step as f64 / (SCALE_HEIGHT - 1) as f64));
        ui.painter().rect_filled(Rect::from_min_size(top_left, vec2(SWATCH, 1.5)), 0.0, own);
    }
    for (number, label) in scale.labels.iter().enumerate() {
        let level =
            whole.bottom() - whole.height() * number as f32 / (scale.labels.len() - 1) as f32;
        let start = pos2(whole.left() + SWATCH + MARGIN, level);
        ui.painter().text(start, Align2::LEFT_CENTER, label, font.clone(), ink);
    }
}

fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}
