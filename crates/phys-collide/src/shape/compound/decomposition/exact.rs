//! Cuts a shape with flat sides along its reflex edges, until none is left.

use super::{
    chunk::{Chunk, Plane},
    deviation::{self, Effort},
    merge,
    reflex::ReflexEdge,
    simplify,
    target::Target,
};
use crate::shape::hull::Hull;

/// A shape with more reflex edges is taken for a curved one.
const MOST_EDGES: usize = 2048;

/// How many chunks the facets of curves may make. Each sharp edge may add two.
const CURVE_CHUNKS: usize = 32;

/// How many reflex edges propose planes for one cut, and how many of the best planes are tried.
const PROPOSERS: usize = 64;
const TRIALS: usize = 6;

/// `None` if it would take too many pieces, and never more than `most`.
pub(super) fn pieces(whole: &Chunk, target: &Target, most: usize) -> Option<Vec<Hull>> {
    let edges = whole.reflex_edges(target.flat);
    if edges.len() > MOST_EDGES {
        return None;
    }
    let most = most.min(CURVE_CHUNKS + 2 * edges.iter().filter(|edge| edge.is_sharp()).count());
    let hull_of = if edges.is_empty() { simplify::faithful } else { simplify::flush };
    let (mut pending, mut hulls) = (vec![whole.clone()], Vec::new());
    for _ in 0..2 * most {
        let Some(chunk) = pending.pop() else { break };
        let edges = chunk.reflex_edges(target.flat);
        if edges.is_empty() {
            hulls.extend(hull_of(&chunk.vertices, target));
        } else {
            pending.extend(best_cut(&chunk, &edges, target.flat)?);
        }
        if hulls.len() + pending.len() > most {
            return None;
        }
    }
    // A gentle dent has no reflex edge, and nor has a surface that runs through itself.
    let limit = 4.0 * target.flat;
    let fits = |hull: &Hull| {
        deviation::of(hull, &[], target.field, Effort::ROUGH, limit).distance <= limit
    };
    (pending.is_empty() && hulls.iter().all(fits)).then(|| merge::flush(hulls, target))
}

/// The cut that leaves the fewest reflex edges, and among such the thickest chunks.
fn best_cut(chunk: &Chunk, edges: &[ReflexEdge], flat: f64) -> Option<Vec<Chunk>> {
    let count =
        |test: &dyn Fn(&ReflexEdge) -> bool| edges.iter().filter(|edge| test(edge)).count() as f64;
    let mut planes: Vec<(f64, Plane)> = Vec::new();
    for edge in edges.iter().step_by(edges.len().div_ceil(PROPOSERS)) {
        // Carrying a side on makes boxes of boxes, but at a blunt edge it would shave off a wedge.
        let sides = edge.planes.map(|plane| (Plane { point: edge.ends[0], ..plane }, true));
        let mitre = edge.mitre().map(|plane| (plane, !edge.is_sharp()));
        for (plane, is_preferred) in sides.into_iter().filter(|_| edge.is_sharp()).chain(mitre) {
            let is_same = |(_, other): &(f64, Plane)| {
                other.normal.cross(plane.normal).length() < 1e-6
                    && other.height(plane.point).abs() <= flat
            };
            if !planes.iter().any(is_same) {
                let resolved = count(&|edge| edge.is_resolved_by(&plane, flat));
                let split = count(&|edge| edge.is_split_by(&plane, flat));
                planes.push((resolved - split + if is_preferred { 0.5 } else { 0.0 }, plane));
            }
        }
    }
    planes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let depth = chunk.depth();
    let trials = planes.iter().filter_map(|&(score, plane)| {
        let parts = chunk.cut(plane, flat)?;
        let thinnest = parts.iter().map(Chunk::depth).fold(depth, f64::min) / depth;
        // A sliver is worse than one more cut.
        Some((score + 0.4 * thinnest + 1.5 * (10.0 * thinnest).min(1.0), parts))
    });
    trials.take(TRIALS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, parts)| parts)
}
