//! Colours, as bytes and as light.

use std::sync::LazyLock;

use glam::DVec3;

/// Red, green and blue, as a picture stores them.
pub type Rgb = [u8; 3];

const GAMMA: f64 = 2.2;

/// The table of bytes has this many entries, evenly spaced in the square root of the light.
const LEVELS: usize = 2048;

/// For what the legend does not cover.
pub(crate) const NEUTRAL: Rgb = [148, 148, 148];

/// Eleven even steps of viridis, whose lightness rises steadily.
const VIRIDIS: [Rgb; 11] = [
    [68, 1, 84],
    [72, 36, 117],
    [65, 68, 135],
    [53, 95, 141],
    [42, 120, 142],
    [33, 145, 140],
    [34, 168, 132],
    [68, 191, 112],
    [122, 209, 81],
    [189, 223, 38],
    [253, 231, 37],
];

/// The colour of a value that is `share` of the way up a legend's scale. It gets lighter all the way.
pub fn ramp(share: f64) -> Rgb {
    static COLOURS: LazyLock<[Rgb; 256]> = LazyLock::new(|| {
        let stops = VIRIDIS.map(|stop| DVec3::from_array(stop.map(f64::from)));
        let colour = |level: usize| blend(&stops, level as f64 / 255.0).round();
        std::array::from_fn(|level| colour(level).to_array().map(|channel| channel as u8))
    });
    // The cast saturates.
    COLOURS[usize::from((share * 255.0 + 0.5) as u8)]
}

/// The colour that is `share` of the way through `stops`.
pub(crate) fn blend(stops: &[DVec3], share: f64) -> DVec3 {
    let along = share * (stops.len() - 1) as f64;
    let stop = (along as usize).min(stops.len() - 2);
    stops[stop].lerp(stops[stop + 1], along - stop as f64)
}

#[inline]
pub(crate) fn to_light(colour: Rgb) -> DVec3 {
    static LIGHT: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| (byte as f64 / 255.0).powf(GAMMA)));
    let table = &*LIGHT;
    DVec3::from_array(colour.map(|byte| table[usize::from(byte)]))
}

#[inline]
pub(crate) fn to_bytes(light: DVec3) -> Rgb {
    const TOP: f32 = (LEVELS - 1) as f32;
    static BYTES: LazyLock<[u8; LEVELS]> = LazyLock::new(|| {
        let root = |level: usize| level as f64 / f64::from(TOP);
        std::array::from_fn(|level| (root(level).powf(2.0 / GAMMA) * 255.0).round() as u8)
    });
    let table = &*BYTES;
    let level = |channel: f64| ((channel as f32).sqrt() * TOP + 0.5) as u16;
    light.to_array().map(|channel| table[usize::from(level(channel)).min(LEVELS - 1)])
}
