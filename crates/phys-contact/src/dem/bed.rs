//! The grains in their tiles, each with a list of those that it may touch before any has strayed.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::DVec3;
use phys_collide::{Ball, Grid, PairBudget, Periodic, TooManyPairs};
use phys_lanes::LANES;
use rayon::prelude::*;

use super::{
    grain::{Card, Grain, Role},
    lanes::Cell,
    ledger::{Bonds, Ledger, Lists},
    octet::Octet,
    rows::Row,
    tile::{SLOTS, Tile},
    touches::Touch,
    walls::Walls,
};
use crate::obstacle::SubShape;

const CHUNK: usize = 4 * SLOTS;

#[derive(Debug, Default)]
pub(super) struct Bed {
    pub(super) tiles: Vec<Tile>,
    /// By slot: those of this substep, and those being written for the next.
    pub(super) cards: [Vec<Card>; 2],
    /// By slot.
    pub(super) ids: Vec<u32>,
    /// By index.
    pub(super) slots: Vec<u32>,
    /// The indices from here on are those of ghosts.
    pub(super) owned: usize,
    pub(super) ledger: Ledger,
    balls: Vec<Ball>,
    grid: Grid,
    searches: Vec<Search>,
    dealt: Vec<AtomicU32>,
}

/// What a bed is made from.
pub(super) struct Plan<'a> {
    pub(super) grains: &'a [Grain],
    pub(super) periodic: &'a Periodic,
    /// The cards are for this many seconds on.
    pub(super) lead: f64,
    /// How far each grain and each wall may go.
    pub(super) skin: f64,
    pub(super) resists_rolling: bool,
}

/// What was found for one tile.
#[derive(Debug, Default)]
struct Search {
    /// The indices of each grain's partners, in order of id.
    partners: Lists<u32>,
    /// Which of those lists each place has.
    lists: Vec<u16>,
    /// Room for one grain's partners, and for the parts near it.
    found: Vec<u64>,
    parts: Vec<SubShape>,
}

impl Bed {
    pub(super) fn rebuild(
        &mut self,
        plan: &Plan,
        walls: &mut Walls,
    ) -> Result<usize, TooManyPairs> {
        let (count, cell) = (plan.grains.len(), Cell::new(plan.periodic));
        self.ledger.copy(&self.tiles, &self.ids, &self.slots[..self.owned]);
        let balls = plan.grains.par_iter().with_min_len(CHUNK).map(|grain| {
            let radius = if grain.role == Role::Solid { 0.0 } else { grain.radius };
            Ball::new(grain.ahead(plan.lead, &cell), radius + plan.skin)
        });
        balls.collect_into_vec(&mut self.balls);
        self.grid.rebuild(&self.balls);
        walls.anchor(plan.skin, bounds(&self.balls));

        self.tiles.resize_with(count.div_ceil(SLOTS), Tile::default);
        self.search(plan)?;
        self.dealt
            .par_iter()
            .with_min_len(CHUNK)
            .map(|slot| slot.load(Relaxed))
            .collect_into_vec(&mut self.slots);
        self.owned = plan.grains.partition_point(|grain| grain.role != Role::Ghost);
        self.ids.resize(count, 0);
        self.cards
            .iter_mut()
            .for_each(|cards| cards.resize(count.next_multiple_of(LANES), Card::default()));

        let tiles = (
            &mut self.tiles,
            &mut self.searches,
            self.ids.par_chunks_mut(SLOTS),
            self.cards[0].par_chunks_mut(SLOTS),
        );
        let packing =
            Packing { plan, walls, balls: &self.balls, slots: &self.slots, ledger: &self.ledger };
        let rows = tiles.into_par_iter().with_max_len(1).enumerate().map(
            |(number, (tile, search, ids, cards))| {
                ids.iter_mut()
                    .zip(&tile.indices)
                    .for_each(|(id, &index)| *id = plan.grains[index as usize].id);
                packing.fill(tile, number * SLOTS, search);
                tile.load(plan.grains, cards, plan.lead, &cell);
                tile.rows.len()
            },
        );
        let lanes = LANES * rows.sum::<usize>();
        self.ledger.guests = Default::default();
        Ok(lanes)
    }

    /// Finds each grain's partners, and deals the grains into places. Those with as many partners go
    /// side by side, so that few lanes idle.
    fn search(&mut self, plan: &Plan) -> Result<(), TooManyPairs> {
        let (Plan { grains, periodic, .. }, order) = (plan, self.grid.order());
        let budget = PairBudget::new(2 * grains.len());
        self.searches.resize_with(self.tiles.len(), Search::default);
        self.dealt.resize_with(grains.len(), AtomicU32::default);
        let tiles = (&mut self.tiles, &mut self.searches, order.par_chunks(SLOTS)).into_par_iter();
        tiles.enumerate().try_for_each(
            |(number, (tile, Search { partners, lists, found, .. }, indices))| {
                partners.clear();
                let mut unpaid = 0;
                for &index in indices {
                    let grain = &grains[index as usize];
                    found.clear();
                    if grain.role == Role::Sphere {
                        self.grid.for_each_slot_around(
                            &self.balls[index as usize],
                            periodic,
                            |slot| {
                                let other = &grains[order[slot] as usize];
                                if order[slot] != index && grain.can_hit(other) {
                                    found.push(
                                        u64::from(other.id) << u32::BITS | u64::from(order[slot]),
                                    );
                                }
                            },
                        );
                    }
                    found.sort_unstable();
                    found.dedup();
                    partners.push(found.iter().map(|&id_and_index| id_and_index as u32));
                    unpaid += found.len();
                    if unpaid > SLOTS * SLOTS {
                        budget.spend(std::mem::take(&mut unpaid))?;
                    }
                }
                lists.clear();
                lists.extend(0..indices.len() as u16);
                lists.sort_by_key(|&list| partners.get(list.into()).len());
                tile.indices.clear();
                tile.indices.extend(lists.iter().map(|&list| indices[usize::from(list)]));
                for (slot, &index) in (number * SLOTS..).zip(&tile.indices) {
                    self.dealt[index as usize].store(slot as u32, Relaxed);
                }
                budget.spend(unpaid)
            },
        )
    }

