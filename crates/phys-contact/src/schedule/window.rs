//! The solver bodies that one cell works on.
//!
//! A block's cell borrows them as they lie. Any other copies its own in and out, so every kernel
//! has a short, plain slice.

use std::{
    ops::Range,
    sync::{Mutex, MutexGuard},
};

use phys_lanes::{LANES, dispatch, prefetch};
use smallvec::SmallVec;

use crate::{bodies::{BLOCK, Bodies}, scratch::lock, solver_body::SolverBody};

/// All the solver bodies, for tasks that write to different ones. A lock is held only for a copy.
pub(crate) struct Shared<'a> {
    blocks: SmallVec<[Mutex<&'a mut [SolverBody]>; 64]>,
    /// An empty slice where the bodies start, for fetching them with no lock.
    start: &'a [SolverBody],
}

impl<'a> Shared<'a> {
    pub(crate) fn new(solver_bodies: &'a mut [SolverBody]) -> Self {
        let (start, all) = solver_bodies.split_at_mut(0);
        Self { blocks: all.chunks_mut(BLOCK).map(Mutex::new).collect(), start }
    }

    /// The block that holds `slot`.
    #[inline]
    pub(crate) fn block_of(&self, slot: u32) -> MutexGuard<'_, &'a mut [SolverBody]> {
        lock(&self.blocks[slot as usize / BLOCK])
    }
}

pub(crate) enum Access<'a, 'b> {
    Own(&'a mut [SolverBody]),
    Shared(&'a Shared<'b>),
}

/// The slots that a cell's contacts touch. A contact knows its bodies by their places in it.
#[derive(Debug, Default)]
pub(crate) struct Window {
    /// The first slot, if it is a block. The lists then stay empty.
    first: Option<u32>,
    /// Ascending runs, end to end.
    slots: Vec<u32>,
    ends: SmallVec<[u32; 4]>,
    /// Where each stretch of `slots` that lies in one block ends.
    stretches: SmallVec<[u32; 12]>,
}

impl Window {
    pub(crate) fn new(block: Option<usize>) -> Self {
        Self { first: block.map(|block| (block * BLOCK) as u32), ..Self::default() }
    }

    /// The first slot, if it is a block.
    #[inline(always)]
    pub(crate) fn first(&self) -> Option<u32> {
        self.first
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        if self.first.is_some() { BLOCK } else { self.slots.len() }
    }

    /// Keeps only the slots that it had when it was `len` long.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.slots.truncate(len);
        self.ends.retain(|end| *end as usize <= len);
        self.stretches.retain(|end| *end as usize <= len);
    }

    /// Adds those of `slots` that it lacks. `missing` is room for them.
    pub(crate) fn include(&mut self, slots: impl Iterator<Item = u32>, missing: &mut Vec<u32>) {
        if self.first.is_some() {
            return;
        }
        missing.clear();
        missing.extend(slots.filter(|&slot| self.find(slot).is_none()));
        if !missing.is_empty() {
            missing.sort_unstable();
            missing.dedup();
            for stretch in missing.chunk_by(|&a, &b| a as usize / BLOCK == b as usize / BLOCK) {
                self.slots.extend(stretch);
                self.stretches.push(self.slots.len() as u32);
            }
            self.ends.push(self.slots.len() as u32);
        }
    }

    #[inline]
    fn find(&self, slot: u32) -> Option<u32> {
        let mut start = 0;
        self.ends.iter().find_map(|&end| {
            let first = std::mem::replace(&mut start, end);
            let place = self.slots[first as usize..end as usize].binary_search(&slot).ok()?;
            Some(first + place as u32)
        })
    }

    /// The place of a slot that it has.
    #[inline(always)]
    pub(crate) fn place(&self, slot: u32) -> u32 {
        match self.first {
            Some(first) => slot - first,
            None => self.find(slot).unwrap_or(u32::MAX),
        }
    }

    #[inline(always)]
    pub(crate) fn slot(&self, place: u32) -> u32 {
        match self.first {
            Some(first) => first + place,
            None => self.slots[place as usize],
        }
    }

    /// The same for eight.
    #[inline(always)]
    pub(crate) fn slots(&self, mut places: [u32; LANES]) -> [u32; LANES] {
        match self.first {
            Some(first) => places.iter_mut().for_each(|place| *place += first),
            None => places.iter_mut().for_each(|place| *place = self.slots[*place as usize]),
        }
        places
    }

    /// The slot in each of its places.
    #[inline]
    pub(crate) fn all_slots(&self, store: &Bodies) -> impl Iterator<Item = u32> + Clone {
        let own = self.first.map_or(0..0, |first| first..first + store.locate(first).0.len as u32);
        own.chain(self.slots.iter().copied())
    }

    /// One slot of each block that it reaches.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = u32> {
        self.first.into_iter().chain(self.stretches.iter().map(|&end| self.slots[end as usize - 1]))
    }

    #[inline(always)]
    fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        self.stretches
            .iter()
            .map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
    }

    /// Runs `work` on its bodies. `copies` is room for them.
    #[inline]
    pub(crate) fn open(
        &self,
        access: &mut Access,
        copies: &mut Vec<SolverBody>,
        work: impl FnOnce(&mut [SolverBody]),
    ) {
        let shared = match access {
            Access::Own(own) => return work(own),
            Access::Shared(_) if self.slots.is_empty() => return,
            Access::Shared(shared) => shared,
        };
        self.slots.iter().for_each(|&slot| prefetch(shared.start, slot as usize));
        copies.resize(copies.len().max(self.slots.len()), SolverBody::default());
        let copies = &mut copies[..self.slots.len()];
        self.exchange(shared, copies, false);
        work(copies);
        self.exchange(shared, copies, true);
    }

    /// Fills `copies`, or if `back`, writes those of dynamic bodies back.
    fn exchange(&self, shared: &Shared, copies: &mut [SolverBody], back: bool) {
        dispatch!(phys_lanes::level(), _ => {
            for stretch in self.stretches() {
                let mut guard = shared.block_of(self.slots[stretch.start]);
                let (block, rows) = (&mut **guard, self.slots[stretch.clone()].iter().zip(&mut copies[stretch]));
                for (&slot, copy) in rows {
                    let own = &mut block[slot as usize % BLOCK];
                    if !back {
                        *copy = *own;
                    } else if copy.is_dynamic() {
                        *own = *copy;
                    }
                }
            }
        });
    }
}
