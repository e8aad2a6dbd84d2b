//! Runs phys scenes without a display.

mod arguments;
mod check;
mod failure;
mod lock;
mod pendulum;
mod profile;
mod ranks;
mod run;
mod scenes;
mod warnings;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use clap::{CommandFactory, Parser};
use phys_scene::printable;

use crate::{
    arguments::{Arguments, Command},
    failure::Failure,
    ranks::{Apart, Ranks},
};

fn main() -> ExitCode {
    // By now MPI has ended, so that a death by signal leaves no rank waiting.
    take_part().unwrap_or_else(|failure| report(&failure))
}

/// Of several ranks, only the leader prints, and only its exit status tells of a failure.
fn take_part() -> Result<ExitCode, Failure> {
    let ranks = match Ranks::find() {
        Ok(ranks) => ranks,
        Err(Apart { is_leader: true, reason }) => return Err(Failure::BadInput(reason)),
        Err(_) => return Ok(ExitCode::SUCCESS),
    };
    let is_leader = ranks.comm.is_leader();
    match Arguments::try_parse() {
        Ok(Arguments { command }) if is_leader => print(&execute(command, &ranks)?)?,
        Ok(Arguments {
            command:
                command @ (Command::Run { .. } | Command::Resume { .. } | Command::Check { .. }),
        }) => drop(execute(command, &ranks)),
        Err(usage) if is_leader => return Ok(show_usage(&usage)),
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn execute(command: Command, ranks: &Ranks) -> Result<String, Failure> {
    match command {
        Command::Run { scene, options } => run::run(&scene, &options, ranks),
        Command::Resume { file, set, options } => run::resume(&file, &set, options, ranks),
        Command::Schema => Ok(phys_scene::schema()),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Check { scene, json } => check::check(&scene, json, &ranks.comm),
        Command::Scenes { name } => scenes::show(name.as_deref()),
        Command::Pendulum(options) => pendulum::run(&options),
    }
}

/// If there is nowhere to print, the exit status is all that is left to tell.
fn report(failure: &Failure) -> ExitCode {
    if let Failure::Stopped { summary, .. } = failure {
        _ = print(summary);
    }
    _ = writeln!(io::stderr(), "{}", printable(&failure.to_string()));
    failure.exit()
}

/// A complaint quotes the user's words, so it goes without the colours that could hide an escape.
fn show_usage(usage: &clap::Error) -> ExitCode {
    _ = if usage.use_stderr() {
        write!(io::stderr(), "{}", printable(&usage.to_string()))
    } else {
        usage.print()
    };
    ExitCode::from(usage.exit_code() as u8)
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_BIN_NAME"), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// A reader that stops early, as `head` does, has had what it wanted.
fn print(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written.context("cannot write to standard output")?),
    }
}
