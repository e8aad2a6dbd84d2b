//! Hair in an island, because its head gives way or something in its reach does.

use glam::DVec3;

use super::rigids::Rigids;
use crate::{
    Hair,
    hair::{Pull, Strands},
};

pub(super) struct HairMember<'a> {
    /// Hair is numbered after the deformables.
    pub(super) index: usize,
    pub(super) points: usize,
    /// As it starts the step.
    start: Strands,
    pub(super) strands: Strands,
    /// Where it is left at the end.
    end: &'a mut Option<Hair>,
}

impl<'a> HairMember<'a> {
    pub(super) fn new(
        index: usize,
        hair: &Hair,
        start: Strands,
        end: &'a mut Option<Hair>,
    ) -> Self {
        Self { index, points: hair.positions().len(), strands: start.clone(), start, end }
    }

    pub(super) fn restart(&mut self) {
        if self.strands.has_moved() {
            self.strands = self.start.clone();
        }
    }

    pub(super) fn close(self) {
        *self.end = Some(self.strands.into_hair());
    }
}

/// Moves the hair through a substep, and hangs it on the colliders for the rest of that.
pub(super) fn advance(hairs: &mut [HairMember], rigids: &mut Rigids, h: f64) {
    let mut pulls = vec![Pull::ZERO; rigids.colliders.len()];
    for hair in hairs {
        let own = hair.strands.advance(&rigids.colliders, h);
        pulls.iter_mut().zip(own).for_each(|(sum, own)| sum.add_scaled(own, 1.0, 1.0));
    }
    rigids.bear(&pulls, h);
}

/// Lets the hair follow what the colliders have gained since.
pub(super) fn follow(hairs: &mut [HairMember], rigids: &mut Rigids, h: f64) {
    let gains: Vec<[DVec3; 2]> = rigids.burdens.drain(..).map(|burden| burden.gains).collect();
    hairs.iter_mut().for_each(|hair| hair.strands.follow(&gains, h));
}
