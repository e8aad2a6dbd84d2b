//! Starts one engine on one scene, and collects what it cost.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use crate::{
    job::{Job, Run, finish},
    jolt, lammps, quality,
};

pub enum Engine {
    Phys(PathBuf),
    Rapier,
    Jolt(PathBuf),
    Plain,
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
            Self::Jolt(_) => "Jolt",
            Self::Plain => "plain",
            Self::Lammps => "LAMMPS",
        }
    }

    pub fn run(&self, job: &Job) -> Result<Run> {
        let folder = tempfile::tempdir()?;

        let mut command = match self {
            Self::Lammps => return lammps::run(job, folder.path()),
            Self::Phys(program) => {
                let mut command = Command::new(program);
                command.args(["run", "--json", "--every", "1e9", "--out"]).arg(folder.path());
                if job.is_cloth() {
                    command.arg(format!("--set=cloth.sheet.self_collision={}", job.self_contact));
                }
                command
            }
            Self::Jolt(program) => return jolt::run(program, job, folder.path()),
            Self::Rapier | Self::Plain => {
                let mut command = Command::new(std::env::current_exe()?);
                command.arg(format!("--as-{}", self.name().to_lowercase())).arg(folder.path());
                command.args(job.self_contact.then_some("--self-contact"));
                command
            }
        };
        let (printed, peak_bytes) =
            finish(command.args([job.scene, "--threads", &job.threads.to_string()]))?;
        let summary: serde_json::Value = serde_json::from_str(&printed)?;
        let step_ms = summary["step_ms"].as_f64().context("the engine gave no time")?;
        Ok(Run { step_ms, peak_bytes, quality: quality::judge(job.scene, folder.path())? })
    }
}
