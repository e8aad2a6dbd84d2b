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
        match (moments.min_position(), moments.max_position()) {
            (0, 1) => self.wobble_about::<0, 1>(momentum, duration),
            (0, _) => self.wobble_about::<0, 2>(momentum, duration),
            (1, 0) => self.wobble_about::<1, 0>(momentum, duration),
            (1, _) => self.wobble_about::<1, 2>(momentum, duration),
            (_, 0) => self.wobble_about::<2, 0>(momentum, duration),
            _ => self.wobble_about::<2, 1>(momentum, duration),
        }
    }

    /// The same, given the axes of the least and the greatest inverse moment.
    #[inline(always)]
    fn wobble_about<const SLOW: usize, const FAST: usize>(
        &mut self,
        momentum: DVec3,
        duration: f64,
    ) -> f64 {
        let middle = self.inverse_moments[3 - SLOW - FAST];
        let [slow, fast] = [SLOW, FAST].map(|axis| self.inverse_moments[axis] - middle);
        let mut turns =
            Turns { momentum: self.orientation.conjugate() * momentum, whole: DQuat::IDENTITY };
        let (coupling, mut pieces) = (-slow * fast, 1);
        if coupling > 0.0 {
            let rate = (coupling * turns.momentum.length_squared()).sqrt()
                + fast * turns.momentum[FAST].abs();
            pieces += (rate * duration.abs() * (1.0 / PIECE_ANGLE)).min(MAX_PIECES - 1.0) as u32;
        }
        let piece = if pieces == 1 { duration } else { duration / f64::from(pieces) };
        turns.about::<SLOW>(0.5 * slow * piece);
        for left in (0..pieces).rev() {
            turns.about::<FAST>(fast * piece);
            turns.about::<SLOW>(if left == 0 { 0.5 } else { 1.0 } * slow * piece);
        }
        if turns.whole != DQuat::IDENTITY {
            self.orientation =
                self.orientation * turns.whole * (1.5 - 0.5 * self.orientation.length_squared());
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

/// Turns of a body about its own axes, which take few operations in its own frame.
struct Turns {
    /// Its angular momentum in that frame.
    momentum: DVec3,
    whole: DQuat,
}

impl Turns {
    /// By `factor` times the momentum along the axis, in radians.
    #[inline(always)]
    fn about<const AXIS: usize>(&mut self, factor: f64) {
        let DQuat { x: sine, w: cosine, .. } =
            exponential(DVec3::ZERO.with_x(0.5 * factor * self.momentum[AXIS]));
        let turned = |[a, b]: [f64; 2], sine: f64, cosine: f64| {
            [a * cosine + b * sine, b * cosine - a * sine]
        };
        let (next, last, mut whole) = ((AXIS + 1) % 3, (AXIS + 2) % 3, self.whole.to_array());
        [whole[AXIS], whole[3]] = turned([whole[AXIS], whole[3]], sine, cosine);
        [whole[next], whole[last]] = turned([whole[next], whole[last]], sine, cosine);
        self.whole = DQuat::from_array(whole);
        let across = [self.momentum[next], self.momentum[last]];
        [self.momentum[next], self.momentum[last]] =
            turned(across, 2.0 * sine * cosine, 1.0 - 2.0 * sine * sine);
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
