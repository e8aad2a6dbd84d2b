//! The axis that best separates two boxes, in each lane.

use phys_core::tolerance;
use phys_lanes::{Real, Vector};

/// A box about its own centre.
#[derive(Clone, Copy)]
pub(super) struct Cuboid<R> {
    pub(super) axes: [Vector<R>; 3],
    pub(super) half: [R; 3],
}

impl<R: Real> Cuboid<R> {
    /// Takes a unit quaternion, as its vector and its scalar.
    #[inline(always)]
    pub(super) fn new((Vector([x, y, z]), w): (Vector<R>, R), Vector(half): Vector<R>) -> Self {
        let (one, x2, y2, z2) = (w.constant(1.0), x + x, y + y, z + z);
        let axes = [
            Vector([one - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2]),
            Vector([x * y2 - w * z2, one - (x * x2 + z * z2), y * z2 + w * x2]),
            Vector([x * z2 + w * y2, y * z2 - w * x2, one - (x * x2 + y * y2)]),
        ];
        Self { axes, half }
    }

    /// A vector of the world, along the box's axes.
    #[inline(always)]
    pub(super) fn local(&self, vector: Vector<R>) -> Vector<R> {
        Vector([self.axes[0].dot(vector), self.axes[1].dot(vector), self.axes[2].dot(vector)])
    }

    #[inline(always)]
    pub(super) fn world(&self, Vector([x, y, z]): Vector<R>) -> Vector<R> {
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    #[inline(always)]
    pub(super) fn thickness(&self) -> R {
        self.half[0].at_most(self.half[1]).at_most(self.half[2])
    }
}

#[derive(Clone, Copy)]
pub(super) struct Axis<R> {
    /// From the first box to the second.
    pub(super) normal: Vector<R>,
    pub(super) gap: R,
    /// Above zero where the axis runs across an edge of each box.
    pub(super) crossing: R,
    /// For each box, the axis that such an edge runs along: 0, 1 or 2.
    pub(super) edges: [R; 2],
    /// The greater of each box's middle gap from its faces. Near zero, only an edge is reached.
    pub(super) rim_gap: R,
}

/// Tries all fifteen. `offset` runs from the first centre to the second.
#[inline(always)]
pub(super) fn separate<R: Real>([a, b]: &[Cuboid<R>; 2], offset: Vector<R>) -> Axis<R> {
    let zero = offset.0[0].constant(0.0);
    // Entry [j][i] is the cosine between axis j of the second box and axis i of the first.
    let cosines = [a.local(b.axes[0]).0, a.local(b.axes[1]).0, a.local(b.axes[2]).0];
    let mut spread = cosines;
    for entry in spread.as_flattened_mut() {
        *entry = entry.magnitude();
    }
    let centres = [a.local(offset).0, b.local(offset).0];
    let mut gaps = centres;
    for i in 0..3 {
        let across = Vector([spread[0][i], spread[1][i], spread[2][i]]);
        gaps[0][i] = centres[0][i].magnitude() - a.half[i] - across.dot(Vector(b.half));
        gaps[1][i] = centres[1][i].magnitude() - b.half[i] - Vector(spread[i]).dot(Vector(a.half));
    }
    let bias = a.thickness().at_most(b.thickness()) * zero.constant(tolerance::FACE_BIAS as f32);
    let (first, second) = (best_face(a, gaps[0]), best_face(b, gaps[1]));
    let face_gap = (first.0 + bias).if_below(second.0, second.0, first.0);
    let face = Vector::if_below(first.0 + bias, second.0, second.1, first.1);

    let (mut best, mut edges) = (face_gap + bias, [zero; 2]);
    for j in 0..3 {
        let (edge, next, last) = (cosines[j], (j + 1) % 3, (j + 2) % 3);
        let distances = Vector(edge).cross(Vector(centres[0])).0;
        for (i, distance) in distances.into_iter().enumerate() {
            let (u, v) = ((i + 1) % 3, (i + 2) % 3);
            let own = a.half[u] * spread[j][v] + a.half[v] * spread[j][u];
            let other = b.half[next] * spread[last][i] + b.half[last] * spread[next][i];
            let square = edge[u] * edge[u] + edge[v] * edge[v];
            let gap = (distance.magnitude() - own - other) / square.root();
            let gap = square.if_below(zero.constant(tolerance::SINGLE_PARALLEL), best, gap);
            edges[0] = best.if_below(gap, zero.constant(i as f32), edges[0]);
            edges[1] = best.if_below(gap, zero.constant(j as f32), edges[1]);
            best = best.at_least(gap);
        }
    }
    let crossing = best - (face_gap + bias);
    let across = numbered(a, edges[0]).0.cross(numbered(b, edges[1]).0);
    let across = across * (zero.constant(1.0) / across.dot(across).root());
    let normal = Vector::if_below(zero, crossing, across, face);
    Axis {
        normal: normal * zero.constant(1.0).signed_as(normal.dot(offset)),
        gap: zero.if_below(crossing, best, face_gap),
        crossing,
        edges,
        rim_gap: middle(gaps[0]).at_least(middle(gaps[1])),
    }
}

/// The axis of this number, and the half size along it.
#[inline(always)]
pub(super) fn numbered<R: Real>(cuboid: &Cuboid<R>, number: R) -> (Vector<R>, R) {
    let (Cuboid { axes, half }, low, high) = (cuboid, number.constant(0.5), number.constant(1.5));
    (
        Vector::if_below(number, low, axes[0], Vector::if_below(number, high, axes[1], axes[2])),
        number.if_below(low, half[0], number.if_below(high, half[1], half[2])),
    )
}

#[inline(always)]
fn best_face<R: Real>(cuboid: &Cuboid<R>, [x, y, z]: [R; 3]) -> (R, Vector<R>) {
    let (gap, axis) = (x.at_least(y), Vector::if_below(x, y, cuboid.axes[1], cuboid.axes[0]));
    (gap.at_least(z), Vector::if_below(gap, z, cuboid.axes[2], axis))
}

#[inline(always)]
fn middle<R: Real>([x, y, z]: [R; 3]) -> R {
    x.at_most(y).at_least(x.at_least(y).at_most(z))
}
