//! Sets the manifolds of eight pairs of boxes to where the boxes now are.

use phys_lanes::{LANES, Quad, Real, Simd, Vector, gather, prelude::*};

use super::{
    axis::{Cuboid, separate},
    corners::{self, Corners, REACH},
};
use crate::{
    bodies::{Bodies, Pair, PoseDelta},
    pairs::{POINTS, SAME_WAY},
    solver::manifold::{
        batch::{Batch, FAR, Row},
        lanes::{Wide, Wide3, wide},
    },
};

/// Eight pairs of boxes. Lanes that are not in use repeat the first.
#[derive(Clone, Debug, Default)]
pub(super) struct Octet {
    pub(super) pairs: [Pair; LANES],
    /// From the first centre to the second, at the start of the collision step.
    offset: [Row; 3],
    /// As for a candidate.
    shift: [Row; 3],
    limit: Row,
}

/// Those of each side of each pair.
type Deltas<'a> = [[&'a PoseDelta; LANES]; 2];

type Field<S> = [(Wide3<S>, Wide<S>); 2];

impl Octet {
    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, pair: Pair, store: &Bodies) {
        let offset = store.starting_offset(pair).as_vec3().to_array();
        if lane == 0 {
            (self.pairs, self.offset) = ([pair; LANES], offset.map(|part| [part; LANES]));
        } else {
            self.pairs[lane] = pair;
            [self.offset[0][lane], self.offset[1][lane], self.offset[2][lane]] = offset;
        }
    }

    #[inline(always)]
    pub(super) fn deltas<'a>(&self, store: &'a Bodies) -> Deltas<'a> {
        let mut deltas = [[store.solid_delta(self.pairs[0][0]); LANES]; 2];
        for (lane, &[a, b]) in self.pairs.iter().enumerate() {
            deltas[0][lane] = store.solid_delta(a);
            deltas[1][lane] = store.solid_delta(b);
        }
        deltas
    }

    /// A lower bound on each pair's distance.
    #[inline(always)]
    pub(super) fn clearances<S: Simd>(&self, simd: S, deltas: &Deltas) -> Row {
        let offset = Vector::load(simd, &self.offset) + self.travel(simd, deltas).0;
        let sizes = self.read(simd, deltas, |delta| delta.size);
        separate(&self.boxes(simd, deltas, &sizes), offset).gap.into()
    }

    /// Whether any of the pairs has moved too far for its manifold.
    #[inline(always)]
    pub(super) fn is_stale<S: Simd>(&self, simd: S, deltas: &Deltas) -> bool {
        let (shift, swing) = self.travel(simd, deltas);
        let moved = shift - Vector::load(simd, &self.shift);
        wide(simd, &self.limit).simd_lt(moved.dot(moved).root() + swing).any_true()
    }

    /// Replaces the manifolds in `batch`, and moves its impulses to the new points.
    #[inline(always)]
    pub(super) fn place<S: Simd>(&mut self, simd: S, deltas: &Deltas, batch: &mut Batch) {
        let ((shift, swing), sizes) =
            (self.travel(simd, deltas), self.read(simd, deltas, |delta| delta.size));
        let (boxes, offset) =
            (self.boxes(simd, deltas, &sizes), Vector::load(simd, &self.offset) + shift);
        let thickness = boxes[0].thickness().at_most(boxes[1].thickness());
        (self.shift, self.limit) =
            (shift.rows(), (swing + thickness * (0.75 * REACH as f32)).into());
        (batch.offset, batch.thickness) = (offset.rows(), thickness.into());

        let turns = self.read(simd, deltas, |delta| delta.turn);
        let moments = self.read(simd, deltas, |delta| delta.inverse_moments);
        for side in 0..2 {
            let share = turns[side].1 / (turns[0].1 + turns[1].1);
            (batch.shares[side], batch.radii[side]) = (share.into(), sizes[side].1.into());
            batch.inertia[side] = inertia(&boxes[side], moments[side].0 * share);
        }

        let axis = separate(&boxes, offset);
        let corners = corners::find(&boxes, offset, &axis);
        pass_on(batch, &corners, axis.normal);
        let (shift, turn) = (shift - turns[0].0.cross(offset), turns[1].0 - turns[0].0);
        for (index, (&point, &gap)) in corners.points.iter().zip(&corners.gaps).enumerate() {
            batch.points[index] = point.rows();
            batch.gaps[index] = (gap - (shift + turn.cross(point)).dot(axis.normal)).into();
        }
    }

    #[inline(always)]
    fn read<S: Simd>(
        &self,
        simd: S,
        deltas: &Deltas,
        field: impl Fn(&PoseDelta) -> Quad,
    ) -> Field<S> {
        [gather(simd, |lane| field(deltas[0][lane])), gather(simd, |lane| field(deltas[1][lane]))]
    }

    /// The second's shift from the first, and the sum of their swings.
    #[inline(always)]
    fn travel<S: Simd>(&self, simd: S, deltas: &Deltas) -> (Wide3<S>, Wide<S>) {
        let [first, second] = self.read(simd, deltas, |delta| delta.travel);
        (second.0 - first.0, second.1 + first.1)
    }

    #[inline(always)]
    fn boxes<S: Simd>(&self, simd: S, deltas: &Deltas, sizes: &Field<S>) -> [Cuboid<Wide<S>>; 2] {
        let [first, second] = self.read(simd, deltas, |delta| delta.orientation);
        [Cuboid::new(first, sizes[0].0), Cuboid::new(second, sizes[1].0)]
    }
}

