#![doc = include_str!("../README.md")]

mod angular_time;
pub mod check;
pub mod integrate;
pub mod laws;
mod mass;
mod pendulum;
mod rotation;
mod rotor;
#[doc(hidden)]
pub mod tolerance;

pub use angular_time::AngularTime;
pub use check::InvalidValue;
pub use glam;
pub use integrate::Integrator;
pub use mass::MassProperties;
pub use pendulum::Pendulum;
pub use rotation::rotate;
pub use rotor::Rotor;
