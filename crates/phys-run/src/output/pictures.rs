//! The pictures of `--frames png` and `--frames gif`.

use std::{fs, io, path::Path};

use anyhow::Result;
use phys_disk::{Streams, Unsynced};
use phys_render::{Film, Series};
use phys_scene::Scene;
use serde::{Deserialize, Serialize};

use super::folder::FRAMES;
use crate::options::Format;

pub(super) const FILM: &str = "frames/film.gif";

/// Unless the view has a size.
const FILM_SIZE: [u32; 2] = [640, 360];

/// What the pictures so far have settled. Only the leader's is kept up.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PicturesMark {
    #[serde(flatten)]
    series: Series,
    /// The view's size when the film began. A film keeps it, even if a resume sets another.
    film_size: Option<[u32; 2]>,
}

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

    /// Draws the moment of this `number`. Every rank calls it, and the leader writes.
    pub(super) fn take(
        &self,
        (scene, number): (&mut Scene, u64),
        (folder, streams): (&Path, &mut Streams),
        mark: &mut PicturesMark,
    ) -> Result<()> {
        let comm = scene.physics.comm().clone();
        // Only the leader knows how long the film is.
        let is_first =
            self.film.is_some() && comm.any(comm.is_leader() && streams.length(FILM) == 0);
        let film = self.film.filter(|film| is_first || film.shows(number));
        if !self.has_stills && film.is_none() {
            return Ok(());
        }
        let _span = tracing::info_span!("picture").entered();
        if is_first {
            mark.film_size = scene.view.size;
        }
        let shot = mark.series.shoot(scene)?;
        Ok(comm.lead(|| {
            let Some(shot) = shot else { return Ok(()) };
            let draw = |size| shot.draw(size).map_err(io::Error::other);
            fs::create_dir_all(folder.join(FRAMES))?;
            if self.has_stills {
                let image = draw(shot.size())?;
                let path = folder.join(FRAMES).join(format!("frame_{number:06}.png"));
                self.unsynced.replace(path, |file| image.write_png(file))?;
            }
            let Some(film) = film else { return Ok(()) };
            let image = draw(mark.film_size.unwrap_or(FILM_SIZE))?;
            streams.append(folder, FILM, Film::END, |file| {
                if is_first {
                    Film::write_start(&image, &mut *file)?;
                }
                film.write_frame(&image, number, file)
            })
        })?)
    }
}
