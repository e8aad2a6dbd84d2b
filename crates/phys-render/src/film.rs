//! Pictures, one after another, as an animated GIF.

use std::io::{self, Write};

use gif::{Encoder, Frame, Repeat};

use crate::Image;

/// A GIF counts time in hundredths of a second, and viewers slow down any frame shorter than two.
const TICKS_PER_SECOND: f64 = 100.0;
const LEAST_TICKS: f64 = 3.0;
const LAST_TICKS: u16 = 100;

/// Colours are chosen from one pixel in this many.
const SAMPLING: i32 = 10;

/// A film that plays in real time, and loops. It holds only one frame, and writes the rest as it goes.
#[derive(Default)]
pub struct Film {
    /// The encoder, its last frame, which waits to learn how long it lasts, and that frame's tick.
    reel: Option<(Encoder<Vec<u8>>, Frame<'static>, f64)>,
}

impl Film {
    /// Whether a frame at `time` seconds would be far enough from the last one to be shown.
    pub fn wants(&self, time: f64) -> bool {
        self.reel.as_ref().is_none_or(|(_, _, last)| tick(time) >= last + LEAST_TICKS)
    }

    /// Adds a picture that appears at `time`. Give the same size and the same `output` each time.
    pub fn add(&mut self, image: &Image, time: f64, mut output: impl Write) -> io::Result<()> {
        let (width, height) = (image.size().0 as u16, image.size().1 as u16);
        let frame = Frame::from_rgb_speed(width, height, image.rgb(), SAMPLING);
        let Some((encoder, last, since)) = &mut self.reel else {
            let mut encoder =
                Encoder::new(Vec::new(), width, height, &[]).map_err(io::Error::other)?;
            encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
            self.reel = Some((encoder, frame, tick(time)));
            return Ok(());
        };
        last.delay = (tick(time) - *since).max(LEAST_TICKS) as u16;
        encoder.write_frame(last).map_err(io::Error::other)?;
        (*last, *since) = (frame, tick(time));
        output.write_all(&std::mem::take(encoder.get_mut()))
    }

    /// Writes the last frame, which is held for a second, and ends the file.
    pub fn finish(self, mut output: impl Write) -> io::Result<()> {
        let Some((mut encoder, last, _)) = self.reel else { return Ok(()) };
        encoder.write_frame(&Frame { delay: LAST_TICKS, ..last }).map_err(io::Error::other)?;
        output.write_all(&encoder.into_inner().map_err(io::Error::other)?)
    }
}

impl std::fmt::Debug for Film {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Film").finish_non_exhaustive()
    }
}

fn tick(time: f64) -> f64 {
    (time * TICKS_PER_SECOND).round()
}
