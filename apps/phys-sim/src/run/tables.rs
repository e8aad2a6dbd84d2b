//! The rows of the tables that grow with the run.

use std::io::{self, Write};

use phys_disk::{cell, number, numbers};
use phys_scene::Scene;
use phys_world::{Impact, Measurements, glam::DVec3};

pub(super) const STATS_HEADER: &str =
    "time,bodies,contacts,kinetic,potential,elastic,total,max_overlap,removed_mass\n";
pub(super) const IMPACTS_HEADER: &str = "time,a,b,x,y,z,impulse\n";
pub(super) const FORCES_HEADER: &str = "time,name,fx,fy,fz,tx,ty,tz\n";

pub(super) fn removed_mass(scene: &Scene) -> f64 {
    scene.physics.sinks().fold(0.0, |sum, removal| sum + removal.mass)
}

pub(super) fn stats(
    file: &mut impl Write,
    scene: &Scene,
    measured: &Measurements,
) -> io::Result<()> {
    let (energy, removed_mass) = (measured.energy, removed_mass(scene));
    number(file, "", scene.time())?;
    write!(file, ",{},{}", measured.bodies, measured.contacts)?;
    numbers(
        file,
        ",",
        &[
            energy.kinetic,
            energy.potential,
            energy.elastic,
            energy.total(),
            measured.max_overlap,
            removed_mass,
        ],
    )?;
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
