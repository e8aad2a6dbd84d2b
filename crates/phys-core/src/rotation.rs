//! Quaternion integration.

use glam::{DQuat, DVec3};

/// Up to this squared half-angle, the series below is exact to the last bit.
const SERIES_RANGE: f64 = 1.0 / 64.0;

/// Turns a unit quaternion by `angular_velocity` (rad/s, world axes) for `duration` seconds.
///
/// This is the exponential map, so it is exact for a steady spin of any speed. It calls no
/// system `sin` or `cos`, whose last bits differ between platforms.
#[inline(always)]
pub fn rotate(orientation: DQuat, angular_velocity: DVec3, duration: f64) -> DQuat {
    let half_turn = angular_velocity * (0.5 * duration);
    if half_turn == DVec3::ZERO {
        return orientation;
    }
    apply(exponential(half_turn), orientation)
}

/// The rotation by twice `half_turn`, in radians.
#[inline(always)]
pub(crate) fn exponential(half_turn: DVec3) -> DQuat {
    let square = half_turn.length_squared();
    if square <= SERIES_RANGE { series(half_turn, square) } else { by_halving(half_turn) }
}

/// [`rotate`] for several at once, with a row for each coordinate. It gives the same bits, and its
/// loop is one that the compiler can make wide.
#[inline(always)]
pub fn rotate_each<const N: usize>(
    orientations: &mut [[f64; N]; 4],
    angular_velocities: &[[f64; N]; 3],
    duration: f64,
) {
    let ([x, y, z, w], [u, v, s], mut all_gentle) = (*orientations, angular_velocities, true);
    let start = |lane: usize| DQuat::from_xyzw(x[lane], y[lane], z[lane], w[lane]);
    let spin = |lane: usize| DVec3::new(u[lane], v[lane], s[lane]);
    let mut set = |lane: usize, end: DQuat| {
        [
            orientations[0][lane],
            orientations[1][lane],
            orientations[2][lane],
            orientations[3][lane],
        ] = end.to_array();
    };
    for lane in 0..N {
        let half_turn = spin(lane) * (0.5 * duration);
        let square = half_turn.length_squared();
        all_gentle &= square <= SERIES_RANGE;
        let (start, is_still) =
            (start(lane), (half_turn.x == 0.0) & (half_turn.y == 0.0) & (half_turn.z == 0.0));
        let end = apply(series(half_turn, square), start);
        let pick = |start: f64, end: f64| if is_still { start } else { end };
        set(
            lane,
            DQuat::from_xyzw(
                pick(start.x, end.x),
                pick(start.y, end.y),
                pick(start.z, end.z),
                pick(start.w, end.w),
            ),
        );
    }
    if !all_gentle {
        (0..N).for_each(|lane| set(lane, rotate(start(lane), spin(lane), duration)));
    }
}

/// It takes one Newton step towards unit length, which stops rounding errors from adding up.
#[inline(always)]
fn apply(turn: DQuat, orientation: DQuat) -> DQuat {
    turn * orientation * (1.5 - 0.5 * orientation.length_squared())
}

/// Taylor's series of the cosine and of the sine over its angle.
#[inline(always)]
fn series(half_turn: DVec3, square: f64) -> DQuat {
    let fourth = square * square;
    let sum = |[a, b, c, d, e]: [f64; 5]| {
        1.0 - square * ((a - b * square) + fourth * ((c - d * square) + e * fourth))
    };
    let cosine = sum([1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0, 1.0 / 40320.0, 1.0 / 3628800.0]);
    let sinc = sum([1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0, 1.0 / 362880.0, 1.0 / 39916800.0]);
    DQuat::from_vec4((half_turn * sinc).extend(cosine))
}

/// Halves the angle into the range of the series, then squares the result back up.
#[cold]
fn by_halving(mut half_turn: DVec3) -> DQuat {
    let mut halvings = 0;
    while half_turn.length_squared() > SERIES_RANGE && half_turn.is_finite() {
        half_turn *= 0.5;
        halvings += 1;
    }
    (0..halvings)
        .fold(series(half_turn, half_turn.length_squared()), |turn, _| (turn * turn).normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_turn_to_the_same_bits_as_one_at_any_speed() {
        let start = DQuat::from_xyzw(0.1, -0.7, 0.1, 0.7);
        for speeds in [[0.0, 1e-200, 0.3, -2.0], [0.0, 1.0, 40.0, 3000.0]] {
            let mut rows = start.to_array().map(|part| [part; 4]);
            let spins = [1.0, -0.5, 0.25].map(|share| speeds.map(|speed| speed * share));
            rotate_each(&mut rows, &spins, 0.01);
            for lane in 0..4 {
                let alone = rotate(start, DVec3::from(spins.map(|row| row[lane])), 0.01);
                assert_eq!(rows.map(|row| row[lane]), alone.to_array());
            }
        }
    }
}
