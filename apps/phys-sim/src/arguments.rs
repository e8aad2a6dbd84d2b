//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use clap_complete::Shell;
use phys_scene::FrameFormat;
use serde::{Deserialize, Serialize};

/// Runs physics scenes without a display.
///
/// Exit status: 0 done, 1 the run failed, 2 bad input. A signal saves the run, which then dies of it.
/// RUST_LOG filters the logs, and PHYS_SIMD=off forces the portable path, which gives the same results.
#[derive(Parser)]
#[command(version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a scene
    Run {
        #[command(flatten)]
        scene: SceneOptions,
        #[command(flatten)]
        options: RunOptions,
    },
    /// Continue a run from its checkpoint
    Resume {
        /// A file that --checkpoint wrote
        file: PathBuf,
        /// Change a rule, such as simulation.duration=20 (repeatable)
        #[arg(long, value_name = "PATH=VALUE")]
        set: Vec<String>,
        #[command(flatten)]
        options: RunOptions,
    },
    /// Load and check a scene without running it
    Check {
        #[command(flatten)]
        scene: SceneOptions,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the built-in scenes, or print one to start from
    Scenes {
        /// The scene to print
        name: Option<String>,
    },
    /// Compare every integrator with a pendulum's exact swing
    Pendulum(PendulumOptions),
    /// Print the JSON Schema of scene files, for editors
    Schema,
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

#[derive(Args)]
pub(crate) struct SceneOptions {
    /// A TOML file, or the name of a built-in scene
    pub(crate) scene: PathBuf,
    /// Change a value, such as body.ball.mass=2 (repeatable)
    #[arg(long, value_name = "PATH=VALUE")]
    pub(crate) set: Vec<String>,
}

#[derive(Args)]
pub(crate) struct RunOptions {
    /// How many threads to use; the result is the same on any number [default: one per core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
    /// Stop after this many more steps, if the scene goes on
    #[arg(long, value_name = "N")]
    pub(crate) steps: Option<u64>,
    /// Write the final state, tables over time and the summary into this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Print only the summary, as JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) wanted: Wanted,
    /// Replace the output of an earlier run, and its checkpoint even if it is unfinished
    #[arg(long)]
    pub(crate) overwrite: bool,
    /// Save the run to this file whenever it stops, for resume
    #[arg(long, value_name = "FILE")]
    pub(crate) checkpoint: Option<PathBuf>,
    /// Also save it after each so many seconds of simulated time
    #[arg(long, value_name = "SECONDS", value_parser = positive, allow_negative_numbers = true)]
    pub(crate) checkpoint_every: Option<f64>,
    /// Write a trace for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
}

/// What goes into the folder beside the final state. Checkpoints hold it by these names.
#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Wanted {
    /// Also write impacts.csv
    #[arg(long, requires = "out")]
    pub(crate) impacts: bool,
    /// Also write frames, in these formats
    #[arg(
        long,
        value_name = "FORMATS",
        value_delimiter = ',',
        requires = "out",
        ignore_case = true
    )]
    pub(crate) frames: Vec<Format>,
    /// Add the forces in resting contacts to the vtk frames
    #[arg(long, requires = "out")]
    pub(crate) contacts: bool,
    /// Simulated time between frames and rows of the tables in --out [default: every step]
    #[arg(long, value_name = "SECONDS", value_parser = positive, allow_negative_numbers = true)]
    pub(crate) every: Option<f64>,
}

impl Wanted {
    /// A folder keeps what it has had, so that no file of it gets a gap.
    pub(crate) fn add(&mut self, more: &Self) {
        let new: Vec<_> =
            more.frames.iter().filter(|format| !self.frames.contains(format)).collect();
        self.frames.extend(new);
        (self.impacts, self.contacts) =
            (self.impacts | more.impacts, self.contacts | more.contacts);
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub(crate) enum Format {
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

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct PendulumOptions {
    /// The angle from straight down at which it is let go
    #[arg(long, default_value_t = 60.0)]
    pub(crate) angle_degrees: f64,
    /// The length, in metres
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    pub(crate) length: f64,
    /// The step, in seconds
    #[arg(long, default_value_t = 0.01, value_parser = positive)]
    pub(crate) dt: f64,
    /// How long it swings, in seconds
    #[arg(long, default_value_t = 10.0, value_parser = positive)]
    pub(crate) duration: f64,
    /// Write CSV tables and SVG plots into this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Replace the output of an earlier study
    #[arg(long)]
    pub(crate) overwrite: bool,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

/// Reads a number, or a fraction such as 1/60.
fn positive(text: &str) -> Result<f64, &'static str> {
    phys_scene::fraction(text)
        .filter(|number| *number > 0.0 && number.is_finite())
        .ok_or("expected a finite number above 0, such as 0.1 or 1/60")
}
