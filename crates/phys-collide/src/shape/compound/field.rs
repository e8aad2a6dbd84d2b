//! How far a point is from a closed mesh, and on which side.

use std::cell::Cell;

use glam::DVec3;

use super::{
    chord,
    rays::{Line, OBLIQUE},
};
use crate::{
    aabb::Aabb,
    bvh::{Bvh, Item},
    shape::outline::Outline,
    triangle::Triangle,
};

/// The triangles of a mesh that have an area, in a tree.
pub(super) struct Field {
    /// In the order of the leaves.
    triangles: Vec<Triangle>,
    bvh: Bvh,
}

/// Twice the area of a triangle, along its normal.
pub(super) fn across([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// The corners of each triangle.
pub(super) fn corners(mesh: &Outline) -> impl Iterator<Item = [DVec3; 3]> {
    mesh.triangles.iter().map(|triangle| triangle.map(|index| mesh.vertices[index as usize]))
}

pub(super) fn area(mesh: &Outline) -> f64 {
    corners(mesh).map(|corners| 0.5 * across(corners).length()).sum()
}

impl Field {
    pub(super) fn new(mesh: &Outline) -> Self {
        let triangles: Vec<_> = corners(mesh).filter_map(Triangle::new).collect();
        let aabb = |index: usize| Aabb::of(triangles[index].corners());
        let item = |index: usize| Item { centre: aabb(index).centre(), index };
        let mut leaves: Vec<_> = (0..triangles.len()).map(item).collect();
        let mut bvh = Bvh::default();
        bvh.rebuild(&mut leaves, aabb);
        Self { triangles: leaves.iter().map(|leaf| triangles[leaf.index]).collect(), bvh }
    }

    /// To one triangle.
    pub(super) fn distance(&self, triangle: usize, point: DVec3) -> f64 {
        self.triangles.get(triangle).map_or(f64::INFINITY, |own| own.proximity(point).distance)
    }

    /// The nearest triangle and its distance, which may be too great by the share `error`. A
    /// `guess` that is near saves time.
    pub(super) fn nearest(&self, point: DVec3, guess: usize, error: f64) -> (usize, f64) {
        let best = Cell::new((guess, self.distance(guess, point)));
        self.bvh.search(
            |aabb| aabb.distance(point) * (1.0 + error) < best.get().1,
            |triangle| {
                let distance = self.distance(triangle, point);
                if distance < best.get().1 {
                    best.set((triangle, distance));
                }
            },
        );
        best.get()
    }

    /// By its winding number, so shells may overlap.
    pub(super) fn contains(&self, point: DVec3) -> bool {
        let mut winding = 0;
        let line = Line { origin: point, direction: OBLIQUE };
        self.for_each_crossing(&line, 0.0, |_, step| winding -= step);
        winding > 0
    }

    /// Calls `found` with each parameter past `start` at which `line` crosses, and 1 if it enters or else -1.
    pub(super) fn for_each_crossing(
        &self,
        line: &Line,
        start: f64,
        mut found: impl FnMut(f64, i32),
    ) {
        let enters =
            |aabb: &Aabb| chord::through_box(aabb, line).is_some_and(|own| own[1] >= start);
        self.bvh.search(enters, |index| {
            let triangle = &self.triangles[index];
            let [a, b, c] = triangle.corners().map(|corner| corner - line.origin);
            // Two triangles get exactly opposite turns for their common edge, so no line slips through.
            let turns = [a.cross(b), b.cross(c), c.cross(a)].map(|edge| edge.dot(line.direction));
            let is_leaving = turns.iter().all(|&turn| turn > 0.0);
            if is_leaving || turns.iter().all(|&turn| turn < 0.0) {
                let t = a.dot(triangle.normal()) / line.direction.dot(triangle.normal());
                if t > start {
                    found(t, if is_leaving { -1 } else { 1 });
                }
            }
        });
    }
}
