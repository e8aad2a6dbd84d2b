//! What a run writes, and when it stops. Each field is the option of `phys-sim run` that has its name.

use std::{path::PathBuf, time::Duration};

use phys_scene::FrameFormat;
use serde::{Deserialize, Serialize};

use crate::{
    condition::Condition,
    error::RunError,
    profile::{StepRange, TraceLevel},
};

/// What a run writes, and when it stops. By default it writes nothing, and goes on to the scene's duration.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct Options {
    /// Write the final state, tables over time and the summary into this folder
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub out: Option<PathBuf>,
    /// What else goes into that folder
    #[cfg_attr(feature = "clap", command(flatten))]
    pub wanted: Wanted,
    /// Replace the output of an earlier run, and its checkpoint even if it is unfinished
    #[cfg_attr(feature = "clap", arg(long))]
    pub overwrite: bool,
    /// Stop after this many more steps, if the scene goes on
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub steps: Option<u64>,
    /// Stop once a column of stats.csv meets this, such as 'kinetic<1000', having first not met it (repeatable)
    #[cfg_attr(feature = "clap", arg(long, value_name = "CONDITION"))]
    pub until: Vec<Condition>,
    /// Stop in time to have saved within this wall time, such as 11h50m
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", value_parser = parse::duration, allow_negative_numbers = true))]
    pub max_wall: Option<Duration>,
    /// Save the run to this file whenever it stops, for resume
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub checkpoint: Option<PathBuf>,
    /// Also save it after each so many seconds of simulated time
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = parse::positive, allow_negative_numbers = true))]
    pub checkpoint_every: Option<f64>,
    /// Also save it after each so much wall time, such as 15m
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", value_parser = parse::duration, allow_negative_numbers = true))]
    pub checkpoint_wall: Option<Duration>,
    /// Write a trace for ui.perfetto.dev, compressed if the name ends in .gz
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub trace: Option<PathBuf>,
    /// Trace only these steps, ends included, such as 100..102
    #[cfg_attr(feature = "clap", arg(long, value_name = "A..B"))]
    pub trace_steps: Option<StepRange>,
    /// How much of each step the trace shows: by default its stages
    #[cfg_attr(feature = "clap", arg(long, value_name = "LEVEL", ignore_case = true))]
    pub trace_level: Option<TraceLevel>,
}

/// What goes into the folder beside the final state.
// Checkpoints hold it by these names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Wanted {
    /// Also write impacts.csv
    #[cfg_attr(feature = "clap", arg(long))]
    pub impacts: bool,
    /// Also write timing.csv, with a row for each step, and a plot of it
    #[cfg_attr(feature = "clap", arg(long))]
    pub timing: bool,
    /// Also write frames, in these formats
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FORMATS", value_delimiter = ',', ignore_case = true)
    )]
    pub frames: Vec<Format>,
    /// Add the forces in resting contacts to the vtk frames
    #[cfg_attr(feature = "clap", arg(long))]
    pub contacts: bool,
    /// Simulated time between frames and rows of the tables in --out: by default every step
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = parse::positive, allow_negative_numbers = true))]
    pub every: Option<f64>,
}

impl Options {
    /// Refuses an option that lacks another.
    pub(crate) fn check(&self) -> Result<(), RunError> {
        let Self { wanted, .. } = self;
        let [out, checkpoint, trace] = [
            ("--out DIR", &self.out),
            ("--checkpoint FILE", &self.checkpoint),
            ("--trace FILE", &self.trace),
        ];
        let needs = [
            ("--impacts", wanted.impacts, out),
            ("--timing", wanted.timing, out),
            ("--frames", !wanted.frames.is_empty(), out),
            ("--contacts", wanted.contacts, out),
            ("--checkpoint-every", self.checkpoint_every.is_some(), checkpoint),
            ("--checkpoint-wall", self.checkpoint_wall.is_some(), checkpoint),
            ("--trace-steps", self.trace_steps.is_some(), trace),
            ("--trace-level", self.trace_level.is_some(), trace),
        ];
        if let Some((option, _, (other, _))) =
            needs.iter().find(|need| need.1 && need.2.1.is_none())
        {
            return Err(RunError::BadInput(format!(
                "{option} needs a place to write: give {other} too"
            )));
        }
        for (option, seconds) in
            [("--every", wanted.every), ("--checkpoint-every", self.checkpoint_every)]
        {
            if let Some(seconds) =
                seconds.filter(|seconds| !(*seconds > 0.0 && seconds.is_finite()))
            {
                return Err(RunError::BadInput(format!(
                    "{option} must be finite and above 0, but is {seconds}"
                )));
            }
        }
        Ok(())
    }
}

impl Wanted {
    pub(crate) fn check(&self) -> Result<(), RunError> {
        if self.contacts && !self.frames.contains(&Format::Vtk) {
            return Err(RunError::bad_input(
                "--contacts adds to the vtk frames: give --frames vtk too",
            ));
        }
        Ok(())
    }

    /// A folder keeps what it has had, so that no file of it gets a gap.
    pub(crate) fn add(&mut self, more: &Self) {
        let new: Vec<_> =
            more.frames.iter().filter(|format| !self.frames.contains(format)).collect();
        self.frames.extend(new);
        (self.impacts, self.contacts) =
            (self.impacts | more.impacts, self.contacts | more.contacts);
        self.timing |= more.timing;
        self.every = more.every.or(self.every);
    }

    pub(crate) fn frame_formats(&self) -> Vec<FrameFormat> {
        let format = |format: &Format| match format {
            Format::Csv => Some(FrameFormat::Csv),
            Format::Vtk if self.contacts => Some(FrameFormat::VtkWithContacts),
            Format::Vtk => Some(FrameFormat::Vtk),
            Format::Dump => Some(FrameFormat::Dump),
            Format::Usd => Some(FrameFormat::Usd),
            Format::Pc2 => Some(FrameFormat::Pc2),
            Format::Png | Format::Gif => None,
        };
        self.frames.iter().filter_map(format).collect()
    }
}

/// A format of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// Tables like final.csv
    Csv,
    /// VTU files and a PVD index, for ParaView
    Vtk,
    /// A LAMMPS dump, for OVITO
    Dump,
    /// A USD stage, for Blender
    Usd,
    /// Point caches
    Pc2,
    /// A shaded picture
    Png,
    /// Smaller pictures, as one film
    Gif,
}

/// Readers of the options' values. Internal: no stable API.
#[cfg(feature = "clap")]
pub mod parse {
    use std::time::Duration;

    /// Reads a number, or a fraction such as 1/60.
    pub fn positive(text: &str) -> Result<f64, &'static str> {
        phys_scene::fraction(text)
            .filter(|number| *number > 0.0 && number.is_finite())
            .ok_or("expected a finite number above 0, such as 0.1 or 1/60")
    }

    /// Reads seconds, or a time with its units.
    pub fn duration(text: &str) -> Result<Duration, &'static str> {
        let seconds =
            positive(text).ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        // In `humantime` a capital M is a month.
        let with_units = || humantime::parse_duration(&text.to_lowercase()).ok();
        seconds
            .or_else(with_units)
            .filter(|time| !time.is_zero())
            .ok_or("expected a time above 0, such as 90s, 15m or 11h50m")
    }
}
