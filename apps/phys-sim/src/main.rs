//! Runs phys scenes without a display.

mod arguments;
mod check;
mod failure;
mod pendulum;
mod profile;
mod ranks;
mod run;
mod scenes;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use clap::{CommandFactory, Parser};

use crate::{
    arguments::{Arguments, Command},
    failure::Failure,
    ranks::{Apart, Ranks},
};

/// Of several ranks, only the leader prints, and only its exit status tells of a failure.
fn main() -> ExitCode {
    let ranks = match Ranks::find() {
        Ok(ranks) => ranks,
        Err(Apart { is_leader: true, reason }) => return report(Err(Failure::BadInput(reason))),
        Err(_) => return ExitCode::SUCCESS,
    };
    let is_leader = ranks.crew.is_leader();
    match Arguments::try_parse() {
        Ok(Arguments { command }) if is_leader => report(execute(command, &ranks)),
        Ok(Arguments {
            command:
                command @ (Command::Run { .. } | Command::Resume { .. } | Command::Check { .. }),
        }) => {
            drop(execute(command, &ranks));
            ExitCode::SUCCESS
        }
        Err(usage) if is_leader => {
            // If there is nowhere to print it, the exit status is all that is left to tell.
            let _ = usage.print();
            ExitCode::from(usage.exit_code() as u8)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn execute(command: Command, ranks: &Ranks) -> Result<String, Failure> {
    match command {
        Command::Run { scene, options } => run::run(&scene, &options, ranks),
        Command::Resume { file, set, options } => run::resume(&file, &set, options, ranks),
        Command::Schema => Ok(phys_scene::schema()),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Check { scene, json } => check::check(&scene, json, &ranks.crew),
        Command::Scenes { name } => scenes::show(name.as_deref()),
        Command::Pendulum(options) => pendulum::run(&options),
    }
}

fn report(printed: Result<String, Failure>) -> ExitCode {
    match printed.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            // If these are gone too, the exit status is all that is left to tell.
            if let Failure::Stopped { summary, .. } = &failure {
                let _ = print(summary);
            }
            let _ = writeln!(io::stderr(), "{failure}");
            failure.exit_code()
        }
    }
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
