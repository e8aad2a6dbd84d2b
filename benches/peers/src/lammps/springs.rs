//! A lattice of springs as LAMMPS takes it.

use std::fmt::Write;

use anyhow::{Context, Result};
use phys_scene::{
    Scene,
    phys_world::{BodyId, Position, Spring, SpringLaw, Velocity, glam::DVec3, hecs::Entity},
};

/// The bonds never change, so LAMMPS is spared its neighbour lists.
pub fn script(dt: f64, steps: u64) -> String {
    format!(
        "units lj
        atom_style bond
        boundary f f f
        atom_modify map array sort 0 0
        special_bonds lj/coul 1 1 1
        bond_style harmonic
        comm_modify cutoff 2.0
        read_data scene.data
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
pub fn data(scene: &Scene) -> Result<String> {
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
