//! The rows of the tables that grow with the run.

use std::io::{self, Write};

use phys_disk::{cell, number, numbers};
use phys_scene::Scene;
use phys_world::{Impact, Measurements, glam::DVec3};

use crate::{
    condition,
    profile::{STAGES, StepTimes},
};

pub(super) const IMPACTS_HEADER: &str = "time,a,b,x,y,z,impulse\n";
pub(super) const FORCES_HEADER: &str = "time,name,fx,fy,fz,tx,ty,tz\n";

pub(super) fn stats_header() -> String {
    condition::COLUMNS.join(",") + "\n"
}

pub(super) fn stats(
    file: &mut impl Write,
    scene: &Scene,
    measured: &Measurements,
) -> io::Result<()> {
    let [time, bodies, contacts, rest @ ..] = condition::row(scene, measured);
    number(file, "", time)?;
    write!(file, ",{bodies},{contacts}")?;
    numbers(file, ",", &rest)?;
    writeln!(file)
}

/// The columns of `timing.csv` before those of the stages.
pub(super) const TIMING_COLUMNS: [&str; 5] = ["step", "time", "ms", "substeps", "contacts"];

pub(super) fn timing_header() -> String {
    let stages = STAGES.map(|stage| stage.0.replace(' ', "_"));
    format!("{},{}\n", TIMING_COLUMNS.join(","), stages.join(","))
}

pub(super) fn timing(
    file: &mut impl Write,
    scene: &Scene,
    times: &StepTimes,
    [substeps, contacts]: [usize; 2],
) -> io::Result<()> {
    let ms = |seconds: f64| (seconds * 1e9).round() / 1e6;
    write!(file, "{}", scene.physics.steps())?;
    numbers(file, ",", &[scene.time(), ms(times.seconds)])?;
    write!(file, ",{substeps},{contacts}")?;
    numbers(file, ",", &times.stages.map(ms))?;
    writeln!(file)
}

pub(super) fn impact(file: &mut impl Write, impact: &Impact) -> io::Result<()> {
    number(file, "", impact.time)?;
    write!(file, ",{},{}", impact.ids[0], impact.ids[1])?;
    numbers(file, ",", &impact.point.extend(impact.impulse).to_array())?;
    writeln!(file)
}

pub(super) fn load(
    file: &mut impl Write,
    time: f64,
    name: &str,
    load: [DVec3; 2],
) -> io::Result<()> {
    number(file, "", time)?;
    cell(file, ",", name)?;
    numbers(file, ",", load.map(<[f64; 3]>::from).as_flattened())?;
    writeln!(file)
}
