#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod bodies;
mod body;
mod colliders;
mod dem;
mod dynamics;
mod error;
mod filter;
mod impact;
mod material;
mod obstacle;
mod overlap;
mod recollection;
mod report;
mod rod;
mod rules;
mod solid;
mod solver;
mod step;
mod timing;

pub use body::Body;
pub use dem::{GrainContact, GrainLaw, GrainSolver, Pace};
#[doc(hidden)]
pub use dem::{GrainPast, Traffic};
pub use dynamics::{Current, Dynamics, Substep, UniformField};
pub use error::SolverError;
pub use filter::Filter;
pub use glam;
pub use material::{Material, MaterialId, Materials};
pub use obstacle::{Obstacle, Scenery};
pub use overlap::Overlaps;
pub use phys_collide;
pub use phys_core;
#[doc(hidden)]
pub use recollection::{Bearing, Recollection};
pub use report::{Collider, Counts, Impact, Outcome, Reaction};
pub use rod::Rod;
pub use rules::Rules;
pub use solid::Solid;
pub use step::Solver;
#[doc(hidden)]
pub use timing::MAX_SUBSTEPS;
pub use timing::longest_substep;
