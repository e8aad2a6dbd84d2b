//! Islands: dynamic bodies that touching pairs, rods or springs join, directly or through others.
//!
//! They are merged as soon as a pair starts to touch, and split every few steps. Each is named by
//! its lowest slot, so no result depends on the order in which threads merge them.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use phys_tasks::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    bodies::{BLOCK, Bodies, Pair},
    pairs::{Touching, WORLD},
};

const STEPS_PER_SPLIT: u32 = 32;
const CHUNK: usize = 8192;

#[derive(Debug, Default)]
pub(crate) struct Islands {
    /// By slot: a lower slot of the same island, or its own if there is none.
    parents: Vec<AtomicU32>,
    /// By slot: whether a contact of its island has restitution. Only the lowest slot's is sure.
    bouncy: Vec<AtomicBool>,
    /// Whether any is.
    any_bouncy: AtomicBool,
    /// The steps since the last split.
    age: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedIslands {
    /// For each slot: how far below it its island's lowest is, and whether that island bounces.
    slots: Vec<(u32, bool)>,
    age: u32,
}

impl SavedIslands {
    /// Whether they could be those of `len` slots.
    pub(crate) fn is_sound(&self, len: usize) -> bool {
        let are_lower = (0..).zip(&self.slots).all(|(slot, &(below, _))| below <= slot);
        are_lower && self.slots.len() <= len && self.age < STEPS_PER_SPLIT
    }
}

impl Islands {
    /// Makes each slot from the last one known up to `len` an island of its own.
    pub(crate) fn fit(&mut self, len: usize) {
        let new = (self.parents.len() as u32..len as u32).into_par_iter().with_min_len(CHUNK);
        self.parents.par_extend(new.map(AtomicU32::new));
        self.bouncy.resize_with(self.parents.len(), AtomicBool::default);
    }

    pub(crate) fn len(&self) -> usize {
        self.parents.len()
    }

    /// Splits them into single bodies. Every edge must then be joined again.
    pub(crate) fn split(&mut self, len: usize) {
        self.parents.clear();
        self.bouncy.clear();
        self.any_bouncy = AtomicBool::new(false);
        self.age = 0;
        self.fit(len);
    }

    /// The lowest slot of each slot's island.
    pub(crate) fn list_roots(&self, roots: &mut Vec<u32>) {
        let slots = (0..self.len() as u32).into_par_iter().with_min_len(CHUNK);
        slots.map(|slot| self.of(slot)).collect_into_vec(roots);
    }

    /// Takes the islands of such a list. It cannot then tell whether they bounce.
    pub(crate) fn set_roots(&mut self, roots: &[u32]) {
        let roots = roots.par_iter().with_min_len(CHUNK);
        roots.map(|&root| AtomicU32::new(root)).collect_into_vec(&mut self.parents);
    }

    /// Counts a step, and tells whether a split is due.
    pub(crate) fn grow_older(&mut self) -> bool {
        self.age += 1;
        self.age >= STEPS_PER_SPLIT
    }

    /// The lowest slot of the island that `slot` is in. It halves the path there.
    #[inline]
    pub(crate) fn of(&self, mut slot: u32) -> u32 {
        loop {
            let parent = self.parents[slot as usize].load(Relaxed);
            let grandparent = self.parents[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.parents[slot as usize].store(grandparent, Relaxed);
            slot = grandparent;
        }
    }

    /// Merges the islands of two bodies, if both are dynamic.
    #[inline]
    pub(crate) fn join(&self, store: &Bodies, [mut a, mut b]: Pair) {
        if !(store.is_dynamic(a) && store.is_dynamic(b)) {
            return;
        }
        loop {
            (a, b) = (self.of(a), self.of(b));
            let (lower, higher) = (a.min(b), a.max(b));
            if a == b
                || self.parents[higher as usize]
                    .compare_exchange(higher, lower, Relaxed, Relaxed)
                    .is_ok()
            {
                return;
            }
        }
    }

    /// Follows a pair that touches.
    #[inline]
    pub(crate) fn touch(&self, store: &Bodies, pair: Pair, bounces: bool) {
        if pair[0] != WORLD {
            self.join(store, pair);
        }
        if bounces {
            let slot = if store.is_dynamic(pair[1]) { pair[1] } else { pair[0] };
            self.bouncy[slot as usize].store(true, Relaxed);
            if !self.any_bouncy.load(Relaxed) {
                self.any_bouncy.store(true, Relaxed);
            }
        }
    }

    /// True only if all the block that starts at `first` is in one island.
    pub(crate) fn is_one(&self, first: u32) -> bool {
        let mut parents =
            self.parents[first as usize..].iter().take(BLOCK).map(|parent| parent.load(Relaxed));
        parents.next().is_some_and(|first| parents.all(|parent| parent == first))
    }

    /// True only if [touching](Self::touch) would change nothing.
    #[inline(always)]
    pub(crate) fn know(&self, [a, b]: Pair, bounces: bool) -> bool {
        let parent = |slot: u32| self.parents[slot as usize].load(Relaxed);
        (a == WORLD || parent(a) == parent(b)) && (!bounces || self.bounces(b))
    }

    /// Tells each island of the bouncy contacts in it. Call it once the merging is over.
    pub(crate) fn gather_bounces(&self) {
        if self.any_bouncy.load(Relaxed) {
            let slots = self.bouncy.par_iter().enumerate().with_min_len(CHUNK);
            slots.filter(|(_, flag)| flag.load(Relaxed)).for_each(|(slot, own)| {
                let lowest = self.of(slot as u32) as usize;
                if lowest != slot {
                    own.store(false, Relaxed);
                    self.bouncy[lowest].store(true, Relaxed);
                }
            });
        }
    }

    /// Whether any contact in the island of `slot` has restitution.
    #[inline]
    pub(crate) fn bounces(&self, slot: u32) -> bool {
        self.any_bouncy.load(Relaxed) && self.bouncy[self.of(slot) as usize].load(Relaxed)
    }

    /// Those of the first `len` slots.
    pub(crate) fn save(&self, len: usize, saved: &mut SavedIslands) {
        let slots = (0..len as u32).into_par_iter().with_min_len(CHUNK).map(|slot| {
            let is_known = (slot as usize) < self.parents.len();
            if is_known { (slot - self.of(slot), self.bounces(slot)) } else { (0, false) }
        });
        slots.collect_into_vec(&mut saved.slots);
        saved.age = self.age;
    }

    pub(crate) fn restore(saved: &SavedIslands) -> Self {
        Self {
            parents: (0..)
                .zip(&saved.slots)
                .map(|(slot, &(below, _))| AtomicU32::new(slot - below))
                .collect(),
            bouncy: saved.slots.iter().map(|slot| AtomicBool::new(slot.1)).collect(),
            any_bouncy: AtomicBool::new(saved.slots.iter().any(|slot| slot.1)),
            age: saved.age,
        }
    }

    /// Checks that each of `rows` lies in one island.
    pub(crate) fn validate(&self, store: &Bodies, rows: &Touching) {
        for [a, b] in rows
            .pairs()
            .filter(|pair| pair.iter().all(|&slot| slot != WORLD && store.is_dynamic(slot)))
        {
            assert_eq!(self.of(a), self.of(b), "slots {a} and {b} touch");
            assert!(self.of(a) <= a.min(b));
        }
    }
}
