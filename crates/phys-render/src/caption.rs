//! Draws the legend and the time over a picture.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::{Image, Legend, Rgb, Scale, ramp};

const INK: Rgb = [24, 26, 30];
const PAPER: Rgb = [255; 3];
const PAPER_OPACITY: u8 = 200;

/// A longer name loses its end.
const LONGEST_NAME: usize = 20;

/// The height of a scale, in lines of text.
const SCALE_LINES: usize = 11;

/// The characters in the widest title, for which a camera leaves room.
const TITLE: usize = 11;

#[derive(Clone, Copy)]
struct Font {
    raster: RasterHeight,
    /// Each pixel of the raster is a square with this side.
    zoom: usize,
}

impl Font {
    fn for_size([width, height]: [u32; 2]) -> Self {
        let (raster, zoom) = match height.min(width) {
            ..540 => (RasterHeight::Size16, 1),
            540..1000 => (RasterHeight::Size20, 1),
            1000..1800 => (RasterHeight::Size32, 1),
            side => (RasterHeight::Size32, side as usize / 900),
        };
        Self { raster, zoom }
    }

    fn line(self) -> usize {
        self.raster.val() * self.zoom
    }

    fn advance(self) -> usize {
        get_raster_width(FontWeight::Regular, self.raster) * self.zoom
    }

    /// Between a panel and its contents, and between it and the edge of the picture.
    fn margin(self) -> usize {
        self.line() / 2
    }
}

/// The pixels that a legend usually takes from the right side of a picture of this size.
pub(crate) fn width(size: [u32; 2]) -> usize {
    let font = Font::for_size(size);
    TITLE * font.advance() + 3 * font.margin()
}

/// Puts them in the top right corner. What does not fit in a small picture is left out.
pub(crate) fn draw(image: &mut Image, legend: &Legend, time: f64) {
    let font = Font::for_size(image.size().into());
    let mut pen = Pen { image, font };
    let time = format!("t = {} s", significant(time));
    match legend {
        Legend::Names(names) => pen.names(&time, names),
        Legend::Scale(scale) => pen.scale(&time, scale),
    }
}

/// Four digits, with the zeros at the end, so that the text keeps still in a film.
fn significant(time: f64) -> String {
    match time {
        0.0 | 0.1..10.0 => format!("{time:.3}"),
        10.0..1e6 => format!("{time:.*}", 3_usize.saturating_sub(time.log10() as usize)),
        0.001..0.1 => format!("{time:.4}"),
        _ => format!("{time:.2e}"),
    }
}

struct Pen<'a> {
    image: &'a mut Image,
    font: Font,
}

impl Pen<'_> {
    /// How many lines of text there is room for in a panel.
    fn room(&self) -> usize {
        (self.image.size().1 as usize).saturating_sub(4 * self.font.margin()) / self.font.line()
    }

    fn names(&mut self, time: &str, names: &[(String, Rgb)]) {
        let shorten = |name: &str| match name.len() > LONGEST_NAME {
            true => format!("{name:.*}..", LONGEST_NAME - 2),
            false => name.to_owned(),
        };
        let shown = names.iter().take(self.room().saturating_sub(1));
        let names: Vec<_> = shown.map(|(name, colour)| (shorten(name), *colour)).collect();
        let widest = names.iter().map(|(name, _)| name.len() + 3).max().unwrap_or(0);
        let Some([left, top]) = self.panel(time, widest, 1 + names.len()) else { return };
        let (line, advance) = (self.font.line(), self.font.advance());
        for (number, (name, colour)) in names.iter().enumerate() {
            let top = top + (1 + number) * line;
            self.fill([left, top + line / 8], [2 * advance, line * 3 / 4], *colour, u8::MAX);
            self.write([left + 3 * advance, top], name);
        }
    }

    fn scale(&mut self, time: &str, scale: &Scale) {
        let lines = self.room().saturating_sub(3).min(SCALE_LINES);
        if lines == 0 {
            return;
        }
        let widest = scale.labels.iter().map(|label| label.len() + 3).max().unwrap_or(0);
        let Some([left, top]) = self.panel(time, widest.max(TITLE), lines + 3) else { return };
        let (line, advance, zoom) = (self.font.line(), self.font.advance(), self.font.zoom);
        self.write([left, top + line], &scale.title);
        let (height, bottom) = (lines * line, top + (lines + 2) * line + line * 2 / 3);
        for step in 0..=height {
            let colour = ramp(step as f64 / height as f64);
            self.fill([left, bottom - step], [2 * advance, 1], colour, u8::MAX);
        }
        let intervals = scale.labels.len() - 1;
        for (number, label) in scale.labels.iter().enumerate() {
            if intervals <= lines || number % intervals == 0 {
                let level = bottom - number * height / intervals;
                self.fill([left + 2 * advance, level], [advance / 2, zoom], INK, u8::MAX);
                self.write([left + 3 * advance, level - line / 2], label);
            }
        }
    }

    /// Clears room for so many characters and lines, of which the first is `time`, and returns its
    /// corner. It does nothing if that would take more than half of the picture's width.
    fn panel(&mut self, time: &str, characters: usize, lines: usize) -> Option<[usize; 2]> {
        let (margin, picture) = (self.font.margin(), self.image.size().0 as usize);
        let width = characters.max(time.len()) * self.font.advance() + 2 * margin;
        if 2 * width > picture || lines > self.room() {
            return None;
        }
        let left = picture - width - margin;
        let height = lines * self.font.line() + 2 * margin;
        self.fill([left, margin], [width, height], PAPER, PAPER_OPACITY);
        let corner = [left + margin, 2 * margin];
        self.write(corner, time);
        Some(corner)
    }

    fn write(&mut self, [left, top]: [usize; 2], text: &str) {
        let (font, zoom) = (self.font, self.font.zoom);
        let glyphs =
            text.chars().map(|letter| get_raster(letter, FontWeight::Regular, font.raster));
        for (number, glyph) in glyphs.flatten().enumerate() {
            for (y, row) in glyph.rows().enumerate() {
                for (x, &opacity) in row.iter().enumerate() {
                    let corner = [left + number * font.advance() + x * zoom, top + y * zoom];
                    self.fill(corner, [zoom; 2], INK, opacity);
                }
            }
        }
    }

    fn fill(&mut self, [left, top]: [usize; 2], size: [usize; 2], colour: Rgb, opacity: u8) {
        for y in top..top + size[1] {
            (left..left + size[0]).for_each(|x| self.image.blend([x, y], colour, opacity));
        }
    }
}
