//! Two edges or round sides that lie along each other.

use glam::DVec3;
use phys_core::tolerance;

use super::patch::Patches;
use crate::convex::{Convex, Nearest};

/// Edges with a smaller sine between them may come to lie along each other.
pub(super) const ALONGSIDE: f64 = 0.3;

/// A face whose edge is flat to a round side that dips no further below it.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub(super) normal: DVec3,
    pub(super) dip: f64,
}

/// The two ends of the stretch where the foremost ridges along `normal` lie beside each other, if they do.
pub(super) fn ends(
    shapes: &[Convex; 2],
    patches: &[Patches; 2],
    normal: DVec3,
    level: Option<Level>,
) -> Option<[Nearest; 2]> {
    // The stretch is cut square to a cylinder, whose side ends there.
    let (side, sign) = if shapes[1].cylinder().is_some() { (1, -1.0) } else { (0, 1.0) };
    let direction = normal * sign;
    let (ours, radius) = patches[side].ridge(&shapes[side], direction)?;
    let (theirs, other_radius) = patches[1 - side].ridge(&shapes[1 - side], -direction)?;
    let sine =
        if shapes[1 - side].cylinder().is_some() { tolerance::SEAM_SLOPE } else { ALONGSIDE };
    let (square, radii) = (ours.run.length_squared(), radius + other_radius);
    if ours.run.cross(theirs.run).length_squared()
        >= sine * sine * square * theirs.run.length_squared()
    {
        return None;
    }
    let share = |point: DVec3| (point - ours.start).dot(ours.run) / square;
    let beside =
        theirs.cut(theirs.cut(0.0..1.0, |point| -share(point)), |point| share(point) - 1.0);
    let at = |end: DVec3| {
        let start = ours.at(share(end));
        let (offset, height) = (end - start, (end - start).dot(direction));
        let dips_little =
            |face: &Level| offset.length() - offset.dot(face.normal * sign) <= face.dip;
        let own = if radii == 0.0 {
            // Sharp edges part as fast as they move aside.
            Nearest {
                point: start,
                normal: direction,
                gap: height + offset.distance(direction * height),
            }
        } else if height <= 0.5 * radii {
            Nearest { point: start, normal: direction, gap: f64::INFINITY }
        } else if let Some(face) = level.filter(dips_little) {
            let normal = face.normal * sign;
            let under_axis = if radius > 0.0 {
                start + normal * radius
            } else {
                end - normal * offset.dot(normal)
            };
            Nearest { point: under_axis, normal, gap: offset.dot(normal) - radii }
        } else {
            Nearest {
                point: start + offset.normalize() * radius,
                normal: offset.normalize(),
                gap: offset.length() - radii,
            }
        };
        if side == 0 { own } else { own.reversed() }
    };
    (!beside.is_empty()).then(|| [beside.start, beside.end].map(|own| at(theirs.at(own))))
}
