//! A point of view.

use glam::{DMat3, DQuat, DVec2, DVec3};

/// A drag from the bottom of the picture to its top turns the scene by this angle.
const TURN_PER_HEIGHT: f64 = std::f64::consts::PI;

/// In radians: a new camera is this far round from +z, and looks this far down.
const YAW: f64 = 0.45;
const PITCH: f64 = -0.4;

/// A line of sight whose angle with the vertical has a smaller sine has no heading of its own.
const VERTICAL: f64 = 1e-9;

/// A camera that looks at `target` from `distance` away.
///
/// Places and drags in its picture are measured from the middle, in heights of the picture, with x
/// to the right and y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The point at the middle of the picture.
    pub target: DVec3,
    /// The camera looks along its own -z, with its y up.
    pub orientation: DQuat,
    /// In metres.
    pub distance: f64,
    /// The angle from the top of the picture to its bottom, in radians.
    pub field_of_view: f64,
    /// The unit vector that is up in the world. The camera orbits about it, and light comes from it.
    pub up: DVec3,
}

impl Camera {
    /// Looks down on `target` from a little to one side.
    pub fn new(target: DVec3, distance: f64) -> Self {
        Self::upright(target, distance, DVec3::Y)
    }

    /// [`Self::new`], in a world where the unit vector `up` is up.
    pub fn upright(target: DVec3, distance: f64, up: DVec3) -> Self {
        let level = Self { target, orientation: DQuat::IDENTITY, distance, field_of_view: 0.5, up };
        level.turned(YAW, PITCH)
    }

    /// The same camera, `yaw` radians round its target and looking `pitch` above the horizon. With
    /// both zero and y up, it looks along -z.
    pub fn turned(self, yaw: f64, pitch: f64) -> Self {
        let turn = DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch);
        Self { orientation: self.level() * turn, ..self }
    }

    /// The same camera with a level horizon, moved round its target to the side of the unit vector `back`.
    pub(crate) fn seen_from(self, back: DVec3) -> Self {
        let right = self.up.cross(back);
        let right = if right.length() > VERTICAL { right } else { self.level() * DVec3::X };
        let right = right.reject_from_normalized(back).normalize();
        let axes = DMat3::from_cols(right, back.cross(right), back);
        Self { orientation: DQuat::from_mat3(&axes).normalize(), ..self }
    }

    /// How far round its target it is, as [`Self::turned`] takes it.
    pub(crate) fn yaw(&self) -> f64 {
        let right = self.level().conjugate() * self.orientation * DVec3::X;
        (-right.z).atan2(right.x)
    }

    fn level(&self) -> DQuat {
        DQuat::from_rotation_arc(DVec3::Y, self.up)
    }

    /// Where the camera is.
    pub fn eye(&self) -> DVec3 {
        self.target + self.orientation * DVec3::Z * self.distance
    }

    /// Goes round the target, so that the near side of the scene follows `drag`. The horizon stays
    /// level, and the poles do not stop it.
    pub fn orbit(&mut self, drag: DVec2) {
        let turn = drag * TURN_PER_HEIGHT;
        let upright = (self.orientation * DVec3::Y).dot(self.up).signum();
        let yaw = DQuat::from_scaled_axis(self.up * (-turn.x * upright));
        let pitch = DQuat::from_rotation_x(turn.y);
        self.orientation = (yaw * self.orientation * pitch).normalize();
    }

    /// Slides sideways, so that whatever is as far off as the target follows `drag` exactly.
    pub fn pan(&mut self, drag: DVec2) {
        self.target -= self.across(drag) * self.distance;
    }

    /// Comes nearer, so that what is at the target looks `factor` times as large.
    pub fn zoom(&mut self, factor: f64) {
        self.distance /= factor;
    }

    /// The way from the eye through `place`, to a depth of one along the line of sight.
    pub fn ray(&self, place: DVec2) -> DVec3 {
        self.orientation * DVec3::NEG_Z + self.across(place)
    }

    /// A point's place in the picture and its depth, or `None` if it is not in front of the eye.
    pub fn project(&self, point: DVec3) -> Option<(DVec2, f64)> {
        let seen = self.orientation.conjugate() * (point - self.eye());
        (seen.z < 0.0).then(|| (seen.truncate() / (-seen.z * self.height()), -seen.z))
    }

    fn across(&self, offset: DVec2) -> DVec3 {
        self.orientation * (offset * self.height()).extend(0.0)
    }

    /// Of the picture, at a depth of one.
    pub(crate) fn height(&self) -> f64 {
        2.0 * (0.5 * self.field_of_view).tan()
    }
}
