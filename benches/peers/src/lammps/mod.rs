//! The same springs or grains in LAMMPS. `lmp` and `mpirun` must be on the path.

mod grains;
mod springs;

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};
use phys_scene::phys_world::ContactModel;

use crate::{
    job::{Job, Run, finish, load},
    quality,
};

pub fn run(job: &Job, folder: &Path) -> Result<Run> {
    let mut scene = load(job.scene)?;
    let substeps = scene.physics.substeps(&scene.world, scene.dt)?;
    let (dt, steps) = (scene.dt / f64::from(substeps), scene.step_count() * u64::from(substeps));
    let has_grains = scene.physics.settings.contact == ContactModel::Hertz;
    let (data, script) = match has_grains {
        true => (grains::data(&scene)?, grains::script(&scene, dt, steps)?),
        false => (springs::data(&scene)?, springs::script(dt, steps)),
    };
    fs::write(folder.join("scene.data"), data)?;
    fs::write(folder.join("scene.in"), script)?;

    let mut command = Command::new("mpirun");
    command.args([
        "--allow-run-as-root",
        "-np",
        &job.threads.to_string(),
        "lmp",
        "-in",
        "scene.in",
    ]);
    let (log, peak_bytes) = finish(command.current_dir(folder))?;
    let number_after = |label: &str| {
        let number = log.lines().rev().find_map(|line| {
            line.strip_prefix(label)?.split_whitespace().next()?.parse::<f64>().ok()
        });
        number.with_context(|| format!("LAMMPS printed no {label:?}:\n{log}"))
    };
    let quality = if has_grains {
        fs::write(
            folder.join("final.csv"),
            grains::table(&fs::read_to_string(folder.join("final.dump"))?)?,
        )?;
        quality::judge(job.scene, folder)?
    } else {
        format!("energy {:+.1e}", number_after("Energy change")?)
    };
    Ok(Run {
        step_ms: 1e3 * number_after("Loop time of")? / scene.step_count() as f64,
        peak_bytes,
        quality,
    })
}
