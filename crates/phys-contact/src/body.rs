//! A body, as the solver takes it.

use glam::DVec3;
use phys_collide::{Ball, Form, Path, Periodic, Primitive};
use phys_core::{InvalidValue, MassProperties, check};

use crate::{Filter, MaterialId, Substep};

/// The speed at a sphere's rim that an impulse along its surface gives through spin, over the
/// speed that the same impulse gives its centre.
pub(crate) const SPIN_RESPONSE: f64 = 1.0 / MassProperties::SPHERE_INERTIA;

/// A sphere in motion, or a box or a capsule, whose [`Solid`](crate::Solid) tells the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Body {
    /// The centre.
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
    pub(crate) inverse_mass: f64,
}

impl Body {
    /// A sphere at rest at the origin. With an infinite `mass`, contact does not move it.
    #[inline]
    pub fn sphere(radius: f64, mass: f64) -> Result<Self, InvalidValue> {
        check::within("radius", radius, check::RADIUS)?;
        if mass != f64::INFINITY {
            check::within("mass", mass, check::MASS)?;
        }
        Ok(Self::checked_sphere(radius, mass))
    }

    /// [`Self::sphere`], for values that have been checked.
    #[doc(hidden)]
    #[inline(always)]
    pub fn checked_sphere(radius: f64, mass: f64) -> Self {
        Self { radius, inverse_mass: 1.0 / mass, ..Self::default() }
    }

    /// A body of any shape, at rest at the origin. With an infinite `mass`, contact does not move it.
    pub fn new(shape: &Primitive, mass: f64) -> Result<Self, InvalidValue> {
        check::positive("radius", shape.inner_radius())?;
        if mass != f64::INFINITY {
            check::within("mass", mass, check::MASS)?;
        }
        Ok(Self::checked(shape, mass))
    }

    /// [`Self::new`], for a mass that has been checked.
    #[doc(hidden)]
    #[inline]
    pub fn checked(shape: &Primitive, mass: f64) -> Self {
        let is_solid = !matches!(shape.form(), Form::Sphere { .. });
        Self { is_solid, ..Self::checked_sphere(shape.outer_radius(), mass) }
    }

    /// Whether forces and contact move it.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.inverse_mass > 0.0
    }

    /// Ends a substep that reached `position` and `velocity` with the steady acceleration `support`
    /// added to the forces. Takes the support back out, and sets the mean acceleration.
    #[inline(always)]
    pub fn finish_flight(
        &mut self,
        position: DVec3,
        velocity: DVec3,
        support: DVec3,
        substep: Substep,
    ) {
        let (h, start) = (substep.duration, self.velocity);
        self.position = position - support * (0.5 * h * h);
        self.velocity = velocity - support * h;
        self.acceleration = (self.velocity - start) / h;
    }

    /// The same body, within the cell.
    #[inline(always)]
    pub(crate) fn wrapped(mut self, periodic: &Periodic) -> Self {
        self.position = periodic.wrap(self.position);
        self
    }

    #[inline(always)]
    pub(crate) fn ball(&self) -> Ball {
        Ball::new(self.position, self.radius)
    }

    #[inline]
    pub(crate) fn path(&self) -> Path {
        Path { position: self.position, velocity: self.velocity, acceleration: self.acceleration }
    }

    #[inline]
    pub(crate) fn can_hit(&self, other: &Self) -> bool {
        (self.is_dynamic() | other.is_dynamic()) & self.filter.collides(other.filter)
    }

    /// False for NaN too.
    #[inline]
    pub(crate) fn is_bounded(&self) -> bool {
        check::is_bounded(self.position)
            & check::is_bounded(self.velocity)
            & check::is_bounded(self.spin)
    }
}
