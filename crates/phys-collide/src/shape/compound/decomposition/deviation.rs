//! How far a convex piece stands out from the solid, by branch and bound over its surface.

use std::collections::BinaryHeap;

use glam::DVec3;

use crate::shape::{
    compound::field::{self, Field},
    hull::Hull,
};

/// How hard to look.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// Beyond one for each triangle of the hull.
    samples: usize,
    /// The share by which a distance may be off.
    error: f64,
}

impl Effort {
    /// Enough to choose what to cut and what to merge.
    pub(super) const ROUGH: Self = Self { samples: 160, error: 0.1 };
    /// For the figure that is reported.
    pub(super) const FINE: Self = Self { samples: 1000, error: 0.01 };
}

/// The point of a piece that was found furthest outside.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    pub(super) distance: f64,
    pub(super) point: DVec3,
}

struct Search<'a> {
    field: &'a Field,
    error: f64,
    worst: Deviation,
    /// Parts of the surface, with the longest edge first, and the mesh's triangle nearest to each.
    cells: Vec<([DVec3; 3], usize)>,
    /// The bits of how far each cell could stand out.
    pending: BinaryHeap<(u64, usize)>,
}

/// It also tries `probes`, points inside the hull that may lie in a cavity. It stops early once
/// the distance passes `limit`.
pub(super) fn of(
    hull: &Hull,
    probes: &[DVec3],
    field: &Field,
    effort: Effort,
    limit: f64,
) -> Deviation {
    let worst = Deviation { distance: 0.0, point: hull.bounds().centre };
    let (cells, pending) = Default::default();
    let mut search = Search { field, error: effort.error, worst, cells, pending };
    let mut guess = 0;
    for &probe in probes.iter().filter(|&&probe| hull.proximity(probe).distance <= 0.0) {
        guess = search.sample(probe, guess).0;
    }
    for corners in field::corners(hull.outline()) {
        guess = search.add(corners, guess);
        if search.worst.distance > limit {
            return search.worst;
        }
    }
    let rounding = 1e-9 * hull.bounds().radius;
    for _ in 0..effort.samples / 2 {
        let Some((bound, cell)) = search.pending.pop() else { break };
        let known = search.worst.distance;
        if known > limit || f64::from_bits(bound) <= known * (1.0 + effort.error) + rounding {
            break;
        }
        let ([a, b, c], guess) = search.cells[cell];
        search.add([a, a.midpoint(b), c], guess);
        search.add([a.midpoint(b), b, c], guess);
    }
    search.worst
}

impl Search<'_> {
    /// The nearest triangle, and a bound on the distance of `point`, which is negative inside.
    fn sample(&mut self, point: DVec3, guess: usize) -> (usize, f64) {
        let (nearest, distance) = self.field.nearest(point, guess, self.error);
        if distance > self.worst.distance {
            if self.field.contains(point) {
                return (nearest, -distance / (1.0 + self.error));
            }
            self.worst = Deviation { distance, point };
        }
        (nearest, distance)
    }

    /// A hull stands out most where it bridges a hollow, so the sample is the middle of the longest edge.
    fn add(&mut self, mut corners: [DVec3; 3], guess: usize) -> usize {
        let lengths = [0, 1, 2].map(|edge| corners[edge].distance_squared(corners[(edge + 1) % 3]));
        corners.rotate_left(DVec3::from_array(lengths).max_position());
        let middle = corners[0].midpoint(corners[1]);
        let (nearest, distance) = self.sample(middle, guess);
        let most =
            |measure: &dyn Fn(DVec3) -> f64| corners.map(measure).into_iter().fold(0.0, f64::max);
        // Distance grows no faster than one moves, and that to one triangle is greatest at a corner.
        let by_slope = distance + most(&|corner| corner.distance(middle));
        let bound = by_slope.min(most(&|corner| self.field.distance(nearest, corner)));
        if bound > self.worst.distance {
            self.pending.push((bound.to_bits(), self.cells.len()));
            self.cells.push((corners, nearest));
        }
        nearest
    }
}
