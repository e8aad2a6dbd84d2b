//! Where a sphere, a box or a capsule touches other shapes.

mod box_box;
mod box_triangle;
mod neighbours;
mod polygon;
mod round;
mod seam;
mod segment;

use glam::DVec3;

use self::neighbours::Neighbours;
use crate::{Piece, Placed, Plane};

/// A point at which a body touches a piece, or nearly does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The point on the piece. The body's is `gap` further along the normal.
    pub point: DVec3,
    /// The unit normal, from the piece towards the body.
    pub normal: DVec3,
    /// The distance between the surfaces. It is negative where they overlap.
    pub gap: f64,
    /// The index of the piece.
    pub piece: usize,
}

/// A direction along which the body is `gap` clear of a piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Separation {
    pub(crate) normal: DVec3,
    pub(crate) gap: f64,
}

/// The contacts of one body. Keep it from one search to the next, for its memory.
#[derive(Clone, Debug, Default)]
pub struct Manifold {
    contacts: Vec<Contact>,
    /// One for each piece.
    pub(crate) separations: Vec<Separation>,
    /// The pieces that have contacts.
    touched: Vec<usize>,
    /// A tree over those.
    neighbours: Neighbours,
    margin: f64,
    slop: f64,
}

impl Manifold {
    /// Finds the points where `body` is within `margin` of `pieces`.
    ///
    /// Triangles and planes count as one surface, so the edges where they join give no contacts
    /// that a body could catch on. The cost is in proportion to the triangles, if they are in the
    /// order of their [mesh](crate::Mesh::triangles).
    pub fn find(&mut self, pieces: &[Piece], body: &Placed, margin: f64) {
        self.find_sliding(pieces, body, margin, 0.0);
    }

    /// [`Self::find`], for a body that rests. It has sunk a little into whatever bears it, so it
    /// ignores any edge that it overlaps by less than `slop`, such as that of the next floor tile.
    pub fn find_sliding(&mut self, pieces: &[Piece], body: &Placed, margin: f64, slop: f64) {
        (self.margin, self.slop) = (margin, slop);
        self.contacts.clear();
        self.separations.clear();
        self.touched.clear();
        for (index, piece) in pieces.iter().enumerate() {
            let known = self.contacts.len();
            let separation = match piece {
                Piece::Primitive(other) => self.with_primitive(other, body),
                Piece::Plane(plane) => self.with_plane(plane, body),
                Piece::Triangle(triangle) if body.shape.is_box() => {
                    box_triangle::find(self, triangle, body)
                }
                Piece::Triangle(triangle) => round::with_triangle(self, triangle, body),
            };
            self.label(known, index);
            self.separations.push(separation);
            if separation.gap <= margin {
                self.touched.push(index);
            }
        }
        if self.touched.len() > 1 {
            seam::smooth(self, pieces, body);
        }
    }

    /// The contacts of the last search.
    #[inline]
    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }

    /// A lower bound on the distance to any piece of the last search.
    #[inline]
    pub fn clearance(&self) -> f64 {
        self.separations.iter().map(|separation| separation.gap).fold(f64::INFINITY, f64::min)
    }

    #[inline]
    fn with_primitive(&mut self, other: &Placed, body: &Placed) -> Separation {
        match (other.shape.is_box(), body.shape.is_box()) {
            (true, true) => box_box::find(self, other, body),
            (_, false) => round::with_primitive(self, other, body),
            (false, true) => {
                let known = self.contacts.len();
                let Separation { normal, gap } = round::with_primitive(self, body, other);
                for contact in &mut self.contacts[known..] {
                    contact.point += contact.normal * contact.gap;
                    contact.normal = -contact.normal;
                }
                Separation { normal: -normal, gap }
            }
        }
    }

    fn with_plane(&mut self, plane: &Plane, body: &Placed) -> Separation {
        let (normal, height) = (plane.normal(), plane.proximity(body.position).distance);
        let gap = height - body.extent(normal);
        if gap <= self.margin {
            let mut add = |corner: DVec3| {
                let rise = height + corner.dot(normal);
                self.add(
                    body.position + corner - normal * rise,
                    normal,
                    rise - body.shape.rounding,
                );
            };
            if body.shape.is_box() {
                polygon::Polygon::face(&body.axes, body.shape.core, -normal)
                    .corners()
                    .for_each(add);
            } else {
                let half = body.axes.y_axis * body.shape.core.y;
                add(half);
                if half != DVec3::ZERO {
                    add(-half);
                }
            }
        }
        Separation { normal, gap }
    }

    #[inline]
    fn add(&mut self, point: DVec3, normal: DVec3, gap: f64) {
        if gap <= self.margin {
            self.contacts.push(Contact { point, normal, gap, piece: 0 });
        }
    }

    #[inline]
    fn label(&mut self, first: usize, piece: usize) {
        self.contacts[first..].iter_mut().for_each(|contact| contact.piece = piece);
    }

    /// Whether something reaches only the edge of a box, given its gaps from the box's faces.
    #[inline]
    fn only_grazes(&self, gaps: DVec3) -> bool {
        gaps.cmpgt(DVec3::splat(-self.slop)).bitmask().count_ones() > 1
    }
}
