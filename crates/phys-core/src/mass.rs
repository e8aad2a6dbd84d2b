//! How much matter a body has, and where.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};

use crate::{InvalidValue, check};

/// A body's mass, centre of mass and inertia tensor, in the body's own frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    mass: f64,
    centre: DVec3,
    inertia: DMat3,
}

impl MassProperties {
    /// A solid sphere's moment of inertia, in units of `m r²`.
    pub const SPHERE_INERTIA: f64 = 0.4;

    /// A solid sphere of even `density` (kg/m³), centred on the origin.
    pub fn sphere(radius: f64, density: f64) -> Result<Self, InvalidValue> {
        let radius = check::within("radius", radius, check::RADIUS)?;
        let volume = 4.0 / 3.0 * PI * radius * radius * radius;
        let mass =
            check::within("mass", check::positive("density", density)? * volume, check::MASS)?;
        let moment = Self::SPHERE_INERTIA * mass * radius * radius;
        Ok(Self { mass, centre: DVec3::ZERO, inertia: DMat3::from_diagonal(DVec3::splat(moment)) })
    }

    /// The same shape at the density that gives it this `mass`.
    pub fn with_mass(self, mass: f64) -> Result<Self, InvalidValue> {
        let mass = check::within("mass", mass, check::MASS)?;
        Ok(Self { mass, centre: self.centre, inertia: self.inertia * (mass / self.mass) })
    }

    /// The mass, in kilograms.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The centre of mass.
    pub fn centre(&self) -> DVec3 {
        self.centre
    }

    /// The inertia tensor about the centre of mass.
    pub fn inertia(&self) -> DMat3 {
        self.inertia
    }

    /// The inertia tensor along the world's axes, for a body turned by `orientation`.
    pub fn world_inertia(&self, orientation: DQuat) -> DMat3 {
        let rotation = DMat3::from_quat(orientation);
        rotation * self.inertia * rotation.transpose()
    }
}
