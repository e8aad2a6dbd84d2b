//! What every tile reads in a substep.

use super::{cell::Cell, law::Terms, pairings::Pairings, particle::Record, walls::Walls};

pub(super) struct Surroundings<'a> {
    pub(super) records: &'a [Record],
    pub(super) walls: &'a Walls,
    pub(super) pairings: &'a Pairings,
    /// The place among the pairings of every two particles, if all are of one material.
    pub(super) only_pairing: Option<usize>,
    pub(super) terms: Terms,
    pub(super) cell: Cell,
}
