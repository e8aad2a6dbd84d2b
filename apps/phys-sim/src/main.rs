//! Runs phys scenes without a display.

mod arguments;
mod check;
mod console;
mod failure;
mod pendulum;
mod ranks;
mod render;
mod run;
mod scenes;
mod signals;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use anyhow::Context;
use clap::{CommandFactory, Parser};
use phys_run::Host;
use phys_scene::printable;

use crate::{
    arguments::{Arguments, Command},
    console::Console,
    failure::Failure,
    ranks::{Apart, Ranks},
};

fn main() -> ExitCode {
    // By now MPI has ended, so that a death by signal leaves no rank waiting.
    take_part().unwrap_or_else(|failure| report(&failure))
}

/// Of several ranks, only the leader prints, and only its exit status tells of a failure.
fn take_part() -> Result<ExitCode, Failure> {
    // The wall time counts from here.
    let mut host = Host::default();
    let ranks = match Ranks::find() {
        Ok(ranks) => ranks,
        Err(Apart { is_leader: true, reason }) => return Err(Failure::bad_input(reason)),
        Err(_) => return Ok(ExitCode::SUCCESS),
    };
    (host.comm, host.listener) = (ranks.comm.clone(), Arc::new(Console::quiet()));
    host.arguments =
        env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let is_leader = ranks.comm.is_leader();
    match Arguments::try_parse() {
        Ok(Arguments { command }) if is_leader => print(&execute(command, &ranks, host)?)?,
        Ok(Arguments {
            command:
                command @ (Command::Run { .. }
                | Command::Resume { .. }
                | Command::Sweep { .. }
                | Command::Check { .. }),
        }) => drop(execute(command, &ranks, host)),
        Err(usage) if is_leader => return Ok(show_usage(&usage)),
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn execute(command: Command, ranks: &Ranks, host: Host) -> Result<String, Failure> {
    match command {
        Command::Run { scene, options, process } => {
            run::run(&scene, options, &process, ranks, host)
        }
        Command::Resume { file, set, options, process } => {
            run::resume(&file, &set, options, &process, ranks, host)
        }
        Command::Sweep { scene, options, process } => {
            run::sweep(&scene, options, &process, ranks, host)
        }
        Command::Render(options) => render::render(options, &host),
        Command::Schema => Ok(phys_scene::schema()),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Check { scene, json } => check::check(&scene, json, &host),
        Command::Scenes { name } => scenes::show(name.as_deref()),
        Command::Pendulum(options) => pendulum::run(&options, &host),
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
