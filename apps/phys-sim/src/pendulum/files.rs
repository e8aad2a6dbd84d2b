//! The study's tables and plots.

use std::{io::Write, path::Path};

use anyhow::Result;

use super::{
    exact::Pendulum,
    plot::{Curve, Plot},
    study::{Sample, Trial},
};
use crate::sink::{Sink, cells};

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
    let degrees = pendulum.amplitude.to_degrees();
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
    drawings.iter().try_for_each(|(name, svg)| Sink::with_header(folder.join(name), svg).map(drop))
}

fn write_tables(folder: &Path, pendulum: &Pendulum, trials: &[Trial]) -> Result<()> {
    let mut swings = Sink::with_header(
        folder.join("swing.csv"),
        "method,time,angle,exact_angle,small_angle,energy_error",
    )?;
    let mut errors = Sink::with_header(folder.join("error.csv"), "method,dt,max_angle_error")?;
    for trial in trials {
        let sampled = |&Sample { time, angle, energy_error }: &Sample| {
            [time, angle, pendulum.angle(time), pendulum.small_angle(time), energy_error]
        };
        swings.append(|file| {
            trial.swing.iter().try_for_each(|sample| row(file, trial, &sampled(sample)))
        })?;
        errors.append(|file| {
            trial.ladder.iter().try_for_each(|&(dt, error)| row(file, trial, &[dt, error]))
        })?;
    }
    Ok(())
}

fn row(file: &mut impl Write, trial: &Trial, numbers: &[f64]) -> std::io::Result<()> {
    write!(file, "{}", trial.method)?;
    cells(file, numbers)?;
    writeln!(file)
}
