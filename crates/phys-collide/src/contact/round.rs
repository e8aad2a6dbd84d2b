//! A sphere or a capsule, and anything else.
//!
//! A capsule touches as up to three of the spheres along its axis: the nearest, and one at each
//! end of the stretch that lies beside the other shape.

use std::ops::Range;

use glam::DVec3;
use phys_core::{laws::COINCIDENT_NORMAL, tolerance};

use super::{Manifold, Separation, segment::Segment};
use crate::{Placed, Proximity, Triangle};

/// The shares of the axis that may touch, with no two alike.
fn beads(nearest: f64, beside: Range<f64>) -> impl Iterator<Item = f64> {
    let ends = (!beside.is_empty()).then_some([beside.start, beside.end]).into_iter().flatten();
    std::iter::once(nearest)
        .chain(ends.filter(move |end| (end - nearest).abs() > tolerance::TOUCHING))
}

/// The shares of `axis` that lie level with any of `points`.
fn level_with<const N: usize>(axis: &Segment, points: [DVec3; N]) -> Range<f64> {
    let shares = points.map(|point| axis.nearest(point));
    shares.into_iter().fold(1.0, f64::min)..shares.into_iter().fold(0.0, f64::max)
}

pub(super) fn with_primitive(manifold: &mut Manifold, other: &Placed, body: &Placed) -> Separation {
    let (shape, radius) = (&other.shape, body.shape.rounding);
    let half_axis = other.along_axes(body.axes.y_axis * body.shape.core.y);
    let axis = Segment::about(other.local(body.position), half_axis);
    let nearest = if half_axis == DVec3::ZERO { 0.0 } else { axis.nearest_to_box(shape.core) };
    let closest = shape.proximity(axis.at(nearest));
    let crosses = closest.distance + shape.rounding <= tolerance::TOUCHING * radius;
    if crosses && half_axis != DVec3::ZERO {
        return impaled(manifold, other, &axis, nearest, radius);
    }
    let mut separation =
        Separation { normal: other.axes * closest.normal, gap: closest.distance - radius };
    if separation.gap > manifold.margin {
        return separation;
    }

    let beside = if shape.is_box() {
        let slopes = closest.normal.abs();
        let (face, flattest) = (slopes.max_position(), slopes.min_position());
        let along_edge = axis.cut_to_slab(0.0..1.0, shape.core, flattest);
        let over_face = axis.cut_to_slab(along_edge.clone(), shape.core, (3 - face - flattest) % 3);
        if over_face.is_empty() { along_edge } else { over_face }
    } else {
        level_with(&axis, [-shape.core, shape.core])
    };
    for share in beads(nearest, if half_axis == DVec3::ZERO { 0.0..0.0 } else { beside }) {
        let centre = axis.at(share);
        let Proximity { mut normal, distance } = shape.proximity(centre);
        let face = normal.abs().max_position();
        // The rim of a box is flat to a body that barely dips below the face.
        if shape.is_box() && radius * (1.0 - normal[face].abs()) < manifold.slop * RIM_SHARE {
            normal = DVec3::AXES[face] * normal[face].signum();
        }
        if share == nearest && normal != closest.normal {
            separation = Separation { normal: other.axes * normal, ..separation };
        }
        manifold.add(
            other.world(centre - normal * distance),
            other.axes * normal,
            distance - radius,
        );
    }
    separation
}

/// A ball's rim is wide for its depth, so it gets only this share of the graze.
pub(super) const RIM_SHARE: f64 = 0.25;

/// For an axis that passes through the other's core, where nearest points give no direction.
fn impaled(
    manifold: &mut Manifold,
    other: &Placed,
    axis: &Segment,
    nearest: f64,
    radius: f64,
) -> Separation {
    let (core, middle) = (other.shape.core, axis.at(0.5));
    let across = DVec3::AXES.map(|edge| edge.cross(axis.run).try_normalize());
    let directions = DVec3::AXES.into_iter().chain(across.into_iter().flatten());
    let gap_along = |normal: DVec3| {
        middle.dot(normal).abs() - normal.abs().dot(core) - 0.5 * axis.run.dot(normal).abs()
    };
    let best =
        directions.reduce(|best, next| if gap_along(next) > gap_along(best) { next } else { best });
    let best = best.unwrap_or(COINCIDENT_NORMAL);
    let normal = best * middle.dot(best).signum();
    let surface = normal.abs().dot(core) + other.shape.rounding;

    let sides = (0..3).filter(|&side| normal[side] == 0.0 && core[side] > 0.0);
    let beside = sides.fold(0.0..1.0, |shares, side| axis.cut_to_slab(shares, core, side));
    let is_face = normal.abs().max_element() == 1.0 && !beside.is_empty();
    let shares = if is_face { beads(beside.start, beside) } else { beads(nearest, 0.0..0.0) };
    for centre in shares.map(|share| axis.at(share)) {
        let height = centre.dot(normal) - surface;
        manifold.add(other.world(centre - normal * height), other.axes * normal, height - radius);
    }
    Separation { normal: other.axes * normal, gap: gap_along(best) - other.shape.rounding - radius }
}

pub(super) fn with_triangle(
    manifold: &mut Manifold,
    triangle: &Triangle,
    body: &Placed,
) -> Separation {
    let (facing, radius) = (triangle.facing(body.position), body.shape.rounding);
    let height = |point: DVec3| (point - triangle.corners()[0]).dot(facing);
    let flat = Separation { normal: facing, gap: height(body.position) - body.extent(facing) };
    if flat.gap > manifold.margin {
        return flat;
    }
    let axis = Segment::about(body.position, body.axes.y_axis * body.shape.core.y);
    let over_face = triangle.edges().into_iter().fold(0.0..1.0, |shares, [from, to]| {
        let outwards = (to - from).cross(triangle.normal());
        axis.cut(shares, |point| (point - from).dot(outwards))
    });
    let ends = [over_face.start, over_face.end];
    if !over_face.is_empty() && height(axis.at(ends[0])) * height(axis.at(ends[1])) <= 0.0 {
        for centre in beads(ends[0], over_face).map(|share| axis.at(share)) {
            manifold.add(centre - facing * height(centre), facing, height(centre) - radius);
        }
        return flat;
    }

    let mut nearest = (0.0, triangle.proximity(axis.start));
    let mut beside = 0.0..0.0;
    if axis.run != DVec3::ZERO {
        let at_edges = triangle.edges().map(|edge| axis.nearest_to(&Segment::between(edge))[0]);
        for share in at_edges.into_iter().chain([1.0]) {
            let proximity = triangle.proximity(axis.at(share));
            if proximity.distance < nearest.1.distance {
                nearest = (share, proximity);
            }
        }
        beside =
            if over_face.is_empty() { level_with(&axis, triangle.corners()) } else { over_face };
    }
    let gap = nearest.1.distance - radius;
    if gap <= manifold.margin {
        for centre in beads(nearest.0, beside).map(|share| axis.at(share)) {
            let Proximity { normal, distance } = triangle.proximity(centre);
            manifold.add(centre - normal * distance, normal, distance - radius);
        }
    }
    let slides = flat.gap > -manifold.slop && gap <= manifold.margin && manifold.slop > 0.0;
    if slides { flat } else { Separation { normal: nearest.1.normal, gap } }
}
