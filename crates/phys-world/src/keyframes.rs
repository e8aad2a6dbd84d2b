//! Poses at given times, for a kinematic body to follow.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use hecs::{Entity, World};
use phys_core::{InvalidValue, check, rotate, tolerance};

use crate::{AngularVelocity, BodyId, Motion, Orientation, Position, StepError, Velocity};

/// Where a body is at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyframe {
    pub(crate) time: f64,
    pub(crate) position: DVec3,
    /// The axis times the angle.
    pub(crate) rotation: DVec3,
}

impl Keyframe {
    /// At `position` and not turned, at the simulation's `time`.
    pub fn new(time: f64, position: DVec3) -> Result<Self, InvalidValue> {
        let time = check::non_negative("time", time)?;
        Ok(Self { time, position: check::bounded("position", position)?, rotation: DVec3::ZERO })
    }

    /// The same, turned by `angle` radians about `axis`. The angle may be many turns.
    pub fn turned(self, axis: DVec3, angle: f64) -> Result<Self, InvalidValue> {
        let rotation = check::bounded("rotation", check::direction("axis", axis)? * angle)?;
        Ok(Self { rotation, ..self })
    }
}

/// A component that steers a [kinematic](Motion::Kinematic) body, in place of its velocities.
///
/// Between keyframes the body moves and turns steadily. About one axis it turns through the whole
/// difference of the angles, and otherwise the shortest way. The first and last poses are held.
#[derive(Clone, Debug, PartialEq)]
pub struct Keyframes {
    pub(crate) frames: Arc<[Keyframe]>,
    pub(crate) offset: DVec3,
}

impl Keyframes {
    /// Takes one or more keyframes, each later than the one before.
    pub fn new(frames: impl IntoIterator<Item = Keyframe>) -> Result<Self, InvalidValue> {
        let frames: Arc<[Keyframe]> = frames.into_iter().collect();
        if frames.is_empty() {
            return Err(InvalidValue::new("the number of keyframes", "1 or more", 0));
        }
        if let Some(pair) = frames.windows(2).find(|pair| pair[1].time <= pair[0].time) {
            let requirement =
                format!("in order of time, so the one after {:?} s must be later", pair[0].time);
            return Err(InvalidValue::new("keyframes", requirement, pair[1].time));
        }
        Ok(Self { frames, offset: DVec3::ZERO })
    }

    /// The same motion, moved by `offset`. The two share their memory.
    pub fn shifted(&self, offset: DVec3) -> Self {
        Self { frames: Arc::clone(&self.frames), offset: self.offset + offset }
    }

    /// The position and orientation at `time`.
    pub fn pose(&self, time: f64) -> (DVec3, DQuat) {
        let next = self.frames.partition_point(|frame| frame.time <= time);
        let (from, to) =
            (self.frames[next.saturating_sub(1)], self.frames[next.min(self.frames.len() - 1)]);
        let share =
            if to.time > from.time { (time - from.time) / (to.time - from.time) } else { 0.0 };
        let turned = |rotation: DVec3| rotate(DQuat::IDENTITY, rotation, 1.0);
        let scale = from.rotation.length_squared() * to.rotation.length_squared();
        let orientation =
            if from.rotation.cross(to.rotation).length_squared() <= tolerance::PARALLEL * scale {
                turned(from.rotation + (to.rotation - from.rotation) * share)
            } else {
                rotate(
                    turned(from.rotation),
                    turn_between(turned(from.rotation), turned(to.rotation)),
                    share,
                )
            };
        (self.offset + (from.position + (to.position - from.position) * share), orientation)
    }
}

/// The shortest turn, as its axis times its angle.
fn turn_between(from: DQuat, to: DQuat) -> DVec3 {
    if from == to {
        return DVec3::ZERO;
    }
    let turn = to * from.conjugate();
    turn.xyz().normalize_or_zero()
        * (2.0 * libm::atan2(turn.xyz().length(), turn.w.abs()) * turn.w.signum())
}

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
