//! A finished picture.

use std::io::{self, Write};

use phys_world::{InvalidValue, glam::DVec3, hecs::World};
use rayon::prelude::*;

use crate::{Camera, shade::Shader, stage::Stage};

const MAX_SIDE: u32 = 4096;

/// Each pixel is the mean of this many samples across and down, which smooths edges.
const SAMPLES: usize = 2;

const GAMMA: f64 = 2.2;

/// Rows of red, green and blue bytes, from the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    rgb: Vec<u8>,
}

/// Draws `world`, in the caller's rayon pool. Each side is from 1 to 4096 pixels.
pub fn render(
    world: &World,
    camera: &Camera,
    width: u32,
    height: u32,
) -> Result<Image, InvalidValue> {
    if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        return Err(InvalidValue::new(
            "each side of a picture",
            format!("from 1 to the limit of {MAX_SIDE}"),
            [width, height],
        ));
    }
    let stage = Stage::of(world);
    let shader = Shader::new(&stage, camera, [width, height].map(|side| side as usize * SAMPLES));
    let mut rgb = vec![0; 3 * width as usize * height as usize];
    rgb.par_chunks_mut(3 * width as usize).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_exact_mut(3).enumerate() {
            let samples = (0..SAMPLES * SAMPLES).map(|sample| {
                shader.colour(x * SAMPLES + sample % SAMPLES, y * SAMPLES + sample / SAMPLES)
            });
            let light = samples.sum::<DVec3>() / (SAMPLES * SAMPLES) as f64;
            pixel.copy_from_slice(
                &light.to_array().map(|channel| (channel.powf(1.0 / GAMMA) * 255.0).round() as u8),
            );
        }
    });
    Ok(Image { width, height, rgb })
}

impl Image {
    /// The width and height, in pixels.
    pub fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// Three bytes for each pixel.
    pub fn rgb(&self) -> &[u8] {
        &self.rgb
    }

    /// Writes the picture as a PNG file.
    pub fn write_png(&self, output: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(output, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgb)?;
        Ok(writer.finish()?)
    }
}
