#![doc = include_str!("../README.md")]

mod body;
mod crowd;
mod dynamics;
mod error;
mod filter;
mod impact;
mod material;
mod obstacle;
mod overlap;
mod report;
mod resting;
mod solver;
mod timing;

pub use body::Body;
pub use dynamics::{Dynamics, Substep, UniformField};
pub use error::SolverError;
pub use filter::Filter;
pub use glam;
pub use material::{Material, MaterialId, Materials};
pub use obstacle::{Obstacle, Scenery};
pub use overlap::Overlaps;
pub use report::{Collider, Counts, Impact, Outcome};
pub use solver::Solver;
pub use timing::{MAX_SUBSTEPS, longest_substep};
