//! A list of near pairs that is mended for as long as few balls move.

use std::sync::{Mutex, PoisonError};

use phys_tasks::prelude::*;

use crate::{Ball, BroadPhase, Periodic, TooManyPairs};

/// Every pair of balls that touch, and some that nearly do.
///
/// The list has the same pairs in the same order on any number of threads.
#[derive(Debug, Default)]
pub struct NeighbourList {
    broad_phase: BroadPhase,
    /// Sorted.
    pairs: Vec<[u32; 2]>,
}

impl NeighbourList {
    /// Brings the list up to date with `balls`, and tells whether that took a new search.
    ///
    /// A search grows each radius by the share `skin`. Its pairs serve while few balls have left
    /// their grown selves, and those few are searched for alone. Zero suits fast balls, and about
    /// 0.2 slow ones.
    pub fn update(&mut self, balls: &[Ball], skin: f64) -> Result<bool, TooManyPairs> {
        let found = Mutex::new(Vec::new());
        let keep = |pairs: &mut [[u32; 2]]| {
            found.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(pairs);
        };
        let is_new = self.broad_phase.update(balls, skin);
        let updated = self.broad_phase.find_pairs(balls, &keep).map(|()| is_new);
        let has_moved = |&index: &u32| self.broad_phase.has_moved(index);
        self.pairs.retain(|pair| updated == Ok(false) && !pair.iter().any(has_moved));
        if updated.is_ok() {
            self.pairs.append(&mut found.into_inner().unwrap_or_else(PoisonError::into_inner));
            self.pairs.par_sort();
        }
        updated
    }

    /// Makes balls meet across the faces of a cell that holds their centres. Each pair is listed
    /// once, for its nearest images.
    pub fn set_periodic(&mut self, periodic: Periodic) {
        self.broad_phase.set_periodic(periodic);
    }

    /// Makes the next update search afresh.
    pub fn invalidate(&mut self) {
        self.broad_phase.invalidate();
    }

    /// The indices of each pair, in either order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pairs.iter().map(|&[a, b]| (a as usize, b as usize))
    }
}
