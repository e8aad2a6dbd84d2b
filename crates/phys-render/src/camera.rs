//! A point of view.

use phys_world::glam::{DQuat, DVec2, DVec3};

/// A drag from the bottom of the picture to its top turns the scene by this angle.
const TURN_PER_HEIGHT: f64 = std::f64::consts::PI;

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
}

impl Camera {
    /// Looks down on `target` from a little to one side.
    pub fn new(target: DVec3, distance: f64) -> Self {
        let orientation = DQuat::from_rotation_y(0.45) * DQuat::from_rotation_x(-0.4);
        Self { target, orientation, distance, field_of_view: 0.5 }
    }

    /// Where the camera is.
    pub fn eye(&self) -> DVec3 {
        self.target + self.orientation * DVec3::Z * self.distance
    }

    /// Goes round the target, so that the near side of the scene follows `drag`. The horizon stays
    /// level, and the poles do not stop it.
    pub fn orbit(&mut self, drag: DVec2) {
        let (turn, upright) = (drag * TURN_PER_HEIGHT, (self.orientation * DVec3::Y).y.signum());
        let (yaw, pitch) =
            (DQuat::from_rotation_y(-turn.x * upright), DQuat::from_rotation_x(turn.y));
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
    fn height(&self) -> f64 {
        2.0 * (0.5 * self.field_of_view).tan()
    }
}

/// A camera with a grid of pixels. Depth is distance along the line of sight.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) eye: DVec3,
    pub(crate) size: [usize; 2],
    /// In pixels.
    pub(crate) focal_length: f64,
    right: DVec3,
    down: DVec3,
    forward: DVec3,
}

impl View {
    pub(crate) fn new(camera: &Camera, size: [usize; 2]) -> Self {
        Self {
            eye: camera.eye(),
            size,
            focal_length: size[1] as f64 / camera.height(),
            right: camera.orientation * DVec3::X,
            down: camera.orientation * DVec3::NEG_Y,
            forward: camera.orientation * DVec3::NEG_Z,
        }
    }

    /// From the eye through a pixel's centre, to a depth of one.
    #[inline]
    pub(crate) fn ray(&self, x: usize, y: usize) -> DVec3 {
        let offset = (DVec2::new(x as f64, y as f64) + 0.5 - self.middle()) / self.focal_length;
        self.forward + self.right * offset.x + self.down * offset.y
    }

    /// A point's place in pixels, and its depth.
    #[inline]
    pub(crate) fn project(&self, point: DVec3) -> (DVec2, f64) {
        let offset = point - self.eye;
        let depth = offset.dot(self.forward);
        (
            DVec2::new(offset.dot(self.right), offset.dot(self.down)) * (self.focal_length / depth)
                + self.middle(),
            depth,
        )
    }

    /// A point's offset from the eye: to the right, down and forward.
    #[inline]
    pub(crate) fn local(&self, point: DVec3) -> DVec3 {
        DVec3::from_array(
            [self.right, self.down, self.forward].map(|axis| (point - self.eye).dot(axis)),
        )
    }

    fn middle(&self) -> DVec2 {
        DVec2::new(self.size[0] as f64, self.size[1] as f64) * 0.5
    }
}
