//! Poses at given times, for a kinematic body to follow.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, check, rotate, tolerance};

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

/// A component that steers a [kinematic](crate::Motion::Kinematic) body, in place of its velocities.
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
pub(crate) fn turn_between(from: DQuat, to: DQuat) -> DVec3 {
    if from == to {
        return DVec3::ZERO;
    }
    let turn = to * from.conjugate();
    turn.xyz().normalize_or_zero()
        * (2.0 * libm::atan2(turn.xyz().length(), turn.w.abs()) * turn.w.signum())
}
