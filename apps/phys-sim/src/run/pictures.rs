//! The pictures of `--frames png` and `--frames gif`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use phys_render::{Film, Framing, render};
use phys_world::hecs::World;

use crate::{arguments::FrameFormat, sink::Sink};

pub(super) const FILM: &str = "film.gif";
const STILL_SIZE: (u32, u32) = (1280, 720);
const FILM_SIZE: (u32, u32) = (640, 360);

pub(super) struct Pictures {
    folder: PathBuf,
    framing: Framing,
    /// The number of the next still.
    still: Option<u64>,
    film: Option<(Film, Sink)>,
}

impl Pictures {
    pub(super) fn create(folder: &Path, formats: &[FrameFormat]) -> Result<Self> {
        let film = formats
            .contains(&FrameFormat::Gif)
            .then(|| Sink::create(folder.join(FILM)))
            .transpose()?;
        Ok(Self {
            folder: folder.to_owned(),
            framing: Framing::default(),
            still: formats.contains(&FrameFormat::Png).then_some(0),
            film: film.map(|sink| (Film::default(), sink)),
        })
    }

    pub(super) fn take(&mut self, world: &World, time: f64) -> Result<()> {
        if self.still.is_none() && !self.film.as_ref().is_some_and(|(film, _)| film.wants(time)) {
            return Ok(());
        }
        let _span = tracing::info_span!("picture").entered();
        self.framing.include(world);
        let draw = |(width, height)| {
            render(world, &self.framing.camera(f64::from(width) / f64::from(height)), width, height)
        };
        if let Some(number) = &mut self.still {
            let image = draw(STILL_SIZE)?;
            Sink::create(self.folder.join(format!("frame_{number:06}.png")))?
                .append(|file| image.write_png(file))?;
            *number += 1;
        }
        if let Some((film, sink)) = self.film.as_mut().filter(|(film, _)| film.wants(time)) {
            let image = draw(FILM_SIZE)?;
            sink.append(|file| film.add(&image, time, file))?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<()> {
        self.film.map_or(Ok(()), |(film, mut sink)| sink.append(|file| film.finish(file)))
    }
}
