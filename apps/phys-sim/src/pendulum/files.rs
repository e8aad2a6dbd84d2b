//! The study's tables and plots.

use std::{io::Write, path::Path};

use anyhow::Result;
use phys_core::Pendulum;
use phys_disk::Care;

use super::{
    plot::{Curve, Plot},
    study::{Sample, Trial},
};

pub(super) const NAMES: [&str; 5] =
    ["swing.csv", "error.csv", "angle.svg", "energy.svg", "error.svg"];

pub(super) fn write(folder: &Path, pendulum: &Pendulum, trials: &[Trial], dt: f64) -> Result<()> {
    write_tables(folder, pendulum, trials)?;
    let over_time = |value: fn(&Sample) -> f64| -> Vec<Curve> {
        let curve = |trial: &Trial| {
            Curve::method(
                trial.method,
                trial.swing.iter().map(|sample| (sample.time, value(sample))),
            )
        };
        trials.iter().map(curve).collect()
    };
    let times = || trials.iter().take(1).flat_map(|trial| &trial.swing).map(|sample| sample.time);
    let degrees = pendulum.start().position.to_degrees();
    let setting = format!("from {}°, dt = {} s", degrees as f32, dt as f32);

    let mut angles = over_time(|sample| sample.angle.to_degrees());
    angles.push(Curve::reference(
        "exact",
        false,
        times().map(|time| (time, pendulum.angle(time).to_degrees())),
    ));
    angles.push(Curve::reference(
        "small-angle formula",
        true,
        times().map(|time| (time, pendulum.small_angle(time).to_degrees())),
    ));
    let ladders = trials
        .iter()
        .map(|trial| Curve::method(trial.method, trial.ladder.iter().copied()))
        .collect();

    let plot = |title, axes, curves| Plot { title, axes, curves };
    let drawings = [
        (
            "angle.svg",
            plot(format!("Angle, {setting}"), ["time (s)", "angle (degrees)"], angles)
                .linear(1.8 * degrees.abs())?,
        ),
        (
            "energy.svg",
            plot(
                format!("Energy error, {setting}"),
                ["time (s)", "|energy gained| / starting energy"],
                over_time(|sample| sample.energy_error.abs()),
            )
            .log_y()?,
        ),
        (
            "error.svg",
            plot(
                "Error against step size".to_owned(),
                ["step (s)", "greatest angle error (rad)"],
                ladders,
            )
            .log_log()?,
        ),
    ];
    for (name, svg) in drawings {
        phys_disk::replace(&folder.join(name), Care::Atomic, |file| writeln!(file, "{svg}"))?;
    }
    Ok(())
}

fn write_tables(folder: &Path, pendulum: &Pendulum, trials: &[Trial]) -> std::io::Result<()> {
    phys_disk::replace(&folder.join("swing.csv"), Care::Atomic, |file| {
        writeln!(file, "method,time,angle,exact_angle,small_angle,energy_error")?;
        let mut samples =
            trials.iter().flat_map(|trial| trial.swing.iter().map(move |sample| (trial, sample)));
        samples.try_for_each(|(trial, &Sample { time, angle, energy_error })| {
            row(
                file,
                trial,
                &[time, angle, pendulum.angle(time), pendulum.small_angle(time), energy_error],
            )
        })
    })?;
    phys_disk::replace(&folder.join("error.csv"), Care::Atomic, |file| {
        writeln!(file, "method,dt,max_angle_error")?;
        let mut rungs =
            trials.iter().flat_map(|trial| trial.ladder.iter().map(move |rung| (trial, rung)));
        rungs.try_for_each(|(trial, &(dt, error))| row(file, trial, &[dt, error]))
    })
}

fn row(file: &mut impl Write, trial: &Trial, numbers: &[f64]) -> std::io::Result<()> {
    write!(file, "{}", trial.method)?;
    phys_disk::numbers(file, ",", numbers)?;
    writeln!(file)
}
