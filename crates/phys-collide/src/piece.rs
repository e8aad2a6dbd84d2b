//! The convex shapes that every collider is made of.

use glam::{DMat3, DQuat, DVec3};

use crate::{ball::Ball, plane::Plane, proximity::Proximity, shape::Placed, triangle::Triangle};

/// A convex shape that a [`Placed`] one can touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Piece {
    /// A sphere, a box, a capsule or a cylinder.
    Primitive(Placed),
    /// A half-space.
    Plane(Plane),
    /// A two-sided triangle.
    Triangle(Triangle),
}

impl Piece {
    /// Where `point` is, seen from the piece.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        match self {
            Self::Primitive(placed) => placed.proximity(point),
            Self::Plane(plane) => plane.proximity(point),
            Self::Triangle(triangle) => triangle.proximity(point),
        }
    }

    #[inline]
    pub(crate) fn touches(&self, ball: &Ball) -> bool {
        match self {
            Self::Triangle(triangle) => triangle.touches(ball),
            _ => self.proximity(ball.centre).distance <= ball.radius,
        }
    }

    /// The piece with its frame's origin at `position`, turned by `orientation`.
    #[inline]
    pub fn at(&self, position: DVec3, orientation: DQuat) -> Self {
        match self {
            Self::Primitive(placed) => {
                let turn = DMat3::from_quat(orientation);
                let (position, axes) = (position + turn * placed.position, turn * placed.axes);
                Self::Primitive(Placed { position, axes, ..*placed })
            }
            Self::Plane(plane) => Self::Plane(plane.at(position, orientation)),
            Self::Triangle(triangle) => Self::Triangle(triangle.at(position, orientation)),
        }
    }
}
