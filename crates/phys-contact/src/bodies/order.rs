//! The order of the slots: sorting it, saving it and putting it back.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::DVec3;
use phys_lanes::LANES;
use phys_tasks::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    block::{BLOCK, Block, Kind, Resting},
    home::{FINE_BITS, Home, Lattice, hilbert},
    octet::put,
    store::Bodies,
};

/// The store is sorted again once one slot in this many is vacant, new or away from its home.
const SLOTS_PER_MISPLACED: usize = 8;

/// One body in this many is asked whether it is away.
const STRIDE: usize = 64;

/// A body that moves this many radii in a substep would be away again at once, so it asks for no sort.
const FLEETING: f64 = 8.0;

const DIAMETER_SAMPLES: usize = 255;

/// A body's place in an order, and its present slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: u64,
    id: u32,
    slot: u32,
}

/// What a slot brings to the next step, beside its body's own state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedSlot {
    /// `None` if it is vacant.
    pub(crate) id: Option<u32>,
    pub(crate) home: Home,
    pub(crate) resting: Resting,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedOrder {
    pub(crate) slots: Vec<SavedSlot>,
    pub(crate) sorted: u32,
    pub(crate) lattice: Option<Lattice>,
}

impl SavedOrder {
    pub(crate) fn is_sound(&self) -> bool {
        let mut ids: Vec<_> = self.slots.iter().filter_map(|slot| slot.id).collect();
        ids.par_sort_unstable();
        ids.is_sorted_by(|a, b| a < b) && self.sorted as usize <= self.slots.len()
    }
}

impl Bodies {
    /// Whether so many bodies are out of place that a sort would pay, with substeps of `h`.
    pub(crate) fn needs_sorting(&self, h: f64) -> bool {
        let Some(lattice) = &self.lattice else { return true };
        let mut misplaced = (self.len - self.count) + (self.len - self.sorted);
        if self.blocks.len() > 1 {
            let is_away = |&slot: &u32| {
                self.kind(slot).is(Kind::LIVE)
                    && lattice.is_away(self.position(slot), self.home(slot))
                    && self.body(slot).velocity.length() * h < FLEETING * self.radius(slot)
            };
            let sample = (0..self.len as u32).into_par_iter().step_by(STRIDE).with_min_len(BLOCK);
            misplaced += STRIDE * sample.filter(is_away).count();
        }
        misplaced * SLOTS_PER_MISPLACED > self.len
    }

    /// Sorts the bodies through space. Returns the new slot of each old one, if it held a body.
    ///
    /// Blocks follow Hilbert's curve, so each is compact. Within one, slots run row by row, which
    /// gives a lattice few colours.
    pub(crate) fn sort(&mut self) -> impl Fn(u32) -> Option<u32> + Sync + use<> {
        let lattice = Lattice::new(self.typical_diameter(), &self.periodic);
        let mut entries = self.entries(|position| hilbert(lattice.fine(position)));
        entries.par_chunks_mut(BLOCK).for_each(|entries| {
            for entry in entries.iter_mut() {
                let [x, y, z] = lattice.fine(self.position(entry.slot)).map(u64::from);
                entry.key = (z >> (FINE_BITS - 1) << 42) | (y >> (FINE_BITS - 1) << 21) | x;
            }
            entries.sort_unstable();
        });
        self.lattice = Some(lattice);
        self.is_shuffled = true;
        let moves = self.permute(&entries);
        move |slot| Some(moves[slot as usize].load(Relaxed)).filter(|&slot| slot != u32::MAX)
    }

    /// Puts the bodies in the first slots, in order of id, and forgets what they rested on.
    pub(crate) fn sort_by_id(&mut self) {
        self.lattice = None;
        self.generation += 1;
        if std::mem::take(&mut self.is_shuffled) {
            self.permute(&self.entries(|_| 0));
        }
        self.close_step();
    }

    fn typical_diameter(&self) -> f64 {
        let mut radii: Vec<_> = self.sample(DIAMETER_SAMPLES).map(|def| def.body.radius).collect();
        radii.sort_unstable_by(f64::total_cmp);
        2.0 * radii.get(radii.len() / 2).copied().unwrap_or(1.0)
    }

    /// Every body, in order of `key` and then of id.
    fn entries(&self, key: impl Fn(DVec3) -> u64 + Sync) -> Vec<Entry> {
        let entry = |slot: u32| {
            let key =
                if self.kind(slot).is(Kind::LIVE) { key(self.position(slot)) } else { u64::MAX };
            Entry { key, id: self.tag(slot).id, slot }
        };
        let mut entries: Vec<_> =
            (0..self.len as u32).into_par_iter().with_min_len(BLOCK).map(entry).collect();
        entries.par_sort_unstable();
        entries.truncate(self.count);
        entries
    }

