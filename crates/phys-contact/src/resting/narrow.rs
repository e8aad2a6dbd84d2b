//! The narrow phase: which neighbours can touch in this leg, and which may strike.

use glam::DVec3;
use phys_collide::{Ball, Block};
use phys_lanes::prefetch;

use super::{
    Pair,
    batch::{Contact, Rolls},
    colour::Colours,
    history::History,
    law::Load,
    tile::Tile,
    touch::Near,
};
use crate::{
    Body, Scenery,
    crowd::{Crowd, Hold},
};

/// In a pile, touching bodies that do not bounce are left to the resting solver while they close
/// by less than this share of the smaller radius in a substep. It solves them all at once, where
/// two-body impacts would pass the blow back and forth.
pub(crate) const GENTLE: f64 = 0.1;

/// With more obstacles than this, each block first picks out those near it.
const FEW_OBSTACLES: usize = 4;

/// How far ahead of its use a record is fetched.
const AHEAD: usize = 24;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    pairs: Vec<Pair>,
    obstacles: Vec<usize>,
    dealing: Dealing,
}

#[derive(Debug, Default)]
pub(super) struct Dealing {
    colours: Colours,
    watchlist: Vec<Pair>,
}

pub(super) struct Narrow<'a> {
    pub(super) crowd: &'a Crowd,
    pub(super) scenery: &'a Scenery,
    /// `None` for pairs that join in the middle of a leg, and so start with no load.
    pub(super) history: Option<&'a History>,
    /// The same for the loads against rolling, if there are any.
    pub(super) rolls: Option<&'a History>,
    /// Whether every pair may have an impact, however gently it closes.
    pub(super) watches_all: bool,
    pub(super) duration: f64,
    pub(super) h: f64,
}

