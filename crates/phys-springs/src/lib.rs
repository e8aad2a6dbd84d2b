#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod collider;
mod deformable;
mod environment;
mod fabric;
mod hair;
mod implicit;
mod law;
mod linear;
mod link;
mod network;
mod shapes;
mod soft;
#[cfg(feature = "stored")]
#[doc(hidden)]
pub mod stored;

pub use collider::{Collider, Reaction};
pub use deformable::{Deformable, Handling, Method};
pub use environment::{Environment, SoftError, Totals};
pub use glam;
pub use hair::{Curl, Hair, HairStyle};
pub use implicit::{Convergence, Effort, ImplicitNetwork};
pub use law::SpringLaw;
pub use linear::Preconditioner;
pub use link::{Bodies, End, Link};
pub use network::{Network, NetworkError, Rates};
pub use phys_collide;
pub use phys_core;
#[doc(hidden)]
pub use shapes::MAX_POINTS;
pub use shapes::{Cloth, Jelly, Rope};
pub use soft::SoftSolver;
#[doc(hidden)]
pub use soft::{Partner, Ties};
