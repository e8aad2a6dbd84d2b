//! Lists the feature pairs of two patches that are near each other.

use glam::Vec3;
use phys_lanes::{LANES, Real, Simd, dispatch, f32x8, prelude::*, u32x8};

use super::{
    closest::Sides,
    entries::{Entries, Entry},
    placed::{BoxLanes, Placed},
    vertices::{Vertices, gather_pairs, lanes_of},
};

/// Within one deformable, a pair keeps at most this share of the distance that it has at rest.
const REST_SHARE: f32 = 0.5;

pub(super) struct Search<'a> {
    pub(super) patches: [&'a Placed<'a>; 2],
    pub(super) vertices: &'a Vertices,
    pub(super) thickness: f32,
    /// How far the two close in this substep.
    pub(super) closing: f32,
    /// How much further they may close before a pair that is left out can touch.
    pub(super) skin: f32,
    /// Where the vertices are at rest, if the two are one deformable's and it is thick for its mesh.
    pub(super) rest: Option<&'a [[f64; 4]]>,
}

/// One patch's elements against the other's.
struct Pass<'a, const M: usize, const N: usize> {
    rows: &'a [BoxLanes<M>],
    columns: &'a [BoxLanes<N>],
    /// From the origin of the columns' boxes to that of the rows'.
    offset: Vec3,
    /// The size of each one's patch.
    sizes: [Vec3; 2],
    /// The high bits of the ids.
    id: u32,
}

impl Search<'_> {
    /// Fills the lists of points against faces, and of edges against edges.
    pub(super) fn run(&self, boxed: &mut Vec<Entry>, [points, edges]: &mut [Entries; 2]) {
        let [a, b] = self.patches.map(|patch| patch.boxes(self.vertices));
        let bounds = self.patches.map(|patch| patch.extent(self.vertices).bounds);
        let offset = (bounds[0].min - bounds[1].min).as_vec3();
        let sizes = bounds.map(|bounds| (bounds.max - bounds.min).as_vec3());
        boxed.clear();
        let count = dispatch!(phys_lanes::level(), simd => {
            self.overlap(simd, Pass { rows: &a.points, columns: &b.faces, offset, sizes, id: 0 }, boxed);
            if !std::ptr::eq(a, b) {
                let (offset, sizes) = (-offset, [sizes[1], sizes[0]]);
                self.overlap(simd, Pass { rows: &b.points, columns: &a.faces, offset, sizes, id: 1 << 16 }, boxed);
            }
            let count = boxed.len();
            self.overlap(simd, Pass { rows: &a.edges, columns: &b.edges, offset, sizes, id: 0 }, boxed);
            count
        });
        super::dbg::add(7, boxed.len());
        super::dbg::add(6, 1); // DBG
        dispatch!(phys_lanes::level(), simd => {
            self.measure(simd, Sides::PointFace, &boxed[..count], points);
            self.measure(simd, Sides::EdgeEdge, &boxed[count..], edges);
        });
    }

    /// Adds the pairs whose boxes are near, but for those that share a vertex.
    #[inline(always)]
    fn overlap<S: Simd, const M: usize, const N: usize>(
        &self,
        simd: S,
        Pass { rows, columns, offset, sizes, id }: Pass<M, N>,
        entries: &mut Vec<Entry>,
    ) {
        let reach = self.thickness + self.closing + self.skin;
        let is_mirrored = M == N && std::ptr::eq(self.patches[0], self.patches[1]);
        let mut blocks = 0_u32;
        for (block, lanes) in columns.iter().enumerate() {
            blocks |=
                u32::from(near(simd, lanes, [offset, offset + sizes[0]], reach) != 0) << block;
        }
        for (row_block, row_lanes) in rows.iter().enumerate() {
            for row_lane in bits(near(simd, row_lanes, [-offset, sizes[1] - offset], reach)) {
                let corner = |of: &[[f32; LANES]; 3]| {
                    Vec3::new(of[0][row_lane], of[1][row_lane], of[2][row_lane])
                };
                let own = [corner(&row_lanes.min) + offset, corner(&row_lanes.max) + offset];
                let row = row_block * LANES + row_lane;
                let mut vertices = [0; 4];
                for (vertex, lanes) in vertices.iter_mut().zip(&row_lanes.vertices) {
                    *vertex = lanes[row_lane];
                }
                for block in
                    bits(if is_mirrored { blocks >> row_block << row_block } else { blocks })
                {
                    let lanes = &columns[block];
                    let mut found =
                        near(simd, lanes, own, reach) & !sharing(simd, lanes, &vertices[..M]);
                    if is_mirrored && block == row_block {
                        found = found >> row_lane << row_lane;
                    }
                    for lane in bits(found) {
                        for (vertex, lanes) in vertices[M..].iter_mut().zip(&lanes.vertices) {
                            *vertex = lanes[lane];
                        }
                        let id = id | (row << 8 | (block * LANES + lane)) as u32;
                        entries.push(Entry { vertices, id });
                    }
                }
            }
        }
    }

    /// Keeps the entries that are near, and not just their boxes.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, sides: Sides, boxed: &[Entry], list: &mut Entries) {
        for batch in boxed.chunks(LANES) {
            let lanes = lanes_of(batch, |entry| entry.vertices);
            let distance = sides.closest(&gather_pairs(simd, &self.vertices.ends, &lanes)).distance;
            let (clearance, mut thickness) =
                (distance - self.closing, distance.constant(self.thickness));
            if let Some(rest) = self.rest {
                let at_rest = sides.closest(&gather_pairs(simd, rest, &lanes)).distance;
                thickness = thickness.at_most(at_rest * REST_SHARE);
            }
            let is_near = clearance.simd_lt(thickness + self.skin).to_bitmask() as u32;
            for lane in bits(is_near & ((1 << batch.len()) - 1)) {
                list.push(batch[lane], thickness[lane], clearance[lane]);
                super::dbg::add(8, 1); // DBG
            }
        }
    }
}

/// A bit for each box that is within `reach` of the one from `min` to `max`.
#[inline(always)]
fn near<S: Simd, const N: usize>(
    simd: S,
    lanes: &BoxLanes<N>,
    [min, max]: [Vec3; 2],
    reach: f32,
) -> u32 {
    let zero = f32x8::splat(simd, 0.0);
    let mut square = zero;
    for axis in 0..3 {
        let below = f32x8::simd_from(simd, lanes.min[axis]) - max[axis];
        let above = zero.constant(min[axis]) - f32x8::simd_from(simd, lanes.max[axis]);
        let gap = below.at_least(above).at_least(zero);
        square += gap * gap;
    }
    square.simd_lt(reach * reach).to_bitmask() as u32 & lanes.used
}

/// A bit for each element that has one of `vertices`.
#[inline(always)]
fn sharing<S: Simd, const N: usize>(simd: S, lanes: &BoxLanes<N>, vertices: &[u32]) -> u32 {
    let mut shared = 0;
    for &corners in &lanes.vertices {
        for &vertex in vertices {
            shared |= u32x8::simd_from(simd, corners).simd_eq(vertex).to_bitmask() as u32;
        }
    }
    shared
}

/// The places of the set bits, from the lowest.
#[inline(always)]
pub(super) fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(place)
    })
}
