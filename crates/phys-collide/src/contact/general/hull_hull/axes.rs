//! The axis that best separates two small hulls, found eight faces or edges at a time in `f32`.
//!
//! Two edges give an axis only if their arcs on the Gauss map cross (Gregorius, 2013).

use glam::{Mat3A, Vec3, Vec3A};
use phys_core::tolerance;
use phys_lanes::{LANES, Real, Simd, Vector, f32x8, prelude::*, u32x8};

use crate::shape::{Edges, Row, Skeleton};

/// Below every gap, and above that of a lane which is not in use.
const NEVER: f32 = 0.5 * f32::MIN;

type Wide<S> = Vector<f32x8<S>>;

/// A hull, and the other as this one sees it.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) own: &'a Skeleton,
    /// The other's centre, in this one's frame.
    pub(super) offset: Vec3A,
    /// From this one's frame to the other's.
    pub(super) to_other: Mat3A,
    /// That of the other.
    pub(super) inner_radius: f32,
}

/// The face, or the two edges, along which the gap is greatest.
#[derive(Clone, Copy)]
pub(super) struct Best<T> {
    pub(super) gap: f32,
    pub(super) which: T,
}

#[inline(always)]
fn spread<S: Simd>(simd: S, vector: Vec3A) -> Wide<S> {
    Vector([
        f32x8::splat(simd, vector.x),
        f32x8::splat(simd, vector.y),
        f32x8::splat(simd, vector.z),
    ])
}

#[inline(always)]
fn one<S: Simd>(simd: S, [x, y, z]: &[Row; 3], lane: usize) -> Wide<S> {
    Vector([f32x8::splat(simd, x[lane]), f32x8::splat(simd, y[lane]), f32x8::splat(simd, z[lane])])
}

#[inline(always)]
fn turned<S: Simd>(axes: &Mat3A, Vector([x, y, z]): Wide<S>) -> Wide<S> {
    let simd = x.simd;
    spread(simd, axes.z_axis)
        .fused(z, spread(simd, axes.y_axis).fused(y, spread(simd, axes.x_axis) * x))
}

/// The greatest of some lanes. The last `BITS` of each value give way to its index, so that one comparison finds both.
#[derive(Clone, Copy)]
struct Greatest<S: Simd, const BITS: u32>(f32x8<S>);

impl<S: Simd, const BITS: u32> Greatest<S, BITS> {
    const INDEX: u32 = (1 << BITS) - 1;

    #[inline(always)]
    fn new(simd: S) -> Self {
        Self(f32x8::splat(simd, f32::MIN))
    }

    /// The index of each is `number` times the lanes, plus its lane.
    #[inline(always)]
    fn offer(&mut self, values: f32x8<S>, number: usize) {
        let lanes: u32x8<S> = [0, 1, 2, 3, 4, 5, 6, 7].simd_into(values.simd);
        let marked =
            (values.bitcast::<u32x8<S>>() & !Self::INDEX) | (lanes + (number * LANES) as u32);
        self.0 = self.0.at_least(marked.bitcast());
    }

    /// `None` unless it is above the `floor`.
    #[inline(always)]
    fn above(self, floor: f32) -> Option<Best<usize>> {
        let gap = self.0.simd.reduce_max_f32x8(self.0);
        (gap > floor).then(|| Best { gap, which: (gap.to_bits() & Self::INDEX) as usize })
    }
}

