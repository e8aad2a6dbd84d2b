//! Forces of the user's own.

use std::ops::AddAssign;

use glam::{DQuat, DVec3};
use hecs::{ComponentError, Entity, World};
use phys_core::Rotor;

use crate::{AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Shape, Velocity};

/// A force through the centre of mass and a torque about it, along the world's axes.
///
/// As a component, it pushes its body for as long as it is there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrench {
    /// In newtons.
    pub force: DVec3,
    /// In newton metres.
    pub torque: DVec3,
}

impl Wrench {
    /// A force with no torque.
    pub fn force(force: DVec3) -> Self {
        Self { force, torque: DVec3::ZERO }
    }

    /// A force that acts at `lever` from the centre of mass.
    pub fn force_at(force: DVec3, lever: DVec3) -> Self {
        Self { force, torque: lever.cross(force) }
    }
}

impl AddAssign for Wrench {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
    }
}

/// A body at one stage of the integrator.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Its entity.
    pub entity: Entity,
    /// Its id.
    pub id: BodyId,
    /// The simulation's time.
    pub time: f64,
    /// As in [`Position`].
    pub position: DVec3,
    /// As in [`Orientation`].
    pub orientation: DQuat,
    /// As in [`Velocity`].
    pub velocity: DVec3,
    /// As in [`AngularVelocity`].
    pub angular_velocity: DVec3,
    /// In kilograms.
    pub mass: f64,
}

/// A force that acts beside gravity and springs. Add one with
/// [`Physics::add_force`](crate::Physics::add_force). A closure of the same signature serves.
pub trait Force: Send + Sync {
    /// The force on `body`. It is asked for each dynamic body at each stage, in parallel.
    ///
    /// Read your own components from `world`. Its positions and velocities are those at the start
    /// of the step; `body` has the present ones.
    fn wrench(&self, body: &BodyState, world: &World) -> Wrench;
}

impl<F: Fn(&BodyState, &World) -> Wrench + Send + Sync> Force for F {
    fn wrench(&self, body: &BodyState, world: &World) -> Wrench {
        self(body, world)
    }
}

/// Strikes a body with `impulse` (N·s) at `point` in the world. Only a dynamic body responds.
pub fn apply_impulse(
    world: &mut World,
    body: Entity,
    impulse: DVec3,
    point: DVec3,
) -> Result<(), ComponentError> {
    let mass = world.get::<&Mass>(body)?.get();
    if let (Motion::Dynamic, Some(shape)) =
        (*world.get::<&Motion>(body)?, world.get::<&Shape>(body)?.primitive())
    {
        let lever = point - world.get::<&Position>(body)?.0;
        let orientation = world.get::<&Orientation>(body)?.0;
        let rotor = Rotor { orientation, inverse_moments: (shape.gyration() * mass).recip() };
        let (mut velocity, mut spin) =
            (world.get::<&mut Velocity>(body)?, world.get::<&mut AngularVelocity>(body)?);
        velocity.0 += impulse / mass;
        spin.0 += rotor.spin(lever.cross(impulse));
    }
    Ok(())
}
