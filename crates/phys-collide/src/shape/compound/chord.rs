//! Where a line runs inside a convex shape.

use glam::DVec3;

use super::rays::Line;
use crate::{
    aabb::Aabb,
    shape::{
        hull::Hull,
        primitive::{Form, Primitive},
        solid::{PlacedSolid, SolidShape},
    },
};

/// The parameters at which a line enters and leaves.
pub(super) type Chord = [f64; 2];

const ENDLESS: Chord = [f64::NEG_INFINITY, f64::INFINITY];

/// `None` if the line misses, or `part` is not convex.
pub(super) fn through(part: &PlacedSolid, line: &Line) -> Option<Chord> {
    let direction = part.axes.transpose_mul_vec3(line.direction);
    let line = Line { origin: part.local(line.origin), direction };
    match part.shape {
        SolidShape::Primitive(shape) => through_primitive(shape, &line),
        SolidShape::Hull(hull) => through_hull(hull, &line),
        SolidShape::Compound(_) => None,
    }
}

/// What two chords of one line have in common.
pub(super) fn common(a: Chord, b: Chord) -> Option<Chord> {
    let (enter, leave) = (a[0].max(b[0]), a[1].min(b[1]));
    (enter < leave).then_some([enter, leave])
}

fn through_primitive(shape: &Primitive, line: &Line) -> Option<Chord> {
    let through_tube = |radius: f64| {
        let flat = Line { origin: line.origin.with_y(0.0), direction: line.direction.with_y(0.0) };
        through_ball(DVec3::ZERO, radius, &flat)
    };
    let slab = || through_box(&Aabb::around(DVec3::ZERO, DVec3::MAX.with_y(shape.core.y)), line);
    match shape.form() {
        Form::Sphere { radius } => through_ball(DVec3::ZERO, radius, line),
        Form::Cuboid { .. } => through_box(&Aabb::around(DVec3::ZERO, shape.core), line),
        Form::Cylinder { radius, .. } => common(through_tube(radius)?, slab()?),
        Form::Capsule { radius, .. } => {
            let tube = through_tube(radius)?;
            let middle = slab().and_then(|slab| common(tube, slab));
            let caps = [shape.core, -shape.core].map(|end| through_ball(end, radius, line));
            caps.into_iter()
                .chain([middle])
                .flatten()
                .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        }
    }
}

fn through_ball(centre: DVec3, radius: f64, line: &Line) -> Option<Chord> {
    let (offset, square) = (line.origin - centre, line.direction.length_squared());
    if square == 0.0 {
        return (offset.length() < radius).then_some(ENDLESS);
    }
    // From the nearest point, since the usual discriminant cancels for a small ball far away.
    let nearest = -offset.dot(line.direction) / square;
    let room = radius * radius - (offset + line.direction * nearest).length_squared();
    (room > 0.0).then(|| (room / square).sqrt()).map(|half| [nearest - half, nearest + half])
}

/// A line through a box of no thickness has a chord of no length.
pub(super) fn through_box(aabb: &Aabb, line: &Line) -> Option<Chord> {
    let [low, high] = [aabb.min, aabb.max].map(|corner| (corner - line.origin) / line.direction);
    let (enter, leave) = (low.min(high).max_element(), low.max(high).min_element());
    (enter <= leave).then_some([enter, leave])
}

fn through_hull(hull: &Hull, line: &Line) -> Option<Chord> {
    let bounds = hull.bounds();
    let around = through_ball(bounds.centre, bounds.radius, line)?;
    hull.planes().iter().try_fold(around, |chord, face| {
        let depth = face.offset - face.normal.dot(line.origin);
        let rate = face.normal.dot(line.direction);
        if rate == 0.0 {
            return (depth > 0.0).then_some(chord);
        }
        let crossing = depth / rate;
        common(chord, if rate > 0.0 { [ENDLESS[0], crossing] } else { [crossing, ENDLESS[1]] })
    })
}
