//! One body's components, and the forms that the solver takes them in.

use glam::{DQuat, DVec3};
use phys_collide::{Ball, Flight, Path};
use phys_contact::{Body, Filter, MaterialId, Materials, Obstacle, SolidRef};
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

    /// The diameter that a period must be twice of. A solid that does not give way may span the
    /// cell, as a floor does.
    #[inline]
    pub(crate) fn repeating_width(&self) -> f64 {
        let counts = self.motion == Motion::Dynamic || self.shape.as_solid().is_none();
        self.bounds().filter(|_| counts).map_or(0.0, |ball| 2.0 * ball.radius)
    }

    #[inline(always)]
    pub(crate) fn check(&self, materials: &Materials) -> Result<(), InvalidValue> {
        check::bounded("position", self.position)?;
        check::bounded("velocity", self.velocity)?;
        check::bounded("angular_velocity", self.spin)?;
        materials.check(self.material)?;
        if let Some(solid) = self.shape.as_solid() {
            solid.lent().materials().try_for_each(|own| materials.check(own))?;
        }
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
        let radius = self.shape.sphere_radius().unwrap_or_default();
        self.shape.as_solid().map_or(radius, |solid| solid.shape().inner_radius())
    }

    /// The point that its velocity is that of: the centre of mass of a dynamic body, and the origin of any other.
    #[inline(always)]
    pub(crate) fn centre(&self) -> DVec3 {
        match self.shape.centre_of_mass() {
            centre if centre == DVec3::ZERO || self.motion != Motion::Dynamic => self.position,
            centre => self.position + self.unit_orientation() * centre,
        }
    }

    /// The ball about that point that holds it. An obstacle has none.
    #[inline]
    pub(crate) fn bounds(&self) -> Option<Ball> {
        Some(Ball::new(self.centre(), self.any_solid()?.reach()))
    }

    /// The principal axes of a dynamic body. Any other keeps its spin.
    #[inline]
    pub(crate) fn rotor(&self) -> Rotor {
        match self.any_solid().map(|solid| solid.rotor()) {
            Some(unit) if self.motion == Motion::Dynamic => {
                Rotor { inverse_moments: unit.inverse_moments / self.mass, ..unit }
            }
            _ => Rotor::steady(self.unit_orientation()),
        }
    }

    /// The velocity and the spin that it moves at.
    #[inline(always)]
    pub(crate) fn velocities(&self) -> (DVec3, DVec3) {
        if self.motion == Motion::Fixed { Default::default() } else { (self.velocity, self.spin) }
    }

    /// The motion of its [centre](Self::centre) and its [rotor](Self::rotor), if only `gravity` acted.
    /// [`SolidRef::shape_pose`] tells where its shape lies in that frame.
    pub(crate) fn flight(&self, gravity: DVec3) -> Flight {
        let (velocity, spin) = self.velocities();
        let acceleration = if self.motion == Motion::Dynamic { gravity } else { DVec3::ZERO };
        Flight::new(Path { position: self.centre(), velocity, acceleration }, self.rotor(), spin)
    }

    /// `None` for a plain sphere or an obstacle.
    #[inline(always)]
    pub(crate) fn solid(&self) -> Option<SolidRef<'a>> {
        self.shape.as_solid().and_then(|_| self.any_solid())
    }

    /// `None` for an obstacle.
    #[inline(always)]
    pub(crate) fn any_solid(&self) -> Option<SolidRef<'a>> {
        let solid = self.shape.turned(self.unit_orientation())?;
        Some(if self.motion == Motion::Dynamic { solid } else { solid.about_origin() })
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
            Some(solid) => Body::new(solid.shape(), mass)?,
            None => Body::sphere(self.shape.sphere_radius().unwrap_or_default(), mass)?,
        };
        body.position = self.centre();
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
