//! An impact on a body that rods join to others.
//!
//! The rods pass on part of the impulse that a free body would take. The whole is then scaled to
//! change the closing speed by as much, which also keeps the share of the energy that is lost.

use glam::DVec3;

use super::{
    event::Event,
    predictor::Predictor,
    resolver::{Effect, Resolver},
};
use crate::{
    report::Reactions,
    solver::{Rods, Sharing},
};

/// A body that is struck along a rod to the world cannot give way at all.
const GREATEST_SCALE: f64 = 1e6;

#[derive(Debug, Default)]
pub(super) struct Linked {
    /// Each slot that the last impact reached, and what its velocity and spin gain.
    pub(super) gains: Vec<(u32, [DVec3; 2])>,
    sharing: Sharing,
    unscaled: Reactions,
}

impl Linked {
    /// Tells whether the impact counts towards the cap on the bounces of its own two bodies.
    pub(super) fn resolve(
        &mut self,
        event: &Event,
        predictor: &Predictor,
        rods: &Rods,
        resolver: &mut Resolver,
    ) -> bool {
        let (store, logged) = (predictor.store, resolver.log.len());
        std::mem::swap(&mut resolver.reactions, &mut self.unscaled);
        let Effect { gains, spends } = resolver.effect(event, predictor, false);
        std::mem::swap(&mut resolver.reactions, &mut self.unscaled);

        self.gains.clear();
        self.gains.extend(event.slots().zip(gains).filter(|gain| store.is_dynamic(gain.0)));
        let energy = |gains: &[(u32, [DVec3; 2])]| {
            let each = gains.iter().map(|&(slot, [kick, spin])| {
                (kick.length_squared() + spin.dot(store.solid(slot).rotor().momentum(spin)))
                    * store.body(slot).mass
            });
            each.sum::<f64>()
        };
        let free = energy(&self.gains);
        rods.share(&mut self.gains, store, &mut self.sharing);
        let scale = (free / energy(&self.gains)).min(GREATEST_SCALE);

        self.gains.iter_mut().for_each(|(_, gain)| *gain = gain.map(|part| part * scale));
        resolver.reactions.take_from(&mut self.unscaled, scale);
        for entry in &mut resolver.log[logged..] {
            entry.impact.impulse *= scale;
            entry.pair = None;
        }
        spends
    }
}
