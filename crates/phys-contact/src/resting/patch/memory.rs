//! The patches that bore a load in the last leg, filed by the indices of their bodies.

use rayon::prelude::*;

use super::{
    Patches, SCENERY,
    outline::{POINTS, Patch},
};
use crate::resting::Pair;

/// A list, and a place in it.
type Address = (u32, u32);
const NOWHERE: Address = (u32::MAX, 0);

#[derive(Clone, Copy, Debug)]
struct Record {
    /// The first may be [`SCENERY`].
    indices: Pair,
    /// The next record of the second body.
    next: Address,
    patch: Patch,
}

#[derive(Debug, Default)]
pub(in crate::resting) struct Memory {
    /// One for each tile, so that they fill in parallel.
    lists: Vec<Vec<Record>>,
    /// By index. Empty if there are no records.
    heads: Vec<Address>,
}

impl Memory {
    pub(in crate::resting) fn record<'a>(
        &mut self,
        tiles: impl IndexedParallelIterator<Item = &'a Patches>,
        order: &[u32],
    ) {
        self.lists.resize_with(tiles.len(), Vec::new);
        self.lists.par_iter_mut().zip(tiles).with_max_len(1).for_each(|(list, patches)| {
            list.clear();
            patches.for_each_loaded(|pair, patch| {
                let indices =
                    pair.map(|slot| if slot == SCENERY { slot } else { order[slot as usize] });
                list.push(Record { indices, next: NOWHERE, patch });
            });
        });
        self.link(order.len());
    }

    pub(in crate::resting) fn recollect(&self) -> Vec<(Pair, Patch)> {
        self.lists.iter().flatten().map(|record| (record.indices, record.patch)).collect()
    }

    /// `None` if the patches do not fit `count` bodies.
    pub(in crate::resting) fn recall(patches: &[(Pair, Patch)], count: usize) -> Option<Self> {
        let record = |&(indices @ [first, second], patch): &(Pair, Patch)| {
            let is_known =
                (first == SCENERY || (first as usize) < count) && (second as usize) < count;
            (is_known && patch.count <= POINTS).then_some(Record { indices, next: NOWHERE, patch })
        };
        let lists = vec![patches.iter().map(record).collect::<Option<_>>()?];
        let mut memory = Self { lists, heads: Vec::new() };
        memory.link(count);
        Some(memory)
    }

    /// `previous` has the old index of each new one.
    pub(in crate::resting) fn renumber(&mut self, previous: &[Option<usize>]) {
        let mut renamed = vec![None; self.heads.len()];
        for (new, old) in (0..).zip(previous) {
            if let Some(name) = old.and_then(|old| renamed.get_mut(old)) {
                *name = Some(new);
            }
        }
        let rename = |old: u32| if old == SCENERY { Some(old) } else { renamed[old as usize] };
        for list in &mut self.lists {
            list.retain_mut(|record| {
                let [first, second] = record.indices.map(rename);
                first.zip(second).map(|indices| record.indices = indices.into()).is_some()
            });
        }
        self.link(previous.len());
    }

    #[inline]
    pub(super) fn for_each(&self, indices: Pair, mut found: impl FnMut(&Patch)) {
        let mut address = self.heads.get(indices[1] as usize).copied().unwrap_or(NOWHERE);
        while let Some(list) = self.lists.get(address.0 as usize) {
            let record = &list[address.1 as usize];
            if record.indices == indices {
                found(&record.patch);
            }
            address = record.next;
        }
    }

    fn link(&mut self, count: usize) {
        self.heads.clear();
        if self.lists.iter().any(|list| !list.is_empty()) {
            self.heads.resize(count, NOWHERE);
        }
        for (list, records) in (0..).zip(&mut self.lists) {
            for (place, record) in (0..).zip(records) {
                record.next =
                    std::mem::replace(&mut self.heads[record.indices[1] as usize], (list, place));
            }
        }
    }
}
