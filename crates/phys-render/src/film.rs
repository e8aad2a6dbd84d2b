//! Pictures, one after another, as an animated GIF.

use std::io::{self, Write};

use gif::{Encoder, Frame, Repeat};

use crate::Image;

/// A GIF counts time in hundredths of a second, and viewers slow down any frame shorter than two.
const TICKS_PER_SECOND: f64 = 100.0;
const LEAST_TICKS: f64 = 3.0;

/// Colours are chosen from one pixel in this many.
const SAMPLING: i32 = 10;

/// A film that plays in real time, and loops. Write its start, then its frames, then [`Self::END`].
#[derive(Clone, Copy, Debug)]
pub struct Film {
    interval: f64,
    /// One moment in this many is shown.
    stride: u64,
}

impl Film {
    /// The last bytes of a film.
    pub const END: &[u8] = b";";

    /// A film of moments that are `interval` seconds apart.
    pub fn new(interval: f64) -> Self {
        Self {
            interval,
            stride: ((LEAST_TICKS / (interval * TICKS_PER_SECOND)).ceil() as u64).max(1),
        }
    }

    /// Whether the moment of this `number` is shown. Some are not if they come too fast for a GIF.
    pub fn shows(&self, number: u64) -> bool {
        number.is_multiple_of(self.stride)
    }

    /// Writes the start of a film whose pictures have the size of `image`.
    pub fn write_start(image: &Image, mut output: impl Write) -> io::Result<()> {
        let mut encoder = encoder(image)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        output.write_all(encoder.get_ref())
    }

    /// Writes the moment of this `number`.
    pub fn write_frame(
        &self,
        image: &Image,
        number: u64,
        mut output: impl Write,
    ) -> io::Result<()> {
        let tick = |number: u64| (number as f64 * self.interval * TICKS_PER_SECOND).round();
        let delay = (tick(number.saturating_add(self.stride)) - tick(number)) as u16;
        let (mut encoder, (width, height)) = (encoder(image)?, image.size());
        encoder.get_mut().clear();
        let frame = Frame::from_rgb_speed(width as u16, height as u16, image.rgb(), SAMPLING);
        encoder.write_frame(&Frame { delay, ..frame }).map_err(io::Error::other)?;
        output.write_all(encoder.get_ref())
    }
}

fn encoder(image: &Image) -> io::Result<Encoder<Vec<u8>>> {
    Encoder::new(Vec::new(), image.size().0 as u16, image.size().1 as u16, &[])
        .map_err(io::Error::other)
}
