//! Manifolds between dynamic boxes, found eight at a time in `f32`.
//!
//! Two boxes have one manifold, so a pair that has come within reach keeps its lane for the whole collision step.

mod axis;
mod corners;
mod place;
#[cfg(test)]
mod tests;

use phys_lanes::{LANES, Real, dispatch, prelude::*};

use self::place::Octet;
use super::{
    batch::Batch,
    candidate::Candidate,
    generate::{REACH, Recall, in_order},
    lanes::Wide,
};
use crate::{
    bodies::{Bodies, Kind, Pair},
    pairs::WORLD,
    schedule::Window,
    solver::{sphere::Workspace, surroundings::Surroundings},
    solver_body::SolverBody,
};

/// Beyond this ratio of the larger radius to the lesser thickness, `f32` would blur the gaps.
const GREATEST_SPAN: f32 = 64.0;

#[derive(Debug, Default)]
pub(super) struct BoxPairs {
    /// The candidates that need a look, by their places in the list.
    pub(super) suspects: Vec<usize>,
    /// The pairs that wait for a lane.
    pub(super) joining: Vec<Pair>,
    /// Each with the index of its batch.
    octets: Vec<(Octet, usize)>,
}

impl BoxPairs {
    #[inline(always)]
    pub(super) fn suits([a, b]: Pair, store: &Bodies) -> bool {
        if a == WORLD || !(store.kind(a).is(Kind::SOLID) & store.kind(b).is(Kind::SOLID)) {
            return false;
        }
        let (a, b) = (store.solid_delta(a), store.solid_delta(b));
        a.is_plain_box
            & b.is_plain_box
            & (a.size.scalar().at_least(b.size.scalar())
                < GREATEST_SPAN * a.thickness().at_most(b.thickness()))
    }

    pub(super) fn clear(&mut self) {
        self.joining.clear();
        self.octets.clear();
    }

    pub(super) fn count(&self) -> usize {
        self.joining.len() + self.octets.len() * LANES
    }

    /// Looks at the suspects, and takes from `candidates` those that are within reach.
    pub(super) fn sift(&mut self, candidates: &mut Vec<Candidate>, at: &Surroundings) {
        let mut octet = Octet::default();
        let known = self.joining.len();
        // From the back, so that filling a gap from the end moves no suspect.
        for suspects in self.suspects.rchunks(LANES) {
            for (lane, &suspect) in suspects.iter().enumerate() {
                octet.set(lane, candidates[suspect].pair, at.store);
            }
            let clearances = dispatch!(phys_lanes::level(), simd => octet.clearances(simd, &octet.deltas(at.store)));
            for (lane, &suspect) in suspects.iter().enumerate().rev() {
                let [a, b] = octet.pairs[lane].map(|slot| at.store.solid_delta(slot).thickness());
                let reach = REACH as f32 * a.at_most(b);
                if clearances[lane] < reach {
                    self.joining.push(in_order(candidates.swap_remove(suspect).pair, at.store));
                } else {
                    candidates[suspect].renew(at.store, clearances[lane] - 0.25 * reach);
                }
            }
        }
        self.joining[known..].reverse();
        self.suspects.clear();
    }

    /// Gives lanes to the pairs that wait, and brings every manifold up to date.
    pub(super) fn start(
        &mut self,
        batches: &mut Vec<Batch>,
        bodies: &mut [SolverBody],
        window: &Window,
        at: &Surroundings,
        recall: Option<Recall>,
        Workspace { colours, places, .. }: &mut Workspace,
    ) {
        let known = self.octets.len();
        places.clear();
        places.extend(self.joining.iter().map(|pair| pair.map(|slot| window.place(slot))));
        let count = colours.colour(places, window.len(), |_| true);
        self.octets.extend((batches.len()..).take(count).map(|batch| (Octet::default(), batch)));
        batches.resize_with(batches.len() + count, Batch::default);
        for ((&pair, &places), (index, lane)) in
            self.joining.iter().zip(&*places).zip(colours.places())
        {
            let (octet, batch) = &mut self.octets[known + index];
            let batch = &mut batches[*batch];
            octet.set(lane, pair, at.store);
            let [a, b] = pair.map(|slot| at.store.solid_delta(slot).material);
            batch.seat(lane, places, at.materials.between(a, b).friction() as f32);
            if let Some(recall) = recall {
                recall.manifolds(pair).for_each(|old| batch.recall(lane, old, recall.scale));
            }
        }
        self.joining.clear();

        dispatch!(phys_lanes::level(), simd => {
            for (index, (octet, batch)) in self.octets.iter_mut().enumerate() {
                let (batch, deltas) = (&mut batches[*batch], &octet.deltas(at.store));
                if index < known {
                    if !octet.is_stale(simd, deltas) {
                        continue;
                    }
                    batch.apply_loads(bodies, Wide::splat(simd, -1.0));
                }
                octet.place(simd, deltas, batch);
                batch.start(Wide::splat(simd, 1.0), bodies);
            }
        });
    }

    /// Visits each pair that has a lane, with its batch times the lanes, plus that lane.
    #[inline]
    pub(super) fn for_each(&self, batches: &[Batch], mut visit: impl FnMut(Pair, u32)) {
        for &(ref octet, batch) in &self.octets {
            (0..batches[batch].used)
                .for_each(|lane| visit(octet.pairs[lane], (batch * LANES + lane) as u32));
        }
    }
}
