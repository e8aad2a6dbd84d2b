#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod aabb;
mod ball;
mod broad_phase;
mod bvh;
mod cast;
mod collider;
mod contact;
mod convex;
mod distance;
mod encounter;
mod flight;
mod grid;
mod impact;
mod mesh;
mod neighbour_list;
mod periodic;
mod piece;
mod plane;
mod proximity;
mod seams;
mod shape;
mod surface;
pub mod topology;
mod triangle;

pub use aabb::Aabb;
pub use ball::Ball;
pub use broad_phase::BroadPhase;
pub use cast::{Cast, Hit};
pub use collider::{Collider, ColliderTree, Geometry, SweptBounds};
pub use contact::{Contact, Manifold};
pub use encounter::{Encounter, Touch};
pub use flight::Flight;
pub use glam;
pub use grid::{Grid, PairBudget, PairSink, TooManyPairs};
pub use impact::{Impact, Path, time_of_impact};
pub use mesh::{Mesh, MeshAnchor, MeshError, MeshSweep, PointCache, Ridges};
pub use neighbour_list::NeighbourList;
pub use periodic::Periodic;
pub use phys_core;
pub use piece::Piece;
pub use plane::Plane;
pub use proximity::Proximity;
pub use seams::Seams;
pub use shape::{
    Compound, Fit, Form, Hull, Outline, Part, Placed, PlacedSolid, Primitive, ShapeError,
    SolidShape,
};
pub use surface::Surface;
pub use triangle::Triangle;
