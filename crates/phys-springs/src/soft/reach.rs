//! How far a deformable may go in a step.

use glam::DVec3;
use phys_collide::{Aabb, Ball};
use phys_tasks::prelude::*;

use super::member::Member;
use crate::{Deformable, collider::ease_speed};

const CHUNK: usize = 4096;

impl Member<'_> {
    /// Makes room for being thrown by something with this `speed`. Tells whether that took any.
    pub(super) fn expect_blow(&mut self, speed: f64) -> bool {
        let is_faster = speed > self.speed;
        if is_faster {
            let more = self.body.travel(speed, self.dt) - self.travel;
            (self.speed, self.travel) = (speed, self.travel + more);
            self.reach.radius += more;
            self.bounds = self.bounds.grown(more);
        }
        is_faster
    }
}

impl Deformable {
    /// A ball that should hold it for `dt`, with room for what a step may add to its speed.
    pub fn reach(&self, dt: f64) -> Ball {
        let (bounds, speed) = self.bounds_and_speed(dt);
        bounds.ball(self.travel(speed, dt))
    }

    /// The box of its points, and a bound on their speeds in a step of `dt`.
    pub(super) fn bounds_and_speed(&self, dt: f64) -> (Aabb, f64) {
        let none = [DVec3::INFINITY, DVec3::NEG_INFINITY, DVec3::ZERO];
        let join = |a: [DVec3; 3], b: [DVec3; 3]| [a[0].min(b[0]), a[1].max(b[1]), a[2].max(b[2])];
        let points = (&self.positions, &self.velocities).into_par_iter().with_min_len(CHUNK);
        let [min, max, mut speed] = points
            .map(|(&position, velocity)| [position, position, velocity.abs()])
            .reduce(|| none, join);
        for (&slot, &target) in &self.leads {
            speed = speed.max((target - self.positions[slot]).abs() / dt);
        }
        (Aabb { min, max }, speed.length())
    }

    /// How far from where it starts a point with this `speed` may touch something within `dt`.
    pub(super) fn travel(&self, speed: f64, dt: f64) -> f64 {
        (2.0 * speed + 10.0 * ease_speed(self.pattern.length)) * dt
            + self.pattern.patches().longest_edge
            + self.handling.thickness
    }
}