impl Narrow<'_> {
    pub(super) fn fill(&self, tile: &mut Tile, blocks: &[Block], scratch: &mut Scratch) {
        let &Crowd { ref bodies, ref envelopes, periodic, .. } = self.crowd;
        let (blocks, pairs) = (&blocks[tile.blocks()], &mut scratch.pairs);
        pairs.resize(blocks.iter().map(|block| block.firsts.len()).sum(), [0; 2]);
        let mut kept = 0;
        for block in blocks {
            for (&first, &second) in block.firsts.iter().zip(&block.seconds) {
                let (a, b) = (first as usize, second as usize);
                let near = periodic.touches(&envelopes[a], &envelopes[b]);
                let pair = [first.min(second), first.max(second)];
                prefetch(envelopes, b + AHEAD);
                if tile.window.contains(&b) && (pair[0] as usize) < tile.slots.end {
                    pairs[kept] = pair;
                    kept += usize::from(near);
                } else if near && bodies[a].can_hit(&bodies[b]) {
                    // A patch writes only to the bodies that give way.
                    if !bodies[b].is_dynamic() && self.is_patch(pair) {
                        tile.patches.add_pair(pair, self.crowd);
                    } else {
                        tile.spilled.push(pair);
                    }
                }
            }
        }
        pairs.truncate(kept);
        if !self.crowd.is_plain {
            pairs.retain(|&[a, b]| bodies[a as usize].can_hit(&bodies[b as usize]));
        }
        self.add_pairs(tile, pairs, &mut scratch.dealing);

        for first in tile.slots.clone().step_by(Block::SLOTS) {
            self.add_parts(
                tile,
                first..tile.slots.end.min(first + Block::SLOTS),
                &mut scratch.obstacles,
            );
        }
    }

    #[inline(always)]
    fn is_patch(&self, pair: Pair) -> bool {
        self.crowd.has_solids
            && pair.iter().any(|&slot| self.crowd.drifts[slot as usize].is_solid())
    }

    /// Adds `pairs` to `tile`, and leaves only those of spheres in the list.
    pub(super) fn add_pairs(&self, tile: &mut Tile, pairs: &mut Vec<Pair>, dealing: &mut Dealing) {
        if self.crowd.has_solids {
            let mut kept = 0;
            for index in 0..pairs.len() {
                let pair = pairs[index];
                if self.is_patch(pair) {
                    tile.patches.add_pair(pair, self.crowd);
                } else {
                    (pairs[kept], kept) = (pair, kept + 1);
                }
            }
            pairs.truncate(kept);
        }
        self.add_spheres(tile, pairs, dealing);
    }

    /// Appends batches for `pairs` to those of `tile`.
    fn add_spheres(&self, tile: &mut Tile, pairs: &[Pair], dealing: &mut Dealing) {
        let Dealing { colours, watchlist } = dealing;
        let first_batch = if tile.pair_count == 0 { 0 } else { tile.batches.len() };
        let moves =
            |slot: u32| self.crowd.is_plain || self.crowd.bodies[slot as usize].is_dynamic();
        let batch_count = first_batch + colours.deal(pairs, tile.window.clone(), moves);
        tile.batches.resize(batch_count);
        tile.pair_count += pairs.len();

        let (batches, first_slot) = (&mut tile.batches, tile.window.start as u32);
        // Lookups have a loop of their own, short enough for several to be in flight at once.
        for (&[a, b], (batch, lane)) in pairs.iter().zip(colours.places()) {
            let load = if let Some(history) = self.history {
                history.pair(a as usize, b as usize)
            } else {
                Load::default()
            };
            batches[first_batch + batch].set_load(lane, load);
        }
        let mut watched = 0;
        watchlist.resize(pairs.len(), [0; 2]);
        for (index, (&pair, (batch, lane))) in pairs.iter().zip(colours.places()).enumerate() {
            for &slot in pairs.get(index + AHEAD).unwrap_or(&pair) {
                prefetch(&self.crowd.bodies, slot as usize);
            }
            let [a, b] = pair.map(|slot| slot as usize);
            let (body_a, body_b) = (&self.crowd.bodies[a], &self.crowd.bodies[b]);
            let material = self.scenery.materials.between(body_a.material, body_b.material);
            let offset = self.crowd.starting_offset(a, b);
            let radii = body_a.radius + body_b.radius;
            let excess = offset.length_squared() - radii * radii;
            let contact = Contact {
                pair: pair.map(|slot| slot - first_slot),
                offset: offset.as_vec3(),
                excess: excess as f32,
                friction: material.friction() as f32,
            };
            batches[first_batch + batch].set(lane, &contact);
            if !(body_a.is_dynamic() & body_b.is_dynamic()) {
                tile.anchored.push((first_batch + batch, lane));
            }
            watchlist[watched] = pair;
            watched += usize::from(
                self.watches_all
                    | (material.restitution() > 0.0)
                    | self.is_heading_for_impact(a, b, offset, excess),
            );
        }
        tile.watched.reserve_exact(watched);
        tile.watched.extend(&watchlist[..watched]);
        for (batch, used) in colours.partial_batches() {
            tile.batches[first_batch + batch].pad(used);
        }
        if self.scenery.materials.any_resist_rolling() {
            tile.rolls.resize(batch_count, Rolls::default());
            self.add_rolls(&mut tile.rolls[first_batch..], pairs, colours);
        }
    }

    fn add_rolls(&self, rolls: &mut [Rolls], pairs: &[Pair], colours: &Colours) {
        for (pair, (batch, lane)) in pairs.iter().zip(colours.places()) {
            let [a, b] = pair.map(|slot| slot as usize);
            let material = self
                .scenery
                .materials
                .between(self.crowd.bodies[a].material, self.crowd.bodies[b].material);
            let load = self.rolls.map_or(Load::default(), |history| history.pair(a, b));
            rolls[batch].set(lane, material.rolling_friction() as f32, load.friction);
        }
        colours.partial_batches().for_each(|(batch, used)| rolls[batch].pad(used));
    }

    /// For pairs that do not bounce. The resting solver stops any that this misses.
    #[inline(always)]
    fn is_heading_for_impact(&self, a: usize, b: usize, offset: DVec3, excess: f64) -> bool {
        let bodies = &self.crowd.bodies;
        // Speeds and the gap are scaled by the distance, which saves a square root.
        let closing = (bodies[a].velocity - bodies[b].velocity).dot(offset);
        let (pull_a, pull_b) =
            (bodies[a].acceleration.dot(offset), bodies[b].acceleration.dot(offset));
        let meets =
            (2.0 * closing + (pull_a - pull_b).abs() * self.duration) * self.duration > excess;
        let (radius_a, radius_b) = (bodies[a].radius, bodies[b].radius);
        let least_radius = if radius_a < radius_b { radius_a } else { radius_b };
        let gentle = closing * self.h < GENTLE * least_radius * (radius_a + radius_b);
        let slow = closing <= (pull_a.abs() + pull_b.abs()) * self.h;
        let hold = |slot| self.history.map_or(Hold::Free, |history| history.hold(slot));
        let (piled_a, piled_b) = (hold(a) == Hold::Piled, hold(b) == Hold::Piled);
        // In a row on a table or adrift, a blow may yet arrive from further along.
        let adrift = (bodies[a].acceleration == DVec3::ZERO) & !(piled_a | piled_b);
        let in_row = adrift | ((hold(a) == Hold::Light) & (hold(b) == Hold::Light));
        in_row
            | (meets
                & !((excess <= 0.0) & gentle & (piled_a | piled_b))
                & !(slow & piled_a & piled_b))
    }

    fn add_parts(
        &self,
        tile: &mut Tile,
        slots: std::ops::Range<usize>,
        obstacles: &mut Vec<usize>,
    ) {
        let Crowd { bodies, envelopes, .. } = self.crowd;
        obstacles.clear();
        obstacles.extend(0..self.scenery.obstacles.len());
        if obstacles.len() > FEW_OBSTACLES {
            let bound = enclosing(&envelopes[slots.clone()]);
            obstacles.retain(|&obstacle| {
                self.scenery.obstacles[obstacle].clearance(bound.centre, self.duration)
                    <= bound.radius
            });
        }
        // Space that is known to be empty. It often holds the next several bodies too.
        let mut clear = Ball::default();
        for slot in slots {
            if clear.contains(&envelopes[slot]) {
                continue;
            }
            let clearances = obstacles.iter().map(|&obstacle| {
                self.scenery.obstacles[obstacle].clearance(envelopes[slot].centre, self.duration)
            });
            clear = Ball::new(envelopes[slot].centre, clearances.fold(f64::INFINITY, f64::min));
            if clear.radius > envelopes[slot].radius {
                continue;
            }
            let (body, before) = (&bodies[slot], tile.touches.near().len());
            self.scenery.for_each_part(
                obstacles.iter().copied(),
                body,
                &envelopes[slot],
                self.duration,
                |part| {
                    if body.is_solid {
                        return tile.patches.add_part(slot as u32, part);
                    }
                    let watched = self.watches_all
                        || self.scenery.owner(part).moves()
                        || self.scenery.material(part, body).restitution() > 0.0
                        || self
                            .is_heading_for_part(body, self.scenery.proximity(part, body.position));
                    tile.touches.add_near(Near { slot: slot as u32, part, watched });
                },
            );
            if let Some(history) = self.history.filter(|_| tile.touches.near().len() > before) {
                let mut rolls = self.rolls.into_iter().flat_map(|rolls| rolls.touches(slot));
                for (normal, load) in history.touches(slot) {
                    let (_, roll) = rolls.next().unwrap_or_default();
                    tile.touches.recall(slot as u32, normal, load, roll.friction);
                }
            }
        }
    }

    fn is_heading_for_part(&self, body: &Body, proximity: phys_collide::Proximity) -> bool {
        let closing = -body.velocity.dot(proximity.normal);
        let pull = (-body.acceleration.dot(proximity.normal)).max(0.0);
        let gap = proximity.distance - body.radius;
        if gap <= 0.0 {
            return closing > pull * self.h;
        }
        (closing + 0.5 * pull * self.duration) * self.duration > gap
    }
}

fn enclosing(balls: &[Ball]) -> Ball {
    let (min, max) =
        balls.iter().fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), ball| {
            (min.min(ball.centre - ball.radius), max.max(ball.centre + ball.radius))
        });
    Ball::new(min.midpoint(max), 0.5 * min.distance(max))
}
