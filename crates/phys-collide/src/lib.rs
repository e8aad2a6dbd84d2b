#![doc = include_str!("../README.md")]

mod ball;
mod grid;
mod impact;
mod mesh;
mod neighbours;
mod plane;
mod proximity;
mod surface;
mod triangle;

pub use ball::Ball;
pub use glam;
pub use grid::Grid;
pub use impact::{Impact, Path, time_of_impact};
pub use mesh::{Mesh, MeshError};
#[doc(hidden)]
pub use neighbours::Block;
pub use neighbours::{NeighbourList, TooManyPairs};
pub use plane::Plane;
pub use proximity::Proximity;
pub use surface::Surface;
pub use triangle::Triangle;
