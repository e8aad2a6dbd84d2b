//! Tells when one shape reaches only the edge of another, as a body that has sunk into one tile does with the next.

use glam::DVec3;

use crate::convex::{Convex, Core, Nearest};

/// An edge is sharp enough to catch on if its faces have a smaller cosine. For a body in front of
/// a triangle, it must be nearly square to that.
pub(super) const SHARP: f64 = 0.7;
pub(super) const SQUARE: f64 = 0.3;

/// Whether a face at their `deepest` point, which has less than this `cosine` with the normal, would part the two but for the `slop`.
pub(super) fn is_grazing(shapes: &[Convex; 2], deepest: Nearest, slop: f64, cosine: f64) -> bool {
    let grazes = |side: usize, Nearest { point, normal, .. }| {
        let (shape, other) = (&shapes[side], &shapes[1 - side]);
        any_face_at(shape, point, 2.0 * slop, |face| {
            face.dot(normal).abs() < cosine && shape.gap_along(other, face) > -slop
        })
    };
    slop > 0.0 && (grazes(0, deepest) || grazes(1, deepest.reversed()))
}

/// Whether `is_sought` accepts the normal of any face whose plane is within `reach` of `point`.
fn any_face_at(
    shape: &Convex,
    point: DVec3,
    reach: f64,
    is_sought: impl Fn(DVec3) -> bool,
) -> bool {
    let (point, mut is_found) = (shape.along_axes(point - shape.position), false);
    let mut ask = |normal: DVec3| is_found = is_found || is_sought(shape.axes * normal);
    match shape.core {
        Core::Hull(hull) => hull.for_each_face_behind(point, -reach, |face| ask(face.normal)),
        Core::Primitive(own) if own.rounding == 0.0 => {
            let radial = point.with_y(0.0).normalize_or(DVec3::X);
            let round = [radial, DVec3::Y];
            let axes = if own.is_cylinder { &round[..] } else { &DVec3::AXES[..] };
            for (axis, half) in axes.iter().zip(own.core.to_array()) {
                if axis.dot(point).abs() > half - reach {
                    ask(axis * axis.dot(point).signum());
                }
            }
        }
        _ => {}
    }
    is_found
}
