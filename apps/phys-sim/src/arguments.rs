//! The command line.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, value_parser};
use clap_complete::Shell;
use phys_run::{
    Axis, Condition, Options, Wanted,
    parse::{duration, positive},
};

/// Runs physics scenes without a display.
///
/// Exit status: 0 done, 1 the run failed, 2 bad input, 75 stopped by --max-wall. A signal saves the run, which then dies of it.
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
        options: Options,
        #[command(flatten)]
        process: ProcessOptions,
    },
    /// Continue a run from its checkpoint
    Resume {
        /// A file that --checkpoint wrote
        file: PathBuf,
        /// Change a rule, such as simulation.duration=20 (repeatable)
        #[arg(long, value_name = "PATH=VALUE")]
        set: Vec<String>,
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        process: ProcessOptions,
    },
    /// Run a scene with every combination of some values, side by side
    Sweep {
        #[command(flatten)]
        scene: SceneOptions,
        #[command(flatten)]
        options: SweepOptions,
        #[command(flatten)]
        process: ProcessOptions,
    },
    /// Load and check a scene without running it
    Check {
        #[command(flatten)]
        scene: SceneOptions,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Draw one picture of a scene's start, or of a checkpoint
    Render(RenderOptions),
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
pub(crate) struct ProcessOptions {
    /// How many threads to use; the result is the same on any number [default: one per core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
    /// Print a line of progress after each so many seconds [default: 60, or a bar on a terminal]
    #[arg(long, value_name = "SECONDS", value_parser = duration, allow_negative_numbers = true)]
    pub(crate) progress_every: Option<Duration>,
    /// Print only the summary, as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct SweepOptions {
    /// The values of one key, such as `body.ball.mass=[1,2,4]` (repeatable)
    #[arg(long, value_name = "PATH=[a,b]", required = true)]
    pub(crate) vary: Vec<Axis>,
    /// Write results.csv, and a folder for each run, into this folder. Given again, it finishes what is left
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    #[command(flatten)]
    pub(crate) wanted: Wanted,
    /// Start afresh, and replace the output of an earlier sweep
    #[arg(long)]
    pub(crate) overwrite: bool,
    /// The most runs at once [default: one per thread]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) jobs: Option<u16>,
    /// Stop each run after this many steps
    #[arg(long, value_name = "N")]
    pub(crate) steps: Option<u64>,
    /// Stop each run once a column of its stats.csv meets this, having first not met it (repeatable)
    #[arg(long, value_name = "CONDITION")]
    pub(crate) until: Vec<Condition>,
    /// Stop the sweep in time to have saved within this wall time, such as 11h50m
    #[arg(long, value_name = "TIME", value_parser = duration, allow_negative_numbers = true)]
    pub(crate) max_wall: Option<Duration>,
    /// Save each unfinished run after each so much wall time [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = duration, allow_negative_numbers = true)]
    pub(crate) checkpoint_wall: Option<Duration>,
}

#[derive(Args)]
pub(crate) struct RenderOptions {
    /// A TOML file, the name of a built-in scene, or a file that --checkpoint wrote
    #[arg(value_name = "SCENE_OR_CHECKPOINT")]
    pub(crate) input: PathBuf,
    /// Change a value, such as view.colour_by=speed (repeatable)
    #[arg(long, value_name = "PATH=VALUE")]
    pub(crate) set: Vec<String>,
    /// The picture to write, or a folder to put it in [default: the input's stem with .png]
    #[arg(long, value_name = "FILE.png")]
    pub(crate) out: Option<PathBuf>,
    /// Replace the picture if it exists
    #[arg(long)]
    pub(crate) overwrite: bool,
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
