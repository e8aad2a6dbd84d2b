//! A finished picture, and how samples become its pixels.

use std::io::{self, Write};

use glam::{DVec2, DVec3};
use phys_scene::View;
use phys_world::{InvalidValue, hecs::World};
use rayon::prelude::*;

use crate::{
    Camera, Rgb,
    lens::Lens,
    paint::to_bytes,
    raster::{BAND_ROWS, Band, Item, Kind, Layer},
    shade::{SKY, Shader},
    stage::Stage,
};

/// Each pixel has two samples across and two down, which smooths edges. These are their places in it.
const SAMPLES: [DVec2; 4] =
    [DVec2::new(0.5, 0.5), DVec2::new(1.5, 0.5), DVec2::new(0.5, 1.5), DVec2::new(1.5, 1.5)];

const OPAQUE: [Kind; 6] = [Kind::Body, Kind::Facet, Kind::Rope, Kind::Hair, Kind::Link, Kind::Wall];

/// How much a mesh hides of a body or a deformable. It hides all of a wall, and of the sky.
const MESH_OPACITY: f64 = 0.3;

/// Rows of red, green and blue bytes, from the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<Rgb>,
}

/// Draws `world`, in the caller's rayon pool. Each side is from 1 to 4096 pixels.
pub fn render(
    world: &World,
    camera: &Camera,
    width: u32,
    height: u32,
) -> Result<Image, InvalidValue> {
    Image::of(&Stage::of(world, None), camera, [width, height], false)
}

impl Image {
    /// With `is_plain`, bodies have no patches.
    pub(crate) fn of(
        stage: &Stage,
        camera: &Camera,
        size: [u32; 2],
        is_plain: bool,
    ) -> Result<Self, InvalidValue> {
        let [width, height] = View::check_size(size)?.map(|side| side as usize);
        let lens = Lens::new(camera, [2 * width, 2 * height]);
        let shader = Shader::new(stage, camera, &lens, is_plain);
        let opaque = Layer::new(stage, &lens, &OPAQUE);
        let meshes = Layer::new(stage, &lens, &[Kind::Mesh]);
        let mut pixels = vec![[0; 3]; width * height];
        let bands = pixels.par_chunks_mut(width * BAND_ROWS / 2).enumerate();
        bands.for_each_init(<[Band; 2]>::default, |[behind, in_front], (number, pixels)| {
            behind.clear(&lens, number);
            opaque.draw(behind);
            let in_front = (!meshes.is_empty_in(number)).then(|| {
                in_front.lay_over(behind);
                meshes.draw(in_front);
                &*in_front
            });
            let samples = Samples { shader: &shader, behind, in_front, top: number * BAND_ROWS };
            for (row, pixels) in pixels.chunks_mut(width).enumerate() {
                samples.resolve(2 * row, pixels);
            }
        });
        Ok(Self { width: size[0], height: size[1], pixels })
    }

    /// The width and height, in pixels.
    pub fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// Three bytes for each pixel.
    pub fn rgb(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    /// Lays `colour` over a pixel, if the picture has it. An `opacity` of 255 hides what was there.
    pub(crate) fn blend(&mut self, [x, y]: [usize; 2], colour: Rgb, opacity: u8) {
        if x < self.width as usize && y < self.height as usize {
            let (pixel, opacity) = (&mut self.pixels[y * self.width as usize + x], opacity as u32);
            for (old, new) in pixel.iter_mut().zip(colour) {
                *old = ((u32::from(*old) * (255 - opacity) + u32::from(new) * opacity) / 255) as u8;
            }
        }
    }

    /// Writes the picture as a PNG file.
    pub fn write_png(&self, output: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(output, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        // Tighter compression takes longer than drawing does.
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.rgb())?;
        Ok(writer.finish()?)
    }
}

/// What the samples of one band see.
struct Samples<'a> {
    shader: &'a Shader<'a>,
    behind: &'a Band<'a>,
    /// The meshes, if the band has any.
    in_front: Option<&'a Band<'a>>,
    /// The band's first row.
    top: usize,
}

impl Samples<'_> {
    /// Fills a row of pixels from the band's `row` of samples and the next.
    fn resolve(&self, row: usize, pixels: &mut [Rgb]) {
        let sky = to_bytes(SKY);
        for (column, pixel) in (0..).step_by(2).zip(pixels) {
            let corner = DVec2::new(column as f64, (self.top + row) as f64);
            let (items, depths) = self.behind.square(column, row);
            let meshes = self.in_front.map(|band| band.square(column, row));
            *pixel = match meshes.filter(|(meshes, _)| *meshes != [Item::SKY; 4]) {
                None if items == [Item::SKY; 4] => sky,
                None if items == [items[0]; 4] => to_bytes(self.whole(corner, items[0], depths)),
                None => to_bytes(self.mix(corner, items, depths, [0.25; 4])),
                Some((meshes, mesh_depths)) => {
                    let hidden: [f64; 4] = std::array::from_fn(|at| match items[at].kind() {
                        _ if meshes[at] == Item::SKY => 0.0,
                        Kind::Wall | Kind::Sky => 0.25,
                        _ => 0.25 * MESH_OPACITY,
                    });
                    let behind = self.mix(corner, items, depths, hidden.map(|share| 0.25 - share));
                    to_bytes(behind + self.mix(corner, meshes, mesh_depths, hidden))
                }
            };
        }
    }

    #[inline(always)]
    fn has_edge_near(&self, item: Item, place: DVec2, depth: f64) -> bool {
        self.shader.has_edge_near(item, &self.behind.pieces, place, depth)
    }

    #[inline(always)]
    fn colour(&self, item: Item, place: DVec2, depth: f64) -> DVec3 {
        self.shader.colour(item, &self.behind.pieces, place, depth)
    }

    /// [`Self::mix`], for the many pixels that one thing fills.
    #[inline]
    fn whole(&self, corner: DVec2, item: Item, depths: [f32; 4]) -> DVec3 {
        let depth = 0.25 * depths.into_iter().map(f64::from).sum::<f64>();
        if self.has_edge_near(item, corner + 1.0, depth) {
            return self.mix(corner, [item; 4], depths, [0.25; 4]);
        }
        self.colour(item, corner + 1.0, depth)
    }

    /// The weighted sum of the colours at a pixel's samples. Each thing is shaded once, at the
    /// middle of the samples that see it.
    #[inline]
    fn mix(
        &self,
        corner: DVec2,
        items: [Item; 4],
        depths: [f32; 4],
        mut weights: [f64; 4],
    ) -> DVec3 {
        let mut light = DVec3::ZERO;
        for (first, item) in items.into_iter().enumerate() {
            if weights[first] == 0.0 {
                continue;
            }
            let own: [f64; 4] =
                std::array::from_fn(|at| if items[at] == item { weights[at] } else { 0.0 });
            let (mut weight, mut middle) = (0.0, DVec3::ZERO);
            for at in (first..4).filter(|&at| own[at] > 0.0) {
                weights[at] = 0.0;
                weight += own[at];
                middle += SAMPLES[at].extend(depths[at].into()) * own[at];
            }
            let middle = middle * weight.recip();
            let (place, depth) = (corner + middle.truncate(), middle.z);
            if !self.has_edge_near(item, place, depth) {
                light += self.colour(item, place, depth) * weight;
                continue;
            }
            for at in (first..4).filter(|&at| own[at] > 0.0) {
                light += self.colour(item, corner + SAMPLES[at], depths[at].into()) * own[at];
            }
        }
        light
    }
}
