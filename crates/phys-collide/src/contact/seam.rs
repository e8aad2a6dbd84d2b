//! Removes the contacts that only the joints between triangles give.
//!
//! A contact is real if the surface falls away from it on every side. If a neighbour rises past
//! its tangent plane, the body would meet that neighbour first. The test needs no shared vertices,
//! so it also works from one mesh to the next, and from a mesh to a plane.

use glam::DVec3;
use phys_core::tolerance;

use super::{
    Contact, Manifold, Piece, box_triangle, deepest, general,
    neighbours::{Bounds, Neighbours},
};
use crate::{Aabb, Ball, Triangle, convex::Convex};

/// On a fine mesh, a neighbour covers a face only if the cosine between their normals is below this.
/// One that faces the same way pushes the same way, and a smooth mesh then needs no search.
const COVER_COSINE: f64 = 0.7;

pub(super) fn smooth(manifold: &mut Manifold, pieces: &[Piece], body: &Convex) {
    let touched = std::mem::take(&mut manifold.touched);
    let mut neighbours = std::mem::take(&mut manifold.neighbours);
    let ball = body.bounds();
    neighbours.rebuild(touched.iter().map(|&piece| &pieces[piece]), ball.centre);
    let seams = Seams {
        pieces,
        touched: &touched,
        neighbours: &neighbours,
        body,
        ball,
        margin: manifold.margin,
        depth: (-manifold.clearance()).max(0.0),
    };
    if body.rounding() > 0.0 {
        manifold.contacts.retain(|contact| seams.is_real(contact));
    } else if touched.iter().any(|&piece| matches!(pieces[piece], Piece::Triangle(_))) {
        smooth_sharp(manifold, &seams);
    }
    manifold.touched = touched;
    manifold.neighbours = neighbours;
}

/// The points that a box, a hull or a cylinder has on one triangle stand or fall with the deepest. Those that fall are found again
/// along the triangle's own normal, or a deep corner on a fine mesh would have no contact at all.
fn smooth_sharp(manifold: &mut Manifold, seams: &Seams) {
    let (found, mut start) = (manifold.contacts.len(), 0);
    while start < found {
        let piece = manifold.contacts[start].piece;
        let rest = manifold.contacts[start..found].iter();
        let count = rest.take_while(|other| other.piece == piece).count();
        let (own, known) = (start..start + count, manifold.contacts.len());
        start = own.end;
        if seams.is_deepest_real(&manifold.contacts[own.clone()]) {
            manifold.contacts.extend_from_within(own);
        } else if let Piece::Triangle(triangle) = &seams.pieces[piece] {
            match seams.body.plain() {
                Some(cuboid) => box_triangle::over_face(manifold, triangle, &cuboid),
                None => general::over_face(manifold, triangle, seams.body),
            }
            manifold.label(known, piece);
            let again = &manifold.contacts[known..];
            let is_apart = manifold.clearances[piece].separation.gap > 0.0;
            let is_behind = is_apart && again.iter().any(|contact| contact.gap < 0.0);
            if is_behind || !seams.is_deepest_real(again) {
                manifold.contacts.truncate(known);
            }
        }
    }
    if seams.body.plain().is_none() {
        keep_deepest(manifold, found, seams);
    }
    manifold.contacts.drain(..found);
}

/// On a saddle, the lowest point of a rim or a corner along each triangle's normal may lie over another
/// triangle. If the contacts from `found` on have lost the overlap so, its deepest point pushes along its own triangle's normal.
fn keep_deepest(manifold: &mut Manifold, found: usize, seams: &Seams) {
    let (before, after) = manifold.contacts.split_at(found);
    let Some(&lost) = deepest(before).filter(|own| own.gap < -manifold.slop) else { return };
    let is_lost = deepest(after).is_none_or(|kept| kept.gap > 0.5 * lost.gap);
    if let (Piece::Triangle(triangle), true) = (&seams.pieces[lost.piece], is_lost) {
        let (normal, on_body) =
            (triangle.facing(seams.ball.centre), lost.point + lost.normal * lost.gap);
        let gap = (on_body - lost.point).dot(normal);
        manifold.contacts.push(Contact { point: on_body - normal * gap, normal, gap, ..lost });
    }
}

