//! What the colours of a picture mean.

use crate::Rgb;

/// A scale has about this many intervals, or fewer.
const INTERVALS: f64 = 5.0;

/// Values that differ by less than this share of their size count as one.
const SAME: f64 = 1e-9;

/// What the colours of a picture mean.
#[derive(Clone, Debug, PartialEq)]
pub enum Legend {
    /// A colour for each name.
    Names(Vec<(String, Rgb)>),
    /// The [`ramp`](crate::ramp), over a range of a quantity.
    Scale(Scale),
}

/// A range of a quantity, with round numbers at its ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scale {
    /// The quantity and its unit, such as `speed (m/s)`.
    pub title: String,
    /// The values at the two ends of the ramp. Those beyond take the colour of the end.
    pub range: [f64; 2],
    /// Evenly spaced values from the low end to the high, as text.
    pub labels: Vec<String>,
}

impl Scale {
    /// The least range of round steps that holds `low` and `high`.
    pub(crate) fn over(title: String, [mut low, mut high]: [f64; 2]) -> Self {
        let size = low.abs().max(high.abs());
        if size < f64::from(f32::MIN_POSITIVE) {
            [low, high] = [0.0, 1.0];
        } else if high - low <= SAME * size {
            [low, high] = [low - 0.5 * size, high + 0.5 * size];
        }
        let rough = (high - low) / INTERVALS * (1.0 - SAME);
        let decade = 10_f64.powf(rough.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade);
        let step = steps.find(|&step| step >= rough).unwrap_or(10.0 * decade);
        let first = (low / step + SAME).floor() as i64;
        let last = ((high / step - SAME).ceil() as i64).max(first + 1);
        let range = [first, last].map(|count| count as f64 * step);
        let size = range[0].abs().max(range[1].abs());
        let labels = (first..=last).map(|count| label(count as f64 * step, step, size)).collect();
        Self { title, range, labels }
    }

    /// How far up it `value` is: 0 at its low end, and 1 at its high end.
    pub(crate) fn share(&self, value: f64) -> f64 {
        (value - self.range[0]) / (self.range[1] - self.range[0])
    }
}

/// With just the digits that tell apart multiples of `step`, up to `size`.
fn label(value: f64, step: f64, size: f64) -> String {
    let exponent = |number: f64| (number.log10() + SAME).floor() as i32;
    if value == 0.0 {
        "0".to_owned()
    } else if (-3..6).contains(&exponent(size)) {
        format!("{value:.*}", (-exponent(step)).max(0) as usize)
    } else {
        format!("{value:.*e}", (exponent(size) - exponent(step)).max(0) as usize)
    }
}
