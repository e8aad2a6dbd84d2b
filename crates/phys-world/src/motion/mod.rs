//! Free motion: the forces, and the integrator that follows them.

mod ballistic;
mod coupled;
mod tied;
mod tops;

pub(crate) use ballistic::Ballistic;
pub(crate) use coupled::{Coupled, Moved};
use glam::DQuat;
use hecs::World;
use phys_contact::{Body, Solid};
pub(crate) use tied::Tied;

use crate::{
    Settings,
    storage::{Roster, Tables},
};

/// The world at the start of a step.
pub(crate) struct Sources<'a> {
    pub(crate) world: &'a World,
    pub(crate) roster: &'a Roster,
    pub(crate) tables: &'a Tables<'a>,
    pub(crate) settings: Settings,
    pub(crate) time: f64,
}

impl Sources<'_> {
    #[inline(always)]
    fn body(&self, index: usize) -> Body {
        self.tables.row_at(self.roster.place(index)).body(&self.settings)
    }

    #[inline]
    fn solid(&self, index: usize) -> Option<Solid> {
        self.tables.row_at(self.roster.place(index)).solid()
    }

    #[inline]
    fn orientation(&self, index: usize) -> DQuat {
        self.tables.row_at(self.roster.place(index)).unit_orientation()
    }
}
