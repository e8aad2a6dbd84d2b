//! Quaternion integration.

use glam::{DQuat, DVec3};

/// Up to this squared half-angle, the series below is exact to the last bit.
const SERIES_RANGE: f64 = 1.0 / 64.0;

/// Turns `orientation` by `angular_velocity` (rad/s, world axes) for `duration` seconds.
///
/// This is the exponential map, so it is exact for a steady spin of any speed. It calls no
/// system `sin` or `cos`, whose last bits differ between platforms.
#[inline]
pub fn rotate(orientation: DQuat, angular_velocity: DVec3, duration: f64) -> DQuat {
    let half_turn = angular_velocity * (0.5 * duration);
    if half_turn == DVec3::ZERO {
        return orientation;
    }
    (exponential(half_turn) * orientation).normalize()
}

/// Halves the angle into the range of the series, then squares the result back up.
#[inline]
fn exponential(mut half_turn: DVec3) -> DQuat {
    let mut halvings = 0;
    while half_turn.length_squared() > SERIES_RANGE && half_turn.is_finite() {
        half_turn *= 0.5;
        halvings += 1;
    }
    let square = half_turn.length_squared();
    let series = |terms: [f64; 6]| terms.iter().rev().fold(0.0, |sum, term| term - square * sum);
    let cosine = series([1.0, 1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0, 1.0 / 40320.0, 1.0 / 3628800.0]);
    let sinc =
        series([1.0, 1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0, 1.0 / 362880.0, 1.0 / 39916800.0]);
    let mut turn = DQuat::from_vec4((half_turn * sinc).extend(cosine));
    for _ in 0..halvings {
        turn = (turn * turn).normalize();
    }
    turn
}
