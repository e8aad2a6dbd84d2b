//! Describes a body before it joins a world.

use glam::{DMat3, DQuat, DVec3};
use phys_contact::{Filter, MaterialId, Materials};
use phys_core::{InvalidValue, MassProperties};

use crate::{
    AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Shape, Velocity,
    sync::{Components, Row},
};

const WATER_DENSITY: f64 = 1000.0;

/// A body to [spawn](crate::Physics::spawn). Its values are checked then.
#[derive(Clone, Debug)]
#[must_use]
pub struct BodyBuilder {
    shape: Shape,
    position: DVec3,
    orientation: DQuat,
    velocity: DVec3,
    angular_velocity: DVec3,
    density: f64,
    mass: Option<f64>,
    centre_of_mass: Option<DVec3>,
    inertia: Option<DMat3>,
    material: MaterialId,
    filter: Filter,
    motion: Motion,
}

impl BodyBuilder {
    /// At rest at the origin, of the default material, and as dense as water. A plane, a container
    /// or a mesh is fixed, and any other shape is dynamic.
    pub fn new(shape: Shape) -> Self {
        Self {
            motion: if shape.surface().is_some() { Motion::Fixed } else { Motion::Dynamic },
            shape,
            position: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            density: WATER_DENSITY,
            mass: None,
            centre_of_mass: None,
            inertia: None,
            material: MaterialId::default(),
            filter: Filter::default(),
        }
    }

    /// Replaces the [`Shape`].
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Sets the [`Position`].
    pub fn position(self, position: DVec3) -> Self {
        Self { position, ..self }
    }

    /// Sets the [`Orientation`].
    pub fn orientation(self, orientation: DQuat) -> Self {
        Self { orientation, ..self }
    }

    /// Sets the [`Velocity`].
    pub fn velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets the [`AngularVelocity`].
    pub fn angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// Sets the density, in kg/m³, that the [`Mass`] follows from.
    pub fn density(self, density: f64) -> Self {
        Self { density, ..self }
    }

    /// Sets the [`Mass`], whatever the density.
    pub fn mass(self, kilograms: f64) -> Self {
        Self { mass: Some(kilograms), ..self }
    }

    /// Puts the centre of mass at this point of the body's frame, whatever the shape.
    pub fn centre_of_mass(self, centre: DVec3) -> Self {
        Self { centre_of_mass: Some(centre), ..self }
    }

    /// Sets the inertia tensor, in kg·m², about the centre of mass and along the body's axes, whatever the shape.
    pub fn inertia(self, inertia: DMat3) -> Self {
        Self { inertia: Some(inertia), ..self }
    }

    /// Makes any [centre of mass](Self::centre_of_mass) and [inertia](Self::inertia) part of the
    /// shape. Spawning does so too, but clones that are made after this share that shape.
    pub fn with_shared_shape(self) -> Result<Self, InvalidValue> {
        if self.centre_of_mass.is_none() && self.inertia.is_none() {
            return Ok(self);
        }
        let own = self.shape.mass_properties(self.density)?;
        let own = own.with_mass(self.mass.unwrap_or(own.mass()))?;
        let centre = self.centre_of_mass.unwrap_or(own.centre());
        let properties =
            MassProperties::new(own.mass(), centre, self.inertia.unwrap_or(own.inertia()))?;
        let shape = self.shape.with_mass_properties(properties)?;
        Ok(Self { shape, centre_of_mass: None, inertia: None, ..self })
    }

    /// Sets the material.
    pub fn material(self, material: MaterialId) -> Self {
        Self { material, ..self }
    }

    /// Sets the collision layers.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets the [`Motion`].
    pub fn motion(self, motion: Motion) -> Self {
        Self { motion, ..self }
    }

    /// Whether forces and contact will move it.
    pub fn is_dynamic(&self) -> bool {
        self.motion == Motion::Dynamic
    }

    /// The same stuff in another shape.
    pub(crate) fn sized(self, shape: Shape) -> Result<Self, InvalidValue> {
        match self.mass {
            Some(mass) => Err(InvalidValue::new(
                "mass",
                "left to the density, for bodies of several sizes",
                mass,
            )),
            None => Ok(self.shape(shape)),
        }
    }

    pub(crate) fn build(
        self,
        id: BodyId,
        materials: &Materials,
    ) -> Result<Components, InvalidValue> {
        let Self {
            shape,
            position,
            orientation,
            velocity,
            angular_velocity: spin,
            material,
            filter,
            motion,
            mass,
            density,
            ..
        } = self.with_shared_shape()?;
        let mass = match (mass, shape.solid_shape()) {
            (Some(kilograms), _) => Mass::new(kilograms)?,
            (None, Some(solid)) => Mass(solid.mass_properties(density)?.mass()),
            (None, None) => Mass(f64::INFINITY),
        };
        Row {
            position,
            orientation,
            velocity,
            spin,
            mass: mass.0,
            shape: &shape,
            material,
            filter,
            motion,
        }
        .check(materials)?;
        Ok((
            id,
            Position(position),
            Orientation(orientation),
            Velocity(velocity),
            AngularVelocity(spin),
            mass,
            shape,
            material,
            filter,
            motion,
        ))
    }
}
