//! A pendulum let go from rest, solved exactly with Jacobi's elliptic functions.

use std::f64::consts::{PI, TAU};

use libm::{asin, atan2, cos, hypot, sin, sincos};

use crate::{Integrator, InvalidValue, check, integrate::State, laws::GRAVITY};

/// The arithmetic-geometric mean doubles its digits in each round. Even an angle one bit short
/// of upright is done in this many.
const MEAN_ROUNDS: usize = 12;

/// A simple pendulum under a gravity of 9.81 m/s², to try integrators on.
///
/// Angles are in radians from straight down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pendulum {
    amplitude: f64,
    /// Gravity over length.
    stiffness: f64,
    /// The arithmetic mean and the half difference, in each round.
    means: [(f64, f64); MEAN_ROUNDS],
}

impl Pendulum {
    /// One of `length` metres, let go from rest at `amplitude`.
    pub fn new(amplitude: f64, length: f64) -> Result<Self, InvalidValue> {
        if !(amplitude != 0.0 && amplitude.abs() < PI) {
            return Err(InvalidValue::new("amplitude", "between -π and π, and not 0", amplitude));
        }
        check::within("length", length, check::RADIUS)?;
        let (mut arithmetic, mut geometric) = (1.0, cos(0.5 * amplitude));
        let means = std::array::from_fn(|_| {
            let half_difference = 0.5 * (arithmetic - geometric);
            (arithmetic, geometric) =
                (0.5 * (arithmetic + geometric), f64::sqrt(arithmetic * geometric));
            (arithmetic, half_difference)
        });
        Ok(Self { amplitude, stiffness: GRAVITY / length, means })
    }

    /// Its angle and angular velocity at time zero.
    pub fn start(&self) -> State<f64> {
        State { position: self.amplitude, velocity: 0.0 }
    }

    /// Advances `state` by `dt` seconds with `method`.
    #[inline]
    pub fn step(&self, method: Integrator, state: &mut State<f64>, dt: f64) {
        method.step(state, 0.0, dt, |_, state| -self.stiffness * sin(state.position));
    }

    /// The exact time of a swing there and back.
    pub fn period(&self) -> f64 {
        TAU / (self.means[MEAN_ROUNDS - 1].0 * self.stiffness.sqrt())
    }

    /// The exact angle: `2 asin(k sn(K - t sqrt(g/l), k))` with `k = sin(amplitude/2)`, by the
    /// descending Landen transformation.
    pub fn angle(&self, time: f64) -> f64 {
        let phase = TAU * (0.25 - (time / self.period()).fract()) * (1 << MEAN_ROUNDS) as f64;
        let descend = |phase: f64, &(mean, half_difference): &(f64, f64)| {
            0.5 * (phase + asin(half_difference / mean * sin(phase)))
        };
        let (sn, cn) = sincos(self.means.iter().rev().fold(phase, descend));
        let (modulus, complement) = sincos(0.5 * self.amplitude);
        // Near upright, an arcsine would lose half the digits.
        2.0 * atan2(modulus * sn, hypot(cn, complement * sn))
    }

    /// What `sin θ ≈ θ` predicts.
    pub fn small_angle(&self, time: f64) -> f64 {
        self.amplitude * cos(time * self.stiffness.sqrt())
    }

    /// The energy gained, over that at the start. Hanging at rest is zero energy.
    pub fn energy_error(&self, state: &State<f64>) -> f64 {
        let (angle, speed) = (state.position, state.velocity);
        let height = |angle: f64| 2.0 * sin(0.5 * angle).powi(2);
        (0.5 * speed * speed / self.stiffness + height(angle)) / height(self.amplitude) - 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_period_at_a_right_angle_is_the_lemniscate_value() {
        // K(1/√2) = Γ(1/4)² / (4√π).
        let quarter = 3.625_609_908_221_908_f64.powi(2) / (4.0 * std::f64::consts::PI.sqrt());
        assert!(
            (Pendulum::new(TAU / 4.0, GRAVITY).unwrap().period() - 4.0 * quarter).abs() < 1e-13
        );
    }

    #[test]
    fn the_angle_obeys_the_equation_of_motion_from_rest() {
        for degrees in [-30.0_f64, 1.0, 120.0, 179.9] {
            let pendulum = Pendulum::new(degrees.to_radians(), 2.0).unwrap();
            assert!((pendulum.angle(0.0) - pendulum.amplitude).abs() < 1e-12);
            for time in [0.0, 0.7, 3.1, 25.0] {
                let [before, now, after] =
                    [-1e-3, 0.0, 1e-3].map(|offset| pendulum.angle(time + offset));
                assert!(
                    ((before - 2.0 * now + after) * 1e6 + pendulum.stiffness * now.sin()).abs()
                        < 1e-4
                );
            }
        }
    }
}
