//! Keeps the pairs of patches that may touch, and looks at them.

use glam::{DVec3, Vec3A};
use phys_collide::{ColliderTree, SweptBounds};
use phys_tasks::prelude::*;

use super::{
    narrow::NarrowPhase,
    pair::{Pair, View, Wanted, Watch},
    placed::{Placed, Spread},
    touch::{PairTerms, Touch},
    vertices::Vertices,
};

/// A patch's box has room for this many times the moves that are expected, within these many spacings.
const SURPRISE: f32 = 1.25;
const MARGINS: [f32; 2] = [0.5, 4.0];

/// Up to this share of the spacing, a pair may be wanted before it touches.
pub(in crate::soft) const WIDEST_MARGIN: f32 = 0.1;

/// Points of one patch that part by this many spacings in a substep have blown up. It meets nothing.
const WILDEST: f32 = 1000.0;

const PATCHES: usize = 128;

/// A thread takes a run of at least this many pairs, and there are at most so many runs.
const PAIRS: usize = 48;
const MOST_RUNS: usize = 32;

#[derive(Debug, Default)]
pub(super) struct BroadPhase<'a> {
    /// The members' come first.
    pub(super) patches: Vec<Placed<'a>>,
    pub(super) soft: usize,
    /// That of each patch's owner, or the least of the island for a collider.
    pub(super) spacings: Vec<f32>,
    shifts: Vec<Spread>,
    /// How much further each patch may stray from the common move before the pairs need renewing.
    rooms: Vec<f32>,
    /// One of each for every pair, in order.
    watches: Vec<Watch>,
    pairs: Vec<Pair>,
    runs: Vec<NarrowPhase>,
    tree: ColliderTree,
}

impl BroadPhase<'_> {
    /// Follows ends that have moved. `left` counts this substep and those to come, and `terms` takes two owners.
    pub(super) fn follow(
        &mut self,
        vertices: &Vertices,
        begins: bool,
        left: f32,
        terms: impl Fn([usize; 2]) -> Option<PairTerms> + Sync,
    ) {
        let patches = self.patches.par_iter_mut().with_min_len(PATCHES);
        patches.map(|patch| patch.follow(vertices, begins)).collect_into_vec(&mut self.shifts);
        // Only moves past each other matter, so the boxes travel with the mean.
        let common = mean(self.shifts[..self.soft].iter().copied());
        let mut is_stale = self.rooms.is_empty();
        for (room, shifts) in self.rooms.iter_mut().zip(&self.shifts) {
            *room -= shifts.straying(common);
            is_stale |= *room < 0.0;
        }
        if is_stale {
            self.renew(vertices, left, terms);
        }
    }

    fn renew(
        &mut self,
        vertices: &Vertices,
        left: f32,
        terms: impl Fn([usize; 2]) -> Option<PairTerms> + Sync,
    ) {
        let patches = &self.patches;
        let common = mean(patches[..self.soft].iter().map(|patch| patch.moves));
        let fatten = |(patch, &spacing): (&Placed, &f32)| {
            let straying = patch.moves.straying(common);
            let room = MARGINS[0] * spacing
                + (SURPRISE * straying * (left - 1.0)).min(MARGINS[1] * spacing);
            let margin = f64::from(room + straying + WIDEST_MARGIN * spacing);
            (room, patch.bounds(vertices).grown(margin + vertices.owners[patch.owner].radius))
        };
        let mut bounds = Vec::new();
        let each = (patches, &self.spacings).into_par_iter().with_min_len(PATCHES);
        each.map(fatten).unzip_into_vecs(&mut self.rooms, &mut bounds);
        self.tree.update(bounds.iter().map(|&aabb| SweptBounds { aabb, moves: true }));
        let is_sane = |patch: usize| {
            let moves = patches[patch].moves;
            bounds[patch].is_finite()
                && (patch >= self.soft || moves.closing(moves) < WILDEST * self.spacings[patch])
        };
        let of_patch = |a: usize| {
            let mut pairs = Vec::new();
            self.tree.for_each_overlapping(&bounds[a], |b| {
                let b = b as usize;
                if a <= b && bounds[a].overlaps(&bounds[b]) && is_sane(b) {
                    let terms = terms([patches[a].owner, patches[b].owner]);
                    pairs.extend(terms.map(|terms| ([a as u32, b as u32], terms)));
                }
            });
            pairs.sort_unstable_by_key(|pair| pair.0);
            pairs
        };
        let sane = (0..self.soft).into_par_iter().with_min_len(PATCHES).filter(|&a| is_sane(a));
        let fresh: Vec<_> = sane.flat_map_iter(of_patch).collect();
        let watches = std::mem::replace(&mut self.watches, Vec::with_capacity(fresh.len()));
        let pairs = std::mem::replace(&mut self.pairs, Vec::with_capacity(fresh.len()));
        let mut known = watches.into_iter().zip(pairs).peekable();
        for (patches, terms) in fresh {
            while known.next_if(|own| own.0.patches < patches).is_some() {}
            let kept = known.next_if(|own| own.0.patches == patches);
            let (watch, pair) =
                kept.unwrap_or_else(|| (Watch::new(patches, &terms), Pair::new(terms)));
            self.watches.push(watch);
            self.pairs.push(pair);
        }
    }

    /// Finds what is `wanted`, in the order of the keys. It comes once after each [`Self::follow`].
    pub(super) fn look(
        &mut self,
        vertices: &Vertices,
        rest: &[DVec3],
        wanted: Wanted,
        h: f64,
        found: &mut Vec<Touch>,
    ) {
        let view = View { vertices, rest, patches: &self.patches, shifts: &self.shifts, wanted, h };
        found.clear();
        let size = self.pairs.len().div_ceil(MOST_RUNS).max(PAIRS);
        self.runs.resize_with(self.pairs.len().div_ceil(size), NarrowPhase::default);
        let runs =
            (&mut self.runs, self.watches.par_chunks_mut(size), self.pairs.par_chunks_mut(size))
                .into_par_iter();
        runs.with_max_len(1).for_each(|(run, watches, pairs)| run.look(watches, pairs, &view));
        for list in 0..2 {
            self.runs.iter().for_each(|run| found.extend_from_slice(&run.touches[list]));
        }
    }
}

fn mean(moves: impl ExactSizeIterator<Item = Spread>) -> Vec3A {
    let count = moves.len() as f32;
    moves.map(Spread::centre).sum::<Vec3A>() / count
}
