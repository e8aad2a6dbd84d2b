//! The narrow phase: which neighbours can touch in this collision step.
//!
//! While the neighbour list lasts, so do the contacts of the spheres whose swept bounds touched when it
//! was made. They keep their lanes and their impulses, and each collision step deals only the few others. Which
//! pairs are persistent follows from the list alone, so a solver that starts afresh has the same batches.

mod measure;
mod parts;
mod watch;

use phys_collide::{Block, NeighbourList};

pub(crate) use self::watch::GENTLE;
use super::{Pair, batch::Rolls, colour::Colours, history::History, law::Impulse, tile::Tile};
use crate::{Scenery, bodies::Bodies};

#[derive(Debug, Default)]
pub(super) struct Scratch {
    pairs: Vec<Pair>,
    obstacles: Vec<usize>,
    colours: Colours,
}

pub(super) struct Narrow<'a> {
    pub(super) store: &'a Bodies,
    pub(super) scenery: &'a Scenery,
    /// `None` for pairs that join in the middle of a collision step, and so start with no impulse.
    pub(super) history: Option<&'a History>,
    /// The same for the impulses against rolling, if there are any.
    pub(super) rolls: Option<&'a History>,
    /// Whether every pair may have an impact, however gently it closes.
    pub(super) watches_all: bool,
    pub(super) duration: f64,
    pub(super) h: f64,
}

/// Whether any contacts are persistent.
#[inline]
pub(super) fn has_persistent(store: &Bodies, neighbours: &NeighbourList) -> bool {
    neighbours.has_skin() && !store.makeup.has_solids
}

/// Whether the narrow phase has taken a pair that can hit.
#[inline]
pub(crate) fn is_contact(pair: Pair, store: &Bodies, neighbours: &NeighbourList) -> bool {
    store.are_near(pair[0] as usize, pair[1] as usize)
        || has_persistent(store, neighbours) && neighbours.touched_at_search(pair)
}

impl Narrow<'_> {
    pub(super) fn fill(&self, tile: &mut Tile, neighbours: &NeighbourList, scratch: &mut Scratch) {
        let blocks = &neighbours.blocks()[tile.blocks()];
        let is_near = |[a, b]: Pair| self.store.are_near(a as usize, b as usize);
        if has_persistent(self.store, neighbours) {
            let mut spare = std::mem::take(&mut tile.spare);
            if tile.persistent.is_none() {
                self.take(tile, blocks.iter().map(Block::found), scratch, |pair| {
                    let is_persistent = neighbours.touched_at_search(pair);
                    spare.extend((!is_persistent).then_some(pair));
                    is_persistent
                });
                tile.mark_persistent();
            }
            self.take(tile, blocks.iter().map(Block::added).chain([&spare[..]]), scratch, is_near);
            tile.spare = spare;
        } else {
            self.take(tile, blocks.iter().map(Block::pairs), scratch, is_near);
        }
        for first in tile.slots.clone().step_by(Block::SLOTS) {
            let slots = first..tile.slots.end.min(first + Block::SLOTS);
            self.add_parts(tile, slots, &mut scratch.obstacles);
        }
    }

    /// Adds to `tile` those of the listed pairs that are wanted and can hit.
    #[inline]
    fn take<'a>(
        &self,
        tile: &mut Tile,
        lists: impl Iterator<Item = &'a [Pair]> + Clone,
        Scratch { pairs, colours, .. }: &mut Scratch,
        mut is_wanted: impl FnMut(Pair) -> bool,
    ) {
        let (bodies, window, mut kept) = (&self.store.bodies, tile.window.clone(), 0);
        pairs.resize(lists.clone().map(<[Pair]>::len).sum(), [0; 2]);
        for list in lists {
            for &[first, second] in list {
                let (a, b) = (first as usize, second as usize);
                let (wanted, pair) =
                    (is_wanted([first, second]), [first.min(second), first.max(second)]);
                if window.contains(&b) {
                    pairs[kept] = pair;
                    kept += usize::from(wanted);
                } else if wanted && bodies[a].can_hit(&bodies[b]) {
                    // A manifold writes only to the bodies that give way.
                    if !bodies[b].is_dynamic() && self.has_manifold(pair) {
                        tile.manifolds.add_pair(pair, self.store);
                    } else {
                        tile.spilled.push(pair);
                    }
                }
            }
        }
        pairs.truncate(kept);
        if !self.store.makeup.is_plain {
            pairs.retain(|&[a, b]| bodies[a as usize].can_hit(&bodies[b as usize]));
        }
        self.add_pairs(tile, pairs, colours);
    }

    #[inline(always)]
    fn has_manifold(&self, pair: Pair) -> bool {
        self.store.makeup.has_solids
            && pair.iter().any(|&slot| self.store.deltas[slot as usize].is_solid())
    }

    /// Adds `pairs` to `tile`, and leaves only those of spheres in the list. Their batches have
    /// yet to be [measured](Self::measure).
    pub(super) fn add_pairs(&self, tile: &mut Tile, pairs: &mut Vec<Pair>, colours: &mut Colours) {
        if self.store.makeup.has_solids {
            let mut kept = 0;
            for index in 0..pairs.len() {
                let pair = pairs[index];
                if self.has_manifold(pair) {
                    tile.manifolds.add_pair(pair, self.store);
                } else {
                    (pairs[kept], kept) = (pair, kept + 1);
                }
            }
            pairs.truncate(kept);
        }
        self.add_spheres(tile, pairs, colours);
    }

    fn add_spheres(&self, tile: &mut Tile, pairs: &[Pair], colours: &mut Colours) {
        let (first_batch, first_slot) = (tile.batches.len(), tile.window.start as u32);
        let is_plain = self.store.makeup.is_plain;
        let moves = |slot: u32| is_plain || self.store.bodies[slot as usize].is_dynamic();
        let batch_count = first_batch + colours.colour(pairs, tile.window.clone(), moves);
        tile.batches.resize(batch_count);
        tile.pair_count += pairs.len();

        let load = |history: Option<&History>, [a, b]: Pair| {
            history.map_or(Impulse::default(), |history| history.pair(a as usize, b as usize))
        };
        for (&pair, (batch, lane)) in pairs.iter().zip(colours.places()) {
            let within = pair.map(|slot| slot - first_slot);
            tile.batches[first_batch + batch].set(lane, within, load(self.history, pair));
            if !(moves(pair[0]) & moves(pair[1])) {
                tile.anchored.push((first_batch + batch, lane));
            }
        }
        for (batch, used) in colours.partial_batches() {
            tile.batches[first_batch + batch].pad(used);
        }
        if self.scenery.materials.any_resist_rolling() {
            tile.rolls.resize(batch_count, Rolls::default());
            let rolls = &mut tile.rolls[first_batch..];
            for (&pair, (batch, lane)) in pairs.iter().zip(colours.places()) {
                rolls[batch].set(lane, load(self.rolls, pair).friction);
            }
            colours.partial_batches().for_each(|(batch, used)| rolls[batch].pad(used));
        }
    }
}
