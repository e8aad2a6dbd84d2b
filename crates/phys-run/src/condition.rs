//! The columns of `stats.csv`, and conditions on them.

use std::{fmt, str::FromStr};

use phys_scene::{Scene, fraction};
use phys_world::Measurements;

/// Those of `stats.csv`, in order.
pub(crate) const COLUMNS: [&str; 9] = [
    "time",
    "bodies",
    "contacts",
    "kinetic",
    "potential",
    "elastic",
    "total",
    "max_overlap",
    "removed_mass",
];

type Comparison = fn(&f64, &f64) -> bool;

/// The longer come first, since the others begin them.
const SIGNS: [(&str, Comparison); 4] =
    [("<=", f64::le), (">=", f64::ge), ("<", f64::lt), (">", f64::gt)];

pub(crate) fn removed_mass(scene: &Scene) -> f64 {
    scene.physics.sinks().fold(0.0, |sum, removal| sum + removal.mass)
}

/// The value in each of the [`COLUMNS`].
pub(crate) fn row(scene: &Scene, measured: &Measurements) -> [f64; COLUMNS.len()] {
    let energy = measured.energy;
    [
        scene.time(),
        measured.bodies as f64,
        measured.contacts as f64,
        energy.kinetic,
        energy.potential,
        energy.elastic,
        energy.total(),
        measured.max_overlap,
        removed_mass(scene),
    ]
}

/// A comparison of a column of `stats.csv` with a number. Parse it from text such as `kinetic<1000`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    column: usize,
    sign: usize,
    bound: f64,
}

impl Condition {
    pub(crate) fn is_met(&self, row: &[f64; COLUMNS.len()]) -> bool {
        SIGNS[self.sign].1(&row[self.column], &self.bound)
    }

    /// Whether it takes a search for contacts. The elastic energy of grains is in theirs.
    pub(crate) fn needs_contacts(&self, has_grains: bool) -> bool {
        match COLUMNS[self.column] {
            "contacts" | "max_overlap" => true,
            "elastic" | "total" => has_grains,
            _ => false,
        }
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = |(sign, (word, _)): (usize, &(&str, _))| Some((sign, text.split_once(word)?));
        let Some((sign, (name, bound))) = SIGNS.iter().enumerate().find_map(split) else {
            return Err("expected a column of stats.csv, one of < <= > >=, and a number, such as 'kinetic<1000'. A shell needs the quotes".to_owned());
        };
        let column = COLUMNS.iter().position(|&column| column == name.trim()).ok_or_else(|| {
            format!("stats.csv has no column {:?}: choose from {}", name.trim(), COLUMNS.join(", "))
        })?;
        let bound = fraction(bound.trim())
            .filter(|bound| bound.is_finite())
            .ok_or_else(|| format!("{:?} is not a finite number", bound.trim()))?;
        Ok(Self { column, sign, bound })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}{:?}", COLUMNS[self.column], SIGNS[self.sign].0, self.bound)
    }
}
