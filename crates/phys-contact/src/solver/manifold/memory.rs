//! The manifolds that bore an impulse in the last collision step, filed by the indices of their bodies.

use rayon::prelude::*;

use super::{
    Manifolds, SCENERY,
    reduce::{POINTS, ReducedManifold},
};
use crate::solver::Pair;

/// A list, and a place in it.
type Address = (u32, u32);
const NOWHERE: Address = (u32::MAX, 0);

#[derive(Clone, Copy, Debug)]
struct Record {
    /// The first may be [`SCENERY`].
    indices: Pair,
    /// The next record of the second body.
    next: Address,
    manifold: ReducedManifold,
}

#[derive(Debug, Default)]
pub(in crate::solver) struct Memory {
    /// One for each tile, so that they fill in parallel.
    lists: Vec<Vec<Record>>,
    /// By index. Empty if there are no records.
    heads: Vec<Address>,
}

impl Memory {
    pub(in crate::solver) fn record<'a>(
        &mut self,
        tiles: impl IndexedParallelIterator<Item = &'a Manifolds>,
        order: &[u32],
    ) {
        self.lists.resize_with(tiles.len(), Vec::new);
        self.lists.par_iter_mut().zip(tiles).with_max_len(1).for_each(|(list, manifolds)| {
            list.clear();
            manifolds.for_each_touching(|pair, manifold| {
                let indices =
                    pair.map(|slot| if slot == SCENERY { slot } else { order[slot as usize] });
                list.push(Record { indices, next: NOWHERE, manifold });
            });
        });
        self.link(order.len());
    }

    pub(in crate::solver) fn recollect(&self) -> Vec<(Pair, ReducedManifold)> {
        self.lists.iter().flatten().map(|record| (record.indices, record.manifold)).collect()
    }

    /// `None` if the manifolds do not fit `count` bodies.
    pub(in crate::solver) fn recall(
        manifolds: &[(Pair, ReducedManifold)],
        count: usize,
    ) -> Option<Self> {
        let record = |&(indices @ [first, second], manifold): &(Pair, ReducedManifold)| {
            let is_known =
                (first == SCENERY || (first as usize) < count) && (second as usize) < count;
            (is_known && manifold.count <= POINTS).then_some(Record {
                indices,
                next: NOWHERE,
                manifold,
            })
        };
        let lists = vec![manifolds.iter().map(record).collect::<Option<_>>()?];
        let mut memory = Self { lists, heads: Vec::new() };
        memory.link(count);
        Some(memory)
    }

    /// `previous` has the old index of each new one.
    pub(in crate::solver) fn renumber(&mut self, previous: &[Option<usize>]) {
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
    pub(super) fn for_each(&self, indices: Pair, mut found: impl FnMut(&ReducedManifold)) {
        let mut address = self.heads.get(indices[1] as usize).copied().unwrap_or(NOWHERE);
        while let Some(list) = self.lists.get(address.0 as usize) {
            let record = &list[address.1 as usize];
            if record.indices == indices {
                found(&record.manifold);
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
