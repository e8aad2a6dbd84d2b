//! What a box or a capsule has that a sphere does not: a collider, and an inertia that turns with it.

use glam::{DQuat, DVec3};
use phys_collide::{Form, Placed, Primitive};
use phys_core::{MassProperties, Rotor};

/// Where a body's mass lies. With the mass itself, this is its full inertia tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Inertia {
    /// The centre of mass, in the frame of the body's shape.
    pub(crate) centre: DVec3,
    /// The rotation from the principal axes to that frame.
    pub(crate) axes: DQuat,
    /// One over each principal moment, for a unit mass.
    pub(crate) inverse_moments: DVec3,
}

impl Inertia {
    /// Of a shape that is filled evenly.
    #[inline]
    pub(crate) fn of(shape: &Primitive) -> Self {
        Self { inverse_moments: shape.gyration().recip(), ..Self::default() }
    }

    /// Whether it is the same about every axis, so that a free spin stays as it is.
    #[inline(always)]
    pub(crate) fn is_even(&self) -> bool {
        self.inverse_moments == DVec3::splat(self.inverse_moments.x)
    }

    /// Whether the shape's own centre and axes are those of the mass.
    #[inline(always)]
    pub(crate) fn is_aligned(&self) -> bool {
        (self.centre == DVec3::ZERO) & (self.axes == DQuat::IDENTITY)
    }

    /// The principal axes of a body whose shape has this `orientation`.
    #[inline(always)]
    pub(crate) fn rotor(&self, orientation: DQuat) -> Rotor {
        let is_principal = self.axes == DQuat::IDENTITY;
        let orientation = if is_principal { orientation } else { orientation * self.axes };
        Rotor { orientation, inverse_moments: self.inverse_moments }
    }

    /// The inverse of [`Self::rotor`].
    #[inline(always)]
    pub(crate) fn orientation(&self, rotor: &Rotor) -> DQuat {
        let is_principal = self.axes == DQuat::IDENTITY;
        if is_principal { rotor.orientation } else { rotor.orientation * self.axes.conjugate() }
    }

    /// The position and the rotation of the shape, from the centre of mass along the principal axes.
    #[inline]
    pub(crate) fn shape_pose(&self) -> (DVec3, DQuat) {
        (self.axes.conjugate() * -self.centre, self.axes.conjugate())
    }
}

impl Default for Inertia {
    fn default() -> Self {
        Self { centre: DVec3::ZERO, axes: DQuat::IDENTITY, inverse_moments: DVec3::ONE }
    }
}

/// The shape, inertia and orientation of a [`Body`](crate::Body) that is a box or a capsule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Solid {
    pub(crate) shape: Primitive,
    pub(crate) inertia: Inertia,
    pub(crate) orientation: DQuat,
}

impl Solid {
    /// `shape`, filled evenly and turned by the unit quaternion `orientation`.
    #[inline]
    pub fn new(shape: Primitive, orientation: DQuat) -> Self {
        Self { shape, inertia: Inertia::of(&shape), orientation }
    }

    /// The same, with its mass spread as `properties` has it. The body keeps its own mass, and its
    /// position is that of the centre of mass.
    #[must_use]
    pub fn with_mass_properties(self, properties: &MassProperties) -> Self {
        let (moments, axes) = properties.principal_axes();
        let inverse_moments = properties.mass() / moments;
        Self { inertia: Inertia { centre: properties.centre(), axes, inverse_moments }, ..self }
    }

    /// The rotation from its frame to the world's.
    #[inline]
    pub fn orientation(&self) -> DQuat {
        self.orientation
    }

    /// Replaces the orientation.
    #[inline]
    pub fn set_orientation(&mut self, orientation: DQuat) {
        self.orientation = orientation;
    }

    /// Turns it for `duration` with no torque. Takes its spin at the start, and returns that at
    /// the end.
    #[inline(always)]
    pub fn tumble(&mut self, spin: DVec3, duration: f64) -> DVec3 {
        let mut rotor = self.rotor();
        let momentum = rotor.momentum(spin);
        rotor.tumble(momentum, duration);
        self.orientation = self.inertia.orientation(&rotor);
        rotor.spin(momentum)
    }

    /// Its principal axes, and the inverse moments of a unit mass.
    #[inline(always)]
    pub fn rotor(&self) -> Rotor {
        self.inertia.rotor(self.orientation)
    }

    /// Its collider, with the centre of mass at `position`.
    #[inline(always)]
    pub(crate) fn placed(&self, position: DVec3) -> Placed {
        if self.inertia.centre == DVec3::ZERO {
            return self.shape.at(position, self.orientation);
        }
        self.shape.at(position - self.orientation * self.inertia.centre, self.orientation)
    }

    /// The radius of a ball about the centre of mass that holds it.
    #[inline]
    pub(crate) fn reach(&self) -> f64 {
        self.shape.outer_radius() + self.inertia.centre.length()
    }

    /// A sphere, for code that takes any shape.
    #[inline]
    pub(crate) fn sphere(radius: f64, orientation: DQuat) -> Self {
        Self::new(Primitive::checked_sphere(radius), orientation)
    }
}

/// The reduced radius of shapes that touch, among which a box counts as flat. Zero if all are.
#[inline]
pub(crate) fn rolling_radius(shapes: impl IntoIterator<Item = Primitive>) -> f64 {
    let curvature = |shape: Primitive| match shape.form() {
        Form::Sphere { radius } | Form::Capsule { radius, .. } => 1.0 / radius,
        _ => 0.0,
    };
    let sum: f64 = shapes.into_iter().map(curvature).sum();
    if sum > 0.0 { 1.0 / sum } else { 0.0 }
}
