//! The distance between two convex cores, after Gilbert, Johnson and Keerthi (1988).

use glam::DVec3;
use phys_core::laws::COINCIDENT_NORMAL;

use super::{
    difference::{Difference, Nearest},
    simplex::Simplex,
};

/// Flat-sided shapes take about five. The rim of a cylinder takes more.
const MAX_STEPS: usize = 64;

/// Cores that are closer than this many times the rounding error give no direction.
const TOUCHING: f64 = 1e4;

/// Beyond the margin, a lower bound serves once it is this share of the upper one.
const ROUGHLY: f64 = 0.5;

pub(super) enum Outcome {
    Apart(Nearest),
    /// The simplex holds the origin, or nearly does.
    Touching(Simplex),
}

#[inline]
pub(super) fn search(difference: &Difference) -> Outcome {
    let mut normal = difference.guess.normalize_or(COINCIDENT_NORMAL);
    let (mut simplex, mut on_first) = (Simplex::default(), DVec3::ZERO);
    // The distance lies between these. The lower is the gap along `best`.
    let (mut lower, mut upper, mut best) = (f64::NEG_INFINITY, f64::INFINITY, normal);
    for _ in 0..MAX_STEPS {
        let vertex = difference.lowest(normal);
        let height = vertex.offset.dot(normal);
        if height > lower {
            (lower, best) = (height, normal);
        }
        let gap = lower - difference.rounding;
        let is_far = gap > difference.margin && gap > ROUGHLY * (upper - difference.rounding);
        if is_far || difference.is_within(lower, upper) {
            break;
        }
        simplex.push(vertex);
        let Some(nearest) = simplex.reduce() else { return Outcome::Touching(simplex) };
        let distance = nearest.offset.length();
        if distance <= TOUCHING * difference.settled {
            return Outcome::Touching(simplex);
        }
        if distance >= upper {
            break;
        }
        (upper, normal, on_first) = (distance, nearest.offset / distance, nearest.on_first);
    }
    // Rounding can stall a search before it has shown the cores to be apart.
    if lower <= 0.0 {
        Outcome::Touching(simplex)
    } else {
        Outcome::Apart(difference.nearest(on_first, best, lower))
    }
}
