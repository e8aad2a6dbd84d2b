//! Sums the contacts of eight grains with their partners.
//!
//! The work on a row is one long chain of roots and divisions. So it is cut into short loops over
//! all the rows, in each of which the processor can have several under way.

use phys_lanes::{LANES, Real, Simd, Vector, f32x8, f64x8, prefetch};

use super::{
    grain::Card,
    lanes::{Approach, Fit, Hand},
    law::{Firmness, Pairing, Strain, Trial},
    octet::Loads,
    tile::Surroundings,
};

/// So many rows go through each loop together.
const BENCHES: usize = 8;

pub(super) type Rows3 = [[f32; LANES]; 3];

/// One partner of each grain of an octet.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Row {
    /// Their slots.
    pub(super) partners: [u32; LANES],
    pub(super) slip: Rows3,
}

impl Row {
    #[inline(always)]
    pub(super) fn read<S: Simd>(&self, simd: S, cards: &[Card]) -> Hand<S> {
        let card = |lane: usize| &cards[self.partners[lane] as usize];
        Hand::read(simd, [card(0), card(1), card(2), card(3), card(4), card(5), card(6), card(7)])
    }

    #[inline(always)]
    pub(super) fn strain<S: Simd>(&self, simd: S, roll: Option<&Rows3>) -> Strain<f32x8<S>> {
        Strain {
            slip: Vector::load(simd, &self.slip),
            roll: Vector::load(simd, roll.unwrap_or(&[[0.0; LANES]; 3])),
        }
    }

    #[inline(always)]
    fn keep<S: Simd>(&mut self, strain: Strain<f32x8<S>>, roll: Option<&mut Rows3>) {
        self.slip = strain.slip.rows();
        if let Some(roll) = roll {
            *roll = strain.roll.rows();
        }
    }
}

/// Fetches the cards of the first `count` of `rows`.
#[inline(always)]
pub(super) fn look_ahead(rows: &[Row], count: usize, cards: &[Card]) {
    for row in rows.iter().take(count) {
        row.partners.iter().for_each(|&slot| prefetch(cards, slot as usize));
    }
}

/// What contact does to eight grains.
pub(super) struct Sums<S: Simd> {
    /// In `f64`, the forces on two grains still cancel once each has summed its own.
    pub(super) force: Vector<f64x8<S>>,
    pub(super) torque: Vector<f32x8<S>>,
    /// The deepest.
    pub(super) overlap: f32x8<S>,
}

/// Holds one row between the loops.
#[derive(Clone, Copy)]
struct Bench<R> {
    approach: Approach<R>,
    fit: Fit<R>,
    firmness: Firmness<R>,
    trial: Trial<R>,
}

pub(super) struct Workshop<'a, S: Simd> {
    at: &'a Surroundings<'a>,
    only_pairing: Pairing<f32x8<S>>,
    benches: [Bench<f32x8<S>>; BENCHES],
}

impl<'a, S: Simd> Workshop<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, at: &'a Surroundings) -> Self {
        let only_pairing = at.pairings.eight(simd, [at.only_pairing.unwrap_or_default(); LANES]);
        let any = Hand::read(simd, [&at.cards[0]; LANES]);
        let approach = any.approach(&any, &at.cell);
        let fit = any.fit(&approach);
        let firmness = at.terms.firmness(&only_pairing, &any.meeting(&approach, &fit));
        Self {
            at,
            only_pairing,
            benches: [Bench { approach, fit, firmness, trial: Trial::filled(any.material) };
                BENCHES],
        }
    }

    /// Starts from the `loads` of the walls. `rolls` is empty unless a material resists rolling.
    #[inline(always)]
    pub(super) fn sum(
        &mut self,
        own: &Hand<S>,
        rows: &mut [Row],
        rolls: &mut [Rows3],
        loads: &Loads,
    ) -> Sums<S> {
        let (simd, at) = (own.radius.simd, self.at);
        let (force, torque) =
            (Vector::load_doubles(simd, &loads.force), Vector::load(simd, &loads.torque));
        let mut sums = Sums { force, torque, overlap: own.material.constant(0.0) };
        for (first, rows) in (0..).step_by(BENCHES).zip(rows.chunks_mut(BENCHES)) {
            let benches = &mut self.benches[..rows.len()];
            for (bench, row) in benches.iter_mut().zip(&*rows) {
                bench.approach = own.approach(&row.read(simd, at.cards), &at.cell);
            }
            for bench in &mut *benches {
                bench.fit = own.fit(&bench.approach);
            }
            for Bench { approach, fit, firmness, .. } in &mut *benches {
                let pairing = pairing(at, &self.only_pairing, own, approach);
                *firmness = at.terms.firmness(&pairing, &own.meeting(approach, fit));
            }
            for (index, (Bench { approach, fit, firmness, trial }, row)) in
                (first..).zip(benches.iter_mut().zip(&mut *rows))
            {
                let (pairing, mut strain) = (
                    pairing(at, &self.only_pairing, own, approach),
                    row.strain(simd, rolls.get(index)),
                );
                at.terms.try_sticking(
                    &pairing,
                    &own.meeting(approach, fit),
                    firmness,
                    &mut strain,
                    trial,
                );
                row.keep(strain, rolls.get_mut(index));
            }
            for (index, (bench, row)) in (first..).zip(benches.iter().zip(rows)) {
                let (meeting, mut strain) =
                    (own.meeting(&bench.approach, &bench.fit), row.strain(simd, rolls.get(index)));
                let push = at.terms.give_way(&meeting, &bench.trial, &mut strain);
                row.keep(strain, rolls.get_mut(index));
                (sums.force, sums.torque) =
                    (sums.force + push.force.widen(), sums.torque + push.torque);
                sums.overlap = sums.overlap.at_least(meeting.overlap);
            }
        }
        sums
    }
}

#[inline(always)]
fn pairing<S: Simd>(
    at: &Surroundings,
    only: &Pairing<f32x8<S>>,
    own: &Hand<S>,
    approach: &Approach<f32x8<S>>,
) -> Pairing<f32x8<S>> {
    if at.only_pairing.is_some() {
        *only
    } else {
        at.pairings.between(own.material, approach.material)
    }
}
