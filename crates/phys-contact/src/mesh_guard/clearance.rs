//! A *clearance* is a ball that no triangle enters. While a centre stays in one, it needs no test.

use glam::DVec3;
use phys_collide::{Ball, Collider};

use super::crossing::OVERRUN;
use crate::colliders::Colliders;

/// A clearance is sought up to this many thicknesses, plus so many of the body's latest moves.
const THICKNESSES: f64 = 2.0;
const MOVES: f64 = 8.0;

/// The most thicknesses that are searched. A wider ball may reach many triangles.
const MAX_THICKNESSES: f64 = 8.0;

/// The share of a clearance that is relied on. The rest covers rounding.
const SAFE_SHARE: f64 = 0.99;

/// A clearance about the `end` of a body's move. It may be empty.
pub(super) fn measure([start, end]: [DVec3; 2], thickness: f64, colliders: &Colliders) -> Ball {
    let travel = start.distance(end);
    let sought = (THICKNESSES * thickness + MOVES * travel).min(MAX_THICKNESSES * thickness);
    if travel >= sought {
        return Ball::new(end, 0.0);
    }
    let mut radius = sought;
    colliders.for_each_near(&Ball::new(end, sought), |collider| {
        let shape = &colliders.get(collider).shape;
        if shape.is_mesh() {
            radius = shape.distance_within(&Ball::new(end, radius));
        }
    });
    Ball::new(end, (SAFE_SHARE * radius - OVERRUN * thickness).max(0.0))
}

/// The meshes, as they stood when the clearances were last brought up to date.
#[derive(Debug, Default)]
pub(super) struct MeshPoses(Vec<Collider>);

fn meshes(colliders: &Colliders) -> impl Iterator<Item = &Collider> {
    colliders.iter().map(|row| &row.shape).filter(|shape| shape.is_mesh())
}

impl MeshPoses {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the meshes among `colliders`. Tells whether they are those that it had, in any pose.
    pub(super) fn take_stock(&mut self, colliders: &Colliders) -> bool {
        let is_same = meshes(colliders).count() == self.0.len()
            && meshes(colliders).zip(&self.0).all(|(a, b)| a.geometry.is_clone_of(&b.geometry));
        if !is_same {
            self.0.clear();
            self.0.extend(meshes(colliders).cloned());
        }
        is_same
    }

    /// Takes their poses after a substep of `h`. Returns a bound on how far any triangle has moved
    /// since the last call, or within that substep.
    pub(super) fn follow(&mut self, colliders: &Colliders, h: f64) -> f64 {
        let mut drift = 0.0_f64;
        for (old, now) in self.0.iter_mut().zip(meshes(colliders)) {
            let shift = old.position.distance(now.position).max(now.velocity.length() * h);
            let turn =
                (2.0 * (now.orientation - old.orientation).length()).max(now.spin.length() * h);
            let swing = if turn > 0.0 { turn * now.geometry.outer_radius() } else { 0.0 };
            drift = drift.max(shift + swing);
            (old.position, old.orientation) = (now.position, now.orientation);
        }
        drift
    }
}
