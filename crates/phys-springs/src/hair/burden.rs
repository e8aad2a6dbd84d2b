//! A body under hair, for one substep: the hair that follows it adds to its mass.

use glam::{DMat3, DVec3};

use super::Pull;
use crate::{collider::Recoil, linear::spatial::Spatial};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Burden {
    pub(crate) added_mass: Spatial,
    /// The inverse of the whole mass. It is zero for what does not give way.
    pub(crate) mobility: Spatial,
    /// The velocity and the spin that the two have gained.
    pub(crate) gains: [DVec3; 2],
}

impl Burden {
    pub(crate) fn new(&Pull { added_mass, .. }: &Pull, body: &Recoil) -> Self {
        let own = Spatial::diagonal(body.inverse_mass, body.inverse_inertia);
        let ratio = Spatial::diagonal(1.0, DMat3::IDENTITY) + own * added_mass;
        Self { added_mass, mobility: ratio.inverse() * own, gains: [DVec3::ZERO; 2] }
    }

    /// Takes an impulse and an angular impulse, and returns the body's share of them.
    pub(crate) fn share(&mut self, impulses: [DVec3; 2]) -> [DVec3; 2] {
        let gains = self.mobility * impulses;
        self.gains = [0, 1].map(|part| self.gains[part] + gains[part]);
        let of_hair = self.added_mass * gains;
        [0, 1].map(|part| impulses[part] - of_hair[part])
    }
}
