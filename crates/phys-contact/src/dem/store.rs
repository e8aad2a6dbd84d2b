//! The particles in their tiles, and a neighbour list that holds while each stays within its skin.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::DVec3;
use phys_collide::{Aabb, Ball, Grid, PairBudget, Periodic, TooManyPairs};
use phys_lanes::LANES;
use phys_tasks::prelude::*;

use super::{
    block::Block,
    cell::Cell,
    history::{ContactHistory, Lists, ParticleHistory},
    particle::{Particle, Record, Role},
    rows::Row,
    tile::{SLOTS, Tile},
    wall_contacts::WallContact,
    walls::Walls,
};
use crate::colliders::SubShape;

const CHUNK: usize = 4 * SLOTS;

#[derive(Debug, Default)]
pub(super) struct ParticleStore {
    pub(super) tiles: Vec<Tile>,
    /// By slot: those of this substep, and those being written for the next.
    pub(super) records: [Vec<Record>; 2],
    /// By slot.
    pub(super) ids: Vec<u32>,
    /// By index.
    pub(super) slots: Vec<u32>,
    /// The indices from here on are those of ghosts.
    pub(super) owned: usize,
    pub(super) history: ContactHistory,
    balls: Vec<Ball>,
    grid: Grid,
    searches: Vec<Search>,
    new_slots: Vec<AtomicU32>,
}

/// What the store is made from.
pub(super) struct Plan<'a> {
    pub(super) particles: &'a [Particle],
    pub(super) periodic: &'a Periodic,
    /// The records are for this many seconds on.
    pub(super) lead: f64,
    /// How far each particle and each wall may go.
    pub(super) skin: f64,
    pub(super) resists_rolling: bool,
}

/// What was found for one tile.
#[derive(Debug, Default)]
struct Search {
    /// The indices of each particle's neighbours, in order of id.
    neighbours: Lists<u32>,
    /// Which of those lists each place has.
    lists: Vec<u16>,
    /// Room for one particle's neighbours, and for the parts near it.
    found: Vec<u64>,
    parts: Vec<SubShape>,
}

impl ParticleStore {
    pub(super) fn rebuild(
        &mut self,
        plan: &Plan,
        walls: &mut Walls,
    ) -> Result<usize, TooManyPairs> {
        let (count, cell) = (plan.particles.len(), Cell::new(plan.periodic));
        self.history.copy(&self.tiles, &self.ids, &self.slots[..self.owned]);
        let balls = plan.particles.par_iter().with_min_len(CHUNK).map(|particle| {
            let radius = if particle.role == Role::Solid { 0.0 } else { particle.radius };
            Ball::new(particle.ahead(plan.lead, &cell), radius + plan.skin)
        });
        balls.collect_into_vec(&mut self.balls);
        self.grid.rebuild(&self.balls);
        walls.anchor(plan.skin, bounds(&self.balls));

        self.tiles.resize_with(count.div_ceil(SLOTS), Tile::default);
        self.search(plan)?;
        self.new_slots
            .par_iter()
            .with_min_len(CHUNK)
            .map(|slot| slot.load(Relaxed))
            .collect_into_vec(&mut self.slots);
        self.owned = plan.particles.partition_point(|particle| particle.role != Role::Ghost);
        self.ids.resize(count, 0);
        self.records
            .iter_mut()
            .for_each(|records| records.resize(count.next_multiple_of(LANES), Record::default()));

        let tiles = (
            &mut self.tiles,
            &mut self.searches,
            self.ids.par_chunks_mut(SLOTS),
            self.records[0].par_chunks_mut(SLOTS),
        );
        let packing =
            Packing { plan, walls, balls: &self.balls, slots: &self.slots, history: &self.history };
        let rows = tiles.into_par_iter().with_max_len(1).enumerate().map(
            |(number, (tile, search, ids, records))| {
                ids.iter_mut()
                    .zip(&tile.indices)
                    .for_each(|(id, &index)| *id = plan.particles[index as usize].id);
                packing.fill(tile, number * SLOTS, search);
                tile.load(plan.particles, records, plan.lead, &cell);
                tile.rows.len()
            },
        );
        let lanes = LANES * rows.sum::<usize>();
        self.history.migrants = Default::default();
        Ok(lanes)
    }

    /// Finds each particle's neighbours, and gives it a place. Those with as many neighbours go
    /// side by side, so that few lanes idle.
    fn search(&mut self, plan: &Plan) -> Result<(), TooManyPairs> {
        let (Plan { particles, periodic, .. }, order) = (plan, self.grid.order());
        let budget = PairBudget::new(2 * particles.len());
        self.searches.resize_with(self.tiles.len(), Search::default);
        self.new_slots.resize_with(particles.len(), AtomicU32::default);
        let tiles = (&mut self.tiles, &mut self.searches, order.par_chunks(SLOTS)).into_par_iter();
        tiles.enumerate().try_for_each(
            |(number, (tile, Search { neighbours, lists, found, .. }, indices))| {
                neighbours.clear();
                let mut unpaid = 0;
                for &index in indices {
                    let particle = &particles[index as usize];
                    found.clear();
                    if particle.role == Role::Sphere {
                        self.grid.for_each_slot_around(
                            &self.balls[index as usize],
                            periodic,
                            |slot| {
                                let other = &particles[order[slot] as usize];
                                if order[slot] != index && particle.can_hit(other) {
                                    found.push(
                                        u64::from(other.id) << u32::BITS | u64::from(order[slot]),
                                    );
                                }
                            },
                        );
                    }
                    found.sort_unstable();
                    found.dedup();
                    neighbours.push(found.iter().map(|&id_and_index| id_and_index as u32));
                    unpaid += found.len();
                    if unpaid > SLOTS * SLOTS {
                        budget.spend(std::mem::take(&mut unpaid))?;
                    }
                }
                lists.clear();
                lists.extend(0..indices.len() as u16);
                lists.sort_by_key(|&list| neighbours.get(list.into()).len());
                tile.indices.clear();
                tile.indices.extend(lists.iter().map(|&list| indices[usize::from(list)]));
                for (slot, &index) in (number * SLOTS..).zip(&tile.indices) {
                    self.new_slots[index as usize].store(slot as u32, Relaxed);
                }
                budget.spend(unpaid)
            },
        )
    }

