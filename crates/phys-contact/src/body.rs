//! A body, as the solver takes it.

use std::borrow::Cow;

use glam::DVec3;
use phys_collide::{Ball, Form, Path, Primitive, SolidShape};
use phys_core::{InvalidValue, MassProperties, check};

use crate::{Filter, MaterialId};

/// The speed at a sphere's rim that an impulse along its surface gives through spin, over the
/// speed that the same impulse gives its centre.
pub(crate) const SPIN_RESPONSE: f64 = 1.0 / MassProperties::SPHERE_INERTIA;

/// A sphere in motion, or a body of another shape, whose [`Solid`](crate::Solid) tells the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// The centre of mass.
    pub position: DVec3,
    /// The velocity of the centre.
    pub velocity: DVec3,
    /// The angular velocity, about the world's axes.
    pub spin: DVec3,
    /// The acceleration from everything but contact. It bends the path that impacts are sought on.
    pub acceleration: DVec3,
    /// What the surface is made of.
    pub material: MaterialId,
    /// What it collides with.
    pub filter: Filter,
    /// Whether it has a `Solid`. Its radius is then that of the sphere around it.
    pub(crate) is_solid: bool,
    pub(crate) radius: f64,
    /// Infinite unless it is dynamic.
    pub(crate) mass: f64,
}

impl Default for Body {
    /// A point of infinite mass.
    #[inline]
    fn default() -> Self {
        Self {
            position: DVec3::ZERO,
            velocity: DVec3::ZERO,
            spin: DVec3::ZERO,
            acceleration: DVec3::ZERO,
            material: MaterialId::default(),
            filter: Filter::default(),
            is_solid: false,
            radius: 0.0,
            mass: f64::INFINITY,
        }
    }
}

impl Body {
    /// A sphere at rest at the origin. With an infinite `mass`, contact does not move it.
    #[inline]
    pub fn sphere(radius: f64, mass: f64) -> Result<Self, InvalidValue> {
        Self::of(check::within("radius", radius, check::RADIUS)?, mass)
    }

    /// A body of any shape, at rest at the origin. With an infinite `mass`, contact does not move it.
    ///
    /// `shape` is a reference to a [`Primitive`] or to a [`SolidShape`].
    #[inline]
    pub fn new<'a>(shape: impl Into<Cow<'a, SolidShape>>, mass: f64) -> Result<Self, InvalidValue> {
        let shape = shape.into();
        check::positive("radius", shape.inner_radius())?;
        let is_solid = !matches!(shape.primitive().map(Primitive::form), Some(Form::Sphere { .. }));
        Ok(Self { is_solid, ..Self::of(shape.bounds().radius, mass)? })
    }

    #[inline]
    fn of(radius: f64, mass: f64) -> Result<Self, InvalidValue> {
        if mass != f64::INFINITY {
            check::within("mass", mass, check::MASS)?;
        }
        Ok(Self { radius, mass, ..Self::default() })
    }

    /// That of the ball about its centre of mass that holds it.
    #[inline]
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// In kilograms. It is infinite unless the body is dynamic.
    #[inline]
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// Whether forces and contact move it.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.mass < f64::INFINITY
    }

    #[inline(always)]
    pub(crate) fn inverse_mass(&self) -> f64 {
        1.0 / self.mass
    }

    #[inline(always)]
    pub(crate) fn ball(&self) -> Ball {
        Ball::new(self.position, self.radius)
    }

    #[inline]
    pub(crate) fn path(&self) -> Path {
        Path { position: self.position, velocity: self.velocity, acceleration: self.acceleration }
    }
}
