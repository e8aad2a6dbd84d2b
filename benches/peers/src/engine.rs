//! Starts one engine on one scene, and collects what it cost.

use std::{
    io::read_to_string,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use phys_scene::{BuiltIn, Scene};
use wait4::Wait4;

use crate::{lammps, quality};

pub struct Job<'a> {
    pub scene: &'a str,
    pub threads: usize,
}

pub struct Run {
    pub step_ms: f64,
    /// Of the largest process.
    pub peak_bytes: u64,
    pub quality: String,
}

pub enum Engine {
    Phys(PathBuf),
    Rapier,
    Lammps,
}

impl Engine {
    /// Builds `phys-sim` as users get it, without this folder's flags for the local processor.
    pub fn build_phys() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
        let mut build = Command::new(env!("CARGO"));
        build
            .args(["build", "--release", "-p", "phys-sim", "--target-dir", "target"])
            .current_dir(&root);
        ensure!(build.status()?.success(), "cannot build phys-sim");
        Ok(Self::Phys(root.join("target/release/phys-sim")))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Phys(_) => "phys",
            Self::Rapier => "Rapier",
            Self::Lammps => "LAMMPS",
        }
    }

    pub fn run(&self, job: &Job) -> Result<Run> {
        let folder = tempfile::tempdir()?;
        let state = folder.path().join("final.csv");
        let mut command = match self {
            Self::Lammps => return lammps::run(job, folder.path()),
            Self::Phys(program) => {
                let mut command = Command::new(program);
                command.args(["run", "--json", "--every", "1e9", "--out"]).arg(folder.path());
                command
            }
            Self::Rapier => {
                let mut command = Command::new(std::env::current_exe()?);
                command.arg("--as-rapier").arg(&state);
                command
            }
        };
        let (printed, peak_bytes) =
            finish(command.args([job.scene, "--threads", &job.threads.to_string()]))?;
        let summary: serde_json::Value = serde_json::from_str(&printed)?;
        let step_ms = summary["step_ms"].as_f64().context("the engine gave no time")?;
        Ok(Run { step_ms, peak_bytes, quality: quality::judge(job.scene, &state)? })
    }
}

pub fn load(scene: &str) -> Result<Scene> {
    Ok(BuiltIn::find(scene)?.source()?.build()?)
}

/// Runs a command to its end. Returns what it printed, and its peak memory.
pub fn finish(command: &mut Command) -> Result<(String, u64)> {
    let mut child = command
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {command:?}"))?;
    let printed = read_to_string(child.stdout.take().context("no output")?)?;
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "{command:?} failed:\n{printed}");
    Ok((printed, ended.rusage.maxrss))
}
