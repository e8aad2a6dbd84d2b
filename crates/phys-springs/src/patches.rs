//! A surface, cut into patches of neighbouring faces. Contact is searched patch against patch.

use std::collections::HashSet;

use glam::DVec3;
use phys_collide::Aabb;

use crate::pattern::{Kind, Pattern};

/// The most faces in a patch, which is four by four cells, and the most segments of a rope.
const FACES: usize = 32;
const SEGMENTS: usize = 8;

/// Each point and each edge of a surface belongs to just one of its patches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patch {
    /// All the vertices that the rest name.
    pub(crate) vertices: Vec<u32>,
    pub(crate) points: Vec<[u32; 1]>,
    pub(crate) edges: Vec<[u32; 2]>,
    pub(crate) faces: Vec<[u32; 3]>,
}

/// The surface of a deformable. Its vertices are slots.
#[derive(Debug)]
pub(crate) struct Patches {
    pub(crate) list: Vec<Patch>,
    /// At rest.
    pub(crate) longest_edge: f64,
    /// The least distance from a face's corner to the side across from it, or between a rope's points.
    pub(crate) lowest_height: f64,
}

impl Patches {
    pub(crate) fn of(pattern: &Pattern) -> Self {
        let size = if pattern.kind == Kind::Rope {
            SEGMENTS
        } else {
            crate::soft::surface::dbg::par(4, FACES as f32) as usize
        };
        let rest = |slot: u32| pattern.rest[slot as usize];
        let centre = |face: [u32; 3]| Aabb::of(face.map(rest)).centre();
        let mut faces: Vec<_> = pattern.faces.iter().map(|&face| (centre(face), face)).collect();
        arrange(&mut faces, size);

        let (mut is_taken, mut edges) = (vec![false; pattern.rest.len()], HashSet::new());
        let mut cut = |faces: &[(DVec3, [u32; 3])]| {
            let faces: Vec<_> = faces.iter().map(|face| face.1).collect();
            let mut vertices = faces.as_flattened().to_vec();
            vertices.sort_unstable();
            vertices.dedup();
            let is_new = |slot: &&u32| !std::mem::replace(&mut is_taken[**slot as usize], true);
            let points = vertices.iter().filter(is_new).map(|&slot| [slot]).collect();
            let sides = faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            let sides = sides.filter(|&[a, b]| a != b && edges.insert([a.min(b), a.max(b)]));
            Patch { edges: sides.collect(), vertices, points, faces }
        };
        let list: Vec<_> = faces.chunks(size).map(&mut cut).collect();
        let lengths = list.iter().flat_map(|patch| &patch.edges);
        let lengths = lengths.map(|&[a, b]| rest(a).distance(rest(b)));
        let heights = pattern.faces.iter().map(|face| lowest_height(face.map(rest)));
        Self {
            longest_edge: lengths.fold(0.0, f64::max),
            lowest_height: heights.fold(f64::INFINITY, f64::min),
            list,
        }
    }
}

fn lowest_height([a, b, c]: [DVec3; 3]) -> f64 {
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    if b == c { longest } else { (b - a).cross(c - a).length() / longest }
}

/// Orders faces, each with its centre, so that every run of `size` is compact.
fn arrange(faces: &mut [(DVec3, [u32; 3])], size: usize) {
    if faces.len() <= size {
        return;
    }
    let bounds = Aabb::of(faces.iter().map(|face| face.0));
    let axis = (bounds.max - bounds.min).max_position();
    faces.sort_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (low, high) = faces.split_at_mut(faces.len().div_ceil(2 * size) * size);
    arrange(low, size);
    arrange(high, size);
}
