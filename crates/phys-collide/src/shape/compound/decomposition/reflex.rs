//! Reflex edges: those at which a surface folds inwards. A chunk that has none is convex.

use glam::DVec3;

use super::chunk::{Chunk, Plane};

/// Sides whose normals have a smaller cosine meet at a corner that was meant, and not on a curve.
const SHARP: f64 = 0.75;

/// A direction with a smaller sine to a plane lies in it.
const IN_PLANE: f64 = 1e-3;

/// All that two flat sides have in common.
pub(super) struct ReflexEdge {
    pub(super) ends: [DVec3; 2],
    /// To its left and to its right.
    pub(super) planes: [Plane; 2],
}

impl Chunk {
    pub(super) fn reflex_edges(&self, flat: f64) -> Vec<ReflexEdge> {
        let patches = self.patches();
        let mut found = Vec::new();
        for edge in &self.edges {
            let [left, right] = edge.faces.map(|face| self.faces[face as usize]);
            let (Some(a), Some(b)) = (left.side, right.side) else { continue };
            let [from, to] = self.ends(edge);
            let rise =
                |plane: Plane, face: u32| (patches[face as usize].centre - from).dot(plane.normal);
            let rises = [rise(left.plane, edge.faces[1]), rise(right.plane, edge.faces[0])];
            let is_reflex = rises[0].max(rises[1]) > flat && rises[0].min(rises[1]) > -flat;
            if a != b && is_reflex && from.distance(to) > flat {
                let edge = ReflexEdge { ends: [from, to], planes: [left.plane, right.plane] };
                found.push(([a.min(b), a.max(b)], edge));
            }
        }
        found.sort_by_key(|(sides, _)| *sides);
        found.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            if is_same {
                kept.1.extend_to(next.1.ends);
            }
            is_same
        });
        found.into_iter().map(|(_, edge)| edge).collect()
    }
}

impl ReflexEdge {
    fn extend_to(&mut self, points: [DVec3; 2]) {
        for point in points {
            let along = self.ends[1] - self.ends[0];
            if (point - self.ends[0]).dot(along) < 0.0 {
                self.ends[0] = point;
            } else if (point - self.ends[1]).dot(along) > 0.0 {
                self.ends[1] = point;
            }
        }
    }

    pub(super) fn is_sharp(&self) -> bool {
        self.planes[0].normal.dot(self.planes[1].normal) < SHARP
    }

    /// The plane that halves its angle.
    pub(super) fn mitre(&self) -> Option<Plane> {
        let normal = (self.planes[0].normal - self.planes[1].normal).try_normalize()?;
        Some(Plane { normal, point: self.ends[0] })
    }

    /// Whether a cut along `plane` leaves it convex on both sides.
    pub(super) fn is_resolved_by(&self, plane: &Plane, flat: f64) -> bool {
        self.ends.iter().all(|&end| plane.height(end).abs() <= flat) && {
            let along = (self.ends[1] - self.ends[0]).normalize_or_zero();
            let left = self.planes[0].normal.cross(along).dot(plane.normal);
            let right = along.cross(self.planes[1].normal).dot(plane.normal);
            left.min(right) <= IN_PLANE && left.max(right) >= -IN_PLANE
        }
    }

    /// Whether a cut along `plane` makes two of it.
    pub(super) fn is_split_by(&self, plane: &Plane, flat: f64) -> bool {
        let [from, to] = self.ends.map(|end| plane.height(end));
        from.min(to) < -flat && from.max(to) > flat
    }
}
