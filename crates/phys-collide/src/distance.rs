//! How far apart two shapes are, or how deep they overlap.

use crate::{
    Contact, Piece, PlacedSolid,
    convex::{self, Convex, Effort, Nearest, Polytope},
};

/// The error in the gap of a curved rim, as a share of that gap.
const PRECISION: f64 = 1e-9;

impl PlacedSolid<'_> {
    /// Where it is nearest to `other`, if that is within `range`. The point is on `other`, and the normal leads from there.
    ///
    /// If they overlap, the gap is negative, and the contact is the shortest way out for the two
    /// parts that overlap most. So a `range` of zero is a test for overlap.
    ///
    /// ```
    /// use phys_collide::{Primitive, SolidShape, glam::{DQuat, DVec3}};
    ///
    /// let can = SolidShape::from(Primitive::cylinder(0.5, 2.0)?);
    /// let [left, right] = [0.0, 1.25].map(|x| can.at(DVec3::X * x, DQuat::IDENTITY));
    /// assert_eq!(right.nearest(&left, 1.0).map(|contact| contact.gap), Some(0.25));
    /// assert!(right.nearest(&left, 0.0).is_none());
    /// # Ok::<(), phys_collide::phys_core::InvalidValue>(())
    /// ```
    pub fn nearest(&self, other: &PlacedSolid, range: f64) -> Option<Contact> {
        let (mut search, whole) = (Search::within(range), other.bounds());
        self.for_each_part_near(&whole.widened(range.max(0.0)), |part, ours| {
            other.for_each_part_near(
                &ours.bounds().widened(search.range.max(0.0)),
                |other_part, theirs| {
                    if let Some((theirs, ours)) = Convex::of(&theirs).zip(Convex::of(&ours)) {
                        search.try_pair(&theirs, &ours, [other_part, part]);
                    }
                },
            );
        });
        search.best
    }

    /// [`Self::nearest`], for a plane, a triangle or a primitive.
    pub fn nearest_piece(&self, piece: &Piece, range: f64) -> Option<Contact> {
        let mut search = Search::within(range);
        for (part, ours) in self.parts().filter_map(|part| Convex::of(&part)).enumerate() {
            match piece {
                Piece::Primitive(placed) => {
                    search.try_pair(&Convex::primitive(placed), &ours, [0, part])
                }
                Piece::Triangle(triangle) => {
                    search.try_pair(&Convex::triangle(triangle), &ours, [0, part])
                }
                Piece::Plane(plane) => {
                    let (normal, lowest) = (plane.normal(), ours.support(-plane.normal()));
                    let height = plane.proximity(lowest).distance;
                    let gap = height - ours.rounding();
                    search
                        .offer(Nearest { point: lowest - normal * height, normal, gap }, [0, part]);
                }
            }
        }
        search.best
    }
}

/// The nearest of some pairs of parts. Each that is found shortens the range.
struct Search {
    range: f64,
    best: Option<Contact>,
    polytope: Polytope,
}

impl Search {
    fn within(range: f64) -> Self {
        Self { range, best: None, polytope: Polytope::default() }
    }

    fn try_pair(&mut self, piece: &Convex, body: &Convex, parts: [usize; 2]) {
        let (origin, effort) =
            (body.bounds().centre, Effort { margin: self.range, precision: PRECISION });
        let found = convex::nearest(
            &piece.seen_from(origin),
            &body.seen_from(origin),
            effort,
            &mut self.polytope,
        );
        self.offer(Nearest { point: origin + found.point, ..found }, parts);
    }

    fn offer(&mut self, Nearest { point, normal, gap }: Nearest, parts: [usize; 2]) {
        if gap <= self.range {
            self.range = gap;
            self.best = Some(Contact {
                point,
                normal,
                gap,
                piece: 0,
                parts: parts.map(|part| part as u32),
            });
        }
    }
}
