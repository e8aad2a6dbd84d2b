//! Finds where a mesh is not flat. Only there can it reach between the points of a surface.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use crate::Triangle;

/// Two triangles lie in one plane if the sine between them is below this.
const FLAT: f64 = 1e-6;

/// The edges and corners of a triangle that stand out. One that triangles share is given to the
/// first of them. Internal: no stable API.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ridges {
    /// Whether it has each corner.
    pub corners: [bool; 3],
    /// Whether it has the edge from each corner to the next.
    pub edges: [bool; 3],
}

/// Every edge and corner of these triangles, as a mesh that bends needs them.
pub(super) fn all(indices: &[[u32; 3]]) -> Vec<Ridges> {
    let (mut corners, mut edges) = (HashSet::new(), HashSet::new());
    let of_triangle = |&[a, b, c]: &[u32; 3]| Ridges {
        corners: [a, b, c].map(|corner| corners.insert(corner)),
        edges: [[a, b], [b, c], [c, a]]
            .map(|[from, to]| edges.insert([from.min(to), from.max(to)])),
    };
    indices.iter().map(of_triangle).collect()
}

pub(super) fn find(triangles: &[Triangle]) -> Vec<Ridges> {
    let name = |corner: DVec3| (corner + 0.0).to_array().map(f64::to_bits);
    // Each edge's first triangle and side, with the way into that triangle.
    let mut firsts = HashMap::new();
    let mut ridges = vec![Ridges::default(); triangles.len()];
    for (index, triangle) in triangles.iter().enumerate() {
        let corners = triangle.corners();
        for side in 0..3 {
            let (from, to) = (corners[side], corners[(side + 1) % 3]);
            let inwards = triangle.normal().cross(to - from).normalize_or_zero();
            let edge = [name(from).min(name(to)), name(from).max(name(to))];
            let (first, side, way, count) = firsts.entry(edge).or_insert((index, side, inwards, 0));
            *count += 1;
            let is_flat = *count == 2 && (*way + inwards).length() < FLAT;
            ridges[*first].edges[*side] = !is_flat;
        }
    }
    let mut seen = HashSet::new();
    for (triangle, ridges) in triangles.iter().zip(&mut ridges) {
        for side in (0..3).filter(|&side| ridges.edges[side]) {
            for corner in [side, (side + 1) % 3] {
                ridges.corners[corner] |= seen.insert(name(triangle.corners()[corner]));
            }
        }
    }
    ridges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_has_four_ridges_when_flat_and_five_when_folded() {
        for (height, edges) in [(0.0, 4), (0.1, 5)] {
            let [a, b, c, d] =
                [DVec3::ZERO, DVec3::X, DVec3::new(1.0, 0.0, 1.0), DVec3::new(0.0, height, 1.0)];
            let ridges =
                find(&[[a, b, c], [a, d, c]].map(|corners| Triangle::new(corners).unwrap()));
            let count = |of: fn(&Ridges) -> [bool; 3]| {
                ridges.iter().flat_map(of).filter(|&own| own).count()
            };
            assert_eq!([count(|own| own.corners), count(|own| own.edges)], [4, edges]);
        }
    }
}
