//! The keys of emitters and sinks.

use super::{
    ACTIVE, Key, Keys,
    Kind::*,
    SURFACE, UNBOUNDED,
    rigid::{CHANCE, CONVEX, CORNERS, POSE, SOLID, SPEED},
};

pub(crate) const SIZE: Keys = &[keys! {
    "radius" required: Number, "In metres";
    "mass_share": Number, "Its share of the mass";
    "count_share": Number, "Its share of the number of spheres";
}];

const SUPPLY: &[Key] = keys! {
    "rate": UNBOUNDED, "Bodies per second. Without it, the whole count is due at once";
    "count": Count, "How many in all. The default has no end";
    "sizes": List(&Table(SIZE)), "Spheres of several radii, with shares that add up to 1";
};

pub(crate) const EMITTER: Keys =
    &[CORNERS, SUPPLY, CHANCE, CONVEX, SOLID, SPEED, POSE, SURFACE, ACTIVE];
pub(crate) const SINK: Keys = &[CORNERS, ACTIVE];
