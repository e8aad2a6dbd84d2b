//! Free motion: the forces on each body, and the integrator that follows them.
//!
//! A body takes the cheapest of three ways, whatever the others take. Under gravity and drag alone
//! it stays in its lane. One that is pushed goes through the integrator's stages with the other
//! pushed bodies of its block. Coupled bodies go through them all together.

mod block;
mod free;
mod lanes;
mod pushed;
mod spheres;
mod system;

pub use self::free::FreeMotion;
pub(crate) use self::lanes::{fall, load_accelerations};
