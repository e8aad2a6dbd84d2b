//! A list of near pairs that lasts for as long as it stays complete.

mod block;
mod budget;
mod moved;

use phys_lanes::dispatch;
use rayon::prelude::*;

use self::moved::Moved;
pub use self::{
    block::Block,
    budget::{PairBudget, TooManyPairs},
};
use crate::{Ball, Grid, Periodic};

/// Every pair of balls that touch, and some that nearly do.
///
/// The list has the same pairs in the same order on any number of threads.
#[derive(Debug, Default)]
pub struct NeighbourList {
    grid: Grid,
    periodic: Periodic,
    blocks: Vec<Block>,
    /// Whether the balls in the grid have room to move.
    has_skin: bool,
    /// What they were made from, if so.
    searched: Vec<Ball>,
    moved: Moved,
    searches: u64,
}

impl NeighbourList {
    /// Brings the list up to date with `balls`, and tells whether that took a new search.
    ///
    /// A search grows each radius by the share `skin`. Its pairs serve until one ball in 32 has
    /// left its grown self; until then those few are searched for alone. Zero suits fast balls,
    /// and about 0.2 slow ones.
    pub fn update(&mut self, balls: &[Ball], skin: f64) -> Result<bool, TooManyPairs> {
        if self.has_skin && self.moved.find(balls, &self.searched, &self.grid) {
            let mended = self.add_moved(balls);
            self.has_skin = mended.is_ok();
            return mended.map(|()| false);
        }
        self.moved.clear();
        self.searches += 1;
        self.grid.rebuild_grown(balls, 1.0 + skin.max(0.0));
        let searched = self.search(balls);
        self.has_skin = skin > 0.0 && searched.is_ok();
        if self.has_skin {
            balls.clone_into(&mut self.searched);
        }
        searched.map(|()| true)
    }

    /// Makes balls meet across the faces of a cell that holds their centres. Each pair is listed
    /// once, for its nearest images.
    pub fn set_periodic(&mut self, periodic: Periodic) {
        self.has_skin &= self.periodic == periodic;
        self.periodic = periodic;
    }

    /// The balls of the last search, if its pairs may still serve. An update of a new list with
    /// these, and the same skin, makes this list again.
    #[doc(hidden)]
    pub fn searched(&self, periodic: Periodic) -> Option<&[Ball]> {
        (self.has_skin && self.periodic == periodic).then_some(&self.searched)
    }

    /// Makes the next update search afresh.
    pub fn invalidate(&mut self) {
        self.has_skin = false;
    }

    /// The indices of each pair, in either order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let index = |slot: u32| self.grid.order()[slot as usize] as usize;
        self.blocks.iter().flat_map(Block::pairs).map(move |&[a, b]| (index(a), index(b)))
    }

    /// The index of the ball in each slot.
    #[doc(hidden)]
    #[inline]
    pub fn order(&self) -> &[u32] {
        self.grid.order()
    }

    /// How many searches there have been. Slots and found pairs last from one to the next.
    #[doc(hidden)]
    pub fn searches(&self) -> u64 {
        self.searches
    }

    /// Whether the list may outlast the next update.
    #[doc(hidden)]
    #[inline]
    pub fn has_skin(&self) -> bool {
        self.has_skin
    }

    /// Whether the balls in two slots touched at the last search, of a list that has a skin.
    #[doc(hidden)]
    #[inline(always)]
    pub fn touched_at_search(&self, pair: [u32; 2]) -> bool {
        let [a, b] = pair.map(|slot| &self.searched[self.order()[slot as usize] as usize]);
        self.periodic.touches(a, b)
    }

    /// Visits the slot of each ball that touches `ball`, and some that nearly do. Where space
    /// repeats, a slot may come more than once.
    #[doc(hidden)]
    #[inline]
    pub fn for_each_slot_around(&self, ball: &Ball, mut found: impl FnMut(u32)) {
        self.grid.for_each_slot_around(ball, &self.periodic, |slot| {
            if !self.moved.includes(slot, &self.grid) {
                found(slot as u32);
            }
        });
        self.moved.for_each_slot_around(ball, &self.periodic, found);
    }

    /// The pairs in slots.
    #[doc(hidden)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn search(&mut self, balls: &[Ball]) -> Result<(), TooManyPairs> {
        let budget = PairBudget::new(balls.len());
        self.blocks.resize_with(balls.len().div_ceil(Block::SLOTS), Block::default);
        let searched = self.blocks.par_iter_mut().with_max_len(4).enumerate().try_for_each(|(index, block)| {
            let span = tracing::trace_span!("pair search", pairs = tracing::field::Empty).entered();
            let first = index * Block::SLOTS;
            dispatch!(phys_lanes::level(), simd => block.fill(simd, first, (&self.grid, &self.periodic), balls, &budget))?;
            span.record("pairs", block.pairs().len());
            Ok(())
        });
        searched.inspect_err(|_| self.blocks.clear())
    }
}
