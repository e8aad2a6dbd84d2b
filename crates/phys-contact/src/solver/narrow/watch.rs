//! Which contacts may have an impact in this collision step.

use glam::DVec3;
use phys_collide::Proximity;
use phys_lanes::{LANES, prefetch};

use super::Narrow;
use crate::{
    Body,
    bodies::{Bodies, Resting},
    solver::{Pair, batch::Batch},
};

/// In a pile, bodies that do not bounce are left to the resting solver while they close by less
/// than this share of the smaller radius in a substep. It solves them all at once, where two-body
/// impacts would pass the impact back and forth.
pub(crate) const GENTLE: f64 = 0.1;

/// How many pairs ahead of their use bodies are fetched.
const AHEAD: usize = 12;

impl Narrow<'_> {
    /// Adds the pairs of a batch to `watched`, but for those that have plainly settled.
    #[inline(always)]
    pub(super) fn suspect(&self, batch: &Batch, first_slot: usize, watched: &mut Vec<Pair>) {
        let settled = &self.store.settled[first_slot..];
        let mut quiet = 0_u32;
        if !(self.watches_all || self.scenery.materials.any_bounce()) {
            for lane in 0..LANES {
                let [a, b] = batch.pair(lane);
                quiet |= u32::from(settled[a as usize] & settled[b as usize]) << lane;
            }
        }
        while let lane @ 0..LANES = quiet.trailing_ones() as usize {
            quiet |= 1 << lane;
            if !batch.is_padding(lane) {
                watched.push(batch.pair(lane).map(|slot| slot + first_slot as u32));
            }
        }
    }

    /// Of the suspects from `first` on, keeps those that may have an impact.
    pub(in crate::solver) fn sift_watched(&self, watched: &mut Vec<Pair>, first: usize) {
        let (Bodies { bodies, makeup, .. }, mut kept) = (self.store, first);
        let bounce = |pair: Pair| self.material(pair).restitution() > 0.0;
        if self.watches_all || makeup.is_uniform && watched.first().is_none_or(|&pair| bounce(pair))
        {
            return;
        }
        for index in first..watched.len() {
            for &slot in watched.get(index + AHEAD).into_iter().flatten() {
                prefetch(bodies, slot as usize);
            }
            let pair @ [a, b] = watched[index];
            watched[kept] = pair;
            let bounces = !makeup.is_uniform && bounce(pair);
            kept += usize::from(bounces | self.is_heading_for_impact(a as usize, b as usize));
        }
        watched.truncate(kept);
    }

    /// For pairs that do not bounce. The resting solver stops any that this misses.
    #[inline(always)]
    fn is_heading_for_impact(&self, a: usize, b: usize) -> bool {
        let (Bodies { bodies, resting, .. }, offset) =
            (self.store, self.store.starting_offset(a, b));
        let excess = offset.length_squared() - (bodies[a].radius + bodies[b].radius).powi(2);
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
        let (piled_a, piled_b) = (resting[a] == Resting::Piled, resting[b] == Resting::Piled);
        // In a row on a table or adrift, an impact may yet arrive from further along.
        let adrift = (bodies[a].acceleration == DVec3::ZERO) & !(piled_a | piled_b);
        let in_row = adrift | ((resting[a] == Resting::Light) & (resting[b] == Resting::Light));
        in_row
            | (meets
                & !((excess <= 0.0) & gentle & (piled_a | piled_b))
                & !((slow | gentle) & piled_a & piled_b))
    }

    pub(super) fn is_heading_for_part(&self, body: &Body, proximity: Proximity) -> bool {
        let closing = -body.velocity.dot(proximity.normal);
        let pull = (-body.acceleration.dot(proximity.normal)).max(0.0);
        let gap = proximity.distance - body.radius;
        if gap <= 0.0 {
            return closing > pull * self.h;
        }
        (closing + 0.5 * pull * self.duration) * self.duration > gap
    }
}
