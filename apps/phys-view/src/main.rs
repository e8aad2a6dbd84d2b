//! Shows phys scenes in a window, to watch and to play with.

mod controls;
mod handle;
mod paint;
mod panels;
mod picture;
mod simulation;
mod swings;
#[cfg(test)]
mod tests;
mod viewer;
mod window;

use std::{io::IsTerminal, path::PathBuf, process::ExitCode};

use clap::Parser;
use phys_run::Profile;
use tracing_subscriber::{EnvFilter, prelude::*};

use crate::{
    simulation::{Origin, Runner, Simulation},
    viewer::{View, Viewer},
};

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Shows a scene in a window, to watch and to play with
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A scene file, a checkpoint, or the name of a built-in scene [default: hair, in air]
    scene: Option<PathBuf>,
    /// Change a key of the scene, such as hair.style.strands=2000
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// Wait at the start
    #[arg(long)]
    paused: bool,
    /// Start in the pendulum view
    #[arg(long)]
    pendulum: bool,
    /// How many threads step the scene [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        // A complaint quotes the user's words.
        Err(usage) if usage.use_stderr() => {
            eprint!("{}", phys_scene::printable(&usage.to_string()));
            return ExitCode::from(BAD_INPUT);
        }
        parsed => parsed.unwrap_or_else(|help| help.exit()),
    };
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err((status, error)) => {
            eprintln!("error: {error:#}");
            ExitCode::from(status)
        }
    }
}

fn run(arguments: Arguments) -> Result<(), (u8, anyhow::Error)> {
    let profile = Profile::default();
    listen(&profile);
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build_global()
        .map_err(|error| (FAILED, error.into()))?;
    let mut simulation = Origin::find(arguments.scene.as_deref(), arguments.set)
        .and_then(|origin| Simulation::open(origin, profile))
        .map_err(|error| (BAD_INPUT, error))?;
    simulation.is_paused = arguments.paused;

    let window = window::open().map_err(|error| (FAILED, error))?;
    let mut viewer = Viewer::new(simulation.report());
    if arguments.pendulum {
        viewer.show(View::Pendulum);
    }
    window::run(window, viewer, &Runner::start(simulation)).map_err(|error| (FAILED, error))
}

/// Sends the engine's spans to the profile, and the logs that `RUST_LOG` asks for to stderr.
fn listen(profile: &Profile) {
    let logs = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_filter(EnvFilter::from_default_env());
    tracing_subscriber::registry().with(profile.layer()).with(logs).init();
}
