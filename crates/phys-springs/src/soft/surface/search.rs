//! Lists the feature pairs of two patches that are near each other.
//!
//! It tests boxes and then distances, in lanes. Each stage notes its results as bits, and picks them
//! out afterwards. A branch or a store that hung on one test would hold up the next.

use std::array::from_fn;

use glam::{DVec3, Vec3};
use phys_lanes::{LANES, Quad, Real, Simd, Vector, dispatch, f32x8, gather, prelude::*, u32x8};

use super::{
    boxes::{Loaded, Side, near},
    closest::Sides,
    entries::{Entries, Entry},
    masks::Masks,
    placed::Placed,
    vertices::Vertices,
};
use crate::patches::MOST_FEATURES;

/// Within one deformable, a pair keeps at most this share of the distance that it has at rest.
const REST_SHARE: f32 = 0.5;

/// A point meets a collider's face by itself. Their pair keeps this share of the distance, as a backstop.
const BACKSTOP: f32 = 0.5;

/// What is asked of a search.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) patches: [&'a Placed<'a>; 2],
    pub(super) vertices: &'a Vertices,
    pub(super) thickness: f32,
    /// How far the two close in this substep.
    pub(super) closing: f32,
    /// How much further they may close before a pair that is left out can touch.
    pub(super) skin: f32,
    /// Where the members' vertices are at rest, if any is thick for its mesh.
    pub(super) rest: &'a [DVec3],
    /// Whether the two patches are of one such member.
    pub(super) is_thick: bool,
    /// Whether the second is a collider's.
    pub(super) is_rigid: bool,
}

/// The memory of searches.
#[derive(Debug, Default)]
pub(super) struct Search {
    loaded: [Loaded; 2],
    /// The patch that the first of those holds. Searches come in the order of their first patches.
    held: Option<u32>,
    pass: Pass,
}

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    bounds: [Vec3; 2],
    vertices: [u32; 2],
    number: u16,
}

/// A row and a column whose boxes are near, in the order in which they are found.
#[derive(Clone, Copy, Debug)]
struct Boxed(u16);

impl Boxed {
    /// The number of a row with the first column of a block. Those with its other columns follow.
    #[inline(always)]
    fn first(block: usize, row: u16) -> u16 {
        (block as u16) << 11 | row << 3
    }

    #[inline(always)]
    fn row_and_column(self) -> [usize; 2] {
        [self.0 >> 3 & 0xff, self.0 >> 11 << 3 | self.0 & 7].map(usize::from)
    }
}

/// The features of one side are the rows, and those of the other the columns.
#[derive(Debug, Default)]
struct Pass {
    masks: Masks,
    rows: Vec<Row>,
    boxed: Vec<Boxed>,
    /// Their corners, and then their clearances and their thicknesses.
    corners: Vec<[u8; 4]>,
    measured: Vec<[[f32; LANES]; 2]>,
}

impl Search {
    /// It comes first whenever the ends have moved.
    pub(super) fn forget(&mut self) {
        self.held = None;
    }

    /// Fills the lists of points against faces, and of edges against edges. `number` is the first patch's.
    pub(super) fn run(&mut self, number: u32, query: &Query, [points, edges]: &mut [Entries; 2]) {
        let [a, b] = query.patches;
        let is_one = std::ptr::eq(a, b);
        if self.held.replace(number) != Some(number) {
            self.loaded[0].load(a, a, query.vertices, query.rest);
        }
        if !is_one {
            self.loaded[1].load(b, a, query.vertices, query.rest);
        }
        let (of_a, of_b, pass) =
            (&self.loaded[0], &self.loaded[usize::from(!is_one)], &mut self.pass);
        let first = Query {
            thickness: query.thickness * if query.is_rigid { BACKSTOP } else { 1.0 },
            ..*query
        };
        pass.run(&first, of_a.side(a, &a.patch.points), of_b.side(b, &b.patch.faces), 0, points);
        if !is_one {
            pass.run(
                query,
                of_b.side(b, &b.patch.points),
                of_a.side(a, &a.patch.faces),
                1 << 16,
                points,
            );
        }
        pass.run(query, of_a.side(a, &a.patch.edges), of_b.side(b, &b.patch.edges), 0, edges);
    }
}

