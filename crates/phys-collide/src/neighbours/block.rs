//! The pairs found from a run of slots.

use glam::DVec3;
use phys_lanes::{LANES, Simd};

use super::budget::{PAIRS_PER_BALL, PairBudget, TooManyPairs};
use crate::{Ball, Grid, Periodic, grid::Sink};

/// How many scanned rows wait before they are turned into pairs.
const WAITING: usize = 256;

/// The pairs found from a run of slots. The first of a pair is in that run.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Past `count` is spare room.
    pairs: Vec<[u32; 2]>,
    count: usize,
    /// How many of them the search found.
    found: usize,
    /// Nearly every partner lies before this slot.
    pub end_of_partners: usize,
}

impl Block {
    /// How many slots each block searches from.
    pub const SLOTS: usize = 128;

    /// Every pair.
    #[inline]
    pub fn pairs(&self) -> &[[u32; 2]] {
        &self.pairs[..self.count]
    }

    /// Those that the search found, in order of their first slots.
    #[inline]
    pub fn found(&self) -> &[[u32; 2]] {
        &self.pairs[..self.found]
    }

    /// Those that the last update added, for balls that have left their skins.
    #[inline]
    pub fn added(&self) -> &[[u32; 2]] {
        &self.pairs[self.found..self.count]
    }

    pub(super) fn has_found(&self, pair: [u32; 2]) -> bool {
        let from_first = &self.found()[self.found().partition_point(|other| other[0] < pair[0])..];
        from_first.iter().take_while(|other| other[0] == pair[0]).any(|&other| other == pair)
    }

    pub(super) fn drop_added(&mut self) {
        self.count = self.found;
    }

    #[inline]
    pub(super) fn add(&mut self, pair: [u32; 2]) {
        self.add_row(pair[0], pair[1], 1);
    }

    #[inline(always)]
    pub(super) fn fill<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        (grid, periodic): (&Grid, &Periodic),
        balls: &[Ball],
        budget: &PairBudget,
    ) -> Result<(), TooManyPairs> {
        let (end, mut paid) = (balls.len().min(first + Self::SLOTS), 0);
        self.count = 0;
        let mut sink =
            Rows { block: self, rows: &mut [Row::default(); WAITING], count: 0, slot: 0 };
        for slot in first..end {
            sink.slot = slot as u32;
            let known = sink.block.count;
            grid.search_partners(simd, slot, balls, &mut sink);
            if periodic.repeats() {
                sink.flush();
                sink.block.cross_faces(slot as u32, known, grid, periodic, balls);
            }
            if sink.block.count - paid > PAIRS_PER_BALL * Self::SLOTS {
                budget.spend(sink.block.count - paid)?;
                paid = sink.block.count;
            }
        }
        sink.flush();
        (self.found, self.end_of_partners) = (self.count, grid.end_of_partners(end - 1));
        budget.spend(self.count - paid)
    }

    /// Adds the partners of `slot` across the cell's faces. Of the pairs since `known` it keeps those
    /// that no other image brings nearer.
    #[inline(never)]
    fn cross_faces(
        &mut self,
        slot: u32,
        known: usize,
        grid: &Grid,
        periodic: &Periodic,
        balls: &[Ball],
    ) {
        let ball = grid.grown(slot as usize, balls);
        let shift_to =
            |slot: usize| periodic.whole_periods(grid.grown(slot, balls).centre - ball.centre);
        let found = known..std::mem::replace(&mut self.count, known);
        for place in found {
            let pair = self.pairs[place];
            self.pairs[self.count] = pair;
            self.count += usize::from(shift_to(pair[1] as usize) == DVec3::ZERO);
        }
        grid.for_each_image(&ball, periodic, |shift| {
            // The partner sees the opposite shift, so only one of the two goes on.
            if shift.to_array() > [0.0; 3] {
                grid.for_each_slot_near(
                    &Ball::new(ball.centre + shift, ball.radius),
                    &mut |other| {
                        self.add_row(slot, other as u32, u8::from(shift_to(other) == shift));
                    },
                );
            }
        });
    }

    /// Pairs `slot` with each of the eight from `first` on that has a bit in `near`.
    #[inline(always)]
    fn add_row(&mut self, slot: u32, first: u32, mut near: u8) {
        if self.count + LANES > self.pairs.len() {
            self.grow();
        }
        let row = &mut self.pairs[self.count..self.count + LANES];
        self.count += near.count_ones() as usize;
        // Few rows have more than three, and writing one too many is cheaper than a branch.
        for (place, pair) in row.iter_mut().enumerate() {
            if place >= 3 && near == 0 {
                break;
            }
            *pair = [slot, first + near.trailing_zeros()];
            near &= near.wrapping_sub(1);
        }
    }

    /// Grows by little, since these lists are much of the engine's memory.
    #[cold]
    fn grow(&mut self) {
        self.pairs.reserve_exact((self.count / 8 + 2 * LANES).next_multiple_of(2 * Self::SLOTS));
        self.pairs.resize(self.pairs.capacity(), [0; 2]);
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    slot: u32,
    first: u32,
    near: u8,
}

/// Notes every scanned row in the next place, so that no scan waits for the result of the last.
struct Rows<'a> {
    block: &'a mut Block,
    rows: &'a mut [Row; WAITING],
    count: usize,
    slot: u32,
}

impl Rows<'_> {
    #[inline(always)]
    fn flush(&mut self) {
        let mut kept = 0;
        for index in 0..std::mem::take(&mut self.count) {
            let row = self.rows[index % WAITING];
            self.rows[kept % WAITING] = row;
            kept += usize::from(row.near != 0);
        }
        for row in &self.rows[..kept] {
            self.block.add_row(row.slot, row.first, row.near);
        }
    }
}

impl Sink for Rows<'_> {
    #[inline(always)]
    fn take(&mut self, first: usize, near: u8) {
        if self.count >= WAITING {
            self.flush();
        }
        self.rows[self.count] = Row { slot: self.slot, first: first as u32, near };
        self.count += 1;
    }
}
