//! A point against a surface, as a stiff spring within the solve.

use glam::{DMat3, DVec3};

use crate::{
    collider::side,
    hair::{plan::Obstacle, pull::outer},
};

/// The surface is the plane nearest to where the point starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contact {
    pub(super) obstacle: usize,
    pub(super) part: u32,
    /// Its force on the point in the last iteration.
    pub(super) push: DVec3,
    normal: DVec3,
    /// How far the surface carries the point.
    carry: DVec3,
    /// The least move off the surface that the point may make. It is negative across a gap.
    least: f64,
    friction: f64,
    /// The stiffness along the normal, which is zero while the point is free of the surface.
    firmness: f64,
    /// The stiffness against slip, which stands for friction in one iteration.
    grip: f64,
}

/// What an iteration did to a contact.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    None,
    /// It let go, or began to slide.
    Loosened,
    /// It began to push.
    Closed,
}

impl Contact {
    /// The contact of a point at `start`, which last moved by `coasting`. It is closed.
    pub(super) fn new(
        obstacles: &[Obstacle],
        (obstacle, part): (usize, u32),
        start: DVec3,
        coasting: DVec3,
        spring: Spring,
    ) -> Self {
        let Obstacle { pose, terms } = &obstacles[obstacle];
        let (proximity, carry) = (side(pose, part, start, terms), pose.carry(start));
        let rests = terms.friction > 0.0 && coasting.distance(carry) < spring.slop;
        Self {
            obstacle,
            part,
            push: DVec3::ZERO,
            normal: proximity.normal,
            carry,
            least: (terms.radius - proximity.distance).min(terms.ease),
            friction: terms.friction,
            firmness: spring.stiffness,
            grip: if rests { spring.stiffness } else { 0.0 },
        }
    }

    /// The force on a point that moves by `motion`.
    pub(super) fn force(&self, motion: DVec3) -> DVec3 {
        self.normal * (self.firmness * self.depth(motion)) - self.slip(motion) * self.grip
    }

    pub(super) fn stiffness(&self) -> DMat3 {
        outer(self.normal * (self.firmness - self.grip), self.normal) + DMat3::IDENTITY * self.grip
    }

    /// Chooses the stiffnesses for the next iteration. The last one's linear system gave the point the
    /// move `solved`, which tells the forces, and the turned segments gave it `motion`.
    pub(super) fn update(&mut self, solved: DVec3, motion: DVec3, spring: Spring) -> Change {
        self.push = self.force(solved);
        if self.firmness == 0.0 {
            let closes = self.depth(motion) > spring.slop;
            self.firmness = if closes { spring.stiffness } else { 0.0 };
            return if closes { Change::Closed } else { Change::None };
        }
        let load = self.firmness * self.depth(solved);
        if load < 0.0 {
            (self.firmness, self.grip) = (0.0, 0.0);
            return if load < -spring.slop { Change::Loosened } else { Change::None };
        }
        // Alone, the point would slip as far as the force on it passes Coulomb's limit.
        let (limit, slip) = (self.friction * load, self.slip(solved).length());
        let sliding = (self.grip + 1.0) * slip - limit;
        let grip =
            if sliding * spring.stiffness > limit { limit / sliding } else { spring.stiffness };
        let is_off = (grip - self.grip).abs() * slip > spring.slop + 0.1 * limit;
        let loosens = grip < self.grip && is_off;
        self.grip = if limit > 0.0 { grip } else { 0.0 };
        if loosens { Change::Loosened } else { Change::None }
    }

    fn depth(&self, motion: DVec3) -> f64 {
        self.least - (motion - self.carry).dot(self.normal)
    }

    fn slip(&self, motion: DVec3) -> DVec3 {
        (motion - self.carry).reject_from_normalized(self.normal)
    }
}

/// What all the contacts of a substep share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spring {
    pub(super) stiffness: f64,
    /// A length too small to matter.
    pub(super) slop: f64,
}
