//! A surface, cut into patches of neighbouring faces. Contact is searched patch against patch.

use std::{array::from_fn, collections::HashSet};

use glam::DVec3;
use phys_collide::Aabb;
use phys_lanes::LANES;

/// The most faces in a patch, which is four by four cells, and the most segments of a rope.
const FACES: usize = 32;
const SEGMENTS: usize = 8;

/// The most points, edges, faces or vertices that a patch can have.
pub(crate) const MOST_FEATURES: usize = 3 * FACES;

/// Each point and each edge of a surface belongs to just one of its patches.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// All that the rest name, in order.
    pub(crate) vertices: Vec<u32>,
    pub(crate) points: Features<1>,
    pub(crate) edges: Features<2>,
    pub(crate) faces: Features<3>,
}

/// A patch's points, edges or faces. A *corner* is a place among its vertices.
#[derive(Clone, Debug)]
pub(crate) struct Features<const N: usize> {
    pub(crate) list: Vec<[u8; N]>,
    /// The same, in lanes.
    pub(crate) blocks: Vec<FeatureLanes<N>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FeatureLanes<const N: usize> {
    pub(crate) corners: [[u8; LANES]; N],
    pub(crate) vertices: [[u32; LANES]; N],
    /// A bit for each lane that is in use.
    pub(crate) used: u8,
}

impl Patch {
    pub(crate) fn new(points: &[[u32; 1]], edges: &[[u32; 2]], faces: &[[u32; 3]]) -> Self {
        let mut vertices =
            [points.as_flattened(), edges.as_flattened(), faces.as_flattened()].concat();
        vertices.sort_unstable();
        vertices.dedup();
        Self {
            points: Features::new(points, &vertices),
            edges: Features::new(edges, &vertices),
            faces: Features::new(faces, &vertices),
            vertices,
        }
    }

    /// Shares these features among compact patches, and keeps their order if one can hold them all.
    pub(crate) fn cover(
        places: &[DVec3],
        points: &[[u32; 1]],
        edges: &[[u32; 2]],
        faces: &[[u32; 3]],
    ) -> Vec<Self> {
        let all = points.iter().map(|own| &own[..]).chain(edges.iter().map(|own| &own[..]));
        let centre = |own: &[u32]| Aabb::of(own.iter().map(|&own| places[own as usize])).centre();
        let mut all: Vec<_> =
            all.chain(faces.iter().map(|own| &own[..])).map(|own| (centre(own), own)).collect();
        arrange(&mut all, FACES);
        let patch = |all: &[_]| Self::new(&of_size(all), &of_size(all), &of_size(all));
        all.chunks(FACES).map(patch).collect()
    }
}

/// Those of the `features` that have `N` corners.
fn of_size<const N: usize>(features: &[(DVec3, &[u32])]) -> Vec<[u32; N]> {
    features.iter().filter_map(|own| own.1.try_into().ok()).collect()
}

impl<const N: usize> Features<N> {
    fn new(features: &[[u32; N]], vertices: &[u32]) -> Self {
        let corner = |vertex: u32| vertices.partition_point(|&own| own < vertex) as u8;
        let block = |features: &[[u32; N]]| {
            let vertices =
                from_fn(|place| from_fn(|lane| features[lane.min(features.len() - 1)][place]));
            let used = u8::MAX >> (LANES - features.len());
            FeatureLanes { corners: vertices.map(|lanes| lanes.map(corner)), vertices, used }
        };
        let list = features.iter().map(|feature| feature.map(corner)).collect();
        Self { list, blocks: features.chunks(LANES).map(block).collect() }
    }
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
    /// `places` are those of the slots at rest. A rope's faces are its segments, with one end twice.
    pub(crate) fn of(places: &[DVec3], surface: &[[u32; 3]], is_rope: bool) -> Self {
        let size = if is_rope { SEGMENTS } else { FACES };
        let rest = |slot: u32| places[slot as usize];
        let centre = |face: [u32; 3]| Aabb::of(face.map(rest)).centre();
        let mut faces: Vec<_> = surface.iter().map(|&face| (centre(face), face)).collect();
        arrange(&mut faces, size);

        let (mut is_taken, mut edges) = (vec![false; places.len()], HashSet::new());
        let mut cut = |faces: &[(DVec3, [u32; 3])]| {
            let faces: Vec<_> = faces.iter().map(|face| face.1).collect();
            let is_new = |slot: &&u32| !std::mem::replace(&mut is_taken[**slot as usize], true);
            let points: Vec<_> =
                faces.as_flattened().iter().filter(is_new).map(|&slot| [slot]).collect();
            let sides = faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            let sides = sides.filter(|&[a, b]| a != b && edges.insert([a.min(b), a.max(b)]));
            Patch::new(&points, &sides.collect::<Vec<_>>(), &faces)
        };
        let list: Vec<_> = faces.chunks(size).map(&mut cut).collect();
        let lengths = edges.iter().map(|&[a, b]| rest(a).distance(rest(b)));
        let heights = surface.iter().map(|face| lowest_height(face.map(rest)));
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

/// Orders faces or other features, each with its centre, so that every run of `size` is compact.
fn arrange<T>(faces: &mut [(DVec3, T)], size: usize) {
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
