//! The parts of a convex shape that look along a direction, and so may touch what lies there.

use std::ops::Range;

use glam::DVec3;
use phys_lanes::Real;

use crate::{
    Hull,
    contact::{polygon::Polygon, segment::Segment},
    convex::{Convex, Core},
};

/// Faces of a hull whose normals have a greater cosine may lie on something together. The corners of
/// one side are seldom quite in a plane, once they have been rounded to a few digits.
const TOGETHER: f64 = 0.999;

/// Past this many, a hull is so finely cut that more would add nothing.
const MAX_PATCHES: usize = 12;

/// The end of a cylinder lies flat if it is tilted by less than the second of these, in radians. Its
/// points are then found as if its load had tilted it by the first.
pub(super) const LEAN: f64 = 3e-4;
const FLAT: f64 = 3e-3;

/// A flat face, a segment or a point of a shape.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    /// Outwards. It is zero for a segment or a point.
    pub(super) normal: DVec3,
    corners: Range<usize>,
    /// For the end of a cylinder. Its corners are then four points of the rim.
    pub(super) is_disc: bool,
}

/// Those of one shape. The first is the one that looks most nearly along the direction.
#[derive(Clone, Debug, Default)]
pub(super) struct Patches {
    all: Vec<Patch>,
    corners: Vec<DVec3>,
}

impl Patches {
    pub(super) fn all(&self) -> &[Patch] {
        &self.all
    }

    pub(super) fn first(&self) -> &Patch {
        &self.all[0]
    }

    #[inline]
    pub(super) fn corners(&self, patch: &Patch) -> &[DVec3] {
        &self.corners[patch.corners.clone()]
    }

    /// Finds those of `shape` along the unit vector `direction`, with every corner of a hull that is
    /// within `depth` of the foremost. `lean` is as in [`Manifold::lean`](crate::Manifold::lean).
    pub(super) fn find(
        &mut self,
        shape: &Convex,
        direction: DVec3,
        depth: f64,
        lean: Option<DVec3>,
    ) {
        self.all.clear();
        self.corners.clear();
        let (local, axis) = (shape.along_axes(direction), shape.axes.y_axis);
        match shape.core {
            Core::Hull(hull) => self.of_hull(shape, hull, local, depth),
            Core::Triangle(triangle) => {
                let normal = triangle.normal() * triangle.normal().dot(direction).signum();
                self.add(normal, triangle.corners().map(|corner| shape.world(corner)));
            }
            Core::Primitive(own) if own.is_box() => {
                let face = local.abs().max_position();
                let polygon = Polygon::face_of(shape.position, &shape.axes, own.core, direction);
                self.add(shape.axes.col(face) * local[face].signum(), polygon.corners());
            }
            Core::Primitive(own) if own.is_cylinder && local.y * local.y > 0.5 => {
                self.add(axis * local.y.signum(), rim(shape, direction, lean));
                self.all[0].is_disc = true;
            }
            Core::Primitive(own) => {
                let outwards = if own.is_cylinder { radial(shape, direction) } else { direction };
                let (middle, half) =
                    (shape.position + outwards * shape.radius(), axis * own.core.y);
                let ends = [middle + half, middle - half];
                self.add(
                    DVec3::ZERO,
                    ends.into_iter().take(if half == DVec3::ZERO { 1 } else { 2 }),
                );
            }
        }
    }

