//! Writes the folder of `--out` as the run goes.

pub(crate) mod folder;
pub(crate) mod loads;
mod mark;
mod pictures;
mod plot;
mod tables;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use phys_comm::Communicator;
use phys_disk::{Care, Streams, Unsynced};
use phys_render::Film;
use phys_scene::{Frames, Scene, Source};
use phys_world::Measurements;
use serde_json::Value;

pub(crate) use self::mark::Mark;
use self::{
    folder::{FINAL, FORCES, FRAMES, IMPACTS, Owner, PLOT, STATS, SUMMARY, TIMING},
    pictures::{FILM, Pictures},
};
use crate::{
    error::RunError,
    options::{Format, Options, Wanted},
    profile::StepTimes,
    warnings::Warnings,
};

/// Rows of `timing.csv` wait for the next moment, or until they are so many bytes.
const TIMING_BUFFER: usize = 1 << 12;

/// In seconds, with room for a slow disk.
const PLOTTING_PER_BYTE: f64 = 2e-8;

pub(crate) struct Output {
    folder: PathBuf,
    mark: Mark,
    frames: Frames,
    pictures: Pictures,
    /// The frames that the next checkpoint will count on.
    unsynced: Unsynced,
}

impl Output {
    /// Goes on from `mark` if the folder is the one that it was taken in, and otherwise starts afresh.
    /// `set` is what a resumed run changes.
    pub(crate) fn open(
        folder: &Path,
        options: &Options,
        (mark, set): (Option<Mark>, &[String]),
        scene: &Scene,
        warnings: &mut Warnings,
    ) -> Result<Self, RunError> {
        let comm = scene.physics.comm();
        let opened = comm.is_leader().then(|| {
            let own =
                mark.map(|mark| mark.resume_in(folder, set, options.overwrite, scene, warnings));
            Self::open_as_leader(folder, options, own.transpose()?.flatten(), scene)
        });
        let opened = RunError::agree_on_input(comm, opened.transpose())?;
        let marks = comm.all_gather(
            opened.as_ref().and_then(|output| serde_json::to_string(&output.mark).ok()),
        );
        Ok(opened.unwrap_or_else(|| {
            let mark = marks[0].as_deref().and_then(|mark| serde_json::from_str(mark).ok());
            Self::at(folder, options, mark.unwrap_or_default(), scene)
        }))
    }

    fn at(folder: &Path, options: &Options, mark: Mark, scene: &Scene) -> Self {
        let interval = mark.wanted.every.map_or(scene.dt, |every| every.max(scene.dt));
        let unsynced = options.checkpoint.as_ref().map(|_| Unsynced::listing()).unwrap_or_default();
        let mut frames = Frames::new(folder.join(FRAMES), &mark.wanted.frame_formats(), interval);
        frames.follow(mark.frames.clone(), unsynced.clone());
        let pictures = Pictures::new(&mark.wanted.frames, interval, unsynced.clone());
        Self { folder: folder.to_owned(), mark, frames, pictures, unsynced }
    }

    /// `own` is the mark to go on from.
    fn open_as_leader(
        folder: &Path,
        options: &Options,
        own: Option<Mark>,
        scene: &Scene,
    ) -> Result<Self, RunError> {
        let (is_continued, mut mark) = (own.is_some(), own.unwrap_or_else(Mark::begin));
        mark.folder = std::path::absolute(folder).ok().map(|path| path.display().to_string());
        mark.wanted.add(&options.wanted);
        check_formats(&mark.wanted.frames, scene.physics.comm())?;
        mark.wanted.check()?;
        let softs: Vec<_> = scene.softs().map(|(name, _)| name).collect();
        let stale = if is_continued {
            folder::endings(folder, &softs)
        } else {
            folder::earlier_run(folder, &softs)
        };
        if let Some(file) = stale.first().filter(|_| !is_continued && !options.overwrite) {
            return Err(RunError::in_the_way(file));
        }

        let owner = Owner { run: mark.run.clone(), changes: mark.changes.clone() };
        let mut output = Self::at(folder, options, mark, scene);
        let cleared = phys_disk::check_writable(&folder.join(STATS))
            .and_then(|()| owner.stamp(folder))
            .and_then(|()| stale.iter().try_for_each(fs::remove_file));
        cleared.and_then(|()| output.rewind(scene)).map_err(|error| {
            RunError::bad_input(format!("cannot use the folder {folder:?}: {error}"))
        })?;
        Ok(output)
    }

