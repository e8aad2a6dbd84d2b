#![doc = include_str!("../README.md")]

mod builder;
mod components;
mod error;
mod force;
mod measure;
mod motion;
mod physics;
mod report;
mod settings;
mod shape;
mod spring;
mod step;
mod storage;
mod substeps;

pub use builder::BodyBuilder;
pub use components::{AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Velocity};
pub use error::{SpawnError, StepError};
pub use force::{BodyState, Force, Wrench, apply_impulse};
pub use glam;
pub use hecs;
pub use measure::{Energy, Measurements};
pub use phys_collide::{Mesh, MeshError, Plane, Surface, Triangle};
pub use phys_contact::{Filter, MAX_SUBSTEPS, Material, MaterialId, Materials};
pub use phys_core::{Integrator, InvalidValue};
pub use phys_springs::SpringLaw;
pub use physics::Physics;
pub use report::{Impact, StepReport};
pub use settings::{ContactModel, Settings};
pub use shape::Shape;
pub use spring::Spring;

/// The vector instructions that steps use on this processor, such as `"avx2"`. It is `"off"`
/// when the environment has `PHYS_SIMD=off`. The choice never changes a result.
pub fn simd() -> &'static str {
    phys_lanes::level_name()
}
