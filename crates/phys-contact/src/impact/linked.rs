//! An impact on a body that rods join to others.
//!
//! The rods pass on part of the impact that a free body would take. The whole is then scaled to
//! change the closing speed by as much, which also keeps the share of the energy that is lost.

use glam::DVec3;

use super::{Event, Impacts, Stage, resolve::Effect};
use crate::{bodies::Bodies, report::Reactions, solver::Rods};

/// A body that is struck along a rod to the world cannot give way at all.
const GREATEST_SCALE: f64 = 1e6;

impl Impacts {
    pub(super) fn resolve_linked(
        &mut self,
        event: &Event,
        store: &mut Bodies,
        rods: &mut Rods,
        reactions: &mut Reactions,
        stage: Stage,
    ) {
        let (logged, mut unscaled) = (self.log.len(), Reactions::default());
        self.inelastic.clear();
        let Effect { gains, spends } = self.effect(event, store, &mut unscaled, stage, false);
        let mut gains: Vec<_> =
            event.slots().zip(gains).filter(|gain| store.bodies[gain.0].is_dynamic()).collect();
        let energy = |gains: &[(usize, [DVec3; 2])]| {
            let each = gains.iter().map(|&(slot, [kick, spin])| {
                (kick.length_squared() + spin.dot(store.solid(slot).rotor.momentum(spin)))
                    / store.bodies[slot].inverse_mass
            });
            each.sum::<f64>()
        };
        let free = energy(&gains);
        rods.share(&mut gains, stage.neighbours.order());
        let scale = (free / energy(&gains)).min(GREATEST_SCALE);

        self.log[logged..].iter_mut().for_each(|impact| impact.impulse *= scale);
        reactions.take_from(&mut unscaled, scale);
        for (slot, gain) in gains {
            let (time, is_struck) = (
                event.time.max(self.clocks[slot].time),
                event.slots().any(|struck| struck == slot),
            );
            self.apply_impulse(
                slot,
                gain.map(|part| part * scale),
                time,
                spends && is_struck,
                store,
                stage,
            );
            self.seekers.push(slot as u32);
        }
    }
}
