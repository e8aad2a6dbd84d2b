//! The passes of a substep over the sphere contacts of one cell.

use glam::Vec3;
use phys_lanes::{LANES, dispatch, prefetch};

use super::contacts::{AHEAD, Spheres};
use crate::{
    bodies::{Bodies, Pair},
    pairs::{self, ReducedManifold},
    schedule::batch_and_lane,
    solver::{
        direct::{Patch, Source},
        law::Strength,
        leap::Leap,
        tally::Tally,
    },
    solver_body::SolverBody,
};

impl Spheres {
    pub(in crate::solver) fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// Whether any pair has a body of infinite mass.
    pub(in crate::solver) fn is_anchored(&self) -> bool {
        !self.anchored.is_empty()
    }

    pub(in crate::solver) fn prepare(
        &mut self,
        bodies: &mut [SolverBody],
        h: f32,
        tally: &mut Tally,
    ) {
        let count = if self.anchored.is_empty() { 0 } else { self.batches.len() };
        self.strengths.resize(count, Default::default());
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                prefetch(&self.batches, index + AHEAD);
                let batch = &mut self.batches[index];
                let norms = batch.prepare(simd, bodies, h, self.strengths.get_mut(index));
                tally.add(&batch.slots, norms);
            }
        });
        for &index in &self.anchored {
            let (number, lane) = batch_and_lane(self.lanes[index as usize]);
            let (batch, strength) = (&self.batches[number], self.strengths[number].lane(lane));
            let sign = if bodies[batch.slots[1][lane] as usize].is_dynamic() { 1.0 } else { -1.0 };
            let normal = batch.normal(lane) * sign;
            tally.census(batch.pair(lane)).note(strength, batch.normal_impulse[lane], normal);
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
                prefetch(&self.batches, index + AHEAD);
                prefetch(&self.previous, index + AHEAD);
                let batch = &mut self.batches[index];
                let Some([factor, mass]) = tally.orders(simd, &batch.slots, |order| order.driven_mass) else { continue };
                let previous = if leap == Leap::Rescale { &mut unused } else { &mut self.previous[index] };
                batch.leap(leap, previous, factor);
                let limit = self.strengths.get(index).unwrap_or(&Strength::ENDLESS).wide(simd).limit * mass;
                let norms = batch.solve(bodies, limit);
                tally.add(&batch.slots, norms);
                if let Some(rolls) = self.rolls.get_mut(index) {
                    rolls.leap(leap, factor);
                    batch.roll(simd, bodies, rolls, None);
                }
            }
        });
    }

    pub(in crate::solver) fn separate(&self, bodies: &mut [SolverBody], tally: &mut Tally) {
        dispatch!(phys_lanes::level(), simd => {
            for (index, batch) in self.batches.iter().enumerate() {
                prefetch(&self.batches, index + AHEAD);
                let Some([_, heaviest]) = tally.orders(simd, &batch.slots, |order| order.heaviest) else { continue };
                let crushed = self.strengths.get(index).unwrap_or(&Strength::ENDLESS).wide(simd).crushing(heaviest);
                tally.add_overlaps(&batch.slots, batch.separate(bodies, crushed));
            }
        });
    }

    pub(in crate::solver) fn measure_room(&mut self, bodies: &mut [SolverBody]) {
        self.batches
            .iter_mut()
            .for_each(|batch| batch.measure_room(phys_lanes::portable(), bodies));
    }

    /// Adds the contacts of the islands that are to be solved directly.
    pub(in crate::solver) fn export(
        &self,
        store: &Bodies,
        tally: &Tally,
        patches: &mut Vec<Patch>,
    ) {
        for (index, (&pair, &place)) in (0..).zip(self.pairs.iter().zip(&self.lanes)) {
            let (number, lane) = batch_and_lane(place);
            let (batch, rolls) = (&self.batches[number], self.rolls.get(number));
            let Some(island) = tally.direct_island(batch.pair(lane)) else { continue };
            let ([a, b], normal) = (pair.map(|slot| store.radius(slot) as f32), batch.normal(lane));
            let reduced = a * b / (a + b);
            let roll = rolls.map_or(Vec3::ZERO, |rolls| Vec3::from(rolls.impulse(lane)) * reduced);
            let load = ReducedManifold::at_point(
                normal,
                normal * -b,
                pairs::Impulse::from(batch.impulse(lane)),
                roll,
            );
            patches.push(Patch {
                offset: normal * (a + b),
                rolling: rolls.map_or(0.0, |rolls| rolls.coefficient[lane] * reduced),
                strength: self.strengths.get(number).unwrap_or(&Strength::ENDLESS).lane(lane),
                ..Patch::at_point(
                    island,
                    Source::Spheres(index),
                    pair,
                    load,
                    batch.speculative_bias[lane],
                    batch.coefficient[lane],
                )
            });
        }
    }

    pub(in crate::solver) fn import(&mut self, index: u32, patch: &Patch, store: &Bodies) {
        let (number, lane) = batch_and_lane(self.lanes[index as usize]);
        let [a, b] = patch.pair.map(|slot| store.radius(slot) as f32);
        let batch = &mut self.batches[number];
        let places = batch.pair(lane);
        // The lanes that repeat the first must go on doing so.
        for lane in lane..LANES {
            if batch.pair(lane) == places {
                batch.set(lane, places, patch.load.total().into());
                if let Some(rolls) = self.rolls.get_mut(number) {
                    rolls.set(lane, (patch.load.roll * ((a + b) / (a * b))).into());
                }
            }
        }
    }
}
