//! A few hundred grains that lie together, and one task's work on them.
//!
//! Each grain has a lane, and sums its own contacts in order of its partners' ids. So no result
//! depends on the threads, on the tiles, or on when neighbours were last found.

use glam::DVec3;
use phys_lanes::{LANES, Real, Simd, dispatch, f32x8, prelude::*};

use super::{
    grain::{Card, Grain},
    lanes::{Cell, Hand},
    law::Terms,
    octet::{Loads, Octet},
    pairings::Pairings,
    rows::{Row, Rows3, Sums, Workshop, look_ahead},
    tally::Tallies,
    touches::Touches,
    walls::Walls,
};
use crate::{Collider, Substep};

/// The slots of a tile. A grain's slot is its tile's number times this, plus its *place*.
pub(super) const SLOTS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Tile {
    /// The index of the grain in each place.
    pub(super) indices: Vec<u32>,
    pub(super) octets: Vec<Octet>,
    /// Each octet's in turn.
    pub(super) rows: Vec<Row>,
    /// One for each row, if any material resists rolling.
    pub(super) rolls: Vec<Rows3>,
    pub(super) touches: Touches,
    /// By octet. They are kept only if the caller moves the grains.
    pub(super) loads: Vec<Loads>,
    pub(super) tallies: Tallies,
    /// The deepest overlap of this step, over the radius.
    pub(super) deepest: f32,
}

/// What every tile reads.
pub(super) struct Surroundings<'a> {
    pub(super) cards: &'a [Card],
    pub(super) walls: &'a Walls,
    pub(super) pairings: &'a Pairings,
    /// The place among the pairings of every two grains, if all are of one material.
    pub(super) only_pairing: Option<usize>,
    pub(super) terms: Terms,
    pub(super) cell: Cell,
}

impl Tile {
    /// Takes up the motion of `grains`, and writes their cards for `lead` seconds on. Tells
    /// whether any has strayed.
    pub(super) fn load(
        &mut self,
        grains: &[Grain],
        cards: &mut [Card],
        lead: f64,
        cell: &Cell,
    ) -> bool {
        let mut has_strayed = false;
        for (place, (&index, card)) in self.indices.iter().zip(&mut *cards).enumerate() {
            let (grain, octet) = (&grains[index as usize], &mut self.octets[place / LANES]);
            *card = Card::new(grain, grain.ahead(lead, cell));
            octet.set(place % LANES, grain);
            has_strayed |= octet.has_strayed(place % LANES, card.centre(), cell);
        }
        cards[self.indices.len()..].fill(Card { place: [0.0, 0.0, 0.0, 1.0], ..Card::default() });
        has_strayed
    }

    /// Sums the contacts of the grains from slot `first` on. Given `gravity`, it also moves them,
    /// writes their `next` cards, and tells whether any has strayed.
    pub(super) fn press(
        &mut self,
        first: usize,
        at: &Surroundings,
        gravity: Option<DVec3>,
        substep: Substep,
        next: &mut [Card],
    ) -> bool {
        let mut loads = [Loads::default(); SLOTS / LANES];
        let has_strayed = dispatch!(phys_lanes::level(), simd => {
            let deepest = self.touches.press(simd, &at.cards[first..], at, &mut loads, &mut self.tallies);
            self.deepest = self.deepest.max(deepest);
            self.press_octets(simd, (first, at), gravity.zip(Some(substep)), &mut loads, next)
        });
        if gravity.is_none() {
            loads[..self.octets.len()].clone_into(&mut self.loads);
        }
        has_strayed
    }

    #[inline(always)]
    fn press_octets<S: Simd>(
        &mut self,
        simd: S,
        (first, at): (usize, &Surroundings),
        flight: Option<(DVec3, Substep)>,
        loads: &mut [Loads],
        next: &mut [Card],
    ) -> bool {
        let mut workshop = Workshop::new(simd, at);
        let (zero, mut has_strayed, mut end) = (f32x8::splat(simd, 0.0), false, 0);
        let (cards, mut deepest) =
            (at.cards[first..].as_chunks().0.iter().zip(next.as_chunks_mut().0), zero);
        for (number, ((octet, loads), (cards, next))) in
            self.octets.iter_mut().zip(loads).zip(cards).enumerate()
        {
            let mut own = Hand::read(simd, <[Card; LANES]>::each_ref(cards));
            let rows = end..end + octet.rows as usize;
            end = rows.end;
            look_ahead(&self.rows[end..], rows.len(), at.cards);
            let rolls = self.rolls.get_mut(rows.clone()).unwrap_or_default();
            let Sums { force, torque, overlap } =
                workshop.sum(&own, &mut self.rows[rows], rolls, loads);
            deepest = deepest.at_least(overlap / phys_lanes::narrow(own.radius));
            if flight.is_none() || octet.anchored != 0 {
                *loads = Loads { force: force.doubles(), torque: torque.rows() };
                tally_anchored(
                    octet.anchored,
                    &self.indices[number * LANES..],
                    loads,
                    &mut self.tallies,
                );
            }
            if let Some((gravity, substep)) = flight {
                has_strayed |= octet.fly((force, torque), gravity, substep, &at.cell, &mut own);
                own.write(next);
            }
        }
        self.deepest = <[f32; LANES]>::from(deepest).into_iter().fold(self.deepest, f32::max);
        has_strayed
    }
}

fn tally_anchored(lanes: u8, indices: &[u32], loads: &Loads, tallies: &mut Tallies) {
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 != 0) {
        let (force, torque) = loads.get(lane);
        if force != DVec3::ZERO {
            tallies.of(Collider::Body(indices[lane] as usize)).add(force.as_vec3(), torque);
        }
    }
}
