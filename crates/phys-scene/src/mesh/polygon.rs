//! Cuts a polygon into triangles. It may be concave, and far from flat.

use std::collections::BTreeSet;

use earcut::Earcut;
use phys_world::{Triangle, glam::DVec3};

/// Two triangles fewer than there are `corners`, by their places. They leave no hole. Corners in a
/// straight line give one with no area.
pub(super) fn triangulate(corners: &[DVec3], cutter: &mut Earcut<f64>) -> Vec<[usize; 3]> {
    let normal: DVec3 = corners.windows(2).map(|edge| edge[0].cross(edge[1])).sum();
    let facing = normal.abs().max_position();
    let shadow = corners.iter().map(|corner| [corner[(facing + 1) % 3], corner[(facing + 2) % 3]]);
    let mut cut: Vec<usize> = Vec::new();
    cutter.earcut(shadow, &[], &mut cut);
    let triangles = cut.as_chunks().0;
    if triangles.len() + 2 == corners.len() {
        // Ear clipping has a winding of its own. Faces that touch can be told apart only by the file's.
        let is_wound =
            |[a, b, c]: [usize; 3]| u8::from(a < b) + u8::from(b < c) + u8::from(c < a) == 2;
        triangles
            .iter()
            .map(|&[a, b, c]| if is_wound([a, b, c]) { [a, b, c] } else { [a, c, b] })
            .collect()
    } else {
        complete(corners, triangles)
    }
}

/// Ear clipping skips what has no area in the polygon's shadow, though it may have some in space.
/// The edges of its `triangles` divide the polygon into rings, and this fills every one.
fn complete(corners: &[DVec3], triangles: &[[usize; 3]]) -> Vec<[usize; 3]> {
    let edges = triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let chords: BTreeSet<_> = edges.map(|(a, b)| (a.min(b), a.max(b))).collect();
    let (mut filled, mut spans) = (Vec::new(), vec![(0, corners.len() - 1)]);
    while let Some((first, last)) = spans.pop() {
        let (mut ring, mut from) = (vec![first], first);
        while from < last {
            let furthest = if from == first { last - 1 } else { last };
            let chord = chords.range((from, from + 1)..=(from, furthest)).next_back();
            let to = chord.map_or(from + 1, |chord| chord.1);
            if to > from + 1 {
                spans.push((from, to));
            }
            // A fan across a spike with no width would cover what lies outside the polygon.
            while let [.., a, b] = ring[..]
                && Triangle::new([a, b, to].map(|place| corners[place])).is_none()
            {
                filled.push([a; 3]);
                ring.pop();
            }
            ring.push(to);
            from = to;
        }
        filled.extend(ring[1..].windows(2).map(|edge| [first, edge[0], edge[1]]));
    }
    filled
}
