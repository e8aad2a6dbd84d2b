//! Finds every pair in a grid, and hands them over a few hundred at a time.

use glam::DVec3;
use phys_lanes::{LANES, Simd, dispatch};
use phys_tasks::prelude::*;

use super::{
    Grid,
    budget::{PairBudget, TooManyPairs},
    search::Sink,
};
use crate::{Ball, Periodic};

/// How many slots one task searches from.
const SLOTS_PER_TASK: usize = 512;

/// How many scanned rows wait before they are turned into pairs.
const WAITING: usize = 256;

/// Takes some pairs of indices. It is called from many threads, in no set order.
pub type PairSink<'a> = &'a (dyn Fn(&mut [[u32; 2]]) + Sync);

impl Grid {
    /// Gives `found` each pair that touches, once, and a few that nearly do. `balls` are those that
    /// the grid was built from.
    pub fn for_each_pair(
        &self,
        balls: &[Ball],
        periodic: &Periodic,
        found: PairSink,
    ) -> Result<(), TooManyPairs> {
        let budget = PairBudget::new(balls.len());
        let tasks = (0..self.count().div_ceil(SLOTS_PER_TASK)).into_par_iter().with_max_len(1);
        tasks.try_for_each(|task| {
            let mut search = Search {
                grid: self,
                balls,
                periodic,
                budget: &budget,
                found,
                slot: 0,
                rows: [Row::default(); WAITING],
                waiting: 0,
                outcome: Ok(()),
            };
            let first = task * SLOTS_PER_TASK;
            let slots = first..self.count().min(first + SLOTS_PER_TASK);
            dispatch!(phys_lanes::level(), simd => search.run(simd, slots))
        })
    }
}

/// A slot, and a bit for each of the eight from `first` on that is near it.
#[derive(Clone, Copy, Default)]
struct Row {
    slot: u32,
    first: u32,
    near: u8,
    /// Whether it was found across a face of the periodic cell.
    is_image: bool,
}

/// Notes every scanned row in the next place, so that no scan waits for the result of the last.
struct Search<'a> {
    grid: &'a Grid,
    balls: &'a [Ball],
    periodic: &'a Periodic,
    budget: &'a PairBudget,
    found: PairSink<'a>,
    slot: u32,
    rows: [Row; WAITING],
    waiting: usize,
    outcome: Result<(), TooManyPairs>,
}

impl Search<'_> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, slots: std::ops::Range<usize>) -> Result<(), TooManyPairs> {
        let (grid, balls) = (self.grid, self.balls);
        for slot in slots {
            self.slot = slot as u32;
            grid.search_partners(simd, slot, balls, self);
            if self.periodic.repeats() {
                self.cross_faces();
            }
            self.outcome?;
        }
        self.flush();
        self.outcome
    }

    /// The whole periods between the balls in two slots.
    fn shift(&self, from: u32, to: u32) -> DVec3 {
        let centre = |slot: u32| self.grid.grown(slot as usize, self.balls).centre;
        self.periodic.whole_periods(centre(to) - centre(from))
    }

    #[inline(never)]
    fn cross_faces(&mut self) {
        let (grid, slot) = (self.grid, self.slot);
        let ball = grid.grown(slot as usize, self.balls);
        grid.for_each_image(&ball, self.periodic, |shift| {
            // The partner sees the opposite shift, so only one of the two goes on.
            if shift.to_array() > [0.0; 3] {
                let image = Ball::new(ball.centre + shift, ball.radius);
                grid.for_each_slot_near(&image, &mut |other| {
                    let near = u8::from(self.shift(slot, other as u32) == shift);
                    self.note(Row { slot, first: other as u32, near, is_image: true });
                });
            }
        });
    }

    #[inline(always)]
    fn note(&mut self, row: Row) {
        if self.waiting >= WAITING {
            self.flush();
        }
        self.rows[self.waiting % WAITING] = row;
        self.waiting += 1;
    }

    #[inline(never)]
    fn flush(&mut self) {
        let mut kept = 0;
        for index in 0..std::mem::take(&mut self.waiting) {
            let row = self.rows[index % WAITING];
            self.rows[kept % WAITING] = row;
            kept += usize::from(row.near != 0);
        }
        let mut pairs = [[0; 2]; 2 * WAITING + LANES];
        let mut count = 0;
        for index in 0..kept {
            let row = self.rows[index];
            let mut near = self.nearest_images(row);
            // Few rows have more than three, and writing one too many is cheaper than a branch.
            for place in 0..LANES {
                if place >= 3 && near == 0 {
                    break;
                }
                pairs[count] = [row.slot, row.first + near.trailing_zeros()];
                count += usize::from(near != 0);
                near &= near.wrapping_sub(1);
            }
            if count >= 2 * WAITING {
                self.deliver(&mut pairs[..std::mem::take(&mut count)]);
            }
        }
        self.deliver(&mut pairs[..count]);
    }

    /// The bits of `row`, without the balls that another image brings nearer.
    #[inline(always)]
    fn nearest_images(&self, row: Row) -> u8 {
        if !self.periodic.repeats() || row.is_image {
            return row.near;
        }
        let lanes = (0..LANES as u32).filter(|lane| row.near >> lane & 1 != 0);
        let nearest = lanes.filter(|lane| self.shift(row.slot, row.first + lane) == DVec3::ZERO);
        nearest.fold(0, |bits, lane| bits | 1 << lane)
    }

    fn deliver(&mut self, pairs: &mut [[u32; 2]]) {
        self.outcome = self.budget.spend(pairs.len());
        if self.outcome.is_ok() {
            for slot in pairs.as_flattened_mut() {
                *slot = self.grid.order()[*slot as usize];
            }
            (self.found)(pairs);
        }
    }
}

impl Sink for Search<'_> {
    #[inline(always)]
    fn take(&mut self, first: usize, near: u8) {
        self.note(Row { slot: self.slot, first: first as u32, near, is_image: false });
    }
}
