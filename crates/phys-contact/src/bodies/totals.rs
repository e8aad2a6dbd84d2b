//! The energy and the momentum of the dynamic bodies.

use glam::DVec3;
use phys_tasks::prelude::*;

use super::{block::Block, store::Bodies};

/// Sums over the dynamic bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// Of translation and spin, in joules.
    pub kinetic_energy: f64,
    /// Mass times position.
    pub moment: DVec3,
    /// Mass times velocity.
    pub momentum: DVec3,
    /// About the origin.
    pub angular_momentum: DVec3,
}

impl Totals {
    fn join(self, other: Self) -> Self {
        Self {
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
            moment: self.moment + other.moment,
            momentum: self.momentum + other.momentum,
            angular_momentum: self.angular_momentum + other.angular_momentum,
        }
    }

    fn of(block: &Block, place: usize) -> Option<Self> {
        let body = Some(block.body(place, DVec3::ZERO)).filter(|body| body.is_dynamic())?;
        let momentum = body.velocity * body.mass;
        let spin_momentum = block.solid(place).rotor().momentum(body.spin) * body.mass;
        Some(Self {
            kinetic_energy: 0.5 * (momentum.dot(body.velocity) + spin_momentum.dot(body.spin)),
            moment: body.position * body.mass,
            momentum,
            angular_momentum: body.position.cross(momentum) + spin_momentum,
        })
    }
}

impl Bodies {
    /// Sums the blocks in order, which gives the same bits on any number of threads.
    pub fn totals(&self) -> Totals {
        let of_block = |block: &Block| {
            let each = block.places().filter_map(|place| Totals::of(block, place));
            each.fold(Totals::default(), Totals::join)
        };
        let each: Vec<_> = self.blocks.par_iter().with_min_len(4).map(of_block).collect();
        each.into_iter().fold(Totals::default(), Totals::join)
    }
}