    fn rewind(&mut self, scene: &Scene) -> io::Result<()> {
        self.frames.rewind(scene)?;
        self.mark.streams.rewind(&self.folder)?;
        if self.mark.streams.length(FILM) > 0 {
            self.mark.streams.append(&self.folder, FILM, Film::END, |_| Ok(()))?;
        }
        Ok(())
    }

    /// With what the folder had before a resume.
    pub(crate) fn wanted(&self) -> &Wanted {
        &self.mark.wanted
    }

    /// The seconds to allow for the plot, which reads all of `timing.csv`.
    pub(crate) fn plotting_time(&self) -> f64 {
        PLOTTING_PER_BYTE * self.mark.streams.length(TIMING) as f64
    }

    /// The mark for a checkpoint, once all that it counts on is on the disk.
    pub(crate) fn mark(&self) -> io::Result<Mark> {
        self.mark.streams.note(&self.folder, &self.unsynced)?;
        self.frames.note_streams()?;
        self.unsynced.sync()?;
        Ok(Mark { frames: self.frames.mark().clone(), ..self.mark.clone() })
    }

    /// Notes the impacts and forces of a step of `dt`, and whether its end is to be written.
    pub(crate) fn note_step(&mut self, scene: &Scene, dt: f64, is_due: bool) -> io::Result<()> {
        self.mark.impulses.add(scene, dt);
        self.mark.is_due = is_due;
        if self.mark.wanted.impacts {
            let mut rows = Vec::new();
            scene
                .physics
                .impacts()
                .iter()
                .try_for_each(|impact| tables::impact(&mut rows, impact))?;
            self.mark.impacts += &String::from_utf8_lossy(&rows);
        }
        Ok(())
    }

    /// Notes the row of `timing.csv` for that step. `counts` are its substeps and its contacts.
    pub(crate) fn note_times(
        &mut self,
        scene: &Scene,
        times: &StepTimes,
        counts: [usize; 2],
    ) -> io::Result<()> {
        let mut row = Vec::new();
        tables::timing(&mut row, scene, times, counts)?;
        self.mark.timing += &String::from_utf8_lossy(&row);
        Ok(())
    }

    /// Writes what is owed. `measured` is the scene as it stands, once anyone has needed that.
    pub(crate) fn write(
        &mut self,
        scene: &mut Scene,
        measured: &mut Option<Measurements>,
    ) -> Result<()> {
        // Every rank has the same rows, so all agree on when to write.
        if self.mark.is_due || self.mark.timing.len() > TIMING_BUFFER {
            self.write_timing(scene)?;
        }
        let Mark { wanted, streams, impacts, .. } = &mut self.mark;
        if wanted.impacts {
            scene.physics.comm().lead(|| {
                match impacts.is_empty() && streams.length(IMPACTS) > 0 {
                    true => Ok(()),
                    false => append_rows(
                        streams,
                        &self.folder,
                        [IMPACTS, tables::IMPACTS_HEADER, impacts],
                    ),
                }
            })?;
            impacts.clear();
        }
        if self.mark.is_due {
            let before = (self.mark.clone(), self.frames.clone());
            self.write_moment(scene, measured)
                .inspect_err(|_| (self.mark, self.frames) = before)?;
        }
        Ok(())
    }

    fn write_timing(&mut self, scene: &Scene) -> io::Result<()> {
        let Mark { wanted, streams, timing, .. } = &mut self.mark;
        if wanted.timing {
            let rows = [TIMING, &tables::timing_header(), timing];
            scene.physics.comm().lead(|| append_rows(streams, &self.folder, rows))?;
            timing.clear();
        }
        Ok(())
    }

