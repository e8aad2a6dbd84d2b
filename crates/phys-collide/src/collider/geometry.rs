//! The shape of a collider, in its own frame.

use glam::{DQuat, DVec3};

use crate::{
    aabb::Aabb, ball::Ball, piece::Piece, primitive::Primitive, proximity::Proximity,
    surface::Surface,
};

/// A shape made of numbered convex *parts* (sub-shapes). Its methods work in its own frame.
#[derive(Clone, Debug)]
pub enum Geometry {
    /// A sphere, a box or a capsule. It has the one part 0.
    Primitive(Primitive),
    /// Planes or a mesh. Each plane or triangle is a part.
    Surface(Surface),
}

impl Geometry {
    /// The sphere, box or capsule, if it is one.
    #[inline]
    pub fn primitive(&self) -> Option<&Primitive> {
        match self {
            Self::Primitive(shape) => Some(shape),
            Self::Surface(_) => None,
        }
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

    /// Whether the two are equal primitives, or clones of one surface.
    #[inline]
    pub fn is_clone_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Primitive(own), Self::Primitive(other)) => own == other,
            (Self::Surface(own), Self::Surface(other)) => own.is_clone_of(other),
            _ => false,
        }
    }

    /// The part of this index.
    #[inline]
    pub fn piece(&self, part: usize) -> Option<Piece> {
        match self {
            Self::Primitive(shape) => {
                (part == 0).then(|| Piece::Primitive(shape.at(DVec3::ZERO, DQuat::IDENTITY)))
            }
            Self::Surface(surface) => surface.part(part),
        }
    }

    /// Where `point` is, seen from `part`. A part that does not exist is infinitely far away.
    #[inline(always)]
    pub fn proximity(&self, part: usize, point: DVec3) -> Proximity {
        match self {
            Self::Primitive(shape) if part == 0 => shape.proximity(point),
            Self::Primitive(_) => Proximity::NOWHERE,
            Self::Surface(surface) => surface.proximity(part, point),
        }
    }

    /// A quick lower bound on the distance from `point` to any part.
    #[inline]
    pub fn clearance(&self, point: DVec3) -> f64 {
        match self {
            Self::Primitive(shape) => shape.proximity(point).distance,
            Self::Surface(surface) => surface.clearance(point),
        }
    }

    /// Calls `found` with each part that `ball` reaches, in ascending order.
    #[inline]
    pub fn for_each_touching(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        match self {
            Self::Primitive(shape) => {
                if distance_within(shape, ball).is_some() {
                    found(0);
                }
            }
            Self::Surface(surface) => surface.for_each_touching(ball, found),
        }
    }

    /// [`Self::for_each_touching`], with the distance of each part from the ball's centre.
    #[inline]
    pub fn for_each_distance(&self, ball: &Ball, mut found: impl FnMut(usize, f64)) {
        match self {
            Self::Primitive(shape) => {
                if let Some(distance) = distance_within(shape, ball) {
                    found(0, distance);
                }
            }
            Self::Surface(surface) => surface.for_each_touching(ball, |part| {
                found(part, surface.proximity(part, ball.centre).distance);
            }),
        }
    }

    /// No point of it is further than this from its origin. It is infinite for planes.
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        match self {
            Self::Primitive(shape) => shape.outer_radius(),
            Self::Surface(surface) => {
                surface.mesh().map_or(f64::INFINITY, |mesh| mesh.aabb().furthest_from(DVec3::ZERO))
            }
        }
    }

    /// A box that holds it, once its frame is at `position` and turned by `orientation`.
    #[inline]
    pub fn bounds_at(&self, position: DVec3, orientation: DQuat) -> Aabb {
        match self {
            Self::Primitive(shape) => {
                Aabb::around(position, shape.at(position, orientation).half_extents())
            }
            Self::Surface(surface) => {
                surface.mesh().map_or(Aabb::ENDLESS, |mesh| mesh.aabb().at(position, orientation))
            }
        }
    }
}

/// The distance of a ball's centre from `shape`, if the ball reaches it.
#[inline]
fn distance_within(shape: &Primitive, ball: &Ball) -> Option<f64> {
    let is_near = Ball::new(DVec3::ZERO, shape.outer_radius()).touches(ball);
    let distance = is_near.then(|| shape.proximity(ball.centre).distance)?;
    (distance <= ball.radius).then_some(distance)
}
