//! Forces of the user's own.

use glam::{DQuat, DVec3};
use hecs::{ComponentError, Entity, World};
use phys_contact::Wrench;

use crate::{AngularVelocity, BodyId, Mass, Motion, Orientation, Position, Shape, Velocity};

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
    /// Its centre of mass, where a force acts.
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
    /// The force on `body`. It is asked for each dynamic body at each stage, in parallel, and
    /// once more in each step to choose the substeps.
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
    let (shape, orientation) = (world.get::<&Shape>(body)?, world.get::<&Orientation>(body)?.0);
    if let (Motion::Dynamic, Some(solid)) =
        (*world.get::<&Motion>(body)?, shape.turned(orientation))
    {
        let lever = point - world.get::<&Position>(body)?.0 - orientation * solid.centre();
        let (mut velocity, mut spin) =
            (world.get::<&mut Velocity>(body)?, world.get::<&mut AngularVelocity>(body)?);
        velocity.0 += impulse / mass;
        spin.0 += solid.rotor().spin(lever.cross(impulse)) / mass;
    }
    Ok(())
}
