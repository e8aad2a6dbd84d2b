//! The broad phase: which balls have come near each other since the last look.
//!
//! Each ball is known by a larger one around it, its *fat bound*. Pairs are found among fat bounds,
//! so they hold for as long as both balls stay inside. A ball that leaves its fat bound has *moved*:
//! it gets a new one, in a second grid, and finds its pairs alone.

use std::ops::Range;

use phys_tasks::prelude::*;

use crate::{Ball, Grid, PairBudget, PairSink, Periodic, TooManyPairs};

/// A new search is quicker once one ball in this many moves in one update, or has moved in all.
const BALLS_PER_MOVING: usize = 10;
const BALLS_PER_MOVED: usize = 4;

const CHUNK: usize = 2048;
const MOVED_PER_TASK: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Whereabouts {
    #[default]
    MainGrid,
    Moved,
    JustMoved,
}

/// Tells which pairs of balls are new, for a caller that keeps the pairs itself.
///
/// Balls are known by their indices, and more may be added at the end. One whose radius is NaN is
/// left out. [`NeighbourList`](crate::NeighbourList) is the simpler way to get every pair.
#[derive(Debug, Default)]
pub struct BroadPhase {
    periodic: Periodic,
    grid: Grid,
    /// Whether the balls in `grid` have room to move.
    has_skin: bool,
    /// Whether the last update made it anew.
    is_new: bool,
    /// By index. Empty until a ball has moved.
    whereabouts: Vec<Whereabouts>,
    /// The index and the fat bound of each ball that has moved since the last search.
    moved: Vec<u32>,
    fat_bounds: Vec<Ball>,
    moved_grid: Grid,
    /// How many moved at the last update.
    moving: usize,
    /// The balls that each chunk of `grid` has just lost.
    leaving: Vec<Vec<u32>>,
}

impl BroadPhase {
    /// Makes balls meet across the faces of a cell that holds their centres. Each pair is found
    /// once, for its nearest images.
    pub fn set_periodic(&mut self, periodic: Periodic) {
        self.has_skin &= self.periodic == periodic;
        self.periodic = periodic;
    }

    /// Makes the next update search afresh.
    pub fn invalidate(&mut self) {
        self.has_skin = false;
    }

    /// Takes the balls where they now are, and tells whether that needs a new search. Earlier pairs of
    /// the balls that [have moved](Self::has_moved) are out of date, and for a new search all are.
    ///
    /// A search grows each radius by the share `skin`. Zero suits fast balls, and about 0.2 slow ones.
    pub fn update(&mut self, balls: &[Ball], skin: f64) -> bool {
        self.moving = 0;
        self.is_new = !(self.has_skin && self.follow(balls));
        if self.is_new {
            self.moving = 0;
            self.whereabouts.clear();
            self.moved.clear();
            self.fat_bounds.clear();
            self.grid.rebuild_grown(balls, 1.0 + skin.max(0.0));
        }
        self.has_skin = false;
        self.is_new
    }

    /// Gives `found` the pairs that take the place of those that the last [update](Self::update) outdated.
    pub fn find_pairs(&mut self, balls: &[Ball], found: PairSink) -> Result<(), TooManyPairs> {
        if self.is_new {
            self.grid.for_each_pair(balls, &self.periodic, found)?;
        } else {
            self.search_moved(balls.len(), found)?;
        }
        self.has_skin = self.grid.growth() > 1.0;
        Ok(())
    }

    /// Whether the ball of this index left its fat bound at the last update, if that took no search.
    #[inline(always)]
    pub fn has_moved(&self, index: u32) -> bool {
        self.whereabouts.get(index as usize) == Some(&Whereabouts::JustMoved)
    }

    /// How many did.
    pub fn moved_count(&self) -> usize {
        self.moving
    }

    /// Whether any of these `indices` did.
    pub fn any_has_moved(&self, indices: Range<usize>) -> bool {
        let own = self.whereabouts.get(indices.start..indices.end.min(self.whereabouts.len()));
        self.moving > 0
            && own.is_some_and(|own| {
                own.iter().fold(false, |any, &is| any | (is == Whereabouts::JustMoved))
            })
    }

