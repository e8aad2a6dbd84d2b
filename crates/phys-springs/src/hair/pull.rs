//! What hair does to a collider in one substep, and how that depends on the collider's motion.

use glam::{DMat3, DVec3};

use crate::linear::{
    blocks::{outer, swing},
    spatial::Spatial,
};

/// The impulse on a collider is `impulse - added_mass * gains`, where `gains` are its velocity and
/// spin beyond those that the hair was stepped against.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pull {
    /// Linear, and angular about the collider's position at the start of the substep.
    pub(crate) impulse: [DVec3; 2],
    /// It is symmetric and positive semidefinite, and is zero for a collider that is not dynamic.
    pub(crate) added_mass: Spatial,
}

/// Hair that moves with a point of a collider. It takes `along` times that point's velocity in the
/// direction `normal`, and `across` times the rest, in masses of a point of hair.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coupling {
    pub(super) lever: DVec3,
    pub(super) normal: DVec3,
    pub(super) along: f64,
    pub(super) across: f64,
}

impl Coupling {
    pub(super) fn response(&self, [velocity, spin]: [DVec3; 2]) -> DVec3 {
        let gain = velocity + spin.cross(self.lever);
        gain * self.across + self.normal * (gain.dot(self.normal) * (self.along - self.across))
    }
}

impl Pull {
    pub(crate) const ZERO: Self = Self { impulse: [DVec3::ZERO; 2], added_mass: Spatial::ZERO };

    #[inline]
    pub(super) fn strike(&mut self, impulse: DVec3, lever: DVec3) {
        self.impulse[0] += impulse;
        self.impulse[1] += lever.cross(impulse);
    }

    pub(super) fn couple(&mut self, &Coupling { lever, normal, along, across }: &Coupling) {
        let (moment, extra) = (lever.cross(normal), along - across);
        let mixed = outer(moment * extra, normal) - swing(lever * across);
        let [[linear, upper], [lower, angular]] = &mut self.added_mass.0;
        *linear += outer(normal * extra, normal) + DMat3::IDENTITY * across;
        *upper += mixed.transpose();
        *lower += mixed;
        *angular += outer(moment * extra, moment) - outer(lever * across, lever)
            + DMat3::IDENTITY * (across * lever.length_squared());
    }

    /// The same pull, about a point from which its own is at `lever`.
    pub(super) fn moved(&self, lever: DVec3) -> Self {
        let [impulse, moment] = self.impulse;
        let (one, zero, arm) = (DMat3::IDENTITY, DMat3::ZERO, swing(lever));
        let carry = Spatial([[one, arm], [zero, one]]);
        let transposed = Spatial([[one, zero], [arm.transpose(), one]]);
        Self {
            impulse: [impulse, moment + lever.cross(impulse)],
            added_mass: transposed * self.added_mass * carry,
        }
    }

    /// Adds a pull that is in units of a point's `mass` and of the substep `h`.
    pub(crate) fn add_scaled(&mut self, other: &Self, mass: f64, h: f64) {
        self.impulse = [0, 1].map(|part| self.impulse[part] + other.impulse[part] * (mass / h));
        self.added_mass = self.added_mass + other.added_mass * mass;
    }
}
