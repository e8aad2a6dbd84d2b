//! `pendulum`: every integrator against the exact large-angle solution.

mod files;
mod plot;
mod study;

use phys_core::{Integrator, Pendulum, check};
use phys_run::{Host, Lock, RunError, Warnings};
use rayon::prelude::*;
use serde_json::{Map, json};

use self::study::Trial;
use crate::{arguments::PendulumOptions, failure::Failure};

const MAX_STEPS: f64 = 4e6;

/// A smaller swing has too little energy to measure an error against.
const LEAST_DEGREES: f64 = 1e-9;

pub(crate) fn run(options: &PendulumOptions, host: &Host) -> Result<String, Failure> {
    let &PendulumOptions { angle_degrees, length, dt, duration, .. } = options;
    if !(LEAST_DEGREES..180.0).contains(&angle_degrees.abs()) {
        let reason = format!(
            "--angle-degrees must be between -180 and 180, and not 0, but is {angle_degrees}: no other angle swings"
        );
        return Err(Failure::bad_input(reason));
    }
    check::within("--length", length, check::RADIUS)
        .and(check::within("--dt", dt, check::DURATION))
        .map_err(Failure::bad_input)?;
    if duration / dt > MAX_STEPS {
        return Err(Failure::bad_input(format!(
            "--duration over --dt is {:e} steps, past the limit of {MAX_STEPS:e}",
            (duration / dt).ceil()
        )));
    }
    let lock = |folder| Lock::on_folder(folder, &mut Warnings::of(host));
    let _lock = options.out.as_deref().map(lock).transpose()?;
    if let Some(folder) = &options.out {
        let earlier = files::NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        if let Some(file) = earlier.filter(|_| !options.overwrite) {
            return Err(RunError::in_the_way(&file).into());
        }
    }

    let pendulum = Pendulum::new(angle_degrees.to_radians(), length).map_err(Failure::bad_input)?;
    let trials: Vec<_> = Integrator::ALL
        .par_iter()
        .map(|&method| Trial::run(&pendulum, method, dt, duration))
        .collect();
    if let Some(folder) = &options.out {
        files::write(folder, &pendulum, &trials, dt)?;
    }
    Ok(if options.json {
        as_json(&pendulum, &trials, duration)
    } else {
        as_table(&pendulum, &trials, options)
    })
}

fn as_json(pendulum: &Pendulum, trials: &[Trial], duration: f64) -> String {
    let exact = pendulum.angle(duration);
    let method = |trial: &Trial| {
        let end = trial.end();
        let report = json!({ "angle": end.angle, "angle_error": end.angle - exact, "energy_error": end.energy_error, "order": trial.observed_order });
        (trial.method.to_string(), report)
    };
    let report = json!({
        "period": pendulum.period(),
        "exact": { "angle": exact },
        "small_angle": { "angle": pendulum.small_angle(duration) },
        "methods": trials.iter().map(method).collect::<Map<_, _>>(),
    });
    format!("{report:#}")
}

fn as_table(pendulum: &Pendulum, trials: &[Trial], options: &PendulumOptions) -> String {
    let &PendulumOptions { angle_degrees, length, dt, duration, .. } = options;
    let exact = pendulum.angle(duration);
    let mut lines = vec![
        format!(
            "A pendulum of {length} m, let go at {angle_degrees}°, has a period of {:.6} s.",
            pendulum.period()
        ),
        format!("After {duration} s it is at {exact:.6} rad. With steps of {dt} s:\n"),
        format!(
            "{:<21}{:>17}{:>14}{:>16}",
            "method", "angle error, rad", "energy error", "observed order"
        ),
    ];
    for trial in trials {
        let (end, order) = (
            trial.end(),
            trial.observed_order.map_or("-".to_owned(), |order| format!("{order:.2}")),
        );
        lines.push(format!(
            "{:<21}{:>+17.2e}{:>+14.2e}{order:>16}",
            trial.method,
            end.angle - exact,
            end.energy_error
        ));
    }
    lines.push(format!(
        "{:<21}{:>+17.2e}",
        "small-angle formula",
        pendulum.small_angle(duration) - exact
    ));
    lines.join("\n")
}