impl View<'_> {
    /// The best of its faces, and a bit for each whose gap is above `floor`.
    #[inline(always)]
    pub(super) fn faces<S: Simd>(
        &self,
        simd: S,
        other: &Skeleton,
        floor: f32,
    ) -> Option<(Best<usize>, u64)> {
        let (mut greatest, mut clear) = (Greatest::<S, 6>::new(simd), 0);
        for (number, faces) in self.own.faces.iter().enumerate() {
            let normals = Vector::load(simd, &faces.normals);
            let seen = turned(&self.to_other, normals);
            let mut lowest = f32x8::splat(simd, f32::MAX);
            for &corner in &other.corners {
                let Vec3 { x, y, z } = corner;
                let corner = Vector([lowest.constant(x), lowest.constant(y), lowest.constant(z)]);
                lowest = lowest.at_most(seen.fused_dot(corner));
            }
            let offsets: f32x8<S> = faces.offsets.simd_into(simd);
            let gaps = lowest + normals.fused_dot(spread(simd, self.offset)) - offsets;
            greatest.offer(gaps, number);
            clear |= gaps.simd_gt(gaps.constant(floor)).to_bitmask() << (number * LANES);
        }
        Some((greatest.above(NEVER)?, clear))
    }

    /// A bit for each edge that may be part of an axis with more than this `gap`.
    ///
    /// The other hull holds a ball. So along a normal of the edge's arc, the gap is at most that of the ball.
    #[inline(always)]
    fn edges_beyond<S: Simd>(&self, simd: S, gap: f32) -> u128 {
        let (reach, mut bits) = (f32x8::splat(simd, gap + self.inner_radius), 0);
        for (number, edges) in self.own.edges.iter().enumerate() {
            let centre = spread(simd, self.offset) - Vector::load(simd, &edges.starts);
            let left = Vector::load(simd, &edges.normals[0]).fused_dot(centre);
            let right = Vector::load(simd, &edges.normals[1]).fused_dot(centre);
            let along = Vector::load(simd, &edges.directions).fused_dot(centre);
            let cosines: f32x8<S> = edges.cosines.simd_into(simd);
            let is_within_arc = left.simd_gt(right * cosines) & right.simd_gt(left * cosines);
            let is_far =
                (centre.fused_dot(centre) - along * along).simd_gt(reach * reach.magnitude());
            let may_be = left.at_least(right).simd_gt(reach) | (is_within_arc & is_far);
            bits |= u128::from(may_be.to_bitmask()) << (number * LANES);
        }
        bits & ((1 << self.own.ends.len()) - 1)
    }

    /// Its corner that is furthest along `direction`, and how many are within `depth` of that.
    #[inline(always)]
    pub(super) fn foremost<S: Simd>(
        &self,
        simd: S,
        direction: Vec3A,
        depth: f32,
    ) -> Option<(usize, u32)> {
        let (direction, mut greatest) = (spread(simd, direction), Greatest::<S, 5>::new(simd));
        for (number, rows) in self.own.corner_rows.iter().enumerate() {
            greatest.offer(Vector::load(simd, rows).fused_dot(direction), number);
        }
        let (best, mut count) = (greatest.above(f32::MIN_POSITIVE)?, 0);
        for rows in &self.own.corner_rows {
            let heights = Vector::load(simd, rows).fused_dot(direction);
            count += heights.simd_ge(heights.constant(best.gap - depth)).to_bitmask().count_ones();
        }
        Some((best.which, count))
    }
}

/// The edge of each hull with the best axis, if that has more than this `gap`.
#[inline(always)]
pub(super) fn edges<S: Simd>(
    simd: S,
    [first, second]: &[View; 2],
    gap: f32,
) -> Option<Best<[usize; 2]>> {
    let (ours, mut theirs) = (first.edges_beyond(simd, gap), second.edges_beyond(simd, gap));
    let mut best = None;
    while theirs != 0 && ours != 0 {
        // Few edges are left, so eight of theirs are gathered into one block.
        let (mut block, mut indices) = (Edges::default(), [0; LANES]);
        for (lane, edge) in Bits(&mut theirs).take(LANES).enumerate() {
            block.copy(lane, &second.own.edges[edge / LANES], edge % LANES);
            indices[lane] = edge;
        }
        let floor = best.map_or(gap, |best: Best<_>| best.gap);
        if let Some(Best { gap, which }) = against(simd, [first, second], ours, &block, floor) {
            best = Some(Best { gap, which: [which / LANES, indices[which % LANES]] });
        }
    }
    best
}

/// Takes the indices of the bits of a number, from the lowest up.
struct Bits<'a>(&'a mut u128);

impl Iterator for Bits<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = Some(*self.0).filter(|&bits| bits != 0)?;
        *self.0 &= bits - 1;
        Some(bits.trailing_zeros() as usize)
    }
}

/// Tries the first hull's edges that have a bit in `ours` against a `block` of the second's.
#[inline(always)]
fn against<S: Simd>(
    simd: S,
    [first, second]: [&View; 2],
    mut ours: u128,
    block: &Edges,
    gap: f32,
) -> Option<Best<usize>> {
    // Gaps are compared as signed squares, which need no root.
    let mut greatest = Greatest::<S, 10>::new(simd);
    let to_first = second.to_other;
    let directions = turned(&to_first, Vector::load(simd, &block.directions));
    let starts = turned(&to_first, Vector::load(simd, &block.starts)) + spread(simd, first.offset);
    let normals = [
        turned(&to_first, Vector::load(simd, &block.normals[0])),
        turned(&to_first, Vector::load(simd, &block.normals[1])),
    ];
    for edge in Bits(&mut ours) {
        let (own, lane) = (&first.own.edges[edge / LANES], edge % LANES);
        let (start, direction) = (one(simd, &own.starts, lane), one(simd, &own.directions, lane));
        let a = one(simd, &own.normals[0], lane).fused_dot(directions);
        let b = one(simd, &own.normals[1], lane).fused_dot(directions);
        let [c, d] = [normals[0].fused_dot(direction), normals[1].fused_dot(direction)];
        let crosses = (a * b).at_least(c * d).at_least(c * b);
        let across = direction.fused_cross(directions);
        let (square, height) = (across.fused_dot(across), across.fused_dot(starts - start));
        let gaps = height.signed_as(across.fused_dot(start)) * height.magnitude() / square;
        let counts = crosses.at_least(a.constant(tolerance::SINGLE_PARALLEL) - square);
        greatest.offer(counts.if_below(a.constant(0.0), gaps, a.constant(f32::MIN)), edge);
    }
    let Best { gap, which } = greatest.above(gap * gap.abs())?;
    Some(Best { gap: gap.abs().sqrt().copysign(gap), which })
}
