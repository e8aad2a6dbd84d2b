//! The parts of a body. Read and edit them with plain hecs between steps.

use std::fmt;

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, check};

/// A body's number. It counts from 0 in order of creation and is never reused.
///
/// Results depend on these numbers and never on where hecs keeps an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(pub(crate) u32);

impl BodyId {
    /// The number.
    pub fn get(self) -> u64 {
        u64::from(self.0)
    }
}

impl fmt::Display for BodyId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The origin of the body's frame, in metres. For a sphere, a box, a capsule or a cylinder it is the
/// centre. Any other shape has its [centre of mass](crate::Shape::centre_of_mass) where its points put it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position(pub DVec3);

/// The rotation from the body's frame to the world's: a unit quaternion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orientation(pub DQuat);

/// The velocity of the centre of mass, in m/s. A kinematic body has no such centre: it moves and turns as its origin does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity(pub DVec3);

/// The spin about the world's axes, in rad/s.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AngularVelocity(pub DVec3);

/// A body's mass, spread as its [`Shape`](crate::Shape) has it. Only a dynamic body responds to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mass(pub(crate) f64);

impl Mass {
    /// A mass in kilograms.
    pub fn new(kilograms: f64) -> Result<Self, InvalidValue> {
        check::within("mass", kilograms, check::MASS).map(Self)
    }

    /// In kilograms.
    pub fn get(self) -> f64 {
        self.0
    }
}

/// What moves a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Motion {
    /// Forces and contact.
    #[default]
    Dynamic,
    /// Nothing. Its velocities are ignored.
    Fixed,
    /// Its own velocities, which nothing changes, or its [`Keyframes`](crate::Keyframes).
    Kinematic,
}

/// The number of a [`Deformable`](crate::Deformable) or a [`Hair`](crate::Hair). It counts from 0 in order of creation, apart from
/// the bodies' numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoftId(pub(crate) u32);

impl SoftId {
    /// The number.
    pub fn get(self) -> u64 {
        u64::from(self.0)
    }
}

impl fmt::Display for SoftId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A component that names the body which a [`Deformable`](crate::Deformable)'s pins follow, or a [`Hair`](crate::Hair)'s head.
///
/// While that body is gone, pins stay where they are and hair is not stepped. Each step
/// [counts](crate::StepReport::loose_attachments) both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment(pub hecs::Entity);
