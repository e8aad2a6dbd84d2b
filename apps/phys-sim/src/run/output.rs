//! The folder of `--out`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use phys_core::tolerance;
use phys_render::{Framing, render};
use phys_scene::{Scene, Source};

use super::{summary::Summary, tables};
use crate::{
    arguments::{FrameFormat, RunOptions},
    sink::Sink,
};

const FRAME_SIZE: (u32, u32) = (1280, 720);
const FRAMES: &str = "frames";
const FINAL: &str = "final.csv";
const IMPACTS: &str = "impacts.csv";
const SUMMARY: &str = "summary.json";

pub(super) struct Output {
    folder: PathBuf,
    every: Option<f64>,
    stats: Sink,
    impacts: Option<Sink>,
    /// The camera's framing and the number of the next frame.
    pictures: Option<(Framing, u64)>,
}

impl Output {
    pub(super) fn create(folder: &Path, options: &RunOptions) -> Result<Self> {
        let pictures = options.frames.contains(&FrameFormat::Png).then(Default::default);
        let deepest = if pictures.is_some() { folder.join(FRAMES) } else { folder.to_owned() };
        fs::create_dir_all(&deepest)
            .with_context(|| format!("cannot make the folder {deepest:?}"))?;
        remove_earlier_run(folder)
            .with_context(|| format!("cannot clear the earlier run from {folder:?}"))?;
        Ok(Self {
            folder: folder.to_owned(),
            every: options.every,
            stats: Sink::with_header(folder.join("stats.csv"), tables::STATS_HEADER)?,
            impacts: options
                .impacts
                .then(|| Sink::with_header(folder.join(IMPACTS), tables::IMPACTS_HEADER))
                .transpose()?,
            pictures,
        })
    }

    /// Writes what is due after `steps` steps. The first and the last moment are always due.
    pub(super) fn record(&mut self, scene: &mut Scene, steps: u64, is_an_end: bool) -> Result<()> {
        if let Some(sink) = &mut self.impacts {
            sink.append(|file| {
                scene.physics.impacts().iter().try_for_each(|impact| tables::impact(file, impact))
            })?;
        }
        let time = scene.time_after(steps);
        let periods =
            |time: f64, every: f64| ((time + tolerance::TOUCHING * scene.dt) / every).floor();
        if !is_an_end
            && self.every.is_some_and(|every| {
                every > scene.dt && periods(time, every) == periods(time - scene.dt, every)
            })
        {
            return Ok(());
        }
        let measured = scene.physics.measure(&scene.world)?;
        self.stats.append(|file| tables::stats(file, time, &measured))?;

        if let Some((framing, frame)) = &mut self.pictures {
            let ((width, height), _span) = (FRAME_SIZE, tracing::info_span!("picture").entered());
            framing.include(&scene.world);
            let image = render(
                &scene.world,
                &framing.camera(f64::from(width) / f64::from(height)),
                width,
                height,
            )?;
            Sink::create(self.folder.join(FRAMES).join(format!("frame_{frame:06}.png")))?
                .append(|file| image.write_png(file))?;
            *frame += 1;
        }
        Ok(())
    }

    pub(super) fn finish(
        self,
        summary: &Summary,
        source: &Source,
        failure: Option<&anyhow::Error>,
    ) -> Result<()> {
        Sink::with_header(self.folder.join(FINAL), tables::FINAL_HEADER)?
            .append(|file| tables::bodies(file, summary.scene))?;
        let mut json = summary.json();
        if let Some(error) = failure {
            json["error"] = format!("{error:#}").into();
        }
        json["version"] = env!("CARGO_PKG_VERSION").into();
        json["scene"] = source.resolved().into();
        Sink::with_header(self.folder.join(SUMMARY), &format!("{json:#}")).map(drop)
    }
}

/// Files of an earlier run would pass for this one's. Nothing else in the folder is touched.
fn remove_earlier_run(folder: &Path) -> io::Result<()> {
    let is_frame = |path: &PathBuf| {
        let number = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix("frame_")?.strip_suffix(".png"));
        number.is_some_and(|number| {
            number.len() >= 6 && number.bytes().all(|digit| digit.is_ascii_digit())
        })
    };
    let frames = fs::read_dir(folder.join(FRAMES))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(is_frame);
    let earlier = [FINAL, IMPACTS, SUMMARY].map(|name| folder.join(name)).into_iter().chain(frames);
    earlier.filter(|path| path.is_file()).try_for_each(fs::remove_file)
}
