//! One cell's page of the table.

use phys_collide::BroadPhase;

use super::row::{Touching, key};
use crate::{
    bodies::{BLOCK, Pair},
    scratch::reserve,
};

#[derive(Debug, Default)]
pub(crate) struct Page {
    /// The pairs whose fat bounds overlap, in order. No result depends on which others are among
    /// those that are really near, so this is never saved.
    pub(crate) near: Vec<Pair>,
    /// The bits in which any of their slots has differed from another, and one of those slots.
    spread: u32,
    sample: u32,
    pub(crate) touching: Touching,
}

impl Page {
    /// Readies a new search, which fills `mail`. It lends that the list's own memory.
    pub(crate) fn forget_near(&mut self, mail: &mut Vec<Pair>) {
        self.near.clear();
        if self.near.capacity() > mail.capacity() {
            std::mem::swap(&mut self.near, mail);
        }
    }

    /// Takes the pairs that the broad phase has `found`, in place of those that it has outdated.
    /// There is no `broad_phase` to ask after a new search. `spare` is room for sorting.
    pub(crate) fn update_near(
        &mut self,
        found: &mut Vec<Pair>,
        broad_phase: Option<&BroadPhase>,
        spare: &mut Vec<Pair>,
    ) {
        if self.near.is_empty() {
            (self.sample, self.spread) = (found.first().map_or(0, |pair| pair[0]), 0);
        }
        let sample = self.sample;
        self.spread |= found.as_flattened().iter().fold(0, |bits, slot| bits | (slot ^ sample));
        let is_in_one_block = self.spread < BLOCK as u32;
        sort(found, is_in_one_block, spare);
        let Some(broad_phase) = broad_phase else {
            return std::mem::swap(&mut self.near, found);
        };
        let first = sample as usize / BLOCK * BLOCK;
        if broad_phase.moved_count() > 0
            && (!is_in_one_block || broad_phase.any_has_moved(first..first + BLOCK))
        {
            self.near.retain(|&[a, b]| !(broad_phase.has_moved(a) | broad_phase.has_moved(b)));
        }

        // A merge from the back needs no other room.
        let (mut old, length) = (self.near.len(), self.near.len() + found.len());
        reserve(&mut self.near, length);
        self.near.resize(length, [0; 2]);
        while let Some(pair) = found.pop() {
            while old > 0 && key(self.near[old - 1]) > key(pair) {
                self.near[old + found.len()] = self.near[old - 1];
                old -= 1;
            }
            self.near[old + found.len()] = pair;
        }
    }
}

/// The pairs of a block take two passes of counting, one for each slot.
fn sort(pairs: &mut [Pair], is_in_one_block: bool, spare: &mut Vec<Pair>) {
    if pairs.len() < BLOCK / 4 || !is_in_one_block {
        return pairs.sort_unstable_by_key(|&pair| key(pair));
    }
    spare.resize(spare.len().max(pairs.len()), [0; 2]);
    let spare = &mut spare[..pairs.len()];
    sort_by_side(pairs, spare, 1);
    sort_by_side(spare, pairs, 0);
}

#[inline(always)]
fn sort_by_side(from: &[Pair], to: &mut [Pair], side: usize) {
    let (mut starts, mut total) = ([0_u32; BLOCK], 0);
    from.iter().for_each(|pair| starts[pair[side] as usize % BLOCK] += 1);
    for start in &mut starts {
        (*start, total) = (total, total + *start);
    }
    for &pair in from {
        let start = &mut starts[pair[side] as usize % BLOCK];
        to[*start as usize] = pair;
        *start += 1;
    }
}
