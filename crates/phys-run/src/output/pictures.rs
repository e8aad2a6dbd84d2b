//! The pictures of `--frames png` and `--frames gif`.

use std::{fs, path::Path};

use anyhow::Result;
use phys_disk::{Streams, Unsynced};
use phys_render::{Film, Framing, render};
use phys_world::{glam::DVec3, hecs::World};

use super::folder::FRAMES;
use crate::options::Format;

pub(super) const FILM: &str = "frames/film.gif";
const STILL_SIZE: (u32, u32) = (1280, 720);
const FILM_SIZE: (u32, u32) = (640, 360);

pub(super) struct Pictures {
    has_stills: bool,
    film: Option<Film>,
    unsynced: Unsynced,
}

impl Pictures {
    pub(super) fn new(formats: &[Format], interval: f64, unsynced: Unsynced) -> Self {
        Self {
            has_stills: formats.contains(&Format::Png),
            film: formats.contains(&Format::Gif).then(|| Film::new(interval)),
            unsynced,
        }
    }

    /// `bounds` is what earlier pictures have shown, and grows.
    pub(super) fn take(
        &self,
        (world, number): (&World, u64),
        (folder, streams): (&Path, &mut Streams),
        bounds: &mut Option<(DVec3, DVec3)>,
    ) -> Result<()> {
        let is_first = streams.length(FILM) == 0;
        let film = self.film.filter(|film| is_first || film.shows(number));
        if !self.has_stills && film.is_none() {
            return Ok(());
        }
        let _span = tracing::info_span!("picture").entered();
        let mut framing = bounds.map(Framing::around).unwrap_or_default();
        framing.include(world);
        *bounds = Some(framing.bounds());
        let draw = |(width, height)| {
            render(world, &framing.camera(f64::from(width) / f64::from(height)), width, height)
        };
        fs::create_dir_all(folder.join(FRAMES))?;
        if self.has_stills {
            let (image, path) =
                (draw(STILL_SIZE)?, folder.join(FRAMES).join(format!("frame_{number:06}.png")));
            self.unsynced.replace(path, |file| image.write_png(file))?;
        }
        if let Some(film) = film {
            let image = draw(FILM_SIZE)?;
            streams.append(folder, FILM, Film::END, |file| {
                if is_first {
                    Film::write_start(&image, &mut *file)?;
                }
                film.write_frame(&image, number, file)
            })?;
        }
        Ok(())
    }
}
