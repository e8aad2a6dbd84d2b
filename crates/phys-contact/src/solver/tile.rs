//! Slabs of space that threads solve side by side.
//!
//! A tile owns a run of slots, and its contacts reach no further than the next tile. The two
//! together are its *window*. The windows of even tiles do not overlap, nor do those of odd ones,
//! so each gets a plain mutable slice. Tiles follow from the bodies alone, never from the threads.

use std::ops::Range;

use glam::Vec3;
use phys_collide::Block;
use phys_lanes::{LANES, dispatch, prefetch};
use tracing::trace_span;

use super::{
    Pair,
    batch::{Impulses, Rolls},
    history::Kind,
    law::Impulse,
    manifold::{Manifolds, Recall},
    narrow::Narrow,
    pages::Pages,
    wall::{Surroundings, WallContacts},
};
use crate::{Collider, bodies::SolverBody, report::Reactions, timing::Softness};

const MIN_SLOTS: usize = 3 * Block::SLOTS;

#[derive(Debug, Default)]
pub(crate) struct Tile {
    pub(super) slots: Range<usize>,
    pub(super) window: Range<usize>,
    pub(super) batches: Pages,
    /// One for each batch, if any material resists rolling.
    pub(super) rolls: Vec<Rolls>,
    pub(super) pair_count: usize,
    /// The batch and lane of each contact with a body of infinite mass.
    pub(super) anchored: Vec<(usize, usize)>,
    pub(super) touches: WallContacts,
    pub(crate) manifolds: Manifolds,
    /// The pairs found here that reach outside the window.
    pub(super) spilled: Vec<Pair>,
    /// The pairs that may have an impact in this collision step.
    pub(crate) watched: Vec<Pair>,
    pub(super) reactions: Reactions,
    /// The contacts that last as long as the neighbour list does, once they have been dealt.
    pub(super) persistent: Option<Persistent>,
    /// The list's other pairs.
    pub(super) spare: Vec<Pair>,
    /// The impulses that the batches began the collision step with, if the history lacks some of them.
    pub(super) inherited: (Vec<Impulses>, Vec<Rolls>),
}

/// How much of each list of a tile is kept from one collision step to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Persistent {
    pub(super) batches: usize,
    pub(super) pairs: usize,
    anchored: usize,
    spilled: usize,
}

/// Cuts `count` slots into tiles, at the edges of `blocks`.
pub(super) fn plan(tiles: &mut Vec<Tile>, blocks: &[Block], count: usize) {
    let (mut used, mut start, mut reach) = (0, 0, 0);
    while start < count {
        let end = reach.max(start + MIN_SLOTS).next_multiple_of(Block::SLOTS).min(count);
        if used == tiles.len() {
            tiles.push(Tile::default());
        }
        tiles[used].reset(start..end, end);
        if used > 0 {
            tiles[used - 1].window.end = end;
        }
        reach = blocks[tiles[used].blocks()]
            .iter()
            .map(|block| block.end_of_partners)
            .fold(0, usize::max);
        (used, start) = (used + 1, end);
    }
    tiles.truncate(used);
}

/// Fetches what the batches after this one will need. The first colour alone touches nearly every
/// solver body, too unevenly for the processor to foresee.
#[inline(always)]
fn look_ahead(batches: &Pages, index: usize, window: &[SolverBody]) {
    if let Some(batch) = batches.get(index + 6) {
        prefetch(std::slice::from_ref(batch), 0);
    }
    if let Some(batch) = batches.get(index + 2) {
        (0..LANES)
            .flat_map(|lane| batch.pair(lane))
            .for_each(|slot| prefetch(window, slot as usize));
    }
}

impl Tile {
    /// Empties the tile.
    pub(super) fn reset(&mut self, slots: Range<usize>, window_end: usize) {
        self.window = slots.start..window_end;
        (self.slots, self.persistent) = (slots, None);
        self.spare.clear();
        self.keep_persistent();
    }

    /// Empties it of all but the persistent contacts.
    pub(super) fn keep_persistent(&mut self) {
        let Persistent { batches, pairs, anchored, spilled } = self.persistent.unwrap_or_default();
        self.batches.truncate(batches);
        self.pair_count = pairs;
        self.rolls.truncate(batches);
        self.anchored.truncate(anchored);
        self.spilled.truncate(spilled);
        self.touches.clear();
        self.manifolds.clear();
        self.watched.clear();
        self.reactions.clear();
    }

    /// Makes the contacts so far the persistent ones.
    pub(super) fn mark_persistent(&mut self) {
        self.persistent = Some(Persistent {
            batches: self.batches.len(),
            pairs: self.pair_count,
            anchored: self.anchored.len(),
            spilled: self.spilled.len(),
        });
    }

    pub(super) fn blocks(&self) -> Range<usize> {
        self.slots.start / Block::SLOTS..self.slots.end.div_ceil(Block::SLOTS)
    }

    pub(super) fn contact_count(&self) -> usize {
        self.pair_count + self.touches.near().len() + self.manifolds.count()
    }

    /// The parts of obstacles near this tile's bodies, sorted by slot.
    pub(crate) fn near_parts(&self) -> &[super::WallPair] {
        self.touches.near()
    }

    /// Whether any pair of spheres bears an impulse.
    pub(super) fn is_touching(&self) -> bool {
        (0..self.batches.len())
            .any(|index| (0..LANES).any(|lane| self.batches[index].is_touching(lane)))
    }

