//! When a moving sphere first meets a convex shape.

use glam::DVec3;
use phys_core::tolerance;

use crate::Proximity;

/// The search converges quadratically, except on a path that only just grazes the shape.
const MAX_ADVANCES: usize = 32;

/// A parabola: motion under a steady acceleration.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Path {
    /// The position at time zero.
    pub position: DVec3,
    /// The velocity at time zero.
    pub velocity: DVec3,
    /// The acceleration.
    pub acceleration: DVec3,
}

impl Path {
    /// The same path, with its time zero moved to `time`.
    #[inline]
    pub fn at(&self, time: f64) -> Self {
        let gain = self.acceleration * time;
        Self {
            position: self.position + (self.velocity + gain * 0.5) * time,
            velocity: self.velocity + gain,
            acceleration: self.acceleration,
        }
    }

    /// This path as seen by someone who follows `other`.
    #[inline]
    pub fn relative_to(&self, other: &Self) -> Self {
        Self {
            position: self.position - other.position,
            velocity: self.velocity - other.velocity,
            acceleration: self.acceleration - other.acceleration,
        }
    }
}

/// The moment at which a sphere meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The time along the path.
    pub time: f64,
    /// Where the sphere's centre is then, seen from the shape.
    pub proximity: Proximity,
}

/// The first time, up to `duration`, at which a sphere on `path` touches a convex shape while
/// moving into it. `shape` gives the [`Proximity`] of any point.
///
/// The shape lies behind its tangent plane, so advancing until the sphere meets that plane never
/// overshoots, however fast the sphere or thin the shape.
#[inline]
pub fn time_of_impact(
    path: &Path,
    radius: f64,
    duration: f64,
    shape: impl Fn(DVec3) -> Proximity,
) -> Option<Impact> {
    let (mut time, mut now) = (0.0, *path);
    for advances_left in (0..MAX_ADVANCES).rev() {
        let proximity = shape(now.position);
        let gap = proximity.distance - radius;
        let parting = now.velocity.dot(proximity.normal);
        // Far from the origin, rounding can keep the gap from ever closing to the last bit.
        let closed = if advances_left > 0 { tolerance::IMPACT_GAP } else { tolerance::TOUCHING };
        if gap <= closed * radius && parting < 0.0 {
            return Some(Impact { time, proximity });
        }
        let acceleration = now.acceleration.dot(proximity.normal);
        time += time_to_close(gap, parting, acceleration, duration - time)?;
        now = path.at(time);
    }
    None
}

/// When `gap + speed t + acceleration t²/2` falls through zero, if it does within `limit`.
#[inline]
pub(crate) fn time_to_close(gap: f64, speed: f64, acceleration: f64, limit: f64) -> Option<f64> {
    if gap + (speed.min(0.0) + 0.5 * acceleration.min(0.0) * limit) * limit > 0.0 {
        return None;
    }
    let root = (speed * speed - 2.0 * acceleration * gap).sqrt();
    // Two forms of one root: each avoids subtracting near equals.
    let time =
        if speed < 0.0 { 2.0 * gap / (root - speed) } else { (speed + root) / -acceleration };
    (time > 0.0 && time <= limit).then_some(time)
}
