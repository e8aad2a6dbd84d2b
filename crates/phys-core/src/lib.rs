#![doc = include_str!("../README.md")]

pub mod check;
pub mod integrate;
pub mod laws;
mod mass;
mod rotation;
#[doc(hidden)]
pub mod tolerance;

pub use check::InvalidValue;
pub use glam;
pub use integrate::Integrator;
pub use mass::MassProperties;
pub use rotation::rotate;