struct Seams<'a> {
    pieces: &'a [Piece],
    touched: &'a [usize],
    neighbours: &'a Neighbours,
    body: &'a Convex<'a>,
    ball: Ball,
    margin: f64,
    /// How far the body has sunk into any piece.
    depth: f64,
}

impl Seams<'_> {
    fn is_deepest_real(&self, contacts: &[Contact]) -> bool {
        deepest(contacts).is_some_and(|own| self.is_real(own))
    }

    fn is_real(&self, contact: &Contact) -> bool {
        let Piece::Triangle(own) = &self.pieces[contact.piece] else { return true };
        let slope =
            if self.body.rounding() == 0.0 { tolerance::SEAM_SLOPE } else { tolerance::TOUCHING };
        let on_face = contact.normal == own.normal() || contact.normal == -own.normal();
        let joined = tolerance::TOUCHING * self.ball.radius;
        let noise = tolerance::SOLID_IMPACT_GAP * self.ball.radius;
        let (reach, cosine) = if on_face { self.cover_limits(own) } else { (0.0, f64::INFINITY) };
        let reach = reach.max(joined);
        let may_hide = |Bounds { points, normals }: &Bounds| {
            let normal = contact.normal;
            // A plane's height is not a number, and passes.
            let is_below = (furthest(points, normal) - contact.point).dot(normal) <= noise;
            !is_below && furthest(normals, -normal).dot(normal) < cosine
        };
        !self.neighbours.any(&Ball::new(contact.point, reach), may_hide, |index| {
            let neighbour = &self.pieces[self.touched[index]];
            // A wall rises from a floor, and is real. The far side of a cliff hangs below its top.
            rises(neighbour, contact, slope, noise)
                && (!on_face || self.covers(neighbour, own, contact.normal, cosine, joined))
                && neighbour.proximity(contact.point).distance <= reach
        })
    }

    /// How near a neighbour must be to cover a contact on the face of `own`, and the greatest cosine
    /// between their normals.
    ///
    /// A fine mesh has many triangles within the margin. But a body reaches a covered face only by
    /// sinking through the cover, so few of them need be asked.
    fn cover_limits(&self, own: &Triangle) -> (f64, f64) {
        let squares = own.edges().map(|[from, to]| from.distance_squared(to));
        let shortest_edge = DVec3::from_array(squares).min_element().sqrt();
        if shortest_edge >= self.margin {
            return (self.margin, f64::INFINITY);
        }
        (self.margin.min(2.0 * self.depth + shortest_edge), COVER_COSINE)
    }

    /// Whether all of `own` lies on or behind the plane of `neighbour`, as the body sees it, and
    /// that plane is turned from `facing` to below this `cosine`.
    fn covers(
        &self,
        neighbour: &Piece,
        own: &Triangle,
        facing: DVec3,
        cosine: f64,
        slack: f64,
    ) -> bool {
        let (point, normal) = match neighbour {
            Piece::Triangle(triangle) => (triangle.corners()[0], triangle.facing(self.ball.centre)),
            Piece::Plane(plane) => (plane.point(), plane.normal()),
            Piece::Primitive(_) => return false,
        };
        normal.dot(facing) < cosine
            && own.corners().iter().all(|&corner| (corner - point).dot(normal) <= slack)
    }
}

/// The corner of `aabb` that is furthest along `direction`.
#[inline]
fn furthest(aabb: &Aabb, direction: DVec3) -> DVec3 {
    DVec3::select(direction.cmpgt(DVec3::ZERO), aabb.max, aabb.min)
}

/// Whether any of `piece` lies in front of the contact's tangent plane, at more than this slope.
#[inline]
fn rises(piece: &Piece, contact: &Contact, slope: f64, noise: f64) -> bool {
    match piece {
        Piece::Triangle(triangle) => triangle.corners().into_iter().any(|corner| {
            let offset = corner - contact.point;
            let height = offset.dot(contact.normal) - noise;
            height > 0.0 && height * height > slope * slope * offset.length_squared()
        }),
        Piece::Plane(plane) => plane.normal().cross(contact.normal).length() > slope,
        Piece::Primitive(_) => false,
    }
}
