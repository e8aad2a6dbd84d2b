//! The shape of a collider, in its own frame.

use glam::{DQuat, DVec3};
use smallvec::SmallVec;

use crate::{
    aabb::Aabb,
    ball::Ball,
    piece::Piece,
    proximity::Proximity,
    shape::{Primitive, SolidShape},
    surface::Surface,
};

/// A shape made of numbered convex *parts* (sub-shapes). Its methods work in its own frame.
#[derive(Clone, Debug)]
pub enum Geometry {
    /// One convex shape, which is part 0, or a compound.
    Solid(SolidShape),
    /// Planes or a mesh. Each plane or triangle is a part.
    Surface(Surface),
}

impl Geometry {
    /// The solid, if it is one.
    #[inline]
    pub fn solid(&self) -> Option<&SolidShape> {
        if let Self::Solid(shape) = self { Some(shape) } else { None }
    }

    /// The sphere, box, capsule or cylinder, if it is one.
    #[inline]
    pub fn primitive(&self) -> Option<&Primitive> {
        self.solid()?.primitive()
    }

    /// Whether its parts are triangles.
    #[inline]
    pub fn is_mesh(&self) -> bool {
        matches!(self, Self::Surface(surface) if surface.mesh().is_some())
    }

    /// Whether its parts are planes.
    #[inline]
    pub fn is_planes(&self) -> bool {
        matches!(self, Self::Surface(surface) if surface.mesh().is_none())
    }

    /// Whether the two are equal primitives, or clones of one shape.
    #[inline]
    pub fn is_clone_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Solid(own), Self::Solid(other)) => own.is_clone_of(other),
            (Self::Surface(own), Self::Surface(other)) => own.is_clone_of(other),
            _ => false,
        }
    }

    /// The plane or triangle of this index.
    #[inline]
    pub fn piece(&self, part: usize) -> Option<Piece> {
        match self {
            Self::Solid(_) => None,
            Self::Surface(surface) => surface.part(part),
        }
    }

    /// Where `point` is, seen from `part`. A part that does not exist is infinitely far away.
    #[inline(always)]
    pub fn proximity(&self, part: usize, point: DVec3) -> Proximity {
        match self {
            Self::Solid(SolidShape::Primitive(shape)) if part == 0 => shape.proximity(point),
            Self::Solid(shape) => part_proximity(shape, part, point),
            Self::Surface(surface) => surface.proximity(part, point),
        }
    }

    /// A quick lower bound on the distance from `point` to any part.
    #[inline]
    pub fn clearance(&self, point: DVec3) -> f64 {
        match self {
            Self::Solid(shape) => shape.proximity(point).distance,
            Self::Surface(surface) => surface.clearance(point),
        }
    }

    /// Calls `found` with each part that `ball` reaches, in ascending order.
    #[inline]
    pub fn for_each_touching(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        match self {
            Self::Solid(shape) => for_each_within(shape, ball, |part, _| found(part)),
            Self::Surface(surface) => surface.for_each_touching(ball, found),
        }
    }

    /// [`Self::for_each_touching`], with the distance of each part from the ball's centre.
    #[inline]
    pub fn for_each_distance(&self, ball: &Ball, mut found: impl FnMut(usize, f64)) {
        match self {
            Self::Solid(shape) => for_each_within(shape, ball, found),
            Self::Surface(surface) => surface.for_each_touching(ball, |part| {
                found(part, surface.proximity(part, ball.centre).distance);
            }),
        }
    }

    /// No point of it is further than this from its origin. It is infinite for planes.
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        match self {
            Self::Solid(shape) => shape.outer_radius(),
            Self::Surface(surface) => {
                surface.mesh().map_or(f64::INFINITY, |mesh| mesh.aabb().furthest_from(DVec3::ZERO))
            }
        }
    }

    /// A box that holds it, once its frame is at `position` and turned by `orientation`.
    #[inline]
    pub fn bounds_at(&self, position: DVec3, orientation: DQuat) -> Aabb {
        match self {
            Self::Solid(shape) => shape.at(position, orientation).aabb(),
            Self::Surface(surface) => {
                surface.mesh().map_or(Aabb::ENDLESS, |mesh| mesh.aabb().at(position, orientation))
            }
        }
    }
}

fn part_proximity(shape: &SolidShape, part: usize, point: DVec3) -> Proximity {
    let own = match shape {
        SolidShape::Compound(compound) => compound.part(part).map(|own| own.proximity(point)),
        _ => (part == 0).then(|| shape.proximity(point)),
    };
    own.unwrap_or(Proximity::NOWHERE)
}

/// Calls `found` with each part that `ball` reaches and its distance from the centre, in ascending order.
#[inline]
fn for_each_within(shape: &SolidShape, ball: &Ball, mut found: impl FnMut(usize, f64)) {
    if !shape.bounds().touches(ball) {
        return;
    }
    let mut near = SmallVec::<[usize; 32]>::new();
    match shape {
        SolidShape::Compound(compound) => compound.for_each_near(ball, |part| near.push(part)),
        _ => near.push(0),
    }
    near.sort_unstable();
    for part in near {
        let distance = part_proximity(shape, part, ball.centre).distance;
        if distance <= ball.radius {
            found(part, distance);
        }
    }
}
