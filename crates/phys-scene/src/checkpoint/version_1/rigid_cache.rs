//! Turns the rigid solver's past of version 1 into layout 2 of its cache.
//!
//! Every impulse is kept, so a pile goes on resting. The bodies keep the order of their ids, and the
//! solver's first step sorts them and finds their islands.

use std::collections::HashMap;

use serde::Serialize;

use super::past::{Impulse, Manifold, Resting, RigidPast, ShortVector, SphereImpulses};

/// Stands for an obstacle, as the first of a pair.
const WORLD: u32 = u32::MAX;

/// Two places in the list of slots.
type Pair = [u32; 2];

#[derive(Default, Serialize)]
pub(super) struct RigidCache {
    h: f64,
    slots: Vec<Slot>,
    sorted: u32,
    lattice: Option<()>,
    pages: Vec<Page>,
    islands: Vec<()>,
    island_age: u32,
    misfits: Vec<()>,
}

#[derive(Serialize)]
struct Slot {
    id: Option<u32>,
    home: [u16; 3],
    resting: Resting,
}

#[derive(Serialize)]
struct Page {
    spheres: Vec<(Pair, Impulse)>,
    rolling: Vec<(Pair, ShortVector)>,
    walls: Vec<WallRow>,
    manifolds: Vec<ManifoldRow>,
}

#[derive(Serialize)]
struct WallRow {
    pair: Pair,
    sub_shape: [u32; 2],
    bounces: bool,
    normal: ShortVector,
    impulse: Impulse,
    rolling: ShortVector,
}

#[derive(Serialize)]
struct ManifoldRow {
    pair: Pair,
    sub_shape: [u32; 2],
    bounces: bool,
    normal: ShortVector,
    points: [ShortVector; 4],
    normal_impulses: [f32; 4],
    friction: ShortVector,
    twist: f32,
    roll: ShortVector,
}

/// `None` if its parts contradict each other.
pub(super) fn convert(past: RigidPast) -> Option<RigidCache> {
    let RigidPast { ids, spheres, rolls, manifolds, .. } = past;
    let (loads, rolls) = (ByIndex::of(&spheres)?, ByIndex::of(&rolls)?);
    let name = |index: u32, normal: ShortVector| (index, normal.map(f32::to_bits));
    let wall_rolls: HashMap<_, _> =
        rolls.walls.iter().map(|wall| (name(wall.0, wall.1), wall.2.friction)).collect();
    let wall_row = |(index, normal, impulse)| WallRow {
        pair: [WORLD, index],
        sub_shape: [0; 2],
        bounces: false,
        normal,
        impulse,
        rolling: wall_rolls.get(&name(index, normal)).copied().unwrap_or_default(),
    };
    let page = Page {
        spheres: loads.pairs,
        rolling: rolls.pairs.into_iter().map(|(pair, roll)| (pair, roll.friction)).collect(),
        walls: loads.walls.into_iter().map(wall_row).collect(),
        manifolds: manifolds.into_iter().map(|old| manifold_row(old, ids.len())).collect(),
    };
    let slot = |(index, &id): (usize, &u32)| Slot {
        id: Some(id),
        home: [0; 3],
        resting: spheres.bodies.get(index).map_or(Resting::Free, |body| body.resting),
    };
    let slots = ids.iter().enumerate().map(slot).collect();
    Some(RigidCache { h: spheres.h, slots, pages: vec![page], ..RigidCache::default() })
}

/// The impulses of spheres, with each body named by its index.
struct ByIndex {
    /// The lower index first.
    pairs: Vec<(Pair, Impulse)>,
    /// Each with its normal.
    walls: Vec<(u32, ShortVector, Impulse)>,
}

impl ByIndex {
    fn of(old: &SphereImpulses) -> Option<Self> {
        let indices: HashMap<_, _> = old.bodies.iter().map(|body| body.slot).zip(0..).collect();
        let index = |slot: u32| indices.get(&slot).copied();
        let firsts = (0..)
            .zip(&old.counts)
            .flat_map(|(slot, &count)| std::iter::repeat_n(slot, count as usize));
        let pairs = firsts.zip(&old.pairs).map(|(first, pair)| {
            let (a, b, impulse) = (index(first)?, index(pair.second_slot)?, pair.impulse);
            let reversed = Impulse { friction: impulse.friction.map(|part| -part), ..impulse };
            Some(if a < b { ([a, b], impulse) } else { ([b, a], reversed) })
        });
        let walls = old.touches.iter().map(|on| Some((index(on.slot)?, on.normal, on.impulse)));
        Some(Self { pairs: pairs.collect::<Option<_>>()?, walls: walls.collect::<Option<_>>()? })
    }
}

fn manifold_row(old: Manifold, bodies: usize) -> ManifoldRow {
    let Manifold { other, body, normal, points, count, friction, twist, roll, .. } = old;
    let mut normal_impulses = old.normal_impulses;
    normal_impulses.iter_mut().skip(count).for_each(|unused| *unused = 0.0);
    ManifoldRow {
        pair: [if (other as usize) < bodies { other } else { WORLD }, body],
        sub_shape: [0; 2],
        bounces: false,
        normal,
        points,
        normal_impulses,
        friction,
        twist,
        roll,
    }
}
