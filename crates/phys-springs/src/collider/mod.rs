//! The rigid things that deformables meet.

mod contact;
mod reaction;
mod state;
mod wall;

use glam::DVec3;
use phys_collide::{Flight, Geometry, Primitive, Surface};
use phys_core::{InvalidValue, check};

pub use self::reaction::Reaction;
pub(crate) use self::{
    contact::{Candidate, OPENING, Terms, collide, ease_speed, resolve, side},
    state::ColliderState,
    wall::Wall,
};

/// A rigid shape, and how it moves through one step.
#[derive(Clone, Debug)]
pub struct Collider {
    pub(crate) geometry: Geometry,
    /// Unlike the steady motion of a [`phys_collide::Collider`], it may curve and tumble.
    pub(crate) flight: Flight,
    pub(crate) friction: f64,
    pub(crate) inverse_mass: f64,
    /// The force and torque from the deformables that `flight` already allows for.
    foreseen: [DVec3; 2],
    /// `flight` has the mean spin of the step. These are the starting spin less that, and its rate of change.
    spin_up: [DVec3; 2],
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
        Self::of(Geometry::Primitive(shape), flight)
    }

    /// Planes or a mesh, in the frame that `flight` carries.
    pub fn surface(surface: Surface, flight: Flight) -> Self {
        Self::of(Geometry::Surface(surface), flight)
    }

    fn of(geometry: Geometry, flight: Flight) -> Self {
        let (foreseen, spin_up) = Default::default();
        Self { geometry, flight, friction: 0.5, inverse_mass: 0.0, foreseen, spin_up }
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

    /// Tells that the flight already allows for a `foreseen` force and torque from the deformables,
    /// and that the body's spin gains `spin_gain` in the step of `dt`. A body that is stepped before
    /// the deformables then rests on them without bouncing.
    #[must_use]
    pub fn foreseeing(self, foreseen: [DVec3; 2], spin_gain: DVec3, dt: f64) -> Self {
        let gain = if foreseen[1] == DVec3::ZERO { DVec3::ZERO } else { spin_gain };
        Self { foreseen, spin_up: [-0.5 * gain, gain / dt], ..self }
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

    pub(crate) fn primitive(&self) -> Option<&Primitive> {
        self.geometry.primitive()
    }
}
