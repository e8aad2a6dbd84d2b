//! Cuts curved shapes, the worst piece first, until all fit or there are too many.

use glam::DVec3;
use phys_tasks::prelude::*;

use super::{
    chunk::{Chunk, Plane},
    deviation::{self, Deviation, Effort},
    merge,
    sightlines::Sightlines,
    simplify,
    target::Target,
};
use crate::{aabb::Aabb, shape::hull::Hull};

/// No cut is made once there are this many pieces, or two for each shell.
const MOST_PIECES: usize = 128;

/// How many of the best planes are tried, in case some shave off only a sliver.
const TRIALS: usize = 4;

struct Piece {
    chunk: Chunk,
    hull: Hull,
    deviation: Deviation,
    sightlines: Sightlines,
}

/// The pieces, and the points of them that were found furthest outside.
pub(super) fn pieces(chunks: Vec<Chunk>, target: &Target) -> (Vec<Hull>, Vec<DVec3>) {
    let most = MOST_PIECES.max(2 * chunks.len());
    let (mut open, mut stuck) = (Piece::all(chunks, target), Vec::new());
    let distance = |piece: &Piece| piece.deviation.distance;
    // Chunks that are too flat for a hull vanish, so the count alone might never end it.
    for _ in 0..2 * most {
        let worst =
            (0..open.len()).max_by(|&a, &b| distance(&open[a]).total_cmp(&distance(&open[b])));
        let worst = worst.filter(|&index| distance(&open[index]) > target.tolerance);
        let Some(worst) = worst.filter(|_| open.len() + stuck.len() < most) else { break };
        let piece = open.swap_remove(worst);
        match piece.cut(target) {
            Some(chunks) => open.extend(Piece::all(chunks, target)),
            None => stuck.push(piece),
        }
    }
    let limit = open.iter().map(distance).fold(target.tolerance, f64::max);
    let (hulls, probes) =
        open.into_iter().chain(stuck).map(|piece| (piece.hull, piece.deviation.point)).unzip();
    (merge::curved(hulls, target, limit), probes)
}

impl Piece {
    fn all(chunks: Vec<Chunk>, target: &Target) -> Vec<Self> {
        let piece = |chunk: Chunk| {
            let hull = simplify::curved(&chunk.vertices, target)?;
            let sightlines = Sightlines::new(&chunk, &hull, target.flat);
            let probes = sightlines.probes();
            let deviation =
                deviation::of(&hull, &probes, target.field, Effort::ROUGH, f64::INFINITY);
            Some(Self { chunk, hull, deviation, sightlines })
        };
        chunks.into_par_iter().filter_map(piece).collect()
    }

    fn cut(&self, target: &Target) -> Option<Vec<Chunk>> {
        let Self { chunk, deviation, .. } = self;
        let planes = self.sightlines.planes(chunk, deviation.point, target.flat);
        let least_depth = (0.1 * chunk.depth()).min(0.25 * target.tolerance);
        let cuts =
            planes.into_iter().take(TRIALS).filter_map(|plane| chunk.cut(plane, target.flat));
        let halves = || {
            let aabb = Aabb::of(chunk.vertices.iter().copied());
            let normal = DVec3::AXES[(aabb.max - aabb.min).max_position()];
            chunk.cut(Plane { normal, point: aabb.centre() }, target.flat)
        };
        let mut first = None;
        for parts in cuts {
            if parts.iter().all(|part| part.depth() >= least_depth) {
                return Some(parts);
            }
            first.get_or_insert(parts);
        }
        first.or_else(halves)
    }
}
