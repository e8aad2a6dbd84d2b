//! What a box or a capsule has that a sphere does not.

use glam::{DQuat, DVec3};
use phys_collide::{Form, Primitive};
use phys_core::Rotor;

/// The shape and orientation of a [`Body`](crate::Body) that is a box or a capsule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Solid {
    pub(crate) shape: Primitive,
    /// Its moments are those of a unit mass.
    pub(crate) rotor: Rotor,
}

impl Solid {
    /// `shape`, turned by the unit quaternion `orientation`.
    #[inline]
    pub fn new(shape: Primitive, orientation: DQuat) -> Self {
        Self { shape, rotor: Rotor { orientation, inverse_moments: shape.gyration().recip() } }
    }

    /// The rotation from its frame to the world's.
    #[inline]
    pub fn orientation(&self) -> DQuat {
        self.rotor.orientation
    }

    /// Replaces the orientation.
    #[inline]
    pub fn set_orientation(&mut self, orientation: DQuat) {
        self.rotor.orientation = orientation;
    }

    /// Turns it for `duration` with no torque. Takes its spin at the start, and returns that at
    /// the end.
    #[inline(always)]
    pub fn tumble(&mut self, spin: DVec3, duration: f64) -> DVec3 {
        let momentum = self.rotor.momentum(spin);
        self.rotor.tumble(momentum, duration);
        self.rotor.spin(momentum)
    }

    /// A sphere, for code that takes any shape.
    #[inline]
    pub(crate) fn sphere(radius: f64) -> Self {
        Self::new(Primitive::checked_sphere(radius), DQuat::IDENTITY)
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
