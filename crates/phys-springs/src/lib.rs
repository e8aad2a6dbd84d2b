#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod collider;
mod convergence;
mod deformable;
mod embedding;
mod environment;
mod fabric;
mod gas;
mod hair;
mod handling;
mod implicit;
mod lattice;
mod law;
mod linear;
mod link;
mod network;
mod patches;
mod pattern;
mod recipe;
mod shapes;
mod soft;
#[cfg(feature = "stored")]
#[doc(hidden)]
pub mod stored;
mod tethers;

pub use collider::{Collider, Overlaps, Reaction};
pub use convergence::{Convergence, Effort};
pub use deformable::Deformable;
pub use environment::{Environment, SoftError, Totals};
pub use glam;
pub use hair::{Curl, Hair, HairStyle};
pub use handling::{Handling, Method};
pub use implicit::ImplicitNetwork;
pub use law::SpringLaw;
pub use linear::Preconditioner;
pub use link::{Bodies, End, Link};
pub use network::{Network, NetworkError, Rates};
pub use phys_collide;
pub use phys_core;
pub use recipe::{Cloth, Jelly, MeshJelly, Rope};
pub use shapes::MAX_POINTS;
pub use soft::{Demand, Partner, SoftScene, SoftSolver, SoftStep, Ties};
