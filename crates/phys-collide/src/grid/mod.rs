//! A grid for each class of sizes.

mod budget;
mod census;
mod level;
mod pairs;
mod search;
mod sort;

use std::ops::Range;

use glam::Vec3;
use phys_lanes::{LANES, prefetch};
use phys_tasks::prelude::*;

pub use self::{
    budget::{PairBudget, TooManyPairs},
    pairs::PairSink,
};
use self::{
    census::{LEFT_OUT, SizeClasses, census, sample},
    level::{CENTRE_SAMPLES, Level},
    sort::CellSort,
};
use crate::Ball;

const CHUNK: usize = 2048;

/// The centres of a quarter of the balls are sampled, but at least so many. Sorting them all would
/// cost more than the rest of a small grid.
const LEAST_SAMPLES: usize = 128;

/// How many slots ahead of their use balls are fetched.
const AHEAD: usize = 24;

/// Finds the balls near a place, among fewer than 2³² balls.
///
/// Each class of sizes has cells of its own, so one boulder does not slow a million grains.
/// Memory follows the count of balls, however far apart they are. A ball whose radius is NaN is
/// left out.
#[derive(Debug, Default)]
pub struct Grid {
    /// Smallest balls first.
    levels: Vec<Level>,
    sorted: CellSort,
    growth: f64,
    /// `x`, `y`, `z` and radius by slot, padded so that any slot can start a full row of lanes.
    columns: [Vec<f32>; 4],
}

impl Grid {
    /// A grid of `balls`.
    pub fn new(balls: &[Ball]) -> Self {
        let mut grid = Self::default();
        grid.rebuild(balls);
        grid
    }

    /// Replaces the contents with `balls`, and keeps the memory.
    pub fn rebuild(&mut self, balls: &[Ball]) {
        self.rebuild_grown(balls, 1.0);
    }

    /// [`Self::rebuild`], with each radius multiplied by `growth`.
    pub(crate) fn rebuild_grown(&mut self, balls: &[Ball], growth: f64) {
        self.growth = growth;
        let _span = tracing::debug_span!("grid", balls = balls.len()).entered();
        let classes = SizeClasses::fit(balls);
        self.levels.clear();
        for mut population in census(balls, classes) {
            if population.class == LEFT_OUT {
                continue;
            }
            population.max_radius *= growth;
            let level = Level::new(population, self.levels.last(), || {
                let drawn = sample(balls, (balls.len() / 4).clamp(LEAST_SAMPLES, CENTRE_SAMPLES));
                drawn
                    .filter(|ball| classes.of(ball) == population.class)
                    .map(|ball| ball.centre)
                    .collect()
            });
            self.levels.push(level);
        }
        let levels = &self.levels;
        let cell_count = levels.last().map_or(0, |level| level.first_cell + level.cell_count);
        // Those that are left out come last, in a cell of their own.
        self.sorted.sort(balls.len(), cell_count + 1, |index| {
            let ball = &balls[index];
            let class = classes.of(ball);
            let level = levels.iter().find(|level| level.population.class == class);
            level.map_or(cell_count, |level| {
                level.first_cell + level.cell(level.coordinates(ball.centre))
            }) as u32
        });
        self.fill_columns(balls);
    }

    /// Calls `found` once with the index of each ball that touches `ball`. It may add a few
    /// that miss by a rounding error.
    pub fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        self.for_each_slot_near(ball, &mut |slot| found(self.sorted.items[slot] as usize));
    }

    /// The index of the ball in each slot. Slots run through space, so neighbours lie together.
    #[inline]
    pub fn order(&self) -> &[u32] {
        &self.sorted.items
    }

    /// How many balls are not left out.
    fn count(&self) -> usize {
        self.levels.last().map_or(0, |level| level.slots.end)
    }

    /// Visits the index of each of `balls` that is not inside the one that its slot was built with.
    #[inline]
    pub(crate) fn for_each_outside(
        &self,
        slots: Range<usize>,
        balls: &[Ball],
        mut found: impl FnMut(u32),
    ) {
        let within = |range: &Range<usize>| slots.start.max(range.start)..slots.end.min(range.end);
        let [x, y, z, radius] = &self.columns;
        for level in &self.levels {
            for slot in within(&level.slots) {
                let index = self.order()[slot];
                self.order()
                    .get(slot + AHEAD)
                    .into_iter()
                    .for_each(|&later| prefetch(balls, later as usize));
                let centre = Vec3::new(x[slot], y[slot], z[slot]);
                if !level.holds(centre, radius[slot], &balls[index as usize]) {
                    found(index);
                }
            }
        }
        let left_out = within(&(self.count()..self.order().len())).map(|slot| self.order()[slot]);
        left_out.filter(|&index| !balls[index as usize].radius.is_nan()).for_each(found);
    }

    /// The ball in `slot`, as it is searched for.
    #[inline]
    pub(crate) fn grown(&self, slot: usize, balls: &[Ball]) -> Ball {
        balls[self.order()[slot] as usize].grown(self.growth)
    }

    /// What the radii were multiplied by.
    #[inline]
    pub(crate) fn growth(&self) -> f64 {
        self.growth
    }

    fn fill_columns(&mut self, balls: &[Ball]) {
        self.columns.iter_mut().for_each(|column| column.resize(balls.len() + LANES, 0.0));
        for level in &self.levels {
            let [x, y, z, radius] =
                self.columns.each_mut().map(|column| &mut column[level.slots.clone()]);
            let items = &self.sorted.items[level.slots.clone()];
            (items, x, y, z, radius).into_par_iter().with_min_len(CHUNK).for_each(
                |(&item, x, y, z, radius)| {
                    let centre;
                    (centre, *radius) = level.narrow(&balls[item as usize].grown(self.growth));
                    [*x, *y, *z] = centre.to_array();
                },
            );
        }
    }
}
