//! The folder of `--out`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use phys_core::tolerance;
use phys_scene::{Scene, Source};

use super::{
    pictures::{FILM, Pictures},
    summary::Summary,
    tables,
};
use crate::{arguments::RunOptions, sink::Sink};

const FRAMES: &str = "frames";
const FINAL: &str = "final.csv";
const IMPACTS: &str = "impacts.csv";
const SUMMARY: &str = "summary.json";

pub(super) struct Output {
    folder: PathBuf,
    every: Option<f64>,
    stats: Sink,
    impacts: Option<Sink>,
    pictures: Pictures,
}

impl Output {
    pub(super) fn create(folder: &Path, options: &RunOptions) -> Result<Self> {
        let deepest =
            if options.frames.is_empty() { folder.to_owned() } else { folder.join(FRAMES) };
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
            pictures: Pictures::create(&deepest, &options.frames)?,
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

        self.pictures.take(&scene.world, time)
    }

    pub(super) fn finish(
        self,
        summary: &Summary,
        source: &Source,
        failure: Option<&anyhow::Error>,
    ) -> Result<()> {
        Sink::with_header(self.folder.join(FINAL), tables::FINAL_HEADER)?
            .append(|file| tables::bodies(file, summary.scene))?;
        for (name, entity) in summary.scene.softs() {
            Sink::with_header(
                self.folder.join(format!("final.{name}.csv")),
                tables::POINTS_HEADER,
            )?
            .append(|file| tables::points(file, summary.scene, entity))?;
        }
        self.pictures.finish()?;
        let mut json = summary.json();
        if let Some(error) = failure {
            json["error"] = format!("{error:#}").into();
        }
        json["deformables"] = summary.scene.softs().map(|(name, _)| name).collect();
        json["version"] = env!("CARGO_PKG_VERSION").into();
        json["scene"] = source.resolved().into();
        Sink::with_header(self.folder.join(SUMMARY), &format!("{json:#}")).map(drop)
    }
}

/// Files of an earlier run would pass for this one's. Nothing else in the folder is touched.
fn remove_earlier_run(folder: &Path) -> io::Result<()> {
    // A user's own copy may be called final.old.csv, so only those that the summary lists go.
    let summary = fs::read(folder.join(SUMMARY))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    let listed: Vec<String> = summary
        .and_then(|mut summary| serde_json::from_value(summary.get_mut("deformables")?.take()).ok())
        .unwrap_or_default();
    let is_frame = |path: &PathBuf| {
        let number = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix("frame_")?.strip_suffix(".png"));
        number.is_some_and(|number| {
            number.len() >= 6 && number.bytes().all(|digit| digit.is_ascii_digit())
        })
    };
    let is_points = |path: &PathBuf| {
        let name = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix("final.")?.strip_suffix(".csv"));
        name.is_some() && listed.iter().any(|listed| Some(listed.as_str()) == name)
    };
    let files = |folder: PathBuf| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let earlier = [FINAL, IMPACTS, SUMMARY]
        .map(|name| folder.join(name))
        .into_iter()
        .chain([folder.join(FRAMES).join(FILM)]);
    let earlier = earlier
        .chain(files(folder.join(FRAMES)).filter(is_frame))
        .chain(files(folder.to_owned()).filter(is_points));
    earlier.filter(|path| path.is_file()).try_for_each(fs::remove_file)
}