    /// Copies the motion of each particle out of its lane.
    pub(super) fn unload(&self, particles: &mut [Particle]) {
        particles.par_iter_mut().zip(&self.slots[..self.owned]).with_min_len(CHUNK).for_each(
            |(particle, &slot)| {
                let (tile, place) = self.locate(slot);
                tile.blocks[place / LANES].copy_motion(place % LANES, particle);
            },
        );
    }

    /// The history of the dynamic particle of this id.
    pub(super) fn history_of(&self, id: u32) -> ParticleHistory {
        match self.slots[..self.owned].binary_search_by_key(&id, |&slot| self.ids[slot as usize]) {
            Ok(index) => {
                let (tile, place) = self.locate(self.slots[index]);
                ParticleHistory::of(tile, place, &self.ids)
            }
            Err(_) => self.history.migrant(id).cloned().unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(super) fn locate(&self, slot: u32) -> (&Tile, usize) {
        (&self.tiles[slot as usize / SLOTS], slot as usize % SLOTS)
    }
}

fn bounds(balls: &[Ball]) -> Aabb {
    let aabb = |ball: &Ball| Aabb::around(ball.centre, DVec3::splat(ball.radius));
    balls
        .par_iter()
        .with_min_len(CHUNK)
        .map(aabb)
        .reduce_with(|a, b| a.union(&b))
        .unwrap_or_default()
}

struct Packing<'a> {
    plan: &'a Plan<'a>,
    walls: &'a Walls,
    balls: &'a [Ball],
    slots: &'a [u32],
    history: &'a ContactHistory,
}

impl Packing<'_> {
    /// Gives the particles from slot `first` on their rows, the parts near them, and their history.
    fn fill(&self, tile: &mut Tile, first: usize, search: &mut Search) {
        let Tile { indices, blocks, rows, rolls, contacts, .. } = tile;
        let (particles, parts) = (self.plan.particles, &mut search.parts);
        blocks.clear();
        rows.clear();
        rolls.clear();
        contacts.near.clear();
        contacts.current.clear();
        for (number, lists) in search.lists.chunks(LANES).enumerate() {
            let count = lists.last().map_or(0, |&list| search.neighbours.get(list.into()).len());
            let (mut block, start) = (Block::default(), rows.len());
            let neighbours = std::array::from_fn(|lane| (first + number * LANES + lane) as u32);
            rows.resize(start + count, Row { neighbours, ..Row::default() });
            rolls
                .resize(if self.plan.resists_rolling { rows.len() } else { 0 }, Default::default());
            for (lane, &list) in lists.iter().enumerate() {
                let (place, index) =
                    (number * LANES + lane, indices[number * LANES + lane] as usize);
                let (particle, centre) = (&particles[index], self.balls[index].centre);
                let (mut pairs, walls) = self.history.find(particle.id, index);
                for (row, &neighbour) in (start..).zip(search.neighbours.get(list.into())) {
                    rows[row].neighbours[lane] = self.slots[neighbour as usize];
                    let (mut id, mut sign) = (particles[neighbour as usize].id, 1.0);
                    // History travels between ranks with the dynamic particle, so its copy counts.
                    if !particle.is_dynamic() {
                        (pairs, id, sign) =
                            (self.history.find(id, neighbour as usize).0, particle.id, -1.0);
                    }
                    pairs = &pairs[pairs.iter().take_while(|pair| pair.neighbour < id).count()..];
                    if let Some(pair) = pairs.first().filter(|pair| pair.neighbour == id) {
                        let springs =
                            [Some(&mut rows[row].slip), rolls.get_mut(row)].into_iter().flatten();
                        for ([x, y, z], drawn) in springs.zip(pair.strain) {
                            [x[lane], y[lane], z[lane]] = (drawn * sign).to_array();
                        }
                    }
                }
                let is_sphere = particle.role == Role::Sphere;
                block.set_skin(
                    lane,
                    centre,
                    if is_sphere { self.plan.skin } else { f64::INFINITY },
                );
                block.kinematic |= u8::from(is_sphere && !particle.is_dynamic()) << lane;
                if is_sphere && particle.is_dynamic() {
                    self.walls.find_near(particle, centre, parts);
                    contacts.near.extend(parts.iter().map(|&part| (place as u16, part)));
                    contacts.current.extend(
                        walls
                            .iter()
                            .map(|pair| WallContact::restored(place, pair.normal, pair.strain)),
                    );
                }
            }
            (lists.len()..LANES).for_each(|idle| block.set_skin(idle, DVec3::ZERO, f64::INFINITY));
            block.rows = count as u32;
            blocks.push(block);
        }
    }
}
