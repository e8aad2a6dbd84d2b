//! Removes the contacts that only the joints between triangles give.
//!
//! A contact is real if the surface falls away from it on every side. If a neighbour rises past
//! its tangent plane, the body would meet that neighbour first. The test needs no shared vertices,
//! so it also works from one mesh to the next, and from a mesh to a plane.

use glam::DVec3;
use phys_core::tolerance;

use super::{Contact, Manifold, Piece, box_triangle};
use crate::{Placed, Triangle};

pub(super) fn smooth(manifold: &mut Manifold, pieces: &[Piece], body: &Placed) {
    let touched = std::mem::take(&mut manifold.touched);
    let seams = Seams { pieces, touched: &touched, body, margin: manifold.margin };
    if !body.shape.is_box() {
        manifold.contacts.retain(|contact| seams.is_real(contact));
    } else if touched.iter().any(|&piece| matches!(pieces[piece], Piece::Triangle(_))) {
        smooth_box(manifold, &seams);
    }
    manifold.touched = touched;
}

/// A box's points on one triangle stand or fall with the deepest. Those that fall are found again
/// along the triangle's own normal, or a deep corner on a fine mesh would have no contact at all.
fn smooth_box(manifold: &mut Manifold, seams: &Seams) {
    let (found, mut start) = (manifold.contacts.len(), 0);
    while start < found {
        let piece = manifold.contacts[start].piece;
        let count = manifold.contacts[start..found].partition_point(|other| other.piece == piece);
        let (own, known) = (start..start + count, manifold.contacts.len());
        start = own.end;
        if seams.is_deepest_real(&manifold.contacts[own.clone()]) {
            manifold.contacts.extend_from_within(own);
        } else if let Piece::Triangle(triangle) = &seams.pieces[piece] {
            box_triangle::over_face(manifold, triangle, seams.body);
            manifold.label(known, piece);
            let again = &manifold.contacts[known..];
            let is_apart = manifold.separations[piece].gap > 0.0;
            let is_behind = is_apart && again.iter().any(|contact| contact.gap < 0.0);
            if is_behind || !seams.is_deepest_real(again) {
                manifold.contacts.truncate(known);
            }
        }
    }
    manifold.contacts.drain(..found);
}

struct Seams<'a> {
    pieces: &'a [Piece],
    touched: &'a [usize],
    body: &'a Placed,
    margin: f64,
}

impl Seams<'_> {
    fn is_deepest_real(&self, contacts: &[Contact]) -> bool {
        contacts
            .iter()
            .min_by(|a, b| a.gap.total_cmp(&b.gap))
            .is_some_and(|deepest| self.is_real(deepest))
    }

    fn is_real(&self, contact: &Contact) -> bool {
        let Piece::Triangle(own) = &self.pieces[contact.piece] else { return true };
        let shape = &self.body.shape;
        let slope = if shape.is_box() { tolerance::SEAM_SLOPE } else { tolerance::TOUCHING };
        let on_face = contact.normal == own.normal() || contact.normal == -own.normal();
        let joined = tolerance::TOUCHING * shape.outer_radius();
        let noise = tolerance::SOLID_IMPACT_GAP * shape.outer_radius();
        !self.touched.iter().any(|&piece| {
            let neighbour = &self.pieces[piece];
            if on_face {
                // A wall rises from a floor, and is real. The far side of a cliff hangs below its top.
                rises(neighbour, contact, slope, noise)
                    && self.covers(neighbour, own, joined)
                    && distance(neighbour, contact.point) <= self.margin.max(joined)
            } else {
                rises(neighbour, contact, slope, noise)
                    && distance(neighbour, contact.point) <= joined
            }
        })
    }

    /// Whether all of `own` lies on or behind the plane of `neighbour`, as the body sees it.
    fn covers(&self, neighbour: &Piece, own: &Triangle, slack: f64) -> bool {
        let (point, normal) = match neighbour {
            Piece::Triangle(triangle) => {
                (triangle.corners()[0], triangle.facing(self.body.position))
            }
            Piece::Plane(plane) => (plane.point(), plane.normal()),
            Piece::Primitive(_) => return false,
        };
        own.corners().iter().all(|&corner| (corner - point).dot(normal) <= slack)
    }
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

fn distance(piece: &Piece, point: DVec3) -> f64 {
    match piece {
        Piece::Triangle(triangle) => triangle.proximity(point).distance,
        Piece::Plane(plane) => plane.proximity(point).distance,
        Piece::Primitive(placed) => placed.proximity(point).distance,
    }
}
