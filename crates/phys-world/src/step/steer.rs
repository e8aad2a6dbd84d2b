//! Steers the bodies that have keyframes through a step.

use glam::DVec3;
use hecs::{Entity, World};
use phys_core::InvalidValue;

use crate::{
    AngularVelocity, BodyId, Keyframes, Motion, Orientation, Position, StepError, Velocity,
    keyframes::turn_between,
};

/// The velocities that steering replaced, in case the step fails.
#[must_use]
pub(crate) struct Steered {
    end: f64,
    replaced: Vec<(Entity, DVec3, DVec3)>,
}

impl Steered {
    /// Gives each body with keyframes the velocities that take it to its pose at `end`, in `dt`.
    pub(crate) fn towards(world: &World, end: f64, dt: f64) -> Result<Self, StepError> {
        let mut motions = world.query::<(&BodyId, &Motion)>().with::<&Keyframes>();
        if let Some((&id, motion)) = motions
            .iter()
            .filter(|(_, motion)| **motion != Motion::Kinematic)
            .min_by_key(|(id, _)| **id)
        {
            let reason = InvalidValue::new("motion", "kinematic for a body with keyframes", motion);
            return Err(StepError::InvalidBody { id, reason });
        }
        let mut query = world.query::<(Entity, &Keyframes, &Position, &Orientation, &mut Velocity, &mut AngularVelocity)>().with::<&BodyId>();
        let replaced =
            query.iter().map(|(entity, keyframes, position, orientation, velocity, spin)| {
                let (before, goal) = ((entity, velocity.0, spin.0), keyframes.pose(end));
                (velocity.0, spin.0) =
                    ((goal.0 - position.0) / dt, turn_between(orientation.0, goal.1) / dt);
                before
            });
        Ok(Self { end, replaced: replaced.collect() })
    }

    /// Removes the rounding that the step has added to the poses.
    pub(crate) fn arrive(self, world: &World) {
        for (keyframes, position, orientation) in
            world.query::<(&Keyframes, &mut Position, &mut Orientation)>().with::<&BodyId>().iter()
        {
            (position.0, orientation.0) = keyframes.pose(self.end);
        }
    }

    pub(crate) fn undo(&self, world: &World) {
        for &(entity, velocity, spin) in &self.replaced {
            if let Ok(parts) =
                world.query_one::<(&mut Velocity, &mut AngularVelocity)>(entity).get()
            {
                (parts.0.0, parts.1.0) = (velocity, spin);
            }
        }
    }
}
