//! Where two boxes bear on each other, in each lane and with no branch.
//!
//! One box's face is the *base*. The other's, seen from it, is a parallelogram. Their overlap has
//! its corners among twelve points: the ends of the parallelogram's sides, cut to the base, and
//! the base's own corners.

use phys_core::tolerance;
use phys_lanes::{Real, Vector};

use super::axis::{Axis, Cuboid, numbered};
use crate::pairs::POINTS;
use crate::solver::manifold::{
    batch::FAR,
    reduce::{FAVOURED_SLOPE, LEAST_SPREAD},
};

/// Points are kept up to this share of the thickness away. It can be generous, as the pair has a
/// lane in any case.
pub(super) const REACH: f64 = 0.08;

const CANDIDATES: usize = 12;

/// Keeps a division by the run of a side that is parallel to the base's finite.
const LEAST_RUN: f32 = 1e-12;

pub(super) struct Corners<R> {
    /// On the second box, from its centre.
    pub(super) points: [Vector<R>; POINTS],
    /// [`FAR`] for a point that is not in use.
    pub(super) gaps: [R; POINTS],
}

/// `offset` runs from the first centre to the second.
#[inline(always)]
pub(super) fn find<R: Real>(
    boxes: &[Cuboid<R>; 2],
    offset: Vector<R>,
    axis: &Axis<R>,
) -> Corners<R> {
    let (zero, far) = (axis.gap.constant(0.0), axis.gap.constant(FAR));
    let thickness = boxes[0].thickness().at_most(boxes[1].thickness());
    let reach = thickness * zero.constant(REACH as f32);
    let mut corners = on_faces(boxes, offset, axis.normal, thickness);

    let (point, gap) = on_edges(boxes, offset, axis);
    let gap = zero.if_below(axis.crossing, gap.if_below(reach, gap, far), far);
    corners.points[0] = Vector::if_below(
        corners.gaps[0],
        far,
        corners.points[0],
        Vector::if_below(gap, far, point, corners.points[0]),
    );
    corners.gaps[0] = corners.gaps[0].if_below(far, corners.gaps[0], gap);

    let slop = thickness * zero.constant(-tolerance::SLOP as f32);
    for (point, gap) in corners.points.iter_mut().zip(&mut corners.gaps) {
        *gap = axis.gap.if_below(reach, slop.if_below(axis.rim_gap, far, *gap), far);
        *point = Vector::if_below(*gap, far, *point, Vector([zero; 3]));
    }
    corners
}

#[inline(always)]
fn on_faces<R: Real>(
    [a, b]: &[Cuboid<R>; 2],
    offset: Vector<R>,
    normal: Vector<R>,
    thickness: R,
) -> Corners<R> {
    let (zero, one, far) =
        (thickness.constant(0.0), thickness.constant(1.0), thickness.constant(FAR));
    let ((first, first_cosine), (second, second_cosine)) =
        (facing(a, normal), facing(b, normal * -one));
    let (base, top) = (
        either(first_cosine, second_cosine, &second, &first),
        either(first_cosine, second_cosine, &first, &second),
    );
    let (cosine, on_top) =
        (first_cosine.at_least(second_cosine), first_cosine.if_below(second_cosine, zero, one));
    let origin = base.axes[2] * base.half[2] - offset * on_top;
    let centre = base.local(top.axes[2] * top.half[2] - offset * (one - on_top) - origin);
    let sides = [base.local(top.axes[0] * top.half[0]), base.local(top.axes[1] * top.half[1])];

    let mut candidates = overlap(centre, sides, [base.half[0], base.half[1]]);
    let flat = zero.constant(tolerance::NEARLY_FLAT as f32);
    let highest = flat.if_below(cosine, thickness * zero.constant(REACH as f32) / cosine, -far);
    for Vector([_, _, height]) in &mut candidates {
        *height = height.if_below(highest, *height, far);
    }
    let [x, y, z] = FAVOURED_SLOPE.as_vec3().to_array();
    let slope = base.local(Vector([zero.constant(x), zero.constant(y), zero.constant(z)]));
    let mut corners =
        Corners { points: widest(&candidates, slope, thickness), gaps: [far; POINTS] };
    for (point, gap) in corners.points.iter_mut().zip(&mut corners.gaps) {
        let [x, y, height] = point.0;
        *gap = height.if_below(far, height * cosine, far);
        *point = origin + base.world(Vector([x, y, height * on_top]));
    }
    corners
}

