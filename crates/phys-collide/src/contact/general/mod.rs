//! A hull or a cylinder, and anything else.
//!
//! The nearest points of the two give the normal. The patches that face each other along it give the rest of the points.

mod buried;
mod clip;
mod graze;
mod hull_hull;
mod pair;
mod patch;
mod ridges;

use glam::DVec3;
use phys_core::tolerance;

pub(super) use self::{buried::leave_by_outside, pair::Workspace};
use self::{
    graze::{SHARP, SQUARE},
    hull_hull::{Finding, Reach},
    pair::{DEPTH, Pair},
    patch::rim,
    ridges::ALONGSIDE,
};
use super::{Manifold, Separation};
use crate::{
    Plane, Triangle,
    convex::{Convex, Core, Nearest},
};

pub(super) fn with_convex(manifold: &mut Manifold, piece: &Convex, body: &Convex) -> Separation {
    let Manifold { margin, slop, .. } = *manifold;
    let reach = Reach { margin, depth: DEPTH * margin, slop, sharp: SHARP, alongside: ALONGSIDE };
    match hull_hull::find(piece, body, &reach) {
        Some(Finding::Clear(separation)) => separation,
        Some(Finding::Point(Nearest { point, normal, gap })) => {
            manifold.add(point, normal, gap);
            Separation { normal, gap }
        }
        Some(Finding::Region { axis, is_on_face }) => {
            Pair::new(manifold, piece, body).find_along(manifold, axis, is_on_face)
        }
        None => Pair::new(manifold, piece, body).find(manifold),
    }
}

pub(super) fn with_triangle(
    manifold: &mut Manifold,
    triangle: &Triangle,
    body: &Convex,
) -> Separation {
    let pair = Pair::new(manifold, &Convex::triangle(triangle), body);
    let normal = triangle.facing(pair.origin);
    let flat = Separation { normal, gap: pair.shapes[0].gap_along(&pair.shapes[1], normal) };
    if flat.gap > manifold.margin {
        return flat;
    }
    // A body that is wholly in front of the triangle can meet only its face.
    if flat.gap <= -manifold.slop.max(tolerance::FACE_BIAS * pair.thickness) {
        return pair.find(manifold);
    }
    pair.over_face(manifold, normal);
    pair.drop_if_grazing(manifold, SQUARE);
    flat
}

/// Adds the contacts of the part of the body that lies over the triangle, along its normal.
pub(super) fn over_face(manifold: &mut Manifold, triangle: &Triangle, body: &Convex) {
    let pair = Pair::new(manifold, &Convex::triangle(triangle), body);
    pair.over_face(manifold, triangle.facing(pair.origin));
}

pub(super) fn with_plane(manifold: &mut Manifold, plane: &Plane, body: &Convex) -> Separation {
    let (normal, height) = (plane.normal(), plane.proximity(body.position).distance);
    let (origin, body) = (body.position, body.seen_from(body.position));
    let lowest = body.support(-normal);
    let (gap, margin, lean) = (height + lowest.dot(normal), manifold.margin, manifold.lean);
    let mut add = |corner: DVec3| {
        let rise = height + corner.dot(normal);
        manifold.add(origin + corner - normal * rise, normal, rise);
    };
    match body.core {
        _ if gap > margin => {}
        Core::Hull(hull) => {
            let floor = (height - margin).next_down();
            hull.for_each_beyond(body.along_axes(-normal), floor, |corner| add(body.world(corner)));
        }
        _ => {
            let (end, axis) = (rim(&body, -normal, lean), body.axes.y_axis);
            let far_end = end[0] - axis * (2.0 * end[0].dot(axis));
            end.into_iter().chain([far_end]).for_each(add);
        }
    }
    Separation { normal, gap }
}
