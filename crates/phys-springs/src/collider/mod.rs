//! The rigid things that deformables meet.

mod contact;
mod interior;
mod overlaps;
mod reaction;
mod recoil;
mod state;
mod terms;
mod wall;

use glam::{DQuat, DVec3};
use phys_collide::{Flight, Geometry, MeshSweep, Path, Primitive, Proximity, SolidShape, Surface};
use phys_core::{InvalidValue, MassProperties, Rotor, check};

pub(crate) use self::{
    contact::{
        Candidate, OPENING, collide, ease_speed, for_each_in_sight, is_hidden, resolve, side,
    },
    overlaps::TOUCHING,
    recoil::Recoil,
    state::ColliderState,
    terms::{MaterialFriction, Terms},
    wall::Wall,
};
pub use self::{overlaps::Overlaps, reaction::Reaction};

/// A rigid shape, and how it moves through one step.
#[derive(Clone, Debug)]
pub struct Collider {
    pub(crate) geometry: Geometry,
    /// Unlike the steady motion of a [`phys_collide::Collider`], it may curve and tumble.
    pub(crate) flight: Flight,
    /// The point that `flight` carries, in the frame of `geometry`: the centre of mass, if it gives way.
    pub(crate) centre: DVec3,
    /// The axes that `flight` carries, in that frame, and the inverse moments about them.
    pub(crate) principal: Rotor,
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
    /// A solid that nothing deflects, in the frame that `flight` carries. Time zero of that starts the step.
    pub fn solid(shape: impl Into<SolidShape>, flight: Flight) -> Self {
        Self::of(Geometry::Solid(shape.into()), flight)
    }

    /// Planes or a mesh, in the frame that `flight` carries.
    pub fn surface(surface: Surface, flight: Flight) -> Self {
        Self::of(Geometry::Surface(surface), flight)
    }

    fn of(geometry: Geometry, flight: Flight) -> Self {
        Self {
            geometry,
            flight,
            centre: DVec3::ZERO,
            principal: Rotor::default(),
            sweep: None,
            friction: 0.5,
            inverse_mass: 0.0,
            cluster: None,
        }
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

    /// Lets a solid give way within the step, with this mass spread evenly through it. Apply its
    /// [`Reaction`] to it afterwards.
    ///
    /// If its centre of mass is off its origin, the flight's velocity is taken as that of the centre.
    pub fn with_mass(self, mass: f64) -> Result<Self, InvalidValue> {
        let shape = self.shape_with_mass(mass)?;
        let inverse_mass = 1.0 / check::within("mass", mass, check::MASS)?;
        let Some(primitive) = shape.primitive().filter(|_| !self.is_dynamic()) else {
            let properties = shape.mass_properties(1.0)?.with_mass(mass)?;
            return self.with_mass_properties(&properties);
        };
        let inverse_moments = primitive.gyration().recip() * inverse_mass;
        Ok(Self { inverse_mass, principal: Rotor { inverse_moments, ..self.principal }, ..self })
    }

    /// [`Self::with_mass`], for any centre of mass and inertia. It tumbles about that centre.
    pub fn with_mass_properties(self, properties: &MassProperties) -> Result<Self, InvalidValue> {
        let ((origin, orientation), (moments, axes)) = (self.frame(), properties.principal_axes());
        let path =
            Path { position: origin + orientation * properties.centre(), ..self.flight.path };
        let rotor = Rotor { orientation: orientation * axes, inverse_moments: moments.recip() };
        let flight = Flight::new(path, rotor, self.flight.spin());
        Self { flight, ..self }.as_body(properties.mass(), properties.centre(), axes)
    }

    /// Lets a solid give way whose flight is already that of its `centre` of mass and its principal
    /// `axes`, with its true moments. Internal: no stable API.
    #[doc(hidden)]
    pub fn as_body(self, mass: f64, centre: DVec3, axes: DQuat) -> Result<Self, InvalidValue> {
        self.shape_with_mass(mass)?;
        let inverse_mass = 1.0 / check::within("mass", mass, check::MASS)?;
        let principal = Rotor { orientation: axes, ..self.flight.rotor };
        Ok(Self { inverse_mass, centre, principal, ..self })
    }

    fn shape_with_mass(&self, mass: f64) -> Result<&SolidShape, InvalidValue> {
        self.shape()
            .ok_or_else(|| InvalidValue::new("mass", "left out for planes and meshes", mass))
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

    pub(crate) fn shape(&self) -> Option<&SolidShape> {
        self.geometry.solid()
    }

    /// No point of it is further than this from its centre.
    pub(crate) fn radius(&self) -> f64 {
        let bounds = self.shape().map(SolidShape::bounds);
        bounds.map_or_else(
            || self.geometry.outer_radius(),
            |own| own.radius + own.centre.distance(self.centre),
        )
    }

    /// The orientation of its geometry, when its flight has come to `rotor`.
    pub(crate) fn orientation(&self, rotor: &Rotor) -> DQuat {
        let axes = self.principal.orientation;
        if axes == DQuat::IDENTITY {
            rotor.orientation
        } else {
            rotor.orientation * axes.conjugate()
        }
    }

    /// The origin of its geometry, when that has this `orientation` and its centre is at `position`.
    #[inline]
    pub(crate) fn origin(&self, position: DVec3, orientation: DQuat) -> DVec3 {
        if self.centre == DVec3::ZERO { position } else { position - orientation * self.centre }
    }

    /// The origin and the orientation of its geometry, at the start of the step.
    pub(crate) fn frame(&self) -> (DVec3, DQuat) {
        let orientation = self.orientation(&self.flight.rotor);
        (self.origin(self.flight.path.position, orientation), orientation)
    }

    /// Where a point of its frame is, seen from the outer surface, if it is a solid.
    pub(crate) fn solid_proximity(&self, local: DVec3) -> Option<Proximity> {
        self.shape().map(|shape| interior::outwards(shape, local, shape.proximity(local)))
    }
}