/// The same box, with its last axis out of the face that looks along `direction`; and their cosine.
#[inline(always)]
fn facing<R: Real>(cuboid: &Cuboid<R>, direction: Vector<R>) -> (Cuboid<R>, R) {
    let (Cuboid { axes: [u, v, w], half: [p, q, r] }, [x, y, z]) =
        (*cuboid, cuboid.local(direction).0);
    let (x, y, z) = (x.magnitude(), y.magnitude(), z.magnitude());
    let turned = either(
        x,
        y,
        &Cuboid { axes: [w, u, v], half: [r, p, q] },
        &Cuboid { axes: [v, w, u], half: [q, r, p] },
    );
    let mut turned = either(x.at_least(y), z, cuboid, &turned);
    turned.axes[2] = turned.axes[2] * x.constant(1.0).signed_as(turned.axes[2].dot(direction));
    (turned, x.at_least(y).at_least(z))
}

#[inline(always)]
fn either<R: Real>(value: R, bound: R, below: &Cuboid<R>, otherwise: &Cuboid<R>) -> Cuboid<R> {
    let mut chosen = *below;
    for axis in 0..3 {
        chosen.axes[axis] = Vector::if_below(value, bound, below.axes[axis], otherwise.axes[axis]);
        chosen.half[axis] = value.if_below(bound, below.half[axis], otherwise.half[axis]);
    }
    chosen
}

/// The twelve points, in the base's frame. One that is not on the overlap has the height [`FAR`].
#[inline(always)]
fn overlap<R: Real>(
    centre: Vector<R>,
    [u, v]: [Vector<R>; 2],
    half: [R; 2],
) -> [Vector<R>; CANDIDATES] {
    let (one, far) = (half[0].constant(1.0), half[0].constant(FAR));
    // Sides that lie exactly over the base's must not be lost to rounding.
    let spare = (half[0] + half[1]) * one.constant(4.0 * tolerance::SINGLE_ROUNDING as f32);
    let mut points = [centre; CANDIDATES];
    for (pair, (along, across)) in [(u, v), (v, u)].into_iter().enumerate() {
        let mut per_run = half;
        for (axis, per_run) in per_run.iter_mut().enumerate() {
            let run = along.0[axis];
            *per_run =
                one.signed_as(run) / run.magnitude().at_least(half[axis] * one.constant(LEAST_RUN));
        }
        for (side, middle) in [centre + across, centre - across].into_iter().enumerate() {
            let (mut from, mut to) = (-one, one);
            for axis in 0..2 {
                let limit = (half[axis] + spare).signed_as(per_run[axis]);
                from = from.at_least((-limit - middle.0[axis]) * per_run[axis]);
                to = to.at_most((limit - middle.0[axis]) * per_run[axis]);
            }
            for (end, share) in [from.at_most(one), to.at_least(-one)].into_iter().enumerate() {
                let Vector([x, y, height]) = middle + along * share;
                points[4 * pair + 2 * side + end] = Vector([x, y, from.if_below(to, height, far)]);
            }
        }
    }
    let ([ux, uy, uz], [vx, vy, vz]) = (u.0, v.0);
    let per_area = one / (ux * vy - uy * vx);
    let corners =
        [[half[0], half[1]], [-half[0], half[1]], [-half[0], -half[1]], [half[0], -half[1]]];
    for (point, [x, y]) in points[8..].iter_mut().zip(corners) {
        let (dx, dy) = (x - centre.0[0], y - centre.0[1]);
        let (s, t) = ((dx * vy - dy * vx) * per_area, (ux * dy - uy * dx) * per_area);
        let height = centre.0[2] + uz * s + vz * t;
        *point = Vector([x, y, s.magnitude().at_least(t.magnitude()).if_below(one, height, far)]);
    }
    points
}

