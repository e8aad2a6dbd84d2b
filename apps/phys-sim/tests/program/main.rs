//! The program, as a user runs it.

#[cfg(target_os = "linux")]
mod batch;
mod commands;
#[cfg(target_os = "linux")]
mod disk;
mod grains;
#[cfg(target_os = "linux")]
mod interruptions;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod render;
#[cfg(target_os = "linux")]
mod rivals;
mod shapes;
mod warnings;

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

/// Arguments are separated by spaces.
fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phys-sim"));
    command.args(arguments.split(' ')).current_dir(folder).env_remove("PHYS_SIMD");
    command
}

/// The program, started by a `script` for `sh` in which it is `"$0"`.
#[cfg(unix)]
fn in_shell(folder: &Path, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_phys-sim")]).current_dir(folder);
    shell
}

fn json(command: &mut Command) -> Value {
    let Output { status, stdout, stderr } = command.arg("--json").output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    serde_json::from_slice(&stdout).unwrap()
}

fn column(file: &Path, name: &str) -> Vec<f64> {
    let text = fs::read_to_string(file).unwrap();
    let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let place = rows.next().unwrap().iter().position(|&header| header == name).unwrap();
    rows.map(|row| row[place].parse().unwrap()).collect()
}

/// Asserts that the command ends with `status`, and that its message has `words`.
fn fails(command: &mut Command, status: i32, words: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(status) && message.contains(words),
        "{command:?}: {message}"
    );
}
