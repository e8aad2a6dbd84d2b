//! The free rotation of a rigid body.

use glam::{DMat3, DQuat, DVec3};

use crate::{
    integrate::{Coordinates, Vector},
    rotation::{exponential, rotate},
};

/// A tumble is cut into pieces of this many radians, which keeps its energy to about 1e-5.
const PIECE_ANGLE: f64 = 0.02;
const MAX_PIECES: f64 = 1024.0;

/// The orientation of a body whose frame is its principal frame.
///
/// As [`Coordinates`] its velocity is the angular momentum and its acceleration the torque, both
/// along the world's axes. So every integrator keeps the angular momentum of a free body exactly,
/// and gyroscopic motion needs no term of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotor {
    /// The rotation from the body's frame to the world's: a unit quaternion.
    pub orientation: DQuat,
    /// One over each principal moment of inertia.
    pub inverse_moments: DVec3,
}

impl Rotor {
    /// A rotor with unit moments, whose angular momentum is simply its spin.
    #[inline]
    pub fn steady(orientation: DQuat) -> Self {
        Self { orientation, inverse_moments: DVec3::ONE }
    }

    /// The angular velocity at an angular `momentum`.
    #[inline(always)]
    pub fn spin(&self, momentum: DVec3) -> DVec3 {
        if self.is_even() {
            return momentum * self.inverse_moments.x;
        }
        self.stretch(momentum, self.inverse_moments)
    }

    /// The angular momentum at an angular velocity.
    #[inline(always)]
    pub fn momentum(&self, spin: DVec3) -> DVec3 {
        if self.is_even() {
            return spin * (1.0 / self.inverse_moments.x);
        }
        self.stretch(spin, self.inverse_moments.recip())
    }

    /// The inverse of the inertia tensor, along the world's axes.
    #[inline]
    pub fn inverse_inertia(&self) -> DMat3 {
        let axes = DMat3::from_quat(self.orientation);
        axes.mul_diagonal_scale(self.inverse_moments) * axes.transpose()
    }

    /// Turns for `duration` with no torque.
    ///
    /// The energy is that of a sphere with the middle moment, plus a term for each other axis.
    /// Each of the three turns the body steadily, and the first commutes with the rest. So the
    /// result is exact for a body with two equal moments, and otherwise symplectic.
    #[inline(always)]
    pub fn tumble(&mut self, momentum: DVec3, duration: f64) {
        let middle =
            if self.is_even() { self.inverse_moments.x } else { self.wobble(momentum, duration) };
        self.orientation = rotate(self.orientation, momentum * middle, duration);
    }

    /// Makes the turns about the two outer axes, and returns the middle inverse moment.
    fn wobble(&mut self, momentum: DVec3, duration: f64) -> f64 {
        let moments = self.inverse_moments;
        let (least, most) = (moments.min_position(), moments.max_position());
        let middle = moments.x.max(moments.y).min(moments.x.min(moments.y).max(moments.z));
        let [slow, fast] = [least, most].map(|axis| (axis, moments[axis] - middle));
        let coupling = (slow.1 * fast.1).abs().sqrt();
        // In its own frame each turn is about one axis, and takes few operations.
        let (mut local, mut pieces) = (self.orientation.conjugate() * momentum, 1.0);
        if coupling > 0.0 {
            let rate = coupling * local.length() + fast.1 * local[fast.0].abs();
            pieces = (rate * duration.abs() / PIECE_ANGLE).ceil().clamp(1.0, MAX_PIECES);
        }
        let (mut whole, half_piece) = (DQuat::IDENTITY, 0.5 * duration / pieces);
        let mut turn = |(axis, excess): (usize, f64), share: f64| {
            let half_turn = DVec3::AXES[axis] * (excess * local[axis] * half_piece * share);
            let own = exponential(half_turn);
            let across = own.xyz().cross(local) * 2.0;
            local += own.xyz().cross(across) - across * own.w;
            whole *= own;
        };
        turn(slow, 0.5);
        for left in (0..pieces as u32).rev() {
            turn(fast, 1.0);
            turn(slow, if left == 0 { 0.5 } else { 1.0 });
        }
        if whole != DQuat::IDENTITY {
            self.orientation =
                self.orientation * whole * (1.5 - 0.5 * self.orientation.length_squared());
        }
        middle
    }

    #[inline(always)]
    fn is_even(&self) -> bool {
        self.inverse_moments == DVec3::splat(self.inverse_moments.x)
    }

    #[inline]
    fn stretch(&self, vector: DVec3, factors: DVec3) -> DVec3 {
        self.orientation * (self.orientation.conjugate() * vector * factors)
    }
}

impl Default for Rotor {
    fn default() -> Self {
        Self::steady(DQuat::IDENTITY)
    }
}

impl Vector for Rotor {
    #[inline]
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        self.orientation.add_scaled(&other.orientation, factor);
    }
}

impl Coordinates for Rotor {
    type Velocity = DVec3;

    #[inline]
    fn rate(&self, momentum: &DVec3) -> Self {
        Self { orientation: self.orientation.rate(&self.spin(*momentum)), ..*self }
    }

    #[inline]
    fn drift(&mut self, momentum: &DVec3, duration: f64) {
        self.tumble(*momentum, duration);
    }

    #[inline]
    fn renormalize(&mut self) {
        self.orientation.renormalize();
    }
}
