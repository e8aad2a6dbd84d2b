//! The axis that best separates two small hulls, found eight faces or edges at a time in `f32`.
//!
//! Two edges give an axis only if their arcs on the Gauss map cross (Gregorius, 2013).

use glam::{Mat3A, Vec3A};
use phys_core::tolerance;
use phys_lanes::{LANES, Real, Simd, Vector, f32x8, prelude::*};

use crate::shape::{Row, Skeleton};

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
fn lane(rows: &[Row; 3], lane: usize) -> Vec3A {
    Vec3A::new(rows[0][lane], rows[1][lane], rows[2][lane])
}

/// The greatest of some lanes, and the number that each came with.
#[derive(Clone, Copy)]
struct Greatest<S: Simd> {
    values: f32x8<S>,
    numbers: f32x8<S>,
}

impl<S: Simd> Greatest<S> {
    #[inline(always)]
    fn above(simd: S, floor: f32) -> Self {
        Self { values: f32x8::splat(simd, floor), numbers: f32x8::splat(simd, -1.0) }
    }

    #[inline(always)]
    fn offer(&mut self, values: f32x8<S>, number: usize) {
        self.numbers =
            self.values.if_below(values, values.constant(number as i32 as f32), self.numbers);
        self.values = self.values.at_least(values);
    }

    /// Its number times the lanes, plus its lane. `None` if none was above the floor.
    #[inline(always)]
    fn best(self) -> Option<Best<usize>> {
        let gap = self.values.simd.reduce_max_f32x8(self.values);
        let lane = self.values.simd_eq(self.values.constant(gap)).to_bitmask().trailing_zeros()
            as usize
            % LANES;
        let number = <Row>::from(self.numbers)[lane] as i32;
        (number >= 0).then(|| Best { gap, which: number as usize * LANES + lane })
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
        let (mut greatest, mut clear) = (Greatest::above(simd, f32::MIN), 0);
        let Mat3A { x_axis, y_axis, z_axis } = self.to_other;
        let axes = [spread(simd, x_axis), spread(simd, y_axis), spread(simd, z_axis)];
        for (number, faces) in self.own.faces.iter().enumerate() {
            let normals @ Vector([x, y, z]) = Vector::load(simd, &faces.normals);
            let seen = axes[2].fused(z, axes[1].fused(y, axes[0] * x));
            let mut lowest = f32x8::splat(simd, f32::MAX);
            for &corner in &other.corners {
                let corner =
                    Vector([x.constant(corner.x), x.constant(corner.y), x.constant(corner.z)]);
                lowest = lowest.at_most(seen.fused_dot(corner));
            }
            let offsets: f32x8<S> = faces.offsets.simd_into(simd);
            let gaps = lowest + normals.fused_dot(spread(simd, self.offset)) - offsets;
            greatest.offer(gaps, number);
            clear |= gaps.simd_gt(gaps.constant(floor)).to_bitmask() << (number * LANES);
        }
        Some((greatest.best()?, clear))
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
        let (direction, mut greatest) = (spread(simd, direction), Greatest::above(simd, 0.0));
        for (number, rows) in self.own.corner_rows.iter().enumerate() {
            greatest.offer(Vector::load(simd, rows).fused_dot(direction), number);
        }
        let (best, mut count) = (greatest.best()?, 0);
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
    let (mut ours, theirs) = (first.edges_beyond(simd, gap), second.edges_beyond(simd, gap));
    // Gaps are compared as signed squares, which need no root.
    let (mut greatest, count) = (Greatest::above(simd, gap * gap.abs()), second.own.edges.len());
    while ours != 0 {
        let edge = ours.trailing_zeros() as usize;
        ours &= ours - 1;
        let own = &first.own.edges[edge / LANES];
        let seen = |rows| first.to_other * lane(rows, edge % LANES);
        let (outwards, direction) = (seen(&own.starts), spread(simd, seen(&own.directions)));
        let (start, outwards) = (spread(simd, outwards + second.offset), spread(simd, outwards));
        let normals = [spread(simd, seen(&own.normals[0])), spread(simd, seen(&own.normals[1]))];
        for (number, other) in second.own.edges.iter().enumerate() {
            if (theirs >> (number * LANES)) as u8 == 0 {
                continue;
            }
            let directions = Vector::load(simd, &other.directions);
            let [a, b] = [normals[0].fused_dot(directions), normals[1].fused_dot(directions)];
            let c = Vector::load(simd, &other.normals[0]).fused_dot(direction);
            let d = Vector::load(simd, &other.normals[1]).fused_dot(direction);
            let crosses = (a * b).at_least(c * d).at_least(c * b);
            let across = direction.fused_cross(directions);
            let (square, zero) = (across.fused_dot(across), a.constant(0.0));
            let height = across.fused_dot(Vector::load(simd, &other.starts) - start);
            let gaps = height.signed_as(across.fused_dot(outwards)) * height.magnitude() / square;
            let counts = crosses.at_least(a.constant(tolerance::SINGLE_PARALLEL) - square);
            greatest
                .offer(counts.if_below(zero, gaps, a.constant(f32::MIN)), edge * count + number);
        }
    }
    let Best { gap, which } = greatest.best()?;
    let which = [which / (count * LANES), which % (count * LANES)];
    Some(Best { gap: gap.abs().sqrt().copysign(gap), which })
}
