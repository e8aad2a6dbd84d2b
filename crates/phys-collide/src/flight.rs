//! The free motion of a body that turns.

use glam::{DQuat, DVec3, Vec3Swizzles};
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
    /// Standing still at the origin.
    pub(crate) const STILL: Self = Self {
        path: Path { position: DVec3::ZERO, velocity: DVec3::ZERO, acceleration: DVec3::ZERO },
        rotor: Rotor { orientation: DQuat::IDENTITY, inverse_moments: DVec3::ONE },
        momentum: DVec3::ZERO,
    };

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

    /// The acceleration that the spin at time zero gives the body's point that is then at `point`.
    #[inline]
    pub(crate) fn centripetal(&self, point: DVec3) -> DVec3 {
        let spin = self.spin();
        spin.cross(spin.cross(point - self.path.position))
    }

    /// A bound on the angular speed at any time: `ω² ≤ ω·L / I` for the least moment `I`, and `ω·L`
    /// is conserved.
    #[inline]
    pub(crate) fn top_spin(&self) -> f64 {
        (self.spin().dot(self.momentum) * self.rotor.inverse_moments.max_element()).sqrt()
    }

    /// A bound on the angular acceleration at any time. By Euler's equations, its part along an axis
    /// is `ω₂ ω₃ (I₂ - I₃) / I₁`, and the three products have a length of at most `ω² / √3`.
    #[inline]
    pub(crate) fn top_wobble(&self) -> f64 {
        let moments = self.rotor.inverse_moments.recip();
        let couplings = (moments.yzx() - moments.zxy()).abs() * self.rotor.inverse_moments;
        couplings.max_element() * self.top_spin().powi(2) / 3_f64.sqrt()
    }
}
