//! A list of near pairs that lasts for as long as it stays complete.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DVec3;
use phys_lanes::{LANES, Simd, dispatch};
use rayon::prelude::*;

use crate::{Ball, Grid, Periodic, grid::Sink};

/// Equal spheres have six touching pairs each, so only a heap of overlapping ones passes this.
const PAIRS_PER_BALL: usize = 32;
const SPARE_PAIRS: usize = 1 << 23;

/// So many balls overlap that their pairs would exhaust memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "more than {limit} pairs of bodies overlap or nearly do, which is the limit: space them out"
)]
pub struct TooManyPairs {
    limit: usize,
}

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
}

/// The pairs found from a run of slots.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The slot that found each pair, in ascending order.
    pub firsts: Vec<u32>,
    /// Its partner's slot.
    pub seconds: Vec<u32>,
    /// Nearly every partner lies before this slot.
    pub end_of_partners: usize,
}

impl Block {
    /// How many slots each block searches from.
    pub const SLOTS: usize = 128;
}

impl NeighbourList {
    /// Brings the list up to date with `balls`, and tells whether that took a new search.
    ///
    /// A search grows each radius by the share `skin`, and its pairs serve until some ball
    /// leaves its grown self. Zero suits fast balls, and about 0.2 slow ones.
    pub fn update(&mut self, balls: &[Ball], skin: f64) -> Result<bool, TooManyPairs> {
        if self.has_skin && self.grid.encloses(balls) {
            return Ok(false);
        }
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
        let index = |&slot: &u32| self.grid.order()[slot as usize] as usize;
        let blocks = self.blocks.iter();
        blocks.flat_map(move |block| {
            block.firsts.iter().map(index).zip(block.seconds.iter().map(index))
        })
    }

    /// The grid of the last search.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The pairs in slots.
    #[doc(hidden)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn search(&mut self, balls: &[Ball]) -> Result<(), TooManyPairs> {
        let budget = PairBudget::new(balls.len());
        self.blocks.resize_with(balls.len().div_ceil(Block::SLOTS), Block::default);
        let searched = self.blocks.par_iter_mut().enumerate().try_for_each(|(index, block)| {
            let span = tracing::trace_span!("pair search", pairs = tracing::field::Empty).entered();
            let first = index * Block::SLOTS;
            dispatch!(phys_lanes::level(), simd => fill(simd, block, first, (&self.grid, &self.periodic), balls, &budget))?;
            span.record("pairs", block.firsts.len());
            Ok(())
        });
        searched.inspect_err(|_| self.blocks.clear())
    }
}

/// Counts pairs as threads find them, to stop before they exhaust memory.
#[derive(Debug)]
pub struct PairBudget {
    limit: usize,
    spent: AtomicUsize,
}

impl PairBudget {
    /// What `count` balls may have.
    pub fn new(count: usize) -> Self {
        Self { limit: PAIRS_PER_BALL * count + SPARE_PAIRS, spent: AtomicUsize::new(0) }
    }

    /// Counts some more.
    pub fn spend(&self, pairs: usize) -> Result<(), TooManyPairs> {
        let spent = self.spent.fetch_add(pairs, Ordering::Relaxed) + pairs;
        if spent > self.limit { Err(TooManyPairs { limit: self.limit }) } else { Ok(()) }
    }
}

#[inline(always)]
fn fill<S: Simd>(
    simd: S,
    block: &mut Block,
    first: usize,
    (grid, periodic): (&Grid, &Periodic),
    balls: &[Ball],
    budget: &PairBudget,
) -> Result<(), TooManyPairs> {
    let end = balls.len().min(first + Block::SLOTS);
    let mut sink = Pairs {
        firsts: std::mem::take(&mut block.firsts),
        seconds: std::mem::take(&mut block.seconds),
        slot: 0,
        count: 0,
    };
    let mut paid = 0;
    for slot in first..end {
        sink.slot = slot as u32;
        let known = sink.count;
        grid.search_partners(simd, slot, balls, &mut sink);
        if periodic.repeats() {
            sink.cross_faces(known, grid, periodic, balls);
        }
        if sink.count - paid > PAIRS_PER_BALL * Block::SLOTS || slot + 1 == end {
            budget.spend(sink.count - paid)?;
            paid = sink.count;
        }
    }
    sink.firsts.truncate(sink.count);
    sink.seconds.truncate(sink.count);
    *block = Block {
        firsts: sink.firsts,
        seconds: sink.seconds,
        end_of_partners: grid.end_of_partners(end - 1),
    };
    Ok(())
}

struct Pairs {
    firsts: Vec<u32>,
    seconds: Vec<u32>,
    slot: u32,
    count: usize,
}

impl Pairs {
    /// Adds this slot's partners across the cell's faces. Of the pairs since `known` it keeps those
    /// that no other image brings nearer.
    #[inline(never)]
    fn cross_faces(&mut self, known: usize, grid: &Grid, periodic: &Periodic, balls: &[Ball]) {
        let ball = grid.grown(self.slot as usize, balls);
        let shift_to =
            |slot: usize| periodic.whole_periods(grid.grown(slot, balls).centre - ball.centre);
        let found = known..std::mem::replace(&mut self.count, known);
        for place in found {
            let second = self.seconds[place];
            self.seconds[self.count] = second;
            self.count += usize::from(shift_to(second as usize) == DVec3::ZERO);
        }
        grid.for_each_image(&ball, periodic, |shift| {
            // The partner sees the opposite shift, so only one of the two goes on.
            if shift.to_array() > [0.0; 3] {
                grid.for_each_slot_near(&Ball::new(ball.centre + shift, ball.radius), |slot| {
                    self.take(slot, u8::from(shift_to(slot) == shift));
                });
            }
        });
    }

    /// Grows by little, since these lists are much of the engine's memory.
    #[cold]
    fn grow(&mut self) {
        let more = (self.count / 8 + 2 * LANES).next_multiple_of(2 * Block::SLOTS);
        for list in [&mut self.firsts, &mut self.seconds] {
            if list.capacity() < self.count + LANES {
                list.reserve_exact(list.capacity() + more - list.len());
            }
            list.resize(list.capacity(), 0);
        }
    }
}

impl Sink for Pairs {
    /// Writes a whole row and keeps only its front, which needs no branch per pair.
    #[inline(always)]
    fn take(&mut self, first: usize, near: u8) {
        let row = self.count..self.count + LANES;
        if row.end > self.firsts.len().min(self.seconds.len()) {
            self.grow();
        }
        self.firsts[row.clone()].fill(self.slot);
        for (second, lane) in self.seconds[row].iter_mut().zip(SET_BITS[usize::from(near)]) {
            *second = first as u32 + lane;
        }
        self.count += near.count_ones() as usize;
    }
}

/// The positions of the set bits of each byte.
static SET_BITS: [[u32; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut rest, mut found) = (byte as u8, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros();
            rest &= rest - 1;
            found += 1;
        }
        byte += 1;
    }
    table
};
