//! The free motion of a body that turns.

use glam::{DQuat, DVec3};
use phys_core::Rotor;

use crate::Path;

/// A centre that follows a parabola, and a frame that turns about it with no torque.
///
/// The default stands still at the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Flight {
    /// The path of the centre.
    pub path: Path,
    /// The orientation at time zero, and the inertia.
    pub rotor: Rotor,
    /// The angular momentum.
    pub momentum: DVec3,
}

impl Flight {
    /// A flight with the angular velocity `spin` at time zero. It stays the same if the rotor is
    /// [steady](Rotor::steady).
    #[inline]
    pub fn new(path: Path, rotor: Rotor, spin: DVec3) -> Self {
        Self { path, rotor, momentum: rotor.momentum(spin) }
    }

    /// Standing still.
    #[inline]
    pub fn still(position: DVec3, orientation: DQuat) -> Self {
        Self::new(Path { position, ..Path::default() }, Rotor::steady(orientation), DVec3::ZERO)
    }

    /// The same flight, with its time zero moved to `time`.
    #[inline]
    pub fn at(&self, time: f64) -> Self {
        let mut later = Self { path: self.path.at(time), ..*self };
        if time != 0.0 && self.momentum != DVec3::ZERO {
            later.rotor.tumble(self.momentum, time);
        }
        later
    }

    /// The angular velocity at time zero.
    #[inline]
    pub fn spin(&self) -> DVec3 {
        self.rotor.spin(self.momentum)
    }

    /// The velocity at time zero of the body's point that is then at `point`.
    #[inline]
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.path.velocity + self.spin().cross(point - self.path.position)
    }
}
