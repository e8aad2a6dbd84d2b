//! Works out what a round's winners do, and then does it to their bodies.

use glam::DVec3;
use phys_collide::Ball;
use phys_lanes::prefetch;

use super::{
    clocks::Clocks,
    event::Event,
    linked::Linked,
    predictor::Predictor,
    resolver::{Effect, Resolver},
};
use crate::{
    bodies::{BLOCK, Block},
    integrate::{self, Kick},
    islands::Islands,
    solver::Rods,
    solver_body::SolverBody,
    timing::Substep,
};

/// A solid that has had this many dead impacts in a substep is as good as in a pile.
const RELAYS: u32 = 2;

/// The fewest kicks that are worth two tasks.
const SHARED: usize = 128;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    pub(super) slot: u32,
    kick: Kick,
    /// Whether it counts towards the cap on the body's bounces.
    spends: bool,
    /// Whether the body must look for its next impact. One that a pile absorbs need not, unless it
    /// could then pass through something.
    pub(super) seeks: bool,
    /// Whether the kick has taken it out of its swept bound.
    pub(super) has_escaped: bool,
}

/// One task's share of a round.
#[derive(Debug, Default)]
pub(super) struct Worker {
    pub(super) resolver: Resolver,
    pub(super) kicks: Vec<Pending>,
    linked: Linked,
}

impl Predictor<'_> {
    /// Whether anything that `event` strikes, or that rests on that, can bounce.
    #[inline]
    pub(super) fn is_bouncy(&self, event: &Event, islands: &Islands) -> bool {
        event.bounces || event.slots().any(|slot| islands.bounces(slot))
    }

    /// Whether rods must pass the impulse on at once. With no bounce they lose nothing by catching up later.
    #[inline]
    pub(super) fn is_linked(&self, event: &Event, islands: &Islands) -> bool {
        event.slots().any(|slot| self.solver_body(slot).is_jointed())
            && self.is_bouncy(event, islands)
    }

    #[inline]
    pub(super) fn prefetch(&self, event: &Event) {
        for slot in event.slots() {
            self.store.prefetch_slot(slot);
            prefetch(self.solver_bodies, slot as usize);
        }
    }
}

impl Worker {
    pub(super) fn resolve(
        &mut self,
        event: &Event,
        predictor: &Predictor,
        islands: &Islands,
        rods: &Rods,
    ) {
        let mut add = |slot, [velocity, spin]: [DVec3; 2], time, spends, seeks| {
            self.kicks.push(Pending {
                slot,
                kick: Kick { velocity, spin, time },
                spends,
                seeks,
                has_escaped: false,
            });
        };
        if !rods.is_empty() && predictor.is_linked(event, islands) {
            let spends = self.linked.resolve(event, predictor, rods, &mut self.resolver);
            for &(slot, gain) in &self.linked.gains {
                let is_struck = event.slots().any(|struck| struck == slot);
                add(
                    slot,
                    gain,
                    event.time.max(predictor.clock(slot).time),
                    spends && is_struck,
                    true,
                );
            }
            return;
        }
        // Where nothing bounces, an impact on a pile is best passed on by the resting solver.
        let is_relayed = |slot| event.normal.is_none() && predictor.clock(slot).impacts >= RELAYS;
        let is_absorbed = !predictor.is_bouncy(event, islands)
            && event.slots().any(|slot| predictor.solver_body(slot).is_piled() || is_relayed(slot));
        let Effect { gains, spends } = self.resolver.effect(event, predictor, is_absorbed);
        for (slot, gain) in
            event.slots().zip(gains).filter(|&(slot, _)| predictor.store.is_dynamic(slot))
        {
            add(slot, gain, event.time, spends, !is_absorbed);
        }
    }
}

/// A run of blocks, and what a kick changes beside them.
pub(super) struct Targets<'a> {
    pub(super) first_block: usize,
    pub(super) blocks: &'a mut [Block],
    pub(super) solver_bodies: &'a mut [SolverBody],
    pub(super) clocks: &'a mut [Clocks],
    /// Of all the slots.
    pub(super) bounds: &'a [Ball],
    pub(super) gravity: DVec3,
    pub(super) substep: Substep,
    pub(super) round: u32,
}

impl Targets<'_> {
    /// Applies `kicks`, which are in order of slot. Returns how far any point of their bodies has come.
    pub(super) fn apply(self, kicks: &mut [Pending]) -> f32 {
        let block_of = |pending: &Pending| pending.slot as usize / BLOCK;
        if kicks.len() >= SHARED {
            let middle = block_of(&kicks[kicks.len() / 2]).max(block_of(&kicks[0]) + 1);
            let count = kicks.partition_point(|pending| block_of(pending) < middle);
            if count < kicks.len() {
                let (early, late) = kicks.split_at_mut(count);
                let (before, after) = self.split_at(middle);
                let (a, b) = phys_tasks::join(|| before.apply(early), || after.apply(late));
                return a.max(b);
            }
        }
        let mut furthest = 0.0_f32;
        for pending in kicks {
            let (slot, number) = (pending.slot as usize, block_of(pending) - self.first_block);
            let (block, place) = (&mut self.blocks[number], slot % BLOCK);
            let solver_body = &mut self.solver_bodies[number * BLOCK + place];
            let was_fast = solver_body.is_fast;
            let distance = integrate::kick(
                (block, place),
                solver_body,
                &self.bounds[slot],
                &pending.kick,
                self.gravity,
                self.substep,
            );
            furthest = furthest.max(distance);
            let could_tunnel = || {
                block
                    .deltas
                    .as_ref()
                    .is_some_and(|all| all[place].could_tunnel(self.substep.duration))
            };
            pending.seeks = pending.seeks || solver_body.is_fast || could_tunnel();
            pending.has_escaped = solver_body.is_fast && !was_fast;

            let clock = self.clocks[number].get_mut(place);
            clock.time = pending.kick.time;
            clock.round = self.round;
            clock.impacts += 1;
            clock.spent += u32::from(pending.spends);
        }
        furthest
    }

    fn split_at(self, block: usize) -> (Self, Self) {
        let count = block - self.first_block;
        let (blocks, clocks) = (self.blocks.split_at_mut(count), self.clocks.split_at_mut(count));
        let bodies = self.solver_bodies.split_at_mut(count * BLOCK);
        (
            Self { blocks: blocks.0, solver_bodies: bodies.0, clocks: clocks.0, ..self },
            Self {
                first_block: block,
                blocks: blocks.1,
                solver_bodies: bodies.1,
                clocks: clocks.1,
                ..self
            },
        )
    }
}
