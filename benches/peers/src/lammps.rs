//! The same lattice of springs in LAMMPS. `lmp` and `mpirun` must be on the path.

use std::{fmt::Write, fs, path::Path, process::Command};

use anyhow::{Context, Result};
use phys_scene::{
    Scene,
    phys_world::{BodyId, Position, Spring, SpringLaw, Velocity, glam::DVec3, hecs::Entity},
};

use crate::engine::{Job, Run, finish, load};

pub fn run(job: &Job, folder: &Path) -> Result<Run> {
    let mut scene = load(job.scene)?;
    let substeps = scene.physics.substeps(&scene.world, scene.dt)?;
    fs::write(folder.join("lattice.data"), data(&scene)?)?;
    fs::write(
        folder.join("lattice.in"),
        script(scene.dt / f64::from(substeps), scene.step_count() * u64::from(substeps)),
    )?;

    let mut command = Command::new("mpirun");
    command.args([
        "--allow-run-as-root",
        "-np",
        &job.threads.to_string(),
        "lmp",
        "-in",
        "lattice.in",
    ]);
    let (log, peak_bytes) = finish(command.current_dir(folder))?;
    let number_after = |label: &str| {
        let number = log.lines().rev().find_map(|line| {
            line.strip_prefix(label)?.split_whitespace().next()?.parse::<f64>().ok()
        });
        number.with_context(|| format!("LAMMPS printed no {label:?}:\n{log}"))
    };
    Ok(Run {
        step_ms: 1e3 * number_after("Loop time of")? / scene.step_count() as f64,
        peak_bytes,
        quality: format!("energy {:+.2e} of its start", number_after("Energy change")?),
    })
}

/// The bonds never change, so LAMMPS is spared its neighbour lists.
fn script(dt: f64, steps: u64) -> String {
    format!(
        "units lj
        atom_style bond
        boundary f f f
        atom_modify map array sort 0 0
        special_bonds lj/coul 1 1 1
        bond_style harmonic
        comm_modify cutoff 2.0
        read_data lattice.data
        neigh_modify once yes
        fix 1 all nve
        timestep {dt}
        run 0 post no
        variable before equal $(etotal)
        run {steps} pre no
        print \"Energy change $(etotal/v_before-1)\"
        "
    )
}

/// Every mass is taken to be one kilogram.
fn data(scene: &Scene) -> Result<String> {
    let (mut atoms, mut velocities, mut bonds) = (String::new(), String::new(), String::new());
    let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for (id, &Position(position), Velocity(velocity)) in
        scene.world.query::<(&BodyId, &Position, &Velocity)>().iter()
    {
        (low, high) = (low.min(position - 3.0), high.max(position + 3.0));
        writeln!(atoms, "{} 1 1 {} {} {}", id.get() + 1, position.x, position.y, position.z)?;
        writeln!(velocities, "{} {} {} {}", id.get() + 1, velocity.x, velocity.y, velocity.z)?;
    }

    let atom = |body: Entity| anyhow::Ok(scene.world.get::<&BodyId>(body)?.get() + 1);
    let mut laws: Vec<SpringLaw> = Vec::new();
    for (number, spring) in (1..).zip(scene.world.query::<&Spring>().iter()) {
        let kind = laws.iter().position(|&law| law == spring.law()).unwrap_or(laws.len());
        if kind == laws.len() {
            laws.push(spring.law());
        }
        let (a, b) = spring.bodies();
        writeln!(
            bonds,
            "{number} {} {} {}",
            kind + 1,
            atom(a)?,
            atom(b.context("a spring is tied to the world")?)?
        )?;
    }

    let mut text = format!(
        "A lattice\n\n{} atoms\n{} bonds\n1 atom types\n{} bond types\n\n",
        atoms.lines().count(),
        bonds.lines().count(),
        laws.len()
    );
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        writeln!(text, "{} {} {name}lo {name}hi", low[axis], high[axis])?;
    }
    text += "\nMasses\n\n1 1\n\nBond Coeffs\n\n";
    for (kind, law) in (1..).zip(&laws) {
        // LAMMPS folds the half of k x²/2 into its constant.
        writeln!(text, "{kind} {} {}", 0.5 * law.stiffness(), law.rest_length())?;
    }
    Ok(format!("{text}\nAtoms\n\n{atoms}\nVelocities\n\n{velocities}\nBonds\n\n{bonds}"))
}
