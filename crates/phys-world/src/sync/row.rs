//! One body's components, and the forms that the solver takes them in.

use glam::{DQuat, DVec3};
use phys_collide::{Flight, Path, Primitive};
use phys_contact::{Body, Filter, MaterialId, Materials, Obstacle, Solid};
use phys_core::{InvalidValue, Rotor, check, tolerance};

use crate::{AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Shape, Velocity};

pub(crate) type Components = (
    BodyId,
    Position,
    Orientation,
    Velocity,
    AngularVelocity,
    Mass,
    Shape,
    MaterialId,
    Filter,
    Motion,
);

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) position: DVec3,
    pub(crate) orientation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    pub(crate) mass: f64,
    pub(crate) shape: &'a Shape,
    pub(crate) material: MaterialId,
    pub(crate) filter: Filter,
    pub(crate) motion: Motion,
}

impl<'a> Row<'a> {
    pub(crate) fn of(components: &'a Components) -> Self {
        let &(_, position, orientation, velocity, spin, mass, ref shape, material, filter, motion) =
            components;
        let (position, orientation, velocity, spin) =
            (position.0, orientation.0, velocity.0, spin.0);
        Self {
            position,
            orientation,
            velocity,
            spin,
            mass: mass.0,
            shape,
            material,
            filter,
            motion,
        }
    }

    /// The diameter that a period must be twice of. A box or a capsule that does not give way may
    /// span the cell, as a floor does.
    #[inline]
    pub(crate) fn repeating_width(&self) -> f64 {
        let counts = self.motion == Motion::Dynamic || self.shape.as_solid().is_none();
        self.shape.primitive().filter(|_| counts).map_or(0.0, |shape| 2.0 * shape.outer_radius())
    }

    #[inline(always)]
    pub(crate) fn check(&self, materials: &Materials) -> Result<(), InvalidValue> {
        check::bounded("position", self.position)?;
        check::bounded("velocity", self.velocity)?;
        check::bounded("angular_velocity", self.spin)?;
        materials.check(self.material)?;
        if !self.has_rotation() {
            return Err(InvalidValue::new(
                "orientation",
                "a unit quaternion",
                self.orientation.to_array(),
            ));
        }
        if self.shape.surface().is_some() && self.motion == Motion::Dynamic {
            return Err(InvalidValue::new(
                "motion",
                "fixed or kinematic for a plane, a container or a mesh",
                self.motion,
            ));
        }
        Ok(())
    }

    /// Whether it passes the checks that no body of the store can vouch for.
    #[inline(always)]
    pub(super) fn is_rest_valid(&self, materials: &Materials) -> bool {
        let is_bounded = || check::is_bounded(self.velocity) && check::is_bounded(self.spin);
        self.has_rotation()
            && self.material.index() < materials.iter().len()
            && (self.motion != Motion::Fixed || is_bounded())
    }

    #[inline(always)]
    fn has_rotation(&self) -> bool {
        (self.orientation.length_squared() - 1.0).abs() <= tolerance::UNIT_LENGTH
    }

    /// Infinite unless it is dynamic.
    #[inline(always)]
    pub(super) fn solver_mass(&self) -> f64 {
        if self.motion == Motion::Dynamic { self.mass } else { f64::INFINITY }
    }

    /// The radius of the largest sphere inside it. Zero for an obstacle.
    #[inline(always)]
    pub(crate) fn thickness(&self) -> f64 {
        self.shape
            .as_solid()
            .map_or(self.shape.sphere_radius().unwrap_or_default(), Primitive::inner_radius)
    }

    /// The rotor of a dynamic body. Any other keeps its spin.
    #[inline]
    pub(crate) fn rotor(&self) -> Rotor {
        match self.shape.primitive().filter(|_| self.motion == Motion::Dynamic) {
            Some(shape) => Rotor {
                orientation: self.orientation,
                inverse_moments: (shape.gyration() * self.mass).recip(),
            },
            None => Rotor::steady(self.orientation),
        }
    }

    /// The velocity and the spin that it moves at.
    #[inline(always)]
    pub(crate) fn velocities(&self) -> (DVec3, DVec3) {
        if self.motion == Motion::Fixed { Default::default() } else { (self.velocity, self.spin) }
    }

    /// Its motion if only `gravity` acted.
    pub(crate) fn flight(&self, gravity: DVec3) -> Flight {
        let (velocity, spin) = self.velocities();
        let acceleration = if self.motion == Motion::Dynamic { gravity } else { DVec3::ZERO };
        let rotor = Rotor { orientation: self.unit_orientation(), ..self.rotor() };
        Flight::new(Path { position: self.position, velocity, acceleration }, rotor, spin)
    }

    #[inline]
    pub(crate) fn solid(&self) -> Option<Solid> {
        self.shape.as_solid().map(|&shape| Solid::new(shape, self.unit_orientation()))
    }

    /// A user's quaternion may be slightly off. One that a step wrote keeps its bits.
    #[inline]
    pub(crate) fn unit_orientation(&self) -> DQuat {
        let is_unit = (self.orientation.length_squared() - 1.0).abs() <= tolerance::CLOSING_NOISE;
        if is_unit { self.orientation } else { self.orientation.normalize() }
    }

    /// The body as the solvers take it.
    #[inline(always)]
    pub(crate) fn body(&self) -> Result<Body, InvalidValue> {
        let mass = self.solver_mass();
        let mut body = match self.shape.as_solid() {
            Some(shape) => Body::new(shape, mass)?,
            None => Body::sphere(self.shape.sphere_radius().unwrap_or_default(), mass)?,
        };
        body.position = self.position;
        (body.velocity, body.spin) = self.velocities();
        body.material = self.material;
        body.filter = self.filter;
        Ok(body)
    }

    pub(crate) fn obstacle(&self) -> Option<Obstacle> {
        let mut obstacle = Obstacle::new(self.shape.surface()?.clone());
        (obstacle.position, obstacle.orientation) = (self.position, self.orientation.normalize());
        (obstacle.velocity, obstacle.spin) = self.velocities();
        (obstacle.material, obstacle.filter) = (self.material, self.filter);
        Some(obstacle)
    }
}