    /// Copies the motion of each grain out of its lane.
    pub(super) fn unload(&self, grains: &mut [Grain]) {
        grains.par_iter_mut().zip(&self.slots[..self.owned]).with_min_len(CHUNK).for_each(
            |(grain, &slot)| {
                let (tile, place) = self.locate(slot);
                tile.octets[place / LANES].copy_motion(place % LANES, grain);
            },
        );
    }

    /// The springs of the dynamic grain of this id.
    pub(super) fn bonds_of(&self, id: u32) -> Bonds {
        match self.slots[..self.owned].binary_search_by_key(&id, |&slot| self.ids[slot as usize]) {
            Ok(index) => {
                let (tile, place) = self.locate(self.slots[index]);
                Bonds::of(tile, place, &self.ids)
            }
            Err(_) => self.ledger.guest(id).cloned().unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(super) fn locate(&self, slot: u32) -> (&Tile, usize) {
        (&self.tiles[slot as usize / SLOTS], slot as usize % SLOTS)
    }
}

fn bounds(balls: &[Ball]) -> [DVec3; 2] {
    let boxes = balls
        .par_iter()
        .with_min_len(CHUNK)
        .map(|ball| [ball.centre - ball.radius, ball.centre + ball.radius]);
    boxes.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
}

struct Packing<'a> {
    plan: &'a Plan<'a>,
    walls: &'a Walls,
    balls: &'a [Ball],
    slots: &'a [u32],
    ledger: &'a Ledger,
}

impl Packing<'_> {
    /// Gives the grains from slot `first` on their rows, the parts near them, and their springs.
    fn fill(&self, tile: &mut Tile, first: usize, search: &mut Search) {
        let Tile { indices, octets, rows, rolls, touches, .. } = tile;
        let (grains, parts) = (self.plan.grains, &mut search.parts);
        octets.clear();
        rows.clear();
        rolls.clear();
        touches.near.clear();
        touches.current.clear();
        for (number, lists) in search.lists.chunks(LANES).enumerate() {
            let count = lists.last().map_or(0, |&list| search.partners.get(list.into()).len());
            let (mut octet, start) = (Octet::default(), rows.len());
            let partners = std::array::from_fn(|lane| (first + number * LANES + lane) as u32);
            rows.resize(start + count, Row { partners, ..Row::default() });
            rolls
                .resize(if self.plan.resists_rolling { rows.len() } else { 0 }, Default::default());
            for (lane, &list) in lists.iter().enumerate() {
                let (place, index) =
                    (number * LANES + lane, indices[number * LANES + lane] as usize);
                let (grain, centre) = (&grains[index], self.balls[index].centre);
                let (mut bonds, wall_bonds) = self.ledger.find(grain.id, index);
                for (row, &partner) in (start..).zip(search.partners.get(list.into())) {
                    rows[row].partners[lane] = self.slots[partner as usize];
                    let (mut id, mut sign) = (grains[partner as usize].id, 1.0);
                    // Springs travel between ranks with the dynamic grain, so its copy counts.
                    if !grain.is_dynamic() {
                        (bonds, id, sign) =
                            (self.ledger.find(id, partner as usize).0, grain.id, -1.0);
                    }
                    bonds = &bonds[bonds.iter().take_while(|bond| bond.partner < id).count()..];
                    if let Some(bond) = bonds.first().filter(|bond| bond.partner == id) {
                        let springs =
                            [Some(&mut rows[row].slip), rolls.get_mut(row)].into_iter().flatten();
                        for ([x, y, z], drawn) in springs.zip(bond.strain) {
                            [x[lane], y[lane], z[lane]] = (drawn * sign).to_array();
                        }
                    }
                }
                let is_sphere = grain.role == Role::Sphere;
                octet.tether(lane, centre, if is_sphere { self.plan.skin } else { f64::INFINITY });
                octet.anchored |= u8::from(is_sphere && !grain.is_dynamic()) << lane;
                if is_sphere && grain.is_dynamic() {
                    self.walls.find_near(grain, centre, parts);
                    touches.near.extend(parts.iter().map(|&part| (place as u16, part)));
                    touches.current.extend(
                        wall_bonds
                            .iter()
                            .map(|bond| Touch::recalled(place, bond.normal, bond.strain)),
                    );
                }
            }
            (lists.len()..LANES).for_each(|idle| octet.tether(idle, DVec3::ZERO, f64::INFINITY));
            octet.rows = count as u32;
            octets.push(octet);
        }
    }
}
