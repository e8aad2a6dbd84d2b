//! A point against a surface, as a stiff spring within the solve.
//!
//! In each iteration friction is the drag that would give Coulomb's force at the last one's slip.

use glam::{DMat3, DVec3};

use crate::{collider::side, hair::plan::Substep, linear::blocks::outer};

/// After this many iterations a contact keeps its load and does not let go, which ends any cycle.
const PATIENCE: u32 = 8;

/// Friction has settled when an iteration changes it by less than this share.
const FRICTION_TOLERANCE: f64 = 0.1;

/// What all the contacts of a substep share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spring {
    pub(super) stiffness: f64,
    /// A length too small to matter.
    pub(super) slop: f64,
}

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
    /// The force along the normal that friction is reckoned from, once there has been an iteration.
    load: Option<f64>,
    /// The slip that friction is reckoned at.
    sliding: f64,
    /// The stiffness along the normal, which is zero while the point is free of the surface.
    firmness: f64,
    /// The stiffness against slip.
    grip: f64,
}

impl Contact {
    /// A closed contact, of a point at `start` that has the `velocity`. Until an iteration tells
    /// more, it bears the point's weight and goes on slipping as it was.
    pub(super) fn new(
        substep: &Substep,
        (obstacle, part): (usize, u32),
        start: DVec3,
        velocity: DVec3,
        spring: Spring,
    ) -> Self {
        let (pose, terms) =
            (&substep.obstacles[obstacle].pose, &substep.obstacles[obstacle].terms.on(part));
        let (proximity, carry) = (side(pose, part, start, terms), pose.carry_by(part, start));
        let slip = (velocity * substep.h - carry).reject_from_normalized(proximity.normal);
        let sliding = slip.length().max(spring.slop);
        Self {
            obstacle,
            part,
            push: DVec3::ZERO,
            normal: proximity.normal,
            carry,
            least: (terms.radius - proximity.distance).min(terms.ease),
            friction: terms.friction,
            load: None,
            sliding,
            firmness: spring.stiffness,
            grip: (terms.friction * substep.gain.length() / sliding).min(spring.stiffness),
        }
    }

    /// The force on a point that moves by `motion`.
    pub(super) fn force(&self, motion: DVec3) -> DVec3 {
        self.normal * (self.firmness * self.depth(motion)) - self.slip(motion) * self.grip
    }

    pub(super) fn stiffness(&self) -> DMat3 {
        outer(self.normal * (self.firmness - self.grip), self.normal) + DMat3::IDENTITY * self.grip
    }

    /// Chooses the stiffnesses for the next iteration, and returns whether it needs one.
    ///
    /// The linear system gave the point the move `solved`, which tells the forces. The turned segments
    /// gave it `motion`.
    pub(super) fn update(
        &mut self,
        [solved, motion]: [DVec3; 2],
        iteration: u32,
        spring: Spring,
    ) -> bool {
        self.push = self.force(solved);
        let (is_patient, pressure) = (iteration < PATIENCE, self.firmness * self.depth(solved));
        let closes = self.firmness == 0.0 && self.depth(motion) > spring.slop;
        let opens = is_patient && pressure < -spring.slop;
        if closes || opens {
            self.firmness = if closes { spring.stiffness } else { 0.0 };
        }

        // Load and friction change each other, and would swing if each took the other's last value.
        let (slip, pressure) = (self.slip(solved).length(), pressure.max(0.0));
        let load = match self.load {
            None => pressure,
            Some(load) => {
                self.sliding = slip.max(spring.slop);
                if is_patient { load.midpoint(pressure) } else { load }
            }
        };
        let (limit, used) = (self.friction * load, self.grip * slip);
        self.load = Some(load);
        self.grip = (limit / self.sliding).min(spring.stiffness);
        let wanted = (limit * slip / slip.max(spring.slop)).min(spring.stiffness * slip);
        let is_off = (wanted - used).abs() > FRICTION_TOLERANCE * limit + spring.slop;
        closes || opens || is_patient && is_off
    }

    fn depth(&self, motion: DVec3) -> f64 {
        self.least - (motion - self.carry).dot(self.normal)
    }

    fn slip(&self, motion: DVec3) -> DVec3 {
        (motion - self.carry).reject_from_normalized(self.normal)
    }
}