impl Pass {
    /// Adds to `list`, with `id` as the high bits of the ids.
    fn run<const M: usize, const N: usize>(
        &mut self,
        query: &Query,
        rows: Side<M>,
        columns: Side<N>,
        id: u32,
        list: &mut Entries,
    ) {
        dispatch!(phys_lanes::level(), simd => {
            self.overlap(simd, query, rows, columns);
            self.boxed.clear();
            self.corners.clear();
            self.masks.for_each(#[inline(always)] |pair| {
                let ([row, column], mut corners) = (Boxed(pair).row_and_column(), [0; 4]);
                corners[..M].copy_from_slice(&rows.features.list[row]);
                corners[M..].copy_from_slice(&columns.features.list[column]);
                self.boxed.push(Boxed(pair));
                self.corners.push(corners);
            });
            self.measure::<_, M>(simd, query, [rows.loaded, columns.loaded]);
            self.masks.for_each(#[inline(always)] |place| {
                let place = usize::from(place);
                let corners = self.corners[place];
                let vertices = from_fn(|own| if own < M { rows.vertex(corners[own]) } else { columns.vertex(corners[own]) });
                let [clearance, thickness] = self.measured[place / LANES].each_ref().map(|own| own[place % LANES]);
                list.push(Entry { vertices, id: id | u32::from(self.boxed[place].0), thickness }, clearance);
            });
        });
    }

    /// Marks the pairs whose boxes are near, but for those that share a vertex.
    #[inline(always)]
    fn overlap<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        query: &Query,
        rows: Side<M>,
        columns: Side<N>,
    ) {
        let reach = query.thickness + query.closing + query.skin;
        let near_columns = columns.near(simd, rows.loaded.bounds, reach).to_le_bytes();
        let blocks = near_columns.iter().filter(|&&mask| mask != 0).count();
        let is_mirrored = M == N && std::ptr::eq(rows.placed, columns.placed);
        let is_joined = rows.placed.owner == columns.placed.owner;
        let mut near_rows =
            if blocks > 0 { rows.near(simd, columns.loaded.bounds, reach) } else { 0 };
        let count = near_rows.count_ones() as usize;
        self.rows.resize(MOST_FEATURES, Row::default());
        for own in &mut self.rows[..count] {
            let row = near_rows.trailing_zeros() as usize;
            near_rows &= near_rows - 1;
            let (block, lane) = (row / LANES, row % LANES);
            let corners = rows.boxes()[block].each_ref();
            own.bounds = corners.map(|[x, y, z]| Vec3::new(x[lane], y[lane], z[lane]));
            for (vertex, lanes) in
                own.vertices.iter_mut().zip(&rows.features.blocks[block].vertices)
            {
                *vertex = if is_joined { lanes[lane] } else { u32::MAX };
            }
            own.number = row as u16;
        }
        let mut masks = self.masks.begin(count * blocks);
        for (block, lanes) in columns.features.blocks.iter().enumerate() {
            let (boxes, vertices, used) =
                (columns.boxes()[block], lanes.vertices, near_columns[block]);
            let count = if used == 0 {
                0
            } else if is_mirrored {
                count.min((block + 1) * LANES)
            } else {
                count
            };
            let (masks, firsts) = masks.take(count);
            for ((mask, first), row) in masks.iter_mut().zip(firsts).zip(&self.rows) {
                *mask = near(simd, &boxes, row.bounds, reach)
                    & !sharing(simd, &vertices, &row.vertices[..M])
                    & used;
                *first = Boxed::first(block, row.number);
            }
            if is_mirrored {
                masks
                    .iter_mut()
                    .skip(block * LANES)
                    .enumerate()
                    .for_each(|(lane, mask)| *mask &= u8::MAX << lane);
            }
        }
    }

    /// Marks the boxed pairs that are near, and not just their boxes. The rows have `M` corners.
    #[inline(always)]
    fn measure<S: Simd, const M: usize>(
        &mut self,
        simd: S,
        query: &Query,
        [rows, columns]: [&Loaded; 2],
    ) {
        let (sides, count) =
            (if M == 1 { Sides::PointFace } else { Sides::EdgeEdge }, self.corners.len());
        self.corners.resize(count.next_multiple_of(LANES), [0; 4]);
        let batches = self.corners.as_chunks::<LANES>().0;
        self.measured.resize(self.measured.len().max(batches.len()), Default::default());
        let mut masks = self.masks.begin(batches.len());
        let (masks, firsts) = masks.take(batches.len());
        for (batch, (corners, measured)) in batches.iter().zip(&mut self.measured).enumerate() {
            let ends = gather_corners::<S, M>(simd, [&rows.ends, &columns.ends], corners);
            let clearance = sides.closest(&ends).distance - query.closing;
            let mut thickness = clearance.constant(query.thickness);
            if query.is_thick {
                let rest = gather_corners::<S, M>(simd, [&rows.rest, &columns.rest], corners);
                thickness = thickness.at_most(sides.closest(&rest).distance * REST_SHARE);
            }
            let used = u8::MAX >> (LANES * (batch + 1)).saturating_sub(count);
            masks[batch] = clearance.simd_lt(thickness + query.skin).to_bitmask() as u8 & used;
            firsts[batch] = (batch * LANES) as u16;
            *measured = [clearance.into(), thickness.into()];
        }
    }
}

#[inline(always)]
fn gather_corners<S: Simd, const M: usize>(
    simd: S,
    points: [&[Quad; 256]; 2],
    corners: &[[u8; 4]; LANES],
) -> [Vector<f32x8<S>>; 4] {
    let mut vectors = [Vector([f32x8::splat(simd, 0.0); 3]); 4];
    for (corner, vector) in vectors.iter_mut().enumerate() {
        let points = points[usize::from(corner >= M)];
        *vector = gather(
            simd,
            #[inline(always)]
            |lane| points[usize::from(corners[lane][corner])],
        )
        .0;
    }
    vectors
}

/// A bit for each lane that has one of `vertices`.
#[inline(always)]
fn sharing<S: Simd, const N: usize>(simd: S, lanes: &[[u32; LANES]; N], vertices: &[u32]) -> u8 {
    let mut shared = u32x8::simd_from(simd, lanes[0]).simd_eq(vertices[0]);
    for &corners in lanes {
        for &vertex in vertices {
            shared |= u32x8::simd_from(simd, corners).simd_eq(vertex);
        }
    }
    shared.to_bitmask() as u8
}