/// The rows of [`Batch::inertia`], from the inverse moments about a box's axes.
#[inline(always)]
fn inertia<S: Simd>(
    Cuboid { axes: [u, v, w], .. }: &Cuboid<Wide<S>>,
    Vector([a, b, c]): Wide3<S>,
) -> [Row; 6] {
    let (scaled, mut rows) = ([*u * a, *v * b, *w * c], [Row::default(); 6]);
    for (row, [i, j]) in rows.iter_mut().zip([[0, 0], [1, 1], [2, 2], [0, 1], [1, 2], [2, 0]]) {
        *row = (scaled[0].0[i] * u.0[j] + scaled[1].0[i] * v.0[j] + scaled[2].0[i] * w.0[j]).into();
    }
    rows
}

/// Moves each impulse to the nearest of `corners`, and turns the friction into the frame of `normal`.
#[inline(always)]
fn pass_on<S: Simd>(batch: &mut Batch, corners: &Corners<Wide<S>>, normal: Wide3<S>) {
    let simd = normal.0[0].simd;
    let (zero, one, far) = (Wide::splat(simd, 0.0), Wide::splat(simd, 1.0), Wide::splat(simd, FAR));
    let (old_normal, old_tangent) =
        (Vector::load(simd, &batch.normal), Vector::load(simd, &batch.tangent));
    let kept = old_normal.dot(normal).if_below(
        one.constant(SAME_WAY),
        zero,
        corners.gaps[0].if_below(far, one, zero),
    );

    let mut loads = [zero; POINTS];
    for (point, load) in batch.points.iter().zip(&batch.normal_impulse) {
        let (mut distances, mut left) = ([far; POINTS], wide(simd, load) * kept);
        for ((distance, &corner), gap) in
            distances.iter_mut().zip(&corners.points).zip(corners.gaps)
        {
            let between = corner - Vector::load(simd, point);
            *distance = gap.if_below(far, between.dot(between), far);
        }
        let least = distances[0].at_most(distances[1]).at_most(distances[2].at_most(distances[3]));
        for (load, distance) in loads.iter_mut().zip(distances) {
            let taken = least.if_below(distance, zero, left);
            (*load, left) = (*load + taken, left - taken);
        }
    }
    for (row, load) in batch.normal_impulse.iter_mut().zip(loads) {
        *row = load.into();
    }

    let ([along, across, twist], tangent) =
        ((Vector::load(simd, &batch.friction) * kept).0, tangent_to(normal));
    let friction = old_tangent * along + old_normal.cross(old_tangent) * across;
    batch.friction =
        Vector([friction.dot(tangent), friction.dot(normal.cross(tangent)), twist]).rows();
    (batch.normal, batch.tangent) = (normal.rows(), tangent.rows());
}

#[inline(always)]
fn tangent_to<R: Real>(Vector([x, y, z]): Vector<R>) -> Vector<R> {
    let zero = x.constant(0.0);
    let across = Vector::if_below(
        x.magnitude(),
        z.magnitude(),
        Vector([zero, z, -y]),
        Vector([y, -x, zero]),
    );
    across * (x.constant(1.0) / across.dot(across).root())
}
