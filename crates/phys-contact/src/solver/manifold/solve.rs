//! The passes of a substep over the manifolds of one cell.

use glam::Vec3;
use phys_lanes::{LANES, dispatch, prefetch};

use super::{
    Manifolds,
    batch::{Batch, FAR, get, put},
};
use crate::{
    bodies::Pair,
    pairs::WORLD,
    schedule::{Window, batch_and_lane},
    solver::{
        direct::{Patch, Source},
        leap::Leap,
        tally::Tally,
    },
    solver_body::SolverBody,
};

impl Batch {
    pub(super) fn places(&self, lane: usize) -> Pair {
        [self.slots[0][lane], self.slots[1][lane]]
    }
}

impl Manifolds {
    /// The slots of each, those that wait for a lane included.
    pub(in crate::solver) fn pairs(&self, window: &Window) -> impl Iterator<Item = Pair> {
        let seated =
            self.batches.iter().flat_map(|batch| (0..batch.used).map(|lane| batch.places(lane)));
        seated.map(|places| places.map(|place| window.slot(place))).chain(self.waiting())
    }

    /// For a substep of `h` that starts `time` into the collision step.
    pub(in crate::solver) fn prepare(
        &mut self,
        bodies: &[SolverBody],
        time: f32,
        h: f32,
        tally: &mut Tally,
    ) {
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                prefetch(&self.batches, index + 1);
                let norms = self.batches[index].prepare(simd, bodies, time, h);
                tally.add(&self.batches[index].slots, norms);
            }
        });
        for &(place, _) in &self.anchored {
            let (batch, lane) = batch_and_lane(place);
            let batch = &self.batches[batch];
            if batch.gaps.iter().all(|row| row[lane] >= 0.5 * FAR) {
                continue;
            }
            let load = batch.normal_impulse.iter().map(|row| row[lane]).sum();
            let normal = get(&batch.normal, lane);
            tally.census(batch.places(lane)).note(batch.strength.lane(lane), load, normal);
        }
    }

    pub(in crate::solver) fn solve(
        &mut self,
        bodies: &mut [SolverBody],
        leap: Leap,
        tally: &mut Tally,
    ) {
        if leap == Leap::Begin && self.previous.len() < self.batches.len() {
            self.previous.resize(self.batches.len(), Default::default());
        }
        let mut unused = Default::default();
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                prefetch(&self.batches, index + 1);
                let batch = &mut self.batches[index];
                let Some([factor, mass]) = tally.orders(simd, &batch.slots, |order| order.driven_mass) else { continue };
                let previous = if leap == Leap::Rescale { &mut unused } else { &mut self.previous[index] };
                batch.leap(leap, previous, factor);
                let norms = batch.solve(bodies, batch.strength.wide(simd).limit * mass);
                tally.add(&batch.slots, norms);
            }
        });
    }

    /// `time` into the collision step.
    pub(in crate::solver) fn separate(
        &self,
        bodies: &mut [SolverBody],
        time: f32,
        tally: &mut Tally,
    ) {
        dispatch!(phys_lanes::level(), simd => {
            for batch in &self.batches {
                let Some([_, heaviest]) = tally.orders(simd, &batch.slots, |order| order.heaviest) else { continue };
                let crushed = batch.strength.wide(simd).crushing(heaviest);
                tally.add_overlaps(&batch.slots, batch.separate(bodies, time, crushed));
            }
        });
    }

    pub(in crate::solver) fn measure_room(&mut self, bodies: &[SolverBody], time: f32) {
        self.batches
            .iter_mut()
            .for_each(|batch| batch.measure_room(phys_lanes::portable(), bodies, time));
    }

    /// Adds the manifolds of the islands that are to be solved directly.
    pub(in crate::solver) fn export(
        &self,
        window: &Window,
        tally: &Tally,
        patches: &mut Vec<Patch>,
    ) {
        for (number, batch) in self.batches.iter().enumerate() {
            for lane in
                (0..batch.used).filter(|&lane| batch.gaps.iter().any(|row| row[lane] < 0.5 * FAR))
            {
                let Some(island) = tally.direct_island(batch.places(lane)) else { continue };
                let [a, b] = batch.places(lane).map(|place| window.slot(place));
                let bias = |point: usize| {
                    (batch.gaps[point][lane] < 0.5 * FAR)
                        .then_some(batch.speculative_biases[point][lane])
                };
                patches.push(Patch {
                    island,
                    number: 0,
                    source: Source::Manifold((number * LANES + lane) as u32),
                    pair: [if a == b { WORLD } else { a }, b],
                    offset: get(&batch.offset, lane),
                    carrier: batch.carrier.each_ref().map(|part| get(part, lane)),
                    biases: std::array::from_fn(bias),
                    coefficient: batch.coefficient[lane],
                    evenness: batch.evenness[lane],
                    rolling: batch.rolling[lane],
                    strength: batch.strength.lane(lane),
                    load: batch.manifold(lane),
                    moment: get(&batch.moment, lane),
                });
            }
        }
    }

    pub(in crate::solver) fn import(&mut self, place: u32, Patch { load, moment, .. }: &Patch) {
        let (batch, lane) = batch_and_lane(place);
        let batch = &mut self.batches[batch];
        for (row, impulse) in batch.normal_impulse.iter_mut().zip(load.normal_impulse) {
            row[lane] = impulse;
        }
        let tangent = get(&batch.tangent, lane);
        let [along, across] =
            [tangent, load.normal.cross(tangent)].map(|axis| load.friction.dot(axis));
        put(&mut batch.friction, lane, Vec3::new(along, across, load.twist));
        put(&mut batch.moment, lane, *moment);
        put(&mut batch.roll, lane, load.roll);
    }
}
