//! The rows of the tables that grow with the run.

use std::io::{self, Write};

use phys_scene::disk::{number, numbers};
use phys_world::{Impact, Measurements};

pub(super) const STATS_HEADER: &str =
    "time,bodies,contacts,kinetic,potential,elastic,total,max_overlap,removed_mass\n";
pub(super) const IMPACTS_HEADER: &str = "time,a,b,x,y,z,impulse\n";

pub(super) fn stats(file: &mut impl Write, time: f64, measured: &Measurements) -> io::Result<()> {
    let (energy, removed_mass) = (measured.energy, 0.0);
    number(file, "", time)?;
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
