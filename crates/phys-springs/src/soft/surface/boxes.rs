//! A patch in single precision, with a box around each of its features.

use glam::{DVec3, Vec3};
use phys_lanes::{LANES, Quad, Real, Simd, Vector, dispatch, f32x8, gather, prelude::*};

use super::{placed::Placed, vertices::Vertices};
use crate::patches::{Features, MOST_FEATURES};

const MOST_BLOCKS: usize = MOST_FEATURES / LANES;

/// The least and the greatest corners of a lane's worth of boxes.
pub(super) type Boxes = [[[f32; LANES]; 3]; 2];

/// A patch, measured from a place near it. Any corner can index its arrays.
#[derive(Debug)]
pub(super) struct Loaded {
    pub(super) ends: [Quad; 256],
    pub(super) rest: [Quad; 256],
    pub(super) bounds: [Vec3; 2],
    /// Those of its points, edges and faces.
    boxes: [[Boxes; MOST_BLOCKS]; 3],
}

impl Default for Loaded {
    fn default() -> Self {
        let (ends, (bounds, boxes)) = ([Quad::default(); 256], Default::default());
        Self { ends, rest: ends, bounds, boxes }
    }
}

/// One patch's points, edges or faces.
#[derive(Clone, Copy)]
pub(super) struct Side<'a, const N: usize> {
    pub(super) placed: &'a Placed<'a>,
    pub(super) loaded: &'a Loaded,
    pub(super) features: &'a Features<N>,
}

impl Loaded {
    /// It measures from the first vertex of the patch `first`. `rest` may end before its vertices.
    pub(super) fn load(
        &mut self,
        placed: &Placed,
        first: &Placed,
        vertices: &Vertices,
        rest: &[DVec3],
    ) {
        let first = first.first + first.patch.vertices[0];
        let (origin, bounds) = (vertices.end(first), placed.bounds(vertices));
        self.bounds = [bounds.min, bounds.max].map(|corner| (corner - origin).as_vec3());
        dispatch!(phys_lanes::level(), simd => {
            for (vertex, end) in placed.vertices().zip(&mut self.ends) {
                *end = Quad::new((vertices.end(vertex) - origin).as_vec3(), 0.0);
            }
            if (placed.first as usize) < rest.len() {
                for (vertex, own) in placed.vertices().zip(&mut self.rest) {
                    *own = Quad::new((rest[vertex as usize] - rest[first as usize]).as_vec3(), 0.0);
                }
            }
            let [points, edges, faces] = &mut self.boxes;
            find_boxes(simd, &self.ends, &placed.patch.points, points);
            find_boxes(simd, &self.ends, &placed.patch.edges, edges);
            find_boxes(simd, &self.ends, &placed.patch.faces, faces);
        });
    }

    pub(super) fn side<'a, const N: usize>(
        &'a self,
        placed: &'a Placed,
        features: &'a Features<N>,
    ) -> Side<'a, N> {
        Side { placed, loaded: self, features }
    }
}

impl<const N: usize> Side<'_, N> {
    #[inline(always)]
    pub(super) fn boxes(&self) -> &[Boxes; MOST_BLOCKS] {
        &self.loaded.boxes[N - 1]
    }

    /// For each block, a bit for each feature that is within `reach` of the other patch's `bounds`.
    #[inline(always)]
    pub(super) fn near<S: Simd>(&self, simd: S, bounds: [Vec3; 2], reach: f32) -> u128 {
        let mut masks = [0; 16];
        for ((mask, boxes), lanes) in masks.iter_mut().zip(self.boxes()).zip(&self.features.blocks)
        {
            *mask = near(simd, boxes, bounds, reach) & lanes.used;
        }
        u128::from_le_bytes(masks)
    }

    #[inline(always)]
    pub(super) fn vertex(&self, corner: u8) -> u32 {
        self.placed.first + self.placed.patch.vertices[usize::from(corner)]
    }
}

#[inline(always)]
fn find_boxes<S: Simd, const N: usize>(
    simd: S,
    points: &[Quad; 256],
    features: &Features<N>,
    boxes: &mut [Boxes],
) {
    for (block, boxes) in features.blocks.iter().zip(boxes) {
        let (mut min, mut max) =
            ([f32x8::splat(simd, f32::INFINITY); 3], [f32x8::splat(simd, f32::NEG_INFINITY); 3]);
        for lanes in &block.corners {
            let next = gather(
                simd,
                #[inline(always)]
                |lane| points[usize::from(lanes[lane])],
            )
            .0;
            for axis in 0..3 {
                (min[axis], max[axis]) =
                    (min[axis].at_most(next.0[axis]), max[axis].at_least(next.0[axis]));
            }
        }
        *boxes = [Vector(min).rows(), Vector(max).rows()];
    }
}

/// A bit for each of `boxes` that is within `reach` of the one from `min` to `max`.
#[inline(always)]
pub(super) fn near<S: Simd>(simd: S, boxes: &Boxes, [min, max]: [Vec3; 2], reach: f32) -> u8 {
    let zero = f32x8::splat(simd, 0.0);
    let mut square = zero;
    for axis in 0..3 {
        let below = f32x8::simd_from(simd, boxes[0][axis]) - max[axis];
        let above = zero.constant(min[axis]) - f32x8::simd_from(simd, boxes[1][axis]);
        let gap = below.at_least(above).at_least(zero);
        square += gap * gap;
    }
    square.simd_lt(reach * reach).to_bitmask() as u8
}
