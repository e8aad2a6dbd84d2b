//! Sums the contacts of eight particles with their neighbours.
//!
//! The work on a row is one long chain of roots and divisions. So it is cut into short loops over
//! all the rows, in each of which the processor can have several under way.

use phys_lanes::{LANES, Real, Simd, Vector, f32x8, f64x8, prefetch};

use super::{
    block::Loads,
    lanes::{Approach, Fit, WideRecord},
    law::{Displacement, NormalSpring, Pairing, Trial},
    particle::Record,
    surroundings::Surroundings,
};

/// So many rows go through each loop together.
const STAGES: usize = 8;

pub(super) type Rows3 = [[f32; LANES]; 3];

/// One neighbour of each particle of a block.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Row {
    /// Their slots.
    pub(super) neighbours: [u32; LANES],
    pub(super) slip: Rows3,
}

impl Row {
    #[inline(always)]
    pub(super) fn read<S: Simd>(&self, simd: S, records: &[Record]) -> WideRecord<S> {
        let record = |lane: usize| &records[self.neighbours[lane] as usize];
        WideRecord::read(
            simd,
            [
                record(0),
                record(1),
                record(2),
                record(3),
                record(4),
                record(5),
                record(6),
                record(7),
            ],
        )
    }

    #[inline(always)]
    pub(super) fn strain<S: Simd>(&self, simd: S, roll: Option<&Rows3>) -> Displacement<f32x8<S>> {
        Displacement {
            slip: Vector::load(simd, &self.slip),
            roll: Vector::load(simd, roll.unwrap_or(&[[0.0; LANES]; 3])),
        }
    }

    #[inline(always)]
    fn keep<S: Simd>(&mut self, strain: Displacement<f32x8<S>>, roll: Option<&mut Rows3>) {
        self.slip = strain.slip.rows();
        if let Some(roll) = roll {
            *roll = strain.roll.rows();
        }
    }
}

/// Fetches the records of the first `count` of `rows`.
#[inline(always)]
pub(super) fn prefetch_rows(rows: &[Row], count: usize, records: &[Record]) {
    for row in rows.iter().take(count) {
        row.neighbours.iter().for_each(|&slot| prefetch(records, slot as usize));
    }
}

/// What contact does to eight particles.
pub(super) struct Sums<S: Simd> {
    /// In `f64`, the forces on two particles still cancel once each has summed its own.
    pub(super) force: Vector<f64x8<S>>,
    pub(super) torque: Vector<f32x8<S>>,
    /// The deepest.
    pub(super) overlap: f32x8<S>,
}

/// Holds one row between the loops.
#[derive(Clone, Copy)]
struct Stage<R> {
    approach: Approach<R>,
    fit: Fit<R>,
    spring: NormalSpring<R>,
    trial: Trial<R>,
}

pub(super) struct Pipeline<'a, S: Simd> {
    at: &'a Surroundings<'a>,
    only_pairing: Pairing<f32x8<S>>,
    stages: [Stage<f32x8<S>>; STAGES],
}

impl<'a, S: Simd> Pipeline<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, at: &'a Surroundings) -> Self {
        let only_pairing = at.pairings.eight(simd, [at.only_pairing.unwrap_or_default(); LANES]);
        let any = WideRecord::read(simd, [&at.records[0]; LANES]);
        let approach = any.approach(&any, &at.cell);
        let fit = any.fit(&approach);
        let spring = at.terms.normal_spring(&only_pairing, &any.motion(&approach, &fit));
        Self {
            at,
            only_pairing,
            stages: [Stage { approach, fit, spring, trial: Trial::filled(any.material) }; STAGES],
        }
    }

    /// Starts from the `loads` of the walls. `rolls` is empty unless a material resists rolling.
    #[inline(always)]
    pub(super) fn sum(
        &mut self,
        own: &WideRecord<S>,
        rows: &mut [Row],
        rolls: &mut [Rows3],
        loads: &Loads,
    ) -> Sums<S> {
        let (simd, at) = (own.radius.simd, self.at);
        let (force, torque) =
            (Vector::load_doubles(simd, &loads.force), Vector::load(simd, &loads.torque));
        let mut sums = Sums { force, torque, overlap: own.material.constant(0.0) };
        for (first, rows) in (0..).step_by(STAGES).zip(rows.chunks_mut(STAGES)) {
            let stages = &mut self.stages[..rows.len()];
            for (stage, row) in stages.iter_mut().zip(&*rows) {
                stage.approach = own.approach(&row.read(simd, at.records), &at.cell);
            }
            for stage in &mut *stages {
                stage.fit = own.fit(&stage.approach);
            }
            for Stage { approach, fit, spring, .. } in &mut *stages {
                let pairing = pairing(at, &self.only_pairing, own, approach);
                *spring = at.terms.normal_spring(&pairing, &own.motion(approach, fit));
            }
            for (index, (Stage { approach, fit, spring, trial }, row)) in
                (first..).zip(stages.iter_mut().zip(&mut *rows))
            {
                let (pairing, mut strain) = (
                    pairing(at, &self.only_pairing, own, approach),
                    row.strain(simd, rolls.get(index)),
                );
                at.terms.try_sticking(
                    &pairing,
                    &own.motion(approach, fit),
                    spring,
                    &mut strain,
                    trial,
                );
                row.keep(strain, rolls.get_mut(index));
            }
            for (index, (stage, row)) in (first..).zip(stages.iter().zip(rows)) {
                let (motion, mut strain) =
                    (own.motion(&stage.approach, &stage.fit), row.strain(simd, rolls.get(index)));
                let push = at.terms.give_way(&motion, &stage.trial, &mut strain);
                row.keep(strain, rolls.get_mut(index));
                (sums.force, sums.torque) =
                    (sums.force + push.force.widen(), sums.torque + push.torque);
                sums.overlap = sums.overlap.at_least(motion.overlap);
            }
        }
        sums
    }
}

#[inline(always)]
fn pairing<S: Simd>(
    at: &Surroundings,
    only: &Pairing<f32x8<S>>,
    own: &WideRecord<S>,
    approach: &Approach<f32x8<S>>,
) -> Pairing<f32x8<S>> {
    if at.only_pairing.is_some() {
        *only
    } else {
        at.pairings.between(own.material, approach.material)
    }
}