    /// Visits the index of each ball of the last update that touches `ball`, and some that nearly
    /// do. Where space repeats, an index may come more than once.
    #[inline]
    pub fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(u32)) {
        self.grid.for_each_slot_around(ball, &self.periodic, |slot| {
            let index = self.grid.order()[slot];
            if self.is_in_main_grid(index) {
                found(index);
            }
        });
        if !self.moved.is_empty() {
            self.moved_grid.for_each_slot_around(ball, &self.periodic, |slot| {
                found(self.moved[self.moved_grid.order()[slot] as usize]);
            });
        }
    }

    /// Gives `found` every pair of any `balls`. It changes no later update.
    pub fn for_each_pair(&mut self, balls: &[Ball], found: PairSink) -> Result<(), TooManyPairs> {
        let mut spare = Grid::default();
        let grid = if self.has_skin { &mut spare } else { &mut self.grid };
        grid.rebuild(balls);
        grid.for_each_pair(balls, &self.periodic, found)
    }

    #[inline(always)]
    fn is_in_main_grid(&self, index: u32) -> bool {
        self.whereabouts.get(index as usize).is_none_or(|&is| is == Whereabouts::MainGrid)
    }

    /// Gives a new fat bound to each ball that has left its own. False if there are too many.
    fn follow(&mut self, balls: &[Ball]) -> bool {
        let known = self.whereabouts.len().max(self.grid.order().len());
        if balls.len() < known {
            return false;
        }
        let mut leaving = std::mem::take(&mut self.leaving);
        leaving.resize_with(self.grid.order().len().div_ceil(CHUNK), Vec::new);
        let chunks = leaving.par_iter_mut().enumerate().map(|(chunk, indices)| {
            indices.clear();
            self.grid.for_each_outside(chunk * CHUNK..(chunk + 1) * CHUNK, balls, |index| {
                indices.extend(self.is_in_main_grid(index).then_some(index));
            });
            indices.len()
        });
        let joining = chunks.sum::<usize>() + (balls.len() - known);
        self.leaving = leaving;
        if joining + self.moved.len() == 0 {
            return true;
        }
        if joining + self.moved.len() > balls.len() / BALLS_PER_MOVED {
            return false;
        }

        self.whereabouts.resize(balls.len(), Whereabouts::MainGrid);
        self.moved.extend(self.leaving.iter().flatten());
        self.moved.extend(known as u32..balls.len() as u32);
        // No ball fits in these.
        self.fat_bounds.resize(self.moved.len(), Ball::new(Default::default(), -1.0));
        for (&index, fat) in self.moved.iter().zip(&mut self.fat_bounds) {
            let ball = &balls[index as usize];
            let stays = fat.contains(ball) || (fat.radius.is_nan() && ball.radius.is_nan());
            self.whereabouts[index as usize] =
                if stays { Whereabouts::Moved } else { Whereabouts::JustMoved };
            if !stays {
                *fat = ball.grown(self.grid.growth());
                self.moving += 1;
            }
        }
        if self.moving > balls.len() / BALLS_PER_MOVING {
            return false;
        }
        if self.moving > 0 {
            self.moved_grid.rebuild(&self.fat_bounds);
        }
        true
    }

    fn search_moved(&self, count: usize, found: PairSink) -> Result<(), TooManyPairs> {
        let budget = PairBudget::new(count);
        let tasks =
            self.moved.par_chunks(MOVED_PER_TASK).zip(self.fat_bounds.par_chunks(MOVED_PER_TASK));
        tasks.with_min_len(2).try_for_each(|(indices, fat_bounds)| {
            let mut pairs = smallvec::SmallVec::<[[u32; 2]; 512]>::new();
            for (&index, fat) in indices.iter().zip(fat_bounds) {
                if self.has_moved(index) && !fat.radius.is_nan() {
                    // Of two that have moved, the earlier finds the pair.
                    self.for_each_near(fat, |other| {
                        if other > index || !self.has_moved(other) {
                            pairs.push([index, other]);
                        }
                    });
                }
            }
            if self.periodic.repeats() {
                pairs.sort_unstable();
                pairs.dedup();
            }
            if !pairs.is_empty() {
                budget.spend(pairs.len())?;
                found(&mut pairs);
            }
            Ok(())
        })
    }
}
