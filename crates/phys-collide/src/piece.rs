//! The convex shapes that every collider is made of.

use glam::{DMat3, DQuat, DVec3};

use crate::{plane::Plane, primitive::Placed, triangle::Triangle};

/// A convex shape that a [`Placed`] one can touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Piece {
    /// A sphere, a box or a capsule.
    Primitive(Placed),
    /// A half-space.
    Plane(Plane),
    /// A two-sided triangle.
    Triangle(Triangle),
}

impl Piece {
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
