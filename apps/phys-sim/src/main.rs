//! Runs phys scenes without a display.

mod arguments;
mod check;
mod failure;
mod pendulum;
mod profile;
mod run;
mod scenes;
mod sink;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use clap::Parser;

use crate::{
    arguments::{Arguments, Command},
    failure::Failure,
};

fn main() -> ExitCode {
    let printed = match Arguments::parse().command {
        Command::Run(options) => run::run(&options),
        Command::Check { scene, json } => check::check(&scene, json),
        Command::Scenes { name } => scenes::show(name.as_deref()),
        Command::Pendulum(options) => pendulum::run(&options),
    };
    match printed.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            // If stderr is gone too, the exit status is all that is left to tell.
            let _ = writeln!(io::stderr(), "error: {failure}");
            failure.exit_code()
        }
    }
}

/// A reader that stops early, as `head` does, has had what it wanted.
fn print(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written.context("cannot write to standard output")?),
    }
}