    fn write_moment(
        &mut self,
        scene: &mut Scene,
        measured: &mut Option<Measurements>,
    ) -> Result<()> {
        let Mark { streams, pictures, impulses, .. } = &mut self.mark;
        self.pictures.take((scene, self.frames.mark().count), (&self.folder, streams), pictures)?;
        self.frames.write(scene)?;
        let (mut rows, mut row) = (Vec::new(), Vec::new());
        std::mem::take(impulses)
            .means()
            .try_for_each(|(name, load)| tables::load(&mut rows, scene.time(), name, load))?;
        let measured =
            *measured.insert(measured.map_or_else(|| scene.physics.measure(&scene.world), Ok)?);
        tables::stats(&mut row, scene, &measured)?;
        let (rows, row) = (String::from_utf8(rows)?, String::from_utf8(row)?);
        scene.physics.comm().lead(|| {
            if !rows.is_empty() {
                append_rows(streams, &self.folder, [FORCES, tables::FORCES_HEADER, &rows])?;
            }
            append_rows(streams, &self.folder, [STATS, &tables::stats_header(), &row])
        })?;
        (self.mark.last_row, self.mark.is_due) = (Some((row, scene.physics.steps())), false);
        Ok(())
    }

    /// Writes the last moment, even between those that are due. A resumed run takes that back.
    pub(crate) fn write_last_moment(
        &mut self,
        scene: &mut Scene,
        measured: &mut Option<Measurements>,
    ) -> Result<()> {
        self.mark.is_due |=
            self.mark.last_row.as_ref().is_none_or(|(_, step)| *step != scene.physics.steps());
        self.write(scene, measured)
    }

    /// It and the tables are on the disk before the summary tells that the run has ended.
    pub(crate) fn write_final_state(&self, scene: &Scene) -> io::Result<()> {
        let (bodies, results) = (self.folder.join(FINAL), Unsynced::listing());
        scene.save_bodies(&bodies)?;
        scene.physics.comm().lead(|| {
            results.note(bodies)?;
            for (name, entity) in scene.softs() {
                let path = self.folder.join(folder::points_of(name));
                results.replace(path, |file| scene.write_points(entity, file))?;
            }
            if self.mark.streams.length(TIMING) > 0 {
                let plot = plot::of_table(&self.folder.join(TIMING))?;
                results.replace(self.folder.join(PLOT), |file| file.write_all(plot.as_bytes()))?;
            }
            self.mark.streams.note(&self.folder, &results)?;
            results.sync()
        })
    }

    pub(crate) fn write_summary(
        &self,
        mut summary: Value,
        scene: &Scene,
        source: &Source,
    ) -> io::Result<()> {
        summary["groups"] = scene.names().collect();
        summary["deformables"] = scene.softs().map(|(name, _)| name).collect();
        summary["run"] = self.mark.run.as_str().into();
        summary["version"] = env!("CARGO_PKG_VERSION").into();
        summary["scene"] = source.resolved().into();
        phys_disk::replace(&self.folder.join(SUMMARY), Care::Durable, |file| {
            writeln!(file, "{summary:#}")
        })
    }
}

/// Refuses the frames that need all the bodies in one place.
pub(crate) fn check_formats(formats: &[Format], comm: &Communicator) -> Result<(), RunError> {
    match formats.iter().find(|format| matches!(format, Format::Usd | Format::Pc2)) {
        Some(format) if !comm.is_alone() => Err(RunError::bad_input(format!(
            "a run on several ranks does not support {} frames: choose among csv, vtk, dump, png and gif",
            format!("{format:?}").to_lowercase()
        ))),
        _ => Ok(()),
    }
}

fn append_rows(
    streams: &mut Streams,
    folder: &Path,
    [name, header, rows]: [&str; 3],
) -> io::Result<()> {
    let header = if streams.length(name) == 0 { header } else { "" };
    streams.append(folder, name, &[], |file| write!(file, "{header}{rows}"))
}