    /// Calls `visit` with each lane's pair and impulse, and whether it is a pair that bears one.
    #[inline(always)]
    pub(super) fn for_each_lane(
        &self,
        kind: Kind,
        first_batch: usize,
        mut visit: impl FnMut(Pair, Impulse<f32>, bool),
    ) {
        if kind == Kind::Rolling {
            for (index, rolls) in self.rolls.iter().enumerate().skip(first_batch) {
                let batch = &self.batches[index];
                let load = |lane| Impulse { friction: rolls.load(lane), ..batch.load(lane) };
                (0..LANES)
                    .for_each(|lane| visit(batch.pair(lane), load(lane), batch.is_touching(lane)));
            }
            return;
        }
        for batch in (first_batch..self.batches.len()).map(|index| &self.batches[index]) {
            (0..LANES).for_each(|lane| {
                visit(batch.pair(lane), batch.load(lane), batch.is_touching(lane))
            });
        }
    }

    /// Measures the contacts at the start of a collision step, and applies their impulses.
    pub(super) fn warm_start(
        &mut self,
        window: &mut [SolverBody],
        narrow: &Narrow,
        at: &Surroundings,
        recall @ (_, scale): Recall,
        keeps_copy: bool,
    ) {
        self.inherited.0.clear();
        if keeps_copy {
            self.inherited.1.clone_from(&self.rolls);
        }
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                look_ahead(&self.batches, index, window);
                narrow.measure(simd, self, index);
                if keeps_copy {
                    self.inherited.0.push(self.batches[index].loads());
                }
                self.batches[index].warm_start(simd, window, scale);
            }
        });
        narrow.sift_watched(&mut self.watched, 0);
        self.roll(window, Some(scale));
        self.manifolds.start(window, self.window.clone(), at, Some(recall));
        self.touches.warm_start(window, self.window.start);
    }

    /// Puts back the impulses that the warm start kept a copy of.
    pub(super) fn rewind(&mut self) {
        for (index, &loads) in self.inherited.0.iter().enumerate() {
            self.batches[index].set_loads(loads);
        }
        self.rolls.clone_from(&self.inherited.1);
    }

    pub(super) fn push(
        &mut self,
        window: &mut [SolverBody],
        at: &Surroundings,
        softness: Softness,
    ) {
        let _span = trace_span!("push", contacts = self.contact_count()).entered();
        self.touches.refresh(window, self.window.start, at);
        self.manifolds.start(window, self.window.clone(), at, None);
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                look_ahead(&self.batches, index, window);
                self.batches[index].push(simd, window, softness);
            }
        });
        self.manifolds.push(window, Softness::of_manifolds(at.h), at.time);
        // Obstacles have the last word, so that a heavy pile does not press through the floor.
        self.touches.push(window, self.window.start, softness);
    }

    pub(super) fn relax(&mut self, window: &mut [SolverBody], order: &[u32]) {
        let _span = trace_span!("relax", contacts = self.contact_count()).entered();
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                look_ahead(&self.batches, index, window);
                self.batches[index].relax(simd, window);
            }
        });
        self.roll(window, None);
        self.manifolds.relax(window, &mut self.reactions);
        self.touches.relax(window, self.window.start, &mut self.reactions);
        self.count_reactions(window, order);
    }

    /// Whether any pair or part that is watched overlaps by more than this share of a radius.
    pub(super) fn overlaps(&self, at: &Surroundings, share: f64) -> bool {
        let ball = |slot: u32| at.store.bodies[slot as usize].ball().grown(1.0 - share);
        self.watched.iter().any(|&[a, b]| at.store.periodic.touches(&ball(a), &ball(b)))
            || self.near_parts().iter().any(|near| {
                at.scenery.proximity(near.part, ball(near.slot).centre).distance
                    < ball(near.slot).radius
            })
    }

    fn roll(&mut self, window: &mut [SolverBody], warm_scale: Option<f32>) {
        dispatch!(phys_lanes::level(), simd => {
            for (index, rolls) in self.rolls.iter_mut().enumerate() {
                self.batches[index].roll(simd, window, rolls, warm_scale);
            }
        });
    }

    fn count_reactions(&mut self, window: &[SolverBody], order: &[u32]) {
        for &(index, lane) in &self.anchored {
            let batch = &self.batches[index];
            let (slots, normal, load) = (batch.pair(lane), batch.normal(lane), batch.load(lane));
            let [a, b] = slots.map(|slot| &window[slot as usize]);
            let (radii, friction) =
                ([a.place.scalar(), b.place.scalar()], Vec3::from(load.friction));
            let roll = self.rolls.get(index).map_or(Vec3::ZERO, |rolls| rolls.load(lane).into());
            let (fixed, sign) = if a.linear.scalar() > 0.0 { (1, 1.0) } else { (0, -1.0) };
            let moment = friction.cross(normal) * radii[fixed]
                + roll * (sign * radii[0] * radii[1] / (radii[0] + radii[1]));
            let mass = 1.0 / f64::from(a.linear.scalar() + b.linear.scalar());
            self.reactions.add(
                Collider::Body(order[self.window.start + slots[fixed] as usize] as usize),
                ((normal * load.normal + friction) * sign).as_dvec3() * mass,
                moment.as_dvec3() * mass,
            );
        }
    }
}
