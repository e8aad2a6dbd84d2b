//! Manifolds between dynamic boxes, found eight at a time in `f32`.
//!
//! Two boxes have one manifold, so a pair that has come within reach keeps its lane for the whole collision step.

mod axis;
mod corners;
mod place;
#[cfg(test)]
mod tests;

use std::ops::Range;

use phys_lanes::{LANES, Real, dispatch, prelude::*};

use self::place::Octet;
use super::{
    Recall,
    batch::Batch,
    bodies::Wide,
    candidate::Candidate,
    generate::{REACH, in_order},
};
use crate::{
    bodies::{Bodies, PoseDelta, SolverBody},
    solver::{Pair, colour::Colours, wall::Surroundings},
};

/// Beyond this ratio of the larger radius to the lesser thickness, `f32` would blur the gaps.
const GREATEST_SPAN: f32 = 64.0;

#[derive(Debug, Default)]
pub(super) struct BoxPairs {
    /// The candidates that need a look, by their places in the list.
    pub(super) suspects: Vec<usize>,
    /// The pairs that wait for a lane.
    joining: Vec<Pair>,
    /// Each with the index of its batch.
    octets: Vec<(Octet, usize)>,
}

impl BoxPairs {
    #[inline(always)]
    pub(super) fn suits(pair: Pair, deltas: &[PoseDelta]) -> bool {
        let (Some(a), b) = (deltas.get(pair[0] as usize), &deltas[pair[1] as usize]) else {
            return false;
        };
        a.is_dynamic_box
            & b.is_dynamic_box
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
        let (deltas, mut octet) = (&at.store.deltas[..], Octet::default());
        let known = self.joining.len();
        // From the back, so that filling a gap from the end moves no suspect.
        for suspects in self.suspects.rchunks(LANES) {
            for (lane, &suspect) in suspects.iter().enumerate() {
                octet.set(lane, candidates[suspect].pair, at.store);
            }
            let clearances = dispatch!(phys_lanes::level(), simd => octet.clearances(simd, deltas));
            for (lane, &suspect) in suspects.iter().enumerate().rev() {
                let [a, b] = octet.pairs[lane].map(|slot| deltas[slot as usize].thickness());
                let reach = REACH as f32 * a.at_most(b);
                if clearances[lane] < reach {
                    self.joining.push(in_order(candidates.swap_remove(suspect).pair, at));
                } else {
                    candidates[suspect].renew(deltas, clearances[lane] - 0.25 * reach);
                }
            }
        }
        self.joining[known..].reverse();
        self.suspects.clear();
    }

    /// Gives lanes to the pairs that wait, and brings every manifold up to date. `slots` are the window's.
    pub(super) fn start(
        &mut self,
        batches: &mut Vec<Batch>,
        colours: &mut Colours,
        (window, slots): (&mut [SolverBody], Range<usize>),
        at: &Surroundings,
        recall: Option<Recall>,
    ) {
        let (known, deltas) = (self.octets.len(), &at.store.deltas[..]);
        let count = colours.colour(&self.joining, slots.clone(), |_| true);
        self.octets.extend((batches.len()..).take(count).map(|batch| (Octet::default(), batch)));
        batches.resize_with(batches.len() + count, Batch::default);
        for (&pair, (index, lane)) in self.joining.iter().zip(colours.places()) {
            let (octet, batch) = &mut self.octets[known + index];
            let batch = &mut batches[*batch];
            octet.set(lane, pair, at.store);
            batch.seat(lane, pair.map(|slot| slot - slots.start as u32), friction(pair, at));
            if let Some((memory, scale)) = recall {
                let indices = pair.map(|slot| at.order[slot as usize]);
                memory.for_each(indices, |manifold| batch.recall(lane, manifold, scale));
            }
        }
        self.joining.clear();

        dispatch!(phys_lanes::level(), simd => {
            for (index, (octet, batch)) in self.octets.iter_mut().enumerate() {
                let batch = &mut batches[*batch];
                if index < known {
                    if !octet.is_stale(simd, deltas) {
                        continue;
                    }
                    batch.apply_loads(window, Wide::splat(simd, -1.0));
                }
                octet.place(simd, deltas, batch);
                batch.start(simd, window);
            }
        });
    }

    /// Visits each pair that has a lane, with its batch and that lane.
    #[inline]
    pub(super) fn for_each(&self, batches: &[Batch], mut visit: impl FnMut(Pair, &Batch, usize)) {
        for (octet, batch) in &self.octets {
            let batch = &batches[*batch];
            (0..batch.used).for_each(|lane| visit(octet.pairs[lane], batch, lane));
        }
    }
}

#[inline]
fn friction(
    pair: Pair,
    Surroundings { store: Bodies { deltas, .. }, scenery, .. }: &Surroundings,
) -> f32 {
    let [a, b] = pair.map(|slot| deltas[slot as usize].material);
    scenery.materials.between(a, b).friction() as f32
}
