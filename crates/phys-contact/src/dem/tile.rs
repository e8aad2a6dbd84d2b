//! A few hundred particles that lie together, and one task's work on them.
//!
//! Each particle has a lane, and sums its own contacts in order of its neighbours' ids. So no result
//! depends on the threads, on the tiles, or on when neighbours were last found.

use glam::DVec3;
use phys_lanes::{LANES, Real, Simd, dispatch, f32x8, prelude::*};

use super::{
    accumulator::Accumulators,
    block::{Block, Loads},
    cell::Cell,
    lanes::WideRecord,
    particle::{Particle, Record},
    rows::{Pipeline, Row, Rows3, Sums, prefetch_rows},
    surroundings::Surroundings,
    wall_contacts::WallContacts,
};
use crate::{Collider, timing::Substep};

/// The slots of a tile. A particle's slot is its tile's number times this, plus its *place*.
pub(super) const SLOTS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Tile {
    /// The index of the particle in each place.
    pub(super) indices: Vec<u32>,
    pub(super) blocks: Vec<Block>,
    /// Each block's in turn.
    pub(super) rows: Vec<Row>,
    /// One for each row, if any material resists rolling.
    pub(super) rolls: Vec<Rows3>,
    pub(super) contacts: WallContacts,
    /// By block. They are kept only if the caller moves the particles.
    pub(super) loads: Vec<Loads>,
    pub(super) reactions: Accumulators,
    /// The deepest overlap of this step, over the radius.
    pub(super) deepest: f32,
}

impl Tile {
    /// Takes up the motion of `particles`, and writes their records for `lead` seconds on. Tells
    /// whether any has left its skin.
    pub(super) fn load(
        &mut self,
        particles: &[Particle],
        records: &mut [Record],
        lead: f64,
        cell: &Cell,
    ) -> bool {
        let mut is_stale = false;
        for (place, (&index, record)) in self.indices.iter().zip(&mut *records).enumerate() {
            let (particle, block) = (&particles[index as usize], &mut self.blocks[place / LANES]);
            *record = Record::new(particle, particle.ahead(lead, cell));
            block.set(place % LANES, particle);
            is_stale |= block.is_stale(place % LANES, record.centre(), cell);
        }
        records[self.indices.len()..]
            .fill(Record { place: [0.0, 0.0, 0.0, 1.0], ..Record::default() });
        is_stale
    }

    /// Sums the contacts of the particles from slot `first` on. Given `gravity`, it also moves them,
    /// writes their `next` records, and tells whether any has left its skin. It leaves the sums in
    /// `loads` if it `keeps_loads`.
    pub(super) fn step(
        &mut self,
        first: usize,
        at: &Surroundings,
        gravity: Option<DVec3>,
        keeps_loads: bool,
        substep: Substep,
        next: &mut [Record],
    ) -> bool {
        let mut loads = [Loads::default(); SLOTS / LANES];
        let is_stale = dispatch!(phys_lanes::level(), simd => {
            let deepest = self.contacts.step(simd, &at.records[first..], at, &mut loads, &mut self.reactions);
            self.deepest = self.deepest.max(deepest);
            self.step_blocks(simd, (first, at), gravity.zip(Some(substep)), keeps_loads, &mut loads, next)
        });
        if keeps_loads {
            loads[..self.blocks.len()].clone_into(&mut self.loads);
        }
        is_stale
    }

    #[inline(always)]
    fn step_blocks<S: Simd>(
        &mut self,
        simd: S,
        (first, at): (usize, &Surroundings),
        flight: Option<(DVec3, Substep)>,
        keeps_loads: bool,
        loads: &mut [Loads],
        next: &mut [Record],
    ) -> bool {
        let mut pipeline = Pipeline::new(simd, at);
        let (zero, mut is_stale, mut end) = (f32x8::splat(simd, 0.0), false, 0);
        let (records, mut deepest) =
            (at.records[first..].as_chunks().0.iter().zip(next.as_chunks_mut().0), zero);
        for (number, ((block, loads), (records, next))) in
            self.blocks.iter_mut().zip(loads).zip(records).enumerate()
        {
            let mut own = WideRecord::read(simd, <[Record; LANES]>::each_ref(records));
            let rows = end..end + block.rows as usize;
            end = rows.end;
            prefetch_rows(&self.rows[end..], rows.len(), at.records);
            let rolls = self.rolls.get_mut(rows.clone()).unwrap_or_default();
            let Sums { force, torque, overlap } =
                pipeline.sum(&own, &mut self.rows[rows], rolls, loads);
            deepest = deepest.at_least(overlap / phys_lanes::narrow(own.radius));
            if keeps_loads || block.kinematic != 0 {
                *loads = Loads { force: force.doubles(), torque: torque.rows() };
                add_reactions(
                    block.kinematic,
                    &self.indices[number * LANES..],
                    loads,
                    &mut self.reactions,
                );
            }
            if let Some((gravity, substep)) = flight {
                is_stale |= block.integrate((force, torque), gravity, substep, &at.cell, &mut own);
                own.write(next);
            }
        }
        self.deepest = <[f32; LANES]>::from(deepest).into_iter().fold(self.deepest, f32::max);
        is_stale
    }
}

fn add_reactions(lanes: u8, indices: &[u32], loads: &Loads, reactions: &mut Accumulators) {
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 != 0) {
        let (force, torque) = loads.get(lane);
        if force != DVec3::ZERO {
            reactions.of(Collider::Body(indices[lane] as usize)).add(force.as_vec3(), torque);
        }
    }
}
