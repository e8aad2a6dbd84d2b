//! The rigid things that deformables meet.

mod contact;
mod overlaps;
mod reaction;
mod recoil;
mod state;
mod wall;

use phys_collide::{Flight, Geometry, MeshSweep, Primitive, Surface};
use phys_core::{InvalidValue, check};

pub(crate) use self::{
    contact::{Candidate, OPENING, Terms, collide, ease_speed, for_each_in_sight, resolve, side},
    overlaps::TOUCHING,
    recoil::Recoil,
    state::ColliderState,
    wall::Wall,
};
pub use self::{overlaps::Overlaps, reaction::Reaction};

/// A rigid shape, and how it moves through one step.
#[derive(Clone, Debug)]
pub struct Collider {
    pub(crate) geometry: Geometry,
    /// Unlike the steady motion of a [`phys_collide::Collider`], it may curve and tumble.
    pub(crate) flight: Flight,
    /// How a mesh deforms, in its own frame. It then stands in for `geometry`.
    pub(crate) sweep: Option<MeshSweep>,
    pub(crate) friction: f64,
    pub(crate) inverse_mass: f64,
    /// Bodies with the same number may push each other.
    pub(crate) cluster: Option<u32>,
}

impl From<phys_collide::Collider> for Collider {
    /// A collider that keeps its velocity and its spin through the step.
    fn from(collider: phys_collide::Collider) -> Self {
        let flight = collider.flight();
        Self::of(collider.geometry, flight)
    }
}

impl Collider {
    /// A sphere, a box or a capsule that nothing deflects. Time zero of `flight` starts the step.
    pub fn solid(shape: Primitive, flight: Flight) -> Self {
        Self::of(Geometry::Solid(shape.into()), flight)
    }

    /// Planes or a mesh, in the frame that `flight` carries.
    pub fn surface(surface: Surface, flight: Flight) -> Self {
        Self::of(Geometry::Surface(surface), flight)
    }

    fn of(geometry: Geometry, flight: Flight) -> Self {
        Self { geometry, flight, sweep: None, friction: 0.5, inverse_mass: 0.0, cluster: None }
    }

    /// Has a mesh deform through the step. Planes and solids cannot, and pass it over.
    #[must_use]
    pub fn with_sweep(self, sweep: Option<MeshSweep>) -> Self {
        Self { sweep: sweep.filter(|_| self.geometry.is_mesh()), ..self }
    }

    /// Replaces the default friction of 0.5. A pair takes the geometric mean.
    pub fn with_friction(self, friction: f64) -> Result<Self, InvalidValue> {
        Ok(Self { friction: check::non_negative("friction", friction)?, ..self })
    }

    /// Lets a solid give way within the step. Apply its [`Reaction`] to it afterwards.
    pub fn with_mass(self, mass: f64) -> Result<Self, InvalidValue> {
        if self.primitive().is_none() {
            return Err(InvalidValue::new("mass", "left out for planes and meshes", mass));
        }
        Ok(Self { inverse_mass: 1.0 / check::within("mass", mass, check::MASS)?, ..self })
    }

    /// Tells which bodies may push each other within the step: those with the same number.
    #[doc(hidden)]
    #[must_use]
    pub fn in_cluster(self, cluster: u32) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        let Flight { path, rotor, .. } = self.flight;
        let vectors = [
            path.position,
            path.velocity,
            path.acceleration,
            self.flight.spin(),
            rotor.orientation.xyz(),
        ];
        vectors
            .into_iter()
            .try_for_each(|vector| check::bounded("a collider's flight", vector).map(drop))
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        self.inverse_mass > 0.0
    }

    pub(crate) fn primitive(&self) -> Option<&Primitive> {
        self.geometry.primitive()
    }
}
