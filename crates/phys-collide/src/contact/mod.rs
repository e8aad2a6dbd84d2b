//! Where a body touches other shapes.

mod box_box;
mod box_triangle;
mod general;
mod neighbours;
mod parts;
mod polygon;
mod round;
mod seam;
mod segment;

use glam::DVec3;

use self::{general::Workspace, neighbours::Neighbours, parts::Gathered};
use crate::{Piece, Placed, PlacedSolid, Plane, Proximity, convex::Convex};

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
    /// Which part of the piece, and which of the body. Each is 0 unless that is a compound.
    pub parts: [u32; 2],
}

pub(crate) fn deepest(contacts: &[Contact]) -> Option<&Contact> {
    contacts.iter().min_by(|a, b| a.gap.total_cmp(&b.gap))
}

/// A direction along which the body is `gap` clear of a piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Separation {
    pub(crate) normal: DVec3,
    pub(crate) gap: f64,
}

impl Separation {
    /// That of a ball of `radius`, whose centre is there.
    #[inline]
    fn of(Proximity { normal, distance }: Proximity, radius: f64) -> Self {
        Self { normal, gap: distance - radius }
    }

    #[inline]
    fn of_part(self, piece: usize, part: u32) -> Clearance {
        Clearance { separation: self, piece, part: Some(part) }
    }

    #[inline]
    fn of_ball(self, piece: usize) -> Clearance {
        Clearance { separation: self, piece, part: None }
    }
}

/// What keeps one part of the body, or else the whole of it, from a piece. A normal of zero stands for any direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clearance {
    pub(crate) separation: Separation,
    pub(crate) piece: usize,
    pub(crate) part: Option<u32>,
}

/// The contacts of one body. Keep it from one search to the next, for its memory.
#[derive(Clone, Debug, Default)]
pub struct Manifold {
    contacts: Vec<Contact>,
    /// One for each piece, unless there are compounds.
    pub(crate) clearances: Vec<Clearance>,
    /// Parts that are further apart than this may share one clearance.
    pub(crate) horizon: f64,
    /// The pieces that have contacts.
    touched: Vec<usize>,
    /// A tree over those.
    neighbours: Neighbours,
    margin: f64,
    slop: f64,
    lean: Option<DVec3>,
    workspace: Workspace,
    gathered: Gathered,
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
        self.begin(margin, slop);
        self.on_pieces(pieces, &Convex::primitive(body));
    }

    /// [`Self::find_sliding`], for a body of any shape. It also meets other `solids`, whose indices follow those of the pieces.
    ///
    /// ```
    /// use phys_collide::{Compound, Manifold, Part, Piece, Plane, Primitive, SolidShape};
    /// use phys_collide::glam::{DQuat, DVec3};
    ///
    /// let ball = Part::new(Primitive::sphere(0.5)?);
    /// let ends = [-1.0, 1.0].map(|x| ball.clone().at(DVec3::X * x, DQuat::IDENTITY));
    /// let dumbbell = SolidShape::from(Compound::new(ends)?);
    /// let floor = Piece::Plane(Plane::new(DVec3::ZERO, DVec3::Y)?);
    ///
    /// let mut manifold = Manifold::default();
    /// manifold.find_solid(&[floor], [], &dumbbell.at(DVec3::Y * 0.5, DQuat::IDENTITY), 0.01, 0.0);
    /// assert_eq!(manifold.contacts().len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn find_solid<'a>(
        &mut self,
        pieces: &[Piece],
        solids: impl IntoIterator<Item = PlacedSolid<'a>>,
        body: &PlacedSolid,
        margin: f64,
        slop: f64,
    ) {
        self.begin(margin, slop);
        let convex = Convex::of(body);
        match &convex {
            _ if pieces.is_empty() => {}
            Some(convex) => self.on_pieces(pieces, convex),
            None => self.compound_on_pieces(pieces, body),
        }
        for (piece, other) in (pieces.len()..).zip(solids) {
            match (&Convex::of(&other), &convex) {
                (Some(other), Some(body)) => {
                    let known = self.contacts.len();
                    let separation = self.with_convex(other, body);
                    self.label(known, piece);
                    self.clearances.push(separation.of_part(piece, 0));
                }
                _ => self.parts_on_solid(piece, &other, body),
            }
        }
    }

    /// Tells later searches which way the body's load pushes it, such as gravity's. A cylinder that stands on
    /// its end touches at four points of the rim, and one of them is then where it would tip.
    #[inline]
    pub fn lean(&mut self, direction: DVec3) {
        self.lean = Some(direction);
    }

    #[inline]
    fn begin(&mut self, margin: f64, slop: f64) {
        (self.margin, self.slop) = (margin, slop);
        self.contacts.clear();
        self.clearances.clear();
    }

    /// There must be no contacts or clearances yet.
    fn on_pieces(&mut self, pieces: &[Piece], body: &Convex) {
        let plain = body.plain();
        self.touched.clear();
        for (index, piece) in pieces.iter().enumerate() {
            let known = self.contacts.len();
            let separation = match (piece, &plain) {
                (Piece::Primitive(other), _) => self.with_convex(&Convex::primitive(other), body),
                (Piece::Plane(plane), Some(body)) => self.with_plane(plane, body),
                (Piece::Plane(plane), None) => general::with_plane(self, plane, body),
                (Piece::Triangle(triangle), Some(body)) if body.shape.is_box() => {
                    box_triangle::find(self, triangle, body)
                }
                (Piece::Triangle(triangle), Some(body)) => {
                    round::with_triangle(self, triangle, body)
                }
                (Piece::Triangle(triangle), None) => general::with_triangle(self, triangle, body),
            };
            self.label(known, index);
            self.clearances.push(separation.of_part(index, 0));
            if separation.gap <= self.margin {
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
        self.clearances.iter().map(|own| own.separation.gap).fold(f64::INFINITY, f64::min)
    }

    #[inline]
    fn with_convex(&mut self, other: &Convex, body: &Convex) -> Separation {
        match (&other.plain(), &body.plain()) {
            (Some(other), Some(body)) => self.with_primitive(other, body),
            _ => general::with_convex(self, other, body),
        }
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
            self.contacts.push(Contact { point, normal, gap, ..Contact::default() });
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
