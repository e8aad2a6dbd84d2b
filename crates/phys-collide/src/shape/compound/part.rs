//! One convex shape of a compound.

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, check, tolerance};

use crate::shape::solid::{PlacedSolid, SolidShape};

/// A convex shape, and its place in a [`Compound`](super::Compound).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// A primitive or a hull.
    pub shape: SolidShape,
    /// The origin of its frame, in the compound's.
    pub position: DVec3,
    /// The rotation from its frame to the compound's: a unit quaternion.
    pub orientation: DQuat,
    /// Its density over the body's.
    pub relative_density: f64,
    /// The index of what its surface is made of. `None` is the body's own material.
    pub material: Option<u16>,
}

impl Part {
    /// At the origin, and of the same stuff as the body.
    pub fn new(shape: impl Into<SolidShape>) -> Self {
        Self {
            shape: shape.into(),
            position: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
            relative_density: 1.0,
            material: None,
        }
    }

    /// The same part in another place.
    #[must_use]
    pub fn at(self, position: DVec3, orientation: DQuat) -> Self {
        Self { position, orientation, ..self }
    }

    pub(super) fn check(&self) -> Result<(), InvalidValue> {
        if matches!(self.shape, SolidShape::Compound(_)) {
            return Err(InvalidValue::new("each part", "a convex shape", self.shape.name()));
        }
        check::positive("the thickness of a part", self.shape.inner_radius())?;
        check::bounded("the position of a part", self.position)?;
        check::positive("the density of a part", self.relative_density)?;
        if (self.orientation.length_squared() - 1.0).abs() <= tolerance::UNIT_LENGTH {
            return Ok(());
        }
        let turn = self.orientation.to_array();
        Err(InvalidValue::new("the orientation of a part", "a unit quaternion", turn))
    }

    pub(super) fn placed(&self) -> PlacedSolid<'_> {
        self.shape.at(self.position, self.orientation.normalize())
    }
}
