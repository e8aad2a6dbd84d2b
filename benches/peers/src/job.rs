//! What the runs of all engines have in common: a scene in, and a process that is timed.

use std::{fmt, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use phys_scene::{
    BuiltIn, Scene, Source,
    phys_world::{Plane, glam::DVec3},
};
use wait4::Wait4;

pub struct Job<'a> {
    pub scene: &'a str,
    pub threads: usize,
    /// Whether cloth meets itself. Jolt's cannot.
    pub self_contact: bool,
}

impl Job<'_> {
    pub fn is_cloth(&self) -> bool {
        self.scene.starts_with("cloth")
    }

    /// The scene, as the table names it.
    pub fn label(&self) -> String {
        format!("`{}`{}", self.scene, if self.self_contact { ", self-contact" } else { "" })
    }
}

/// That of the built-in sheets, in kilograms.
pub const CLOTH_MASS: f64 = 0.8;

pub struct Run {
    pub step_ms: f64,
    /// Of the largest process.
    pub peak_bytes: u64,
    pub quality: String,
}

impl Run {
    pub fn peak_megabytes(&self) -> f64 {
        self.peak_bytes as f64 / 1e6
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step_ms, quality, .. } = self;
        write!(formatter, "{step_ms:>9.2} ms/step{:>7.0} MB   {quality}", self.peak_megabytes())
    }
}

pub fn load(scene: &str) -> Result<Scene> {
    let source =
        if scene.ends_with(".toml") { Source::open(scene) } else { BuiltIn::find(scene)?.source() };
    Ok(source?.build()?)
}

/// A container as slabs, each a centre and half sizes. A peer would pair an endless plane with
/// every body, and be far slower.
pub fn slabs(planes: &[Plane]) -> impl Iterator<Item = (DVec3, DVec3)> {
    const HALF_THICKNESS: f64 = 1.0;
    let points = planes.iter().map(Plane::point);
    let min = points.clone().fold(DVec3::INFINITY, DVec3::min);
    let half = 0.5 * (points.fold(DVec3::NEG_INFINITY, DVec3::max) - min);
    planes.iter().map(Plane::normal).map(move |normal| {
        (
            min + half - normal * (half + HALF_THICKNESS),
            half * (1.0 - normal.abs()) + HALF_THICKNESS,
        )
    })
}

/// Runs a command to its end. Returns what it printed, and its peak memory.
///
/// A child's peak starts at its parent's, so a fresh, small copy of this program is the parent.
pub fn finish(command: &Command) -> Result<(String, u64)> {
    let mut parent = Command::new(std::env::current_exe()?);
    parent.args(["--as-parent", "--"]).arg(command.get_program()).args(command.get_args());
    let output = parent
        .current_dir(command.get_current_dir().unwrap_or(Path::new(".")))
        .env("OMP_NUM_THREADS", "1")
        .output()?;
    let (printed, complaints) =
        (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{command:?} failed:\n{printed}{complaints}");
    let (printed, peak_bytes) =
        printed.trim_end().rsplit_once('\n').context("the engine printed nothing")?;
    Ok((printed.to_owned(), peak_bytes.parse()?))
}

/// Runs a command, then prints its peak memory.
pub fn be_parent(words: &[String]) -> Result<()> {
    let ended = Command::new(&words[0])
        .args(&words[1..])
        .spawn()
        .with_context(|| format!("cannot start {}", words[0]))?
        .wait4()?;
    ensure!(ended.status.success(), "{} failed", words[0]);
    println!("{}", ended.rusage.maxrss);
    Ok(())
}