/// The deepest point, the furthest from it, and the two that add most to the area.
#[inline(always)]
fn widest<R: Real>(
    candidates: &[Vector<R>; CANDIDATES],
    slope: Vector<R>,
    size: R,
) -> [Vector<R>; POINTS] {
    let (far, least) = (size.constant(FAR), size * size.constant(LEAST_SPREAD as f32));
    let mut merits = [far; CANDIDATES];
    for (merit, &Vector([x, y, height])) in merits.iter_mut().zip(candidates) {
        *merit = x * slope.0[0] + y * slope.0[1] - height;
    }
    let first = best(candidates, &merits, -far);

    for (merit, &point) in merits.iter_mut().zip(candidates) {
        let [x, y, _] = (point - first).0;
        *merit = x * x + y * y;
    }
    let second = best(candidates, &merits, least * least);

    let (mut areas, [x, y, _]) = (merits, (second - first).0);
    let least = least * (x * x + y * y).root().at_least(size);
    for ((merit, area), &point) in merits.iter_mut().zip(&mut areas).zip(candidates) {
        *area = twice_area(first, second, point);
        *merit = area.magnitude();
    }
    let third = best(candidates, &merits, least);

    let outwards = -size.constant(1.0).signed_as(twice_area(first, second, third));
    for ((merit, area), &point) in merits.iter_mut().zip(areas).zip(candidates) {
        let beyond = [area, twice_area(second, third, point), twice_area(third, first, point)];
        *merit =
            (beyond[0] * outwards).at_least(beyond[1] * outwards).at_least(beyond[2] * outwards);
    }
    [first, second, third, best(candidates, &merits, third.0[2].if_below(far, least, far))]
}

/// The candidate of greatest merit above `least`. If there is none, the height is [`FAR`].
#[inline(always)]
fn best<R: Real>(
    candidates: &[Vector<R>; CANDIDATES],
    merits: &[R; CANDIDATES],
    least: R,
) -> Vector<R> {
    let (zero, far) = (least.constant(0.0), least.constant(FAR));
    let (mut best, mut greatest) = (Vector([zero, zero, far]), least);
    for (&point, &merit) in candidates.iter().zip(merits) {
        let merit = point.0[2].if_below(far, merit, least);
        best = Vector::if_below(greatest, merit, point, best);
        greatest = greatest.at_least(merit);
    }
    best
}

#[inline(always)]
fn twice_area<R: Real>(from: Vector<R>, to: Vector<R>, point: Vector<R>) -> R {
    (to - from).cross(point - from).0[2]
}

/// The point of the second box's crossing edge that is nearest to the first's, and its gap.
#[inline(always)]
fn on_edges<R: Real>([a, b]: &[Cuboid<R>; 2], offset: Vector<R>, axis: &Axis<R>) -> (Vector<R>, R) {
    let (zero, one) = (axis.gap.constant(0.0), axis.gap.constant(1.0));
    let ((ours, our_half), (theirs, their_half)) =
        (numbered(a, axis.edges[0]), numbered(b, axis.edges[1]));
    let middle = leading_edge(b, theirs, axis.normal * -one);
    let between = middle + offset - leading_edge(a, ours, axis.normal);
    let (cosine, along, back) = (ours.dot(theirs), ours.dot(between), theirs.dot(between));
    let s = within((along - cosine * back) / (one - cosine * cosine), our_half);
    let t = within(cosine * s - back, their_half);
    let s = within(along + cosine * t, our_half);
    let apart = between + theirs * t - ours * s;
    (middle + theirs * t, zero.if_below(axis.gap, apart.dot(apart).root(), axis.gap))
}

/// The middle of the edge that runs `along` and reaches furthest in `direction`.
#[inline(always)]
fn leading_edge<R: Real>(cuboid: &Cuboid<R>, along: Vector<R>, direction: Vector<R>) -> Vector<R> {
    let ([x, y, z], [p, q, r]) = (cuboid.local(direction).0, cuboid.half);
    let corner = cuboid.world(Vector([p.signed_as(x), q.signed_as(y), r.signed_as(z)]));
    corner - along * corner.dot(along)
}

#[inline(always)]
fn within<R: Real>(value: R, half: R) -> R {
    value.at_least(-half).at_most(half)
}
