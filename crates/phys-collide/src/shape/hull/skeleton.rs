//! The corners, faces and edges of a small hull in `f32` lanes, from its centre, for the search for separating axes.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use phys_lanes::LANES;

use super::faces::Face;

/// Past this, trying every face with every corner costs more than a search for the nearest points.
const MAX_CORNERS: usize = 32;

pub(crate) type Row = [f32; LANES];

/// Eight faces. One that is not in use is far from everything.
#[derive(Clone, Debug)]
#[repr(align(32))]
pub(crate) struct Faces {
    pub(crate) normals: [Row; 3],
    pub(crate) offsets: Row,
}

/// Eight edges. One that is not in use is all zeros.
#[derive(Clone, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Edges {
    pub(crate) starts: [Row; 3],
    /// Unit vectors, along the first normal crossed with the second.
    pub(crate) directions: [Row; 3],
    /// Those of the faces on the two sides, and the cosine between them.
    pub(crate) normals: [[Row; 3]; 2],
    pub(crate) cosines: Row,
}

impl Edges {
    /// Puts the edge in the `old` lane of `from` in this `lane`, without its cosine.
    #[inline(always)]
    pub(crate) fn copy(&mut self, lane: usize, from: &Self, old: usize) {
        for axis in 0..3 {
            self.starts[axis][lane] = from.starts[axis][old];
            self.directions[axis][lane] = from.directions[axis][old];
            self.normals[0][axis][lane] = from.normals[0][axis][old];
            self.normals[1][axis][lane] = from.normals[1][axis][old];
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Skeleton {
    pub(crate) corners: Vec<Vec3>,
    /// The same in lanes, filled up with the centre.
    pub(crate) corner_rows: Vec<[Row; 3]>,
    pub(crate) faces: Vec<Faces>,
    pub(crate) edges: Vec<Edges>,
    /// The indices of the vertices of each edge.
    pub(crate) ends: Vec<[u32; 2]>,
    /// Between the normals of any two faces that meet.
    pub(crate) greatest_cosine: f64,
}

fn rows(vectors: impl Iterator<Item = DVec3>) -> [Row; 3] {
    let mut rows = [Row::default(); 3];
    for (lane, vector) in vectors.enumerate() {
        [rows[0][lane], rows[1][lane], rows[2][lane]] = vector.as_vec3().to_array();
    }
    rows
}

fn row(values: impl Iterator<Item = f64>, filler: f32) -> Row {
    let mut row = [filler; LANES];
    row.iter_mut().zip(values).for_each(|(lane, value)| *lane = value as f32);
    row
}

impl Skeleton {
    /// `None` for a large hull, or if a corner of one face lies on an edge of another.
    pub(super) fn new(
        vertices: &[DVec3],
        centre: DVec3,
        faces: &[Face],
        corners: &[u32],
    ) -> Option<Self> {
        if vertices.len() > MAX_CORNERS {
            return None;
        }
        let sides = faces.iter().flat_map(|face| {
            let ring = &corners[face.corners.clone()];
            ring.iter()
                .zip(ring.iter().cycle().skip(1))
                .map(|(&from, &to)| ([from, to], face.normal))
        });
        let (left, mut edges) = (sides.clone().collect::<HashMap<_, _>>(), Vec::new());
        for (ends @ [from, to], normal) in sides {
            let other = *left.get(&[to, from])?;
            edges.extend((from < to).then_some((ends, [normal, other])));
        }
        let corner = |index: u32| vertices[index as usize] - centre;
        let of_faces = |own: &[Face]| Faces {
            normals: rows(own.iter().map(|face| face.normal)),
            offsets: row(own.iter().map(|face| face.offset - face.normal.dot(centre)), f32::MAX),
        };
        let of_edges = |own: &[([u32; 2], [DVec3; 2])]| Edges {
            starts: rows(own.iter().map(|edge| corner(edge.0[0]))),
            directions: rows(
                own.iter().map(|edge| (corner(edge.0[1]) - corner(edge.0[0])).normalize()),
            ),
            normals: [0, 1].map(|side| rows(own.iter().map(|edge| edge.1[side]))),
            cosines: row(own.iter().map(|edge| edge.1[0].dot(edge.1[1])), 0.0),
        };
        Some(Self {
            corners: vertices.iter().map(|&vertex| (vertex - centre).as_vec3()).collect(),
            corner_rows: vertices
                .chunks(LANES)
                .map(|own| rows(own.iter().map(|&vertex| vertex - centre)))
                .collect(),
            faces: faces.chunks(LANES).map(of_faces).collect(),
            edges: edges.chunks(LANES).map(of_edges).collect(),
            ends: edges.iter().map(|edge| edge.0).collect(),
            greatest_cosine: edges.iter().map(|edge| edge.1[0].dot(edge.1[1])).fold(-1.0, f64::max),
        })
    }
}