    fn of_hull(&mut self, shape: &Convex, hull: &Hull, local: DVec3, depth: f64) {
        let add_face = |patches: &mut Self, face| {
            let corners = hull.corners(face).map(|corner| shape.world(corner));
            patches.add(shape.axes * face.normal, corners);
        };
        let best = hull.face_towards(local);
        add_face(self, best);
        if hull.skeleton().is_none_or(|own| own.greatest_cosine > TOGETHER) {
            hull.for_each_face_towards(best.normal, TOGETHER, |face| {
                if !std::ptr::eq(face, best) && self.all.len() < MAX_PATCHES {
                    add_face(self, face);
                }
            });
        }
        // Beside a sharp edge, those faces need not hold the corners that are foremost.
        let top = hull.corners(best).map(|corner| corner.dot(local)).fold(f64::MIN, Real::at_least);
        let mut holds_all = true;
        hull.for_each_beyond(local, top - depth, |corner| {
            holds_all &= hull.corners(best).any(|own| own == corner)
        });
        if !holds_all {
            self.add_edges(shape, hull, local, depth);
        }
    }

    /// Adds a segment from the foremost corner to each within `depth` of it that no face has.
    fn add_edges(&mut self, shape: &Convex, hull: &Hull, local: DVec3, depth: f64) {
        let (tip, of_faces) = (hull.support(local), self.corners.len());
        let add_edge = |patches: &mut Self, corner: DVec3| {
            if !patches.corners[..of_faces].contains(&shape.world(corner)) {
                patches.add(DVec3::ZERO, [tip, corner].map(|end| shape.world(end)));
            }
        };
        add_edge(self, tip);
        hull.for_each_beyond(local, tip.dot(local) - depth, |corner| {
            if corner != tip && self.all.len() < MAX_PATCHES {
                add_edge(self, corner);
            }
        });
    }

    #[inline]
    fn add(&mut self, normal: DVec3, corners: impl IntoIterator<Item = DVec3>) {
        let first = self.corners.len();
        self.corners.extend(corners);
        self.all.push(Patch { normal, corners: first..self.corners.len(), is_disc: false });
    }

    /// The straight edge of `shape` that is foremost along `direction`, and the radius about it.
    pub(super) fn ridge(&self, shape: &Convex, direction: DVec3) -> Option<(Segment, f64)> {
        if self.first().is_disc || self.corners.len() == 1 {
            return None;
        }
        if let (Core::Primitive(own), true) = (shape.core, shape.radius() > 0.0) {
            return Some((
                Segment::about(shape.position, shape.axes.y_axis * own.core.y),
                shape.radius(),
            ));
        }
        let mut best = (f64::NEG_INFINITY, [DVec3::ZERO; 2]);
        for [from, to] in self.all.iter().flat_map(|patch| edges(self.corners(patch))) {
            let height = (from + to).dot(direction);
            if height > best.0 && from != to {
                best = (height, [from, to]);
            }
        }
        Some((Segment::between(best.1), 0.0))
    }
}

/// The start and the end of each edge of a polygon.
#[inline]
pub(super) fn edges(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    corners.last().into_iter().chain(corners).zip(corners).map(|(&from, &to)| [from, to])
}

/// The unit vector across a cylinder's axis that is nearest to `direction`.
fn radial(cylinder: &Convex, direction: DVec3) -> DVec3 {
    cylinder.axes * cylinder.along_axes(direction).with_y(0.0).normalize_or(DVec3::X)
}

/// Four points on the rim of the end of a cylinder that looks along `direction`, from the foremost on.
pub(super) fn rim(cylinder: &Convex, direction: DVec3, lean: Option<DVec3>) -> [DVec3; 4] {
    let ([radius, half], axis) = (cylinder.cylinder().unwrap_or_default(), cylinder.axes.y_axis);
    let centre = cylinder.position + axis * half.copysign(axis.dot(direction));
    let mut foremost = direction;
    if let Some(lean) = lean.filter(|_| axis.cross(direction).length_squared() < FLAT * FLAT) {
        // On level ground nothing leans it, and the points keep to the cylinder's own axes.
        let across = lean.normalize_or_zero().reject_from_normalized(direction)
            + cylinder.axes.x_axis * 0.01;
        foremost += across.normalize_or_zero() * LEAN;
    }
    let first = radial(cylinder, foremost) * radius;
    [first, axis.cross(first), -first, first.cross(axis)].map(|spoke| centre + spoke)
}
