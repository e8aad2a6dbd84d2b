//! The paths of fast bodies, which the main grid knows nothing of.

use phys_collide::{Ball, Grid, Periodic};
use phys_tasks::prelude::*;

use super::{lone::Lone, predictor::Predictor};
use crate::integrate::MARGIN;

/// A long path is covered by a chain of balls, each about a diameter long, up to this many.
const MAX_LINKS: f64 = 16.0;

/// So few balls are quicker to scan than to sort into a grid.
const FEW: usize = 48;

const CHUNK: usize = 128;

/// Balls that cover what is left of a body's path in this substep.
#[inline]
pub(super) fn chain(slot: u32, predictor: &Predictor) -> impl Iterator<Item = Ball> + use<> {
    let ((path, from), radius) = (predictor.remainder(slot), predictor.store.body(slot).radius);
    let duration = predictor.substep.duration - from;
    let length = (path.velocity.length() + path.acceleration.length() * duration) * duration;
    let links = (1.0 + length / (2.0 * radius)).min(MAX_LINKS) as u32;
    let share = 1.0 / f64::from(links);
    let reach = radius * (1.0 + MARGIN) + 0.5 * length * share;
    (0..links).map(move |link| {
        Ball::new(path.at((f64::from(link) + 0.5) * share * duration).position, reach)
    })
}

/// A path that an impact has outdated merely offers a spare candidate, until its run is sorted again.
#[derive(Debug, Default)]
pub(super) struct Swept {
    /// Those that were sifted out before any was added.
    pub(super) lone: Lone,
    balls: Vec<Ball>,
    /// For each ball, its body and how many impacts that had had.
    owners: Vec<(u32, u32)>,
    /// Each grid holds the run of `balls` from its start to the next one's.
    grids: Vec<Grid>,
    starts: Vec<usize>,
    /// The balls from here on are in no grid.
    loose: usize,
    /// Room for what each task adds.
    pieces: Vec<Vec<(Ball, (u32, u32))>>,
}

impl Swept {
    pub(super) fn clear(&mut self) {
        self.lone.clear();
        self.balls.clear();
        self.owners.clear();
        self.starts.clear();
        self.loose = 0;
    }

    /// Adds the paths of the fast bodies among `slots`.
    pub(super) fn add(&mut self, slots: &[u32], predictor: &Predictor) {
        self.pieces.resize_with(self.pieces.len().max(slots.len().div_ceil(CHUNK)), Vec::new);
        self.pieces.par_iter_mut().zip(slots.par_chunks(CHUNK)).for_each(|(piece, slots)| {
            for &slot in slots.iter().filter(|&&slot| predictor.solver_body(slot).is_fast) {
                let wrap =
                    |ball: Ball| Ball::new(predictor.store.periodic.wrap(ball.centre), ball.radius);
                piece.extend(
                    chain(slot, predictor)
                        .map(|ball| (wrap(ball), (slot, predictor.clock(slot).impacts))),
                );
            }
        });
        self.drop_outdated(self.loose, predictor);
        for (ball, owner) in self
            .pieces
            .iter_mut()
            .take(slots.len().div_ceil(CHUNK))
            .flat_map(|piece| piece.drain(..))
        {
            self.balls.push(ball);
            self.owners.push(owner);
        }
        if self.balls.len() - self.loose <= FEW {
            return;
        }
        // Merging with runs that are not much longer keeps the number of grids logarithmic.
        let mut start = self.loose;
        while let Some(earlier) =
            self.starts.pop_if(|earlier| start - *earlier < 2 * (self.balls.len() - start))
        {
            start = earlier;
        }
        if start < self.loose {
            self.drop_outdated(start, predictor);
        }
        if self.grids.len() == self.starts.len() {
            self.grids.push(Grid::default());
        }
        self.grids[self.starts.len()].rebuild(&self.balls[start..]);
        self.starts.push(start);
        self.loose = self.balls.len();
    }

    fn drop_outdated(&mut self, start: usize, predictor: &Predictor) {
        let mut kept = start;
        for index in start..self.balls.len() {
            let (slot, impacts) = self.owners[index];
            (self.balls[kept], self.owners[kept]) = (self.balls[index], (slot, impacts));
            kept += usize::from(predictor.clock(slot).impacts == impacts);
        }
        self.balls.truncate(kept);
        self.owners.truncate(kept);
    }

    #[inline]
    pub(super) fn for_each_near(
        &self,
        ball: &Ball,
        periodic: &Periodic,
        mut found: impl FnMut(u32),
    ) {
        self.lone.for_each_near(ball, &mut found);
        for (grid, start) in self.grids.iter().zip(&self.starts) {
            let owner = |slot: usize| self.owners[start + grid.order()[slot] as usize].0;
            grid.for_each_slot_around(ball, periodic, |slot| found(owner(slot)));
        }
        for (loose, &(slot, _)) in self.balls[self.loose..].iter().zip(&self.owners[self.loose..]) {
            if periodic.touches(loose, ball) {
                found(slot);
            }
        }
    }
}
