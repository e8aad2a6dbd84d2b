#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod angular_time;
mod bounds;
pub mod check;
#[doc(hidden)]
pub mod groups;
pub mod integrate;
pub mod laws;
mod mass;
mod pendulum;
mod reason;
mod rotation;
mod rotor;
#[doc(hidden)]
pub mod shared;
#[doc(hidden)]
pub mod skyline;
#[doc(hidden)]
pub mod tolerance;

pub use angular_time::AngularTime;
pub use bounds::bounds;
#[doc(inline)]
pub use check::InvalidValue;
pub use glam;
pub use integrate::Integrator;
pub use mass::MassProperties;
pub use pendulum::Pendulum;
pub use reason::Reason;
pub use rotation::{rotate, rotate_each};
pub use rotor::Rotor;
