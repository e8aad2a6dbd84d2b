//! Six fixed-step integrators, generic over the state.
//!
//! [`Integrator::step`] solves `x'' = a(t, x, x')` and [`Integrator::step_first_order`] solves
//! `y' = f(t, y)`. A system too large for one value runs [`Integrator::stages`] itself, with a
//! [`Scratch`] for each of its parts.

mod method;
mod stage;
mod state;

pub use method::{Integrator, UnknownIntegrator};
pub use stage::{Scratch, Stage};
pub use state::{Coordinates, State, Vector};
