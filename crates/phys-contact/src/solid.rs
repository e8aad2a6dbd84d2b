//! What any other body has that a plain sphere does not: a collider, and an inertia that turns with it.

use std::borrow::Cow;

use glam::{DQuat, DVec3};
use phys_collide::{Form, PlacedSolid, Primitive, SolidShape};
use phys_core::{InvalidValue, MassProperties, Rotor};

use crate::material::MaterialId;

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
}

impl Default for Inertia {
    fn default() -> Self {
        Self { centre: DVec3::ZERO, axes: DQuat::IDENTITY, inverse_moments: DVec3::ONE }
    }
}

/// The shape, inertia and orientation of a [`Body`](crate::Body) that is not a plain sphere.
///
/// Its shape is a [`Primitive`], or any [`SolidShape`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Solid<S = Primitive> {
    pub(crate) shape: S,
    pub(crate) inertia: Inertia,
    pub(crate) orientation: DQuat,
}

/// A solid whose shape lies elsewhere, unless it is a primitive.
#[doc(hidden)]
pub type SolidRef<'a> = Solid<Cow<'a, SolidShape>>;

impl Solid {
    /// `shape`, filled evenly and turned by the unit quaternion `orientation`.
    #[inline]
    pub fn new(shape: Primitive, orientation: DQuat) -> Self {
        Self { shape, inertia: Inertia::of(&shape), orientation }
    }

    #[inline]
    pub(crate) fn lent(self) -> SolidRef<'static> {
        let Self { shape, inertia, orientation } = self;
        Solid { shape: Cow::Owned(shape.into()), inertia, orientation }
    }
}

impl Solid<SolidShape> {
    /// [`Solid::new`], for any shape. The body's position is that of the centre of mass.
    pub fn of(shape: SolidShape, orientation: DQuat) -> Result<Self, InvalidValue> {
        if let SolidShape::Primitive(own) = &shape {
            return Ok(Self { inertia: Inertia::of(own), shape, orientation });
        }
        let properties = shape.mass_properties(1.0)?;
        Ok(Self { shape, inertia: Inertia::default(), orientation }
            .with_mass_properties(&properties))
    }

    /// Its shape.
    #[inline(always)]
    pub fn shape(&self) -> &SolidShape {
        &self.shape
    }

    /// The same, on loan. Internal: no stable API.
    #[doc(hidden)]
    #[inline(always)]
    pub fn lent(&self) -> SolidRef<'_> {
        Solid {
            shape: Cow::Borrowed(&self.shape),
            inertia: self.inertia,
            orientation: self.orientation,
        }
    }
}

impl<S> Solid<S> {
    /// The same, with its mass spread as `properties` has it. The body keeps its own mass, and its
    /// position is that of the centre of mass.
    #[must_use]
    pub fn with_mass_properties(self, properties: &MassProperties) -> Self {
        let (moments, axes) = properties.principal_axes();
        let inverse_moments = properties.mass() / moments;
        Self { inertia: Inertia { centre: properties.centre(), axes, inverse_moments }, ..self }
    }

    /// The same, for a body that does not give way. Its position and its axes are those of its shape.
    #[must_use]
    #[inline(always)]
    pub fn about_origin(self) -> Self {
        Self {
            inertia: Inertia { centre: DVec3::ZERO, axes: DQuat::IDENTITY, ..self.inertia },
            ..self
        }
    }

    /// Its centre of mass, in the frame of its shape.
    #[inline(always)]
    pub fn centre(&self) -> DVec3 {
        self.inertia.centre
    }

    /// The position and the rotation of its shape, from the centre of mass along the [principal axes](Self::rotor).
    #[inline]
    pub fn shape_pose(&self) -> (DVec3, DQuat) {
        let back = self.inertia.axes.conjugate();
        (back * -self.inertia.centre, back)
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
}

impl SolidRef<'_> {
    /// Its collider, with the centre of mass at `position`.
    #[inline(always)]
    pub fn placed(&self, position: DVec3) -> PlacedSolid<'_> {
        if self.inertia.centre == DVec3::ZERO {
            return self.shape.at(position, self.orientation);
        }
        self.shape.at(position - self.orientation * self.inertia.centre, self.orientation)
    }

    /// The radius of a ball about the centre of mass that holds it.
    #[inline]
    pub fn reach(&self) -> f64 {
        let bounds = self.shape.bounds();
        bounds.radius + bounds.centre.distance(self.inertia.centre)
    }

    /// The axis that its mass is even about, if it has one and is no box.
    #[inline]
    pub(crate) fn axle(&self) -> Option<DVec3> {
        const ALIKE: f64 = 0.02;
        let moments = self.inertia.inverse_moments;
        let is_axle = |&axis: &usize| {
            let [a, b] = [1, 2].map(|other| moments[(axis + other) % 3]);
            (a - b).abs() <= ALIKE * a
        };
        if matches!(self.shape.primitive().map(Primitive::form), Some(Form::Cuboid { .. })) {
            return None;
        }
        let axis = [1, 0, 2].into_iter().find(is_axle)?;
        Some(self.rotor().orientation * DVec3::AXES[axis])
    }

    /// Whether the two have one shape, and their mass lies alike in it.
    #[inline(always)]
    pub fn is_like(&self, other: &SolidRef) -> bool {
        self.shape.is_clone_of(&other.shape) && self.inertia == other.inertia
    }

    /// The convex shape of this index, and the material that it has in a body of the material `own`.
    #[inline]
    pub(crate) fn part(&self, index: u32, own: MaterialId) -> (&SolidShape, MaterialId) {
        part_of(&self.shape, index, own)
    }

    /// The materials that its parts have of their own.
    pub fn materials(&self) -> impl Iterator<Item = MaterialId> {
        let parts =
            if let SolidShape::Compound(compound) = &*self.shape { compound.parts() } else { &[] };
        parts.iter().filter_map(|part| part.material.map(MaterialId))
    }

    /// A sphere, for code that takes any shape.
    #[inline(always)]
    pub fn sphere(radius: f64, orientation: DQuat) -> Self {
        Solid::new(Primitive::checked_sphere(radius), orientation).lent()
    }
}

/// See [`SolidRef::part`].
#[inline]
pub(crate) fn part_of(
    shape: &SolidShape,
    index: u32,
    own: MaterialId,
) -> (&SolidShape, MaterialId) {
    let SolidShape::Compound(compound) = shape else { return (shape, own) };
    let part = compound.parts().get(index as usize);
    part.map_or((shape, own), |part| (&part.shape, part.material.map_or(own, MaterialId)))
}

/// The reduced radius of convex shapes that touch, among which a box or a hull counts as flat. Zero if all are.
#[inline]
pub(crate) fn rolling_radius<'a>(shapes: impl IntoIterator<Item = &'a SolidShape>) -> f64 {
    let sum: f64 = shapes.into_iter().map(curvature).sum();
    if sum > 0.0 { 1.0 / sum } else { 0.0 }
}

#[inline]
fn curvature(shape: &SolidShape) -> f64 {
    match shape.primitive().map(Primitive::form) {
        Some(
            Form::Sphere { radius } | Form::Capsule { radius, .. } | Form::Cylinder { radius, .. },
        ) => 1.0 / radius,
        _ => 0.0,
    }
}
