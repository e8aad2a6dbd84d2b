//! The few balls that have left their skins. They have a grid of their own, and find their pairs
//! alone, which saves a new search for all the rest.

use rayon::prelude::*;

use super::{Block, NeighbourList, PairBudget, TooManyPairs};
use crate::{Ball, Grid, Periodic};

/// With more moved balls than one in this many, a new search is quicker.
const BALLS_PER_MOVED: usize = 32;

const CHUNK: usize = 2048;
const MOVED_PER_TASK: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Moved {
    /// By index.
    has_left: Vec<bool>,
    /// In ascending order.
    slots: Vec<u32>,
    balls: Vec<Ball>,
    grid: Grid,
    /// What each task found.
    pairs: Vec<Vec<[u32; 2]>>,
}

impl Moved {
    pub(super) fn clear(&mut self) {
        self.slots.clear();
    }

    /// Finds those of `balls` that have left the `searched` ones in `grid`. False if there are too many.
    pub(super) fn find(&mut self, balls: &[Ball], searched: &[Ball], grid: &Grid) -> bool {
        self.clear();
        if balls.len() != searched.len() {
            return false;
        }
        self.has_left.resize(balls.len(), false);
        let rows = (&mut self.has_left, balls, searched).into_par_iter().with_min_len(CHUNK);
        let marks = rows.map(|(has_left, ball, searched)| {
            *has_left = !searched.grown(grid.growth()).contains(ball);
            usize::from(*has_left)
        });
        let count: usize = marks.sum();
        if count == 0 || count > balls.len() / BALLS_PER_MOVED {
            return count == 0;
        }
        self.balls.clear();
        for (slot, &index) in (0..).zip(grid.order()) {
            if self.has_left[index as usize] {
                self.slots.push(slot);
                self.balls.push(balls[index as usize]);
            }
        }
        self.grid.rebuild(&self.balls);
        true
    }

    /// Whether the ball in this slot of the main `grid` is one.
    #[inline(always)]
    pub(super) fn includes(&self, slot: usize, grid: &Grid) -> bool {
        !self.slots.is_empty() && self.has_left[grid.order()[slot] as usize]
    }

    #[inline]
    pub(super) fn for_each_slot_around(
        &self,
        ball: &Ball,
        periodic: &Periodic,
        mut found: impl FnMut(u32),
    ) {
        if !self.slots.is_empty() {
            self.grid.for_each_slot_around(ball, periodic, |slot| {
                found(self.slots[self.grid.order()[slot] as usize]);
            });
        }
    }
}

impl NeighbourList {
    /// Adds to the blocks each pair of a moved ball that the search did not find.
    pub(super) fn add_moved(&mut self, balls: &[Ball]) -> Result<(), TooManyPairs> {
        let _span = tracing::debug_span!("moved", balls = self.moved.slots.len()).entered();
        let mut lists = std::mem::take(&mut self.moved.pairs);
        let tasks = self.moved.slots.par_chunks(MOVED_PER_TASK);
        let (count, budget) = (tasks.len(), PairBudget::new(balls.len()));
        lists.resize_with(lists.len().max(count), Vec::new);
        tasks.zip(&mut lists).try_for_each(|(slots, pairs)| {
            pairs.clear();
            for &slot in slots {
                let known = pairs.len();
                self.find_missing(slot, balls, pairs);
                if pairs.len() > known {
                    budget.spend(pairs.len() - known)?;
                }
            }
            // Where space repeats, a partner may be seen twice.
            pairs.sort_unstable();
            pairs.dedup();
            Ok(())
        })?;
        self.blocks.iter_mut().for_each(Block::drop_added);
        for &pair in lists[..count].iter().flatten() {
            self.blocks[pair[0] as usize / Block::SLOTS].add(pair);
        }
        self.moved.pairs = lists;
        Ok(())
    }

    fn find_missing(&self, slot: u32, balls: &[Ball], pairs: &mut Vec<[u32; 2]>) {
        let ball = |slot: u32| &balls[self.order()[slot as usize] as usize];
        self.for_each_slot_around(ball(slot), |other| {
            // Of two moved balls, the earlier finds the pair.
            let is_own = other > slot || !self.moved.includes(other as usize, &self.grid);
            let pair = [slot.min(other), slot.max(other)];
            if is_own && self.periodic.touches(ball(slot), ball(other)) && !self.has_found(pair) {
                pairs.push(pair);
            }
        });
    }

    fn has_found(&self, [a, b]: [u32; 2]) -> bool {
        let block = |slot: u32| &self.blocks[slot as usize / Block::SLOTS];
        self.touched_at_search([a, b]) || block(a).has_found([a, b]) || block(b).has_found([b, a])
    }
}
