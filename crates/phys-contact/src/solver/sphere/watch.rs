//! Which sphere contacts need continuous collision in this collision step.

use glam::DVec3;
use phys_core::tolerance::GENTLE;
use phys_lanes::LANES;

use super::batch::Batch;
use crate::{
    Material,
    bodies::{Pair, Resting},
    solver::surroundings::Surroundings,
    solver_body::SolverBody,
};

/// A bit for each pair of a batch that has plainly settled. `material` is that of all the cell's
/// pairs, if they have one.
#[inline(always)]
pub(super) fn quiet(
    batch: &Batch,
    slots: [[u32; LANES]; 2],
    bodies: &[SolverBody],
    material: Option<Material>,
    at: &Surroundings,
) -> u32 {
    if at.is_exact || material.is_some_and(|material| material.bounces()) {
        return 0;
    }
    let mut bits = 0;
    for lane in 0..LANES {
        let [a, b] = batch.pair(lane);
        bits |=
            u32::from(bodies[a as usize].is_settled() & bodies[b as usize].is_settled()) << lane;
    }
    if material.is_none() && at.materials.any_bounce() {
        for (lane, (&a, &b)) in slots[0].iter().zip(&slots[1]).enumerate() {
            bits &= !(u32::from(at.store.material(at.materials, [a, b]).bounces()) << lane);
        }
    }
    bits
}

/// Adds the pairs of a batch to `watched`, but for those that are `quiet`.
#[inline(always)]
pub(super) fn suspect(
    batch: &Batch,
    slots: [[u32; LANES]; 2],
    mut quiet: u32,
    watched: &mut Vec<Pair>,
) {
    while let lane @ 0..LANES = quiet.trailing_ones() as usize {
        quiet |= 1 << lane;
        if !batch.is_padding(lane) {
            watched.push([slots[0][lane], slots[1][lane]]);
        }
    }
}

/// Of the suspects from `first` on, keeps those that may have an impact within `duration`.
pub(super) fn sift(
    watched: &mut Vec<Pair>,
    first: usize,
    material: Option<Material>,
    at: &Surroundings,
    duration: f64,
) {
    if at.is_exact || material.is_some_and(|material| material.bounces()) {
        return;
    }
    let (may_bounce, mut kept) = (material.is_none() && at.materials.any_bounce(), first);
    for index in first..watched.len() {
        let pair = watched[index];
        watched[kept] = pair;
        let bounces = may_bounce && at.store.material(at.materials, pair).bounces();
        kept += usize::from(bounces | is_heading_for_impact(pair, at, duration));
    }
    watched.truncate(kept);
}

/// For pairs that do not bounce. The resting solver stops any that this misses.
#[inline(always)]
fn is_heading_for_impact(pair @ [a, b]: Pair, at: &Surroundings, duration: f64) -> bool {
    let (store, h) = (at.store, at.h());
    let (first, second, offset) = (store.path(a), store.path(b), store.starting_offset(pair));
    let (radius_a, radius_b) = (store.radius(a), store.radius(b));

    // Speeds and the gap are scaled by the distance, which saves a square root.
    let excess = offset.length_squared() - (radius_a + radius_b).powi(2);
    let closing = (first.velocity - second.velocity).dot(offset);
    let (pull_a, pull_b) = (first.acceleration.dot(offset), second.acceleration.dot(offset));
    let meets = (2.0 * closing + (pull_a - pull_b).abs() * duration) * duration > excess;
    let least_radius = if radius_a < radius_b { radius_a } else { radius_b };
    let is_gentle = closing * h < GENTLE * least_radius * (radius_a + radius_b);
    let is_slow = closing <= (pull_a.abs() + pull_b.abs()) * h;

    let resting = [store.resting(a), store.resting(b)];
    let [piled_a, piled_b] = resting.map(|resting| resting == Resting::Piled);
    // In a row on a table or adrift, an impact may yet arrive from further along.
    let is_adrift = (first.acceleration == DVec3::ZERO) & !(piled_a | piled_b);
    let is_in_row = is_adrift | (resting == [Resting::Light; 2]);
    let leans_on_pile = (excess <= 0.0) & is_gentle & (piled_a | piled_b);
    let is_within_pile = (is_slow | is_gentle) & piled_a & piled_b;
    is_in_row | (meets & !leans_on_pile & !is_within_pile)
}
