//! Hulls of few corners, since the cost of a contact grows with them.

use glam::DVec3;

use super::target::Target;
use crate::{
    shape::hull::{Hull, Quickhull},
    triangle::Triangle,
};

/// Up to each count of corners, a curved piece may fall short by this share of the tolerance.
const CURVED: [(usize, f64); 3] = [(16, 0.0), (48, 0.2), (usize::MAX, 0.6)];

/// The same for a piece that was cut exactly.
const FLUSH: [(usize, f64); 2] = [(256, 0.0), (usize::MAX, 0.6)];

/// A convex shell with no more corners has flat sides, and any further vertices lie in those.
const FLAT_SIDED: usize = 64;

/// How many corners may be added for sharp rims, and how many rounds may drop needless ones.
const RIM_CORNERS: usize = 16;
const PRUNING_ROUNDS: usize = 4;

/// A corner with more neighbours is kept without a test.
const MOST_NEIGHBOURS: usize = 12;

/// For a piece of a curved shape. `None` if the points are flat.
pub(super) fn curved(points: &[DVec3], target: &Target) -> Option<Hull> {
    within(points, target, &CURVED)
}

/// For a piece that must lie flush with its neighbours.
pub(super) fn flush(points: &[DVec3], target: &Target) -> Option<Hull> {
    within(points, target, &FLUSH)
}

/// For a whole shell that is convex. It loses only the corners that rounding made.
pub(super) fn faithful(points: &[DVec3], target: &Target) -> Option<Hull> {
    let simple = flush(points, target)?;
    if simple.vertices().len() <= FLAT_SIDED {
        return Some(simple);
    }
    Some(Hull::new(points).map_or(simple, |hull| pruned(hull, 0.01 * target.flat)))
}

fn within(points: &[DVec3], target: &Target, shares: &[(usize, f64)]) -> Option<Hull> {
    let slack = |corners: usize| {
        let share = shares.iter().find(|step| corners < step.0).map_or(1.0, |step| step.1);
        (share * target.tolerance).max(target.flat)
    };
    let mut rough = Quickhull::new(points, 0.01 * target.flat).ok()?;
    rough.grow(|corners, height| height <= slack(corners) || corners >= Hull::MAX_CORNERS / 2);
    let mut chosen = rough.triangles().into_flattened();
    chosen.sort_unstable();
    chosen.dedup();
    let mut corners: Vec<_> = chosen.iter().map(|&index| points[index as usize]).collect();
    let mut hull = Hull::new(&corners).ok()?;

    // Past a sharp rim, a point can be far from the hull and yet near the plane of every face.
    let mut missed = rough.outside().map(|index| (0.0, points[index as usize])).collect::<Vec<_>>();
    for _ in 0..RIM_CORNERS {
        missed.retain_mut(|(distance, point)| {
            *distance = hull.proximity(*point).distance;
            *distance > 1.5 * slack(corners.len())
        });
        let Some(&(_, furthest)) = missed.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        corners.push(furthest);
        hull = Hull::new(&corners).ok()?;
    }
    Some(pruned(hull, 0.5 * target.flat))
}

/// Without the corners that lie within `slack` of a face or an edge that their neighbours span.
fn pruned(mut hull: Hull, slack: f64) -> Hull {
    for _ in 0..PRUNING_ROUNDS {
        let vertices = hull.vertices();
        let mut neighbours = vec![Vec::new(); vertices.len()];
        for &[a, b, c] in &hull.outline().triangles {
            for [from, to] in [[a, b], [b, c], [c, a]] {
                neighbours[from as usize].push(to as usize);
            }
        }
        let mut is_kept = vec![true; vertices.len()];
        for (index, around) in
            neighbours.iter().enumerate().filter(|own| own.1.len() <= MOST_NEIGHBOURS)
        {
            let kept = around.iter().filter(|&&other| is_kept[other]);
            let others: Vec<_> = kept.map(|&other| vertices[other]).collect();
            is_kept[index] = !is_spanned(vertices[index], &others, slack);
        }
        let kept: Vec<_> =
            vertices.iter().zip(is_kept).filter(|own| own.1).map(|own| *own.0).collect();
        match (kept.len() < vertices.len()).then(|| Hull::new(&kept)) {
            Some(Ok(simpler)) => hull = simpler,
            _ => break,
        }
    }
    hull
}

fn is_spanned(point: DVec3, others: &[DVec3], slack: f64) -> bool {
    let count = others.len();
    let mut triples =
        (0..count).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    triples.any(|triple| {
        Triangle::new(triple.map(|index| others[index]))
            .is_some_and(|triangle| triangle.proximity(point).distance <= slack)
    })
}
