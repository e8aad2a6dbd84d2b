//! Finds the triangles of a deforming mesh that bodies may reach in a step.
//!
//! Each body is allowed a travel, from its speed and the mesh's. If a blow sends it further, the
//! step is taken again with more allowed.

use glam::DVec3;
use phys_collide::{Aabb, Ball, MeshSweep};
use phys_contact::Obstacle;

use crate::sync::Row;

/// Beyond the travel that is foreseen, a body is allowed this share of its radius.
const MARGIN: f64 = 0.25;

/// Once bodies have found each triangle so many times on average, it is quicker to take all.
const MOST_FINDS: usize = 8;

/// A deforming mesh in the world, for a step.
pub(super) struct Reach<'a> {
    sweep: &'a MeshSweep,
    whole: &'a Obstacle,
    /// No point of the mesh goes further.
    mesh_travel: f64,
    /// It holds the mesh all the way, in the frame that the mesh starts in.
    bounds: Aabb,
    gravity: f64,
    dt: f64,
}

impl<'a> Reach<'a> {
    pub(super) fn new(sweep: &'a MeshSweep, whole: &'a Obstacle, gravity: DVec3, dt: f64) -> Self {
        let swing = whole.spin.length() * sweep.bounds().furthest_from(DVec3::ZERO);
        let mesh_travel = (whole.velocity.length() + swing + sweep.top_speed()) * dt;
        let bounds = sweep.bounds().grown(mesh_travel);
        Self { sweep, whole, mesh_travel, bounds, gravity: gravity.length(), dt }
    }

    /// How far a body may go, if only gravity and a bounce off the mesh change its speed.
    pub(super) fn foreseen(&self, body: &Row) -> f64 {
        let flight = (body.velocity.length() + self.gravity * self.dt) * self.dt;
        flight + 2.0 * self.mesh_travel + MARGIN * radius(body)
    }

    /// What a body covers with this much `travel`, in the mesh's frame. `None` if that is clear of the mesh.
    pub(super) fn ball(&self, body: &Row, travel: f64) -> Option<Ball> {
        let centre = self.whole.orientation.conjugate() * (body.centre() - self.whole.position);
        // Contacts are found a little before they touch.
        let ball = Ball::new(centre, (1.0 + MARGIN) * radius(body) + travel);
        self.bounds.touches(&ball).then_some(ball)
    }

    /// The triangles that may enter any of `balls`, in ascending order. `None` if that may be all.
    pub(super) fn parts(&self, balls: &[Ball]) -> Option<Vec<usize>> {
        let mut parts = Vec::new();
        for ball in balls {
            let around = Ball::new(ball.centre, ball.radius + self.mesh_travel);
            self.sweep.for_each_distance(&around, 0.0, |part, _| parts.push(part));
            if parts.len() > MOST_FINDS * self.sweep.part_count() {
                return None;
            }
        }
        parts.sort_unstable();
        parts.dedup();
        Some(parts)
    }
}

fn radius(body: &Row) -> f64 {
    body.bounds().map_or(0.0, |ball| ball.radius)
}
