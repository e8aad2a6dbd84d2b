//! Runs phys scenes without a display.

mod arguments;
mod check;
mod failure;
mod pendulum;
mod profile;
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
};

fn main() -> ExitCode {
    let printed = match Arguments::parse().command {
        Command::Run { scene, options } => run::run(&scene, &options),
        Command::Resume { file, set, options } => run::resume(&file, &set, options),
        Command::Schema => Ok(phys_scene::schema()),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Check { scene, json } => check::check(&scene, json),
        Command::Scenes { name } => scenes::show(name.as_deref()),
        Command::Pendulum(options) => pendulum::run(&options),
    };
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
