//! Recursive bisection: cuts space into a box for each rank, with as many bodies in each.
//!
//! Each round cuts every box that has several ranks, across its longest side. The ranks find a cut
//! together, by counting their bodies in ever finer bins.

use std::ops::Range;

use glam::DVec3;
use phys_comm::Communicator;

const BINS: usize = 64;
const REFINEMENTS: usize = 3;

/// The search for one box's cut.
struct Cut {
    axis: usize,
    /// It lies in here.
    within: Range<f64>,
}

impl Cut {
    /// From 1 to [`BINS`] within the range, with one more at each end for what lies outside.
    fn bin(&self, position: DVec3) -> usize {
        let share =
            (position[self.axis] - self.within.start) / (self.within.end - self.within.start);
        ((share * BINS as f64 + 1.0) as usize).min(BINS + 1)
    }

    /// Narrows the range to the bin in which the bodies so far reach `share` of all.
    fn refine(&mut self, counts: &[u64], share: f64) {
        let (wanted, mut so_far) = (counts.iter().sum::<u64>() as f64 * share, 0);
        let bin = counts.iter().position(|count| {
            so_far += count;
            so_far as f64 >= wanted
        });
        let (bin, width) = (
            bin.unwrap_or_default().clamp(1, BINS),
            (self.within.end - self.within.start) / BINS as f64,
        );
        self.within =
            self.within.start + width * (bin - 1) as f64..self.within.start + width * bin as f64;
    }
}

/// The rank for each of this rank's `positions`.
pub(super) fn ranks_of(comm: &Communicator, positions: &[DVec3]) -> Vec<usize> {
    // The ranks of each box, and the box of each body.
    let (mut boxes, mut homes): (Vec<_>, _) =
        (std::iter::once(0..comm.count()).collect(), vec![0; positions.len()]);
    while boxes.iter().any(|ranks| ranks.len() > 1) {
        let middle = |ranks: &Range<usize>| ranks.start + ranks.len().div_ceil(2);
        let mut cuts = first_cuts(comm, boxes.len(), positions, &homes);
        for _ in 0..REFINEMENTS {
            let mut counts = vec![[0; BINS + 2]; boxes.len()];
            homes
                .iter()
                .zip(positions)
                .for_each(|(&home, &position)| counts[home][cuts[home].bin(position)] += 1);
            comm.all_reduce_sum(counts.as_flattened_mut());
            for ((cut, counts), ranks) in cuts.iter_mut().zip(counts).zip(&boxes) {
                cut.refine(
                    &counts,
                    (middle(ranks) - ranks.start) as f64 / ranks.len().max(1) as f64,
                );
            }
        }
        for (home, position) in homes.iter_mut().zip(positions) {
            let Cut { axis, within } = &cuts[*home];
            *home = 2 * *home + usize::from(boxes[*home].len() > 1 && position[*axis] > within.end);
        }
        boxes = boxes
            .iter()
            .flat_map(|ranks| [ranks.start..middle(ranks), middle(ranks)..ranks.end])
            .collect();
    }
    homes.into_iter().map(|home| boxes[home].start).collect()
}

fn first_cuts(comm: &Communicator, count: usize, positions: &[DVec3], homes: &[usize]) -> Vec<Cut> {
    // The least coordinates, and the least of their negatives.
    let mut least = vec![[[f64::INFINITY; 3]; 2]; count];
    for (&home, &position) in homes.iter().zip(positions) {
        let [low, high] = least[home].map(DVec3::from);
        least[home] = [low.min(position).into(), high.min(-position).into()];
    }
    comm.all_reduce_min(least.as_flattened_mut().as_flattened_mut());
    let cut = |[low, high]: [[f64; 3]; 2]| {
        let axis = (-DVec3::from(high) - DVec3::from(low)).max_position();
        Cut { axis, within: low[axis]..-high[axis] }
    };
    least.into_iter().map(cut).collect()
}
