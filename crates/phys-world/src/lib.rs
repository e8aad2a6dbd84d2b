#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod active;
mod builder;
mod components;
mod contacts;
mod demands;
mod error;
mod flow;
mod force;
mod keyframes;
mod measure;
mod physics;
mod query;
mod random;
mod ranks;
mod report;
mod rod;
mod settings;
mod shape;
mod snapshot;
mod soft;
mod solvers;
mod sources;
mod spring;
mod step;
mod sync;
mod tangles;
mod workload;

pub use active::Active;
pub use builder::BodyBuilder;
pub use components::{
    AngularVelocity, Attachment, BodyId, Mass, Motion, Orientation, Position, SoftId, Velocity,
};
pub use contacts::Contact;
pub use demands::{Asker, Demand};
pub use error::{SpawnError, StepError};
pub use flow::{Emission, Emitter, EmitterId, Removal, Sink, Sizes};
pub use force::{BodyState, Force, apply_impulse};
pub use glam;
pub use hecs;
pub use keyframes::{Keyframe, Keyframes};
pub use measure::{Energy, Measurements};
pub use phys_collide;
pub use phys_collide::{
    Cast, Compound, Form, Hull, Mesh, MeshError, Part, Periodic, Plane, PointCache, Primitive,
    ShapeError, SolidShape, Surface, Triangle,
};
pub use phys_contact::{
    Filter, MAX_SUBSTEPS, Material, MaterialId, Materials, SolverError, Wrench,
};
pub use phys_core;
pub use phys_core::{AngularTime, Integrator, InvalidValue, MassProperties, Reason};
pub use phys_springs;
pub use phys_springs::MAX_POINTS;
pub use phys_springs::{
    Cloth, Convergence, Curl, Deformable, Effort, Hair, HairStyle, Handling, Jelly, MeshJelly,
    Method, Preconditioner, Rope, SoftError, SpringLaw, Totals,
};
pub use physics::Physics;
pub use query::{Hit, Meeting, Overlap, Queries};
pub use random::Random;
pub use report::{Impact, StepReport};
pub use rod::Rod;
pub use settings::{ContactModel, Settings};
pub use shape::Shape;
pub use snapshot::Snapshot;
#[doc(hidden)]
pub use snapshot::stored;
pub use spring::Spring;
pub use tangles::Tangle;
#[doc(hidden)]
pub use {demands::softs_in_order, workload::Work};

/// The vector instructions that steps use on this processor, such as `"avx2"`. It is `"off"`
/// when the environment has `PHYS_SIMD=off`. The choice never changes a result.
pub fn simd() -> &'static str {
    phys_lanes::level_name()
}
