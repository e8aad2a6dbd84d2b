//! Shares the batches among the threads, and adds up what they did in a fixed order.

use phys_lanes::LANES;
use phys_tasks::prelude::*;

use super::{Hair, Knot, Roots, frame::FrameRows, plan::Plan, pull::Pull};

pub(super) const BATCHES_PER_TASK: usize = 8;

/// The state of one batch.
pub(super) struct Lock<'a> {
    pub(super) knots: &'a mut [Knot],
    /// One for each segment, or none for straight hair.
    pub(super) frames: &'a mut [FrameRows],
    pub(super) roots: &'a Roots,
    /// The lanes after these hold spare strands, which push nothing.
    pub(super) used: usize,
}

impl Hair {
    /// Calls `work` with groups of batches, each batch beside one of `extras`. It adds to a pull on
    /// the head and one on each neighbour, in units of a point's mass and the substep `h`.
    ///
    /// Their sums go to `pulls`, by the index of the collider.
    pub(super) fn for_each_task<T: Send>(
        &mut self,
        plan: &Plan,
        h: f64,
        extras: impl Iterator<Item = T>,
        pulls: &mut [Pull],
        work: impl Fn(&mut [(Lock, T)], &mut [Pull]) + Sync,
    ) {
        let (segments, strands) = (self.style.segments, self.style.strands);
        let mut frames = self.frames.chunks_mut(segments);
        let batches = self.knots.chunks_mut(segments + 1).zip(&self.roots).enumerate();
        let locks = batches.map(|(batch, (knots, roots))| Lock {
            knots,
            frames: frames.next().unwrap_or_default(),
            roots,
            used: (strands - batch * LANES).min(LANES),
        });
        let mut locks: Vec<_> = locks.zip(extras).collect();
        let task = |locks: &mut [(Lock, T)]| {
            let mut shares = vec![Pull::ZERO; 1 + plan.neighbours.len()];
            work(locks, &mut shares);
            shares
        };
        let shares: Vec<_> = locks.par_chunks_mut(BATCHES_PER_TASK).map(task).collect();
        let colliders =
            || [plan.head].into_iter().chain(plan.neighbours.iter().map(|other| other.index));
        for (collider, share) in shares.iter().flat_map(|shares| colliders().zip(shares)) {
            pulls[collider].add_scaled(share, self.style.point_mass(), h);
        }
    }
}
