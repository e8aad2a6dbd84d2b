//! What a step that is taken in segments does to the store between them.

use glam::DVec3;
use phys_lanes::LANES;
use phys_tasks::prelude::*;

use super::{block::BLOCK, octet::put, store::Bodies};
use crate::Body;

impl Bodies {
    /// Takes a velocity and a spin, and returns those that the body had.
    pub(crate) fn replace_velocities(
        &mut self,
        slot: u32,
        [velocity, spin]: [DVec3; 2],
    ) -> [DVec3; 2] {
        let body = self.body(slot);
        let block = &mut self.blocks[slot as usize / BLOCK];
        block.set_motion(slot as usize % BLOCK, &Body { velocity, spin, ..body });
        self.edits += 1;
        [body.velocity, body.spin]
    }

    /// Adds what each body has turned in the segment of `duration` that has just ended, by handle.
    pub(crate) fn add_turns(&self, duration: f64, turns: &mut Vec<DVec3>) {
        turns.resize(self.slots.len(), DVec3::ZERO);
        turns.par_iter_mut().enumerate().with_min_len(16 * BLOCK).for_each(|(handle, turn)| {
            *turn +=
                self.outcome(handle as u32).map_or(DVec3::ZERO, |end| end.mean_spin * duration);
        });
    }

    /// Makes the mean spins those of a step of `dt` with these `turns`.
    pub(crate) fn set_turns(&mut self, dt: f64, turns: &[DVec3]) {
        self.steps_per_second = 1.0 / dt;
        self.blocks.par_iter_mut().with_min_len(16).for_each(|block| {
            for place in 0..block.len {
                if let Some(&turn) = turns.get(block.tags[place].handle as usize) {
                    let lag = block.body(place, DVec3::ZERO).spin * dt - turn;
                    put(&mut block.octets[place / LANES].lag, place, lag.as_vec3());
                }
            }
        });
    }
}
