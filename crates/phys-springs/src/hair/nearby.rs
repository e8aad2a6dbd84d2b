//! The parts of colliders that some points of hair may touch soon.

use glam::DVec3;
use phys_collide::Ball;

use super::plan::Obstacle;
use crate::collider::Candidate;

#[derive(Clone, Debug, Default)]
pub(super) struct Nearby {
    /// A candidate's `collider` is its place among the obstacles.
    pub(super) candidates: Vec<Candidate>,
    /// How far points and obstacles can still close before the list must be made again.
    pub(super) allowance: f64,
}

impl Nearby {
    /// Starts a list of all that is within `allowance`.
    pub(super) fn restart(&mut self, allowance: f64) {
        self.candidates.clear();
        self.allowance = allowance;
    }

    /// Adds the points of one strand, each with its slot.
    pub(super) fn add(
        &mut self,
        points: impl Iterator<Item = (usize, DVec3)> + Clone,
        obstacles: &[Obstacle],
    ) {
        let (min, max) = phys_core::bounds(points.clone().map(|(_, point)| point));
        for (collider, Obstacle { pose, terms }) in (0..).zip(obstacles) {
            let reach = self.allowance + terms.radius;
            let bounds = Ball::new(min.midpoint(max), 0.5 * min.distance(max) + reach);
            if !pose.may_reach(&bounds, 0.0) {
                continue;
            }
            for (slot, point) in points.clone() {
                pose.for_each_near(point, reach, |part, distance| {
                    let room = (distance - terms.radius) as f32;
                    self.candidates.push(Candidate { slot: slot as u32, collider, part, room });
                });
            }
        }
    }

    /// Allows for a move that no test of contact has seen.
    pub(super) fn spend(&mut self, distance: f64) {
        self.allowance -= distance;
        self.candidates.iter_mut().for_each(|candidate| candidate.room -= distance as f32);
    }
}