    fn permute(&mut self, entries: &[Entry]) -> Vec<AtomicU32> {
        let moves: Vec<_> =
            (0..self.len).into_par_iter().map(|_| AtomicU32::new(u32::MAX)).collect();
        let blocks = entries.par_chunks(BLOCK).enumerate().map(|(number, entries)| {
            let mut block = Block { len: entries.len(), ..Block::default() };
            for (place, entry) in entries.iter().enumerate() {
                let (from, old) = self.locate(entry.slot);
                block.copy(place, from, old);
                if let Some(lattice) = &self.lattice {
                    block.homes[place] = lattice.home(self.position(entry.slot));
                    block.resting[place] = from.resting[old];
                }
                let slot = (number * BLOCK + place) as u32;
                moves[entry.slot as usize].store(slot, Relaxed);
                let own = self.slots.get(block.tags[place].handle as usize);
                own.into_iter().for_each(|own| own.store(slot, Relaxed));
            }
            if entries.iter().any(|entry| self.locate(entry.slot).0.accelerations.is_some()) {
                let column = block.accelerations.insert(Box::default());
                for (place, entry) in entries.iter().enumerate() {
                    put(&mut column[place / LANES], place, self.path(entry.slot).acceleration);
                }
            }
            block
        });
        self.blocks = blocks.collect();
        (self.len, self.sorted) = (self.count, self.count);
        self.close_step();
        moves
    }

    /// Gives a home to each body that has come since the last step.
    pub(crate) fn house_newcomers(&mut self) {
        let Some(lattice) = self.lattice else { return };
        for slot in self.stepped..self.len {
            self.blocks[slot / BLOCK].homes[slot % BLOCK] =
                lattice.home(self.position(slot as u32));
        }
    }

    /// Makes the comings and goings since the last step final.
    pub(crate) fn close_step(&mut self) {
        self.stepped = self.len;
        self.reserved.clear();
    }

    /// The order as the last step left it.
    pub(crate) fn save_order(&self, saved: &mut SavedOrder) {
        let slots = (0..self.stepped as u32).into_par_iter().with_min_len(8 * BLOCK).map(|slot| {
            SavedSlot {
                id: self.kind(slot).is(Kind::LIVE).then(|| self.tag(slot).id),
                home: self.home(slot),
                resting: self.resting(slot),
            }
        });
        slots.collect_into_vec(&mut saved.slots);
        for &(id, slot) in &self.reserved {
            saved.slots.get_mut(slot as usize).into_iter().for_each(|slot| slot.id = Some(id));
        }
        saved.sorted = self.sorted as u32;
        saved.lattice = self.lattice;
    }

    /// An empty store in which each saved body will get its slot again.
    pub(crate) fn with_order(saved: &SavedOrder) -> Self {
        let len = saved.slots.len();
        let mut store = Self {
            stepped: len,
            sorted: saved.sorted as usize,
            lattice: saved.lattice,
            is_shuffled: true,
            ..Self::default()
        };
        for (slot, &SavedSlot { id, home, resting }) in saved.slots.iter().enumerate() {
            store.set_len(slot + 1);
            store.blocks[slot / BLOCK].homes[slot % BLOCK] = home;
            store.blocks[slot / BLOCK].resting[slot % BLOCK] = resting;
            store.reserved.extend(id.map(|id| (id, slot as u32)));
        }
        store.reserved.par_sort_unstable();
        store
    }

    /// Checks what the rest of the crate relies on.
    pub(crate) fn validate(&self) {
        assert!(self.stepped <= self.len && self.sorted <= self.len);
        assert_eq!(self.blocks.iter().map(|block| block.len).sum::<usize>(), self.len);
        assert_eq!(self.blocks.iter().flat_map(Block::places).count(), self.count);
        for slot in 0..self.len as u32 {
            let kind = self.kind(slot);
            assert_eq!(kind.is(Kind::LIVE), !self.radius(slot).is_nan(), "slot {slot}");
            assert_eq!(kind.is(Kind::DYNAMIC), self.body(slot).is_dynamic(), "slot {slot}");
            assert!(!kind.is(Kind::LIVE) || self.slot(self.tag(slot).handle) == Some(slot));
        }
    }
}
