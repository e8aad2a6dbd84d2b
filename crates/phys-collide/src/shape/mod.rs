//! The shapes that a body can have.

mod compound;
mod error;
mod hull;
mod outline;
mod polyhedron;
mod primitive;
mod solid;

pub(crate) use self::hull::{Edges, Row, Skeleton};
pub use self::{
    compound::{Compound, Fit, Part},
    error::ShapeError,
    hull::Hull,
    outline::Outline,
    primitive::{Form, Placed, Primitive},
    solid::{PlacedSolid, SolidShape},
};
