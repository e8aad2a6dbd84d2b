//! What deformables do to a collider.

use glam::DVec3;

/// What the deformables did to a [`Collider`](crate::Collider) in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reaction {
    /// In N·s.
    pub impulse: DVec3,
    /// About its centre of mass if it has a mass, and otherwise about its origin.
    pub angular_impulse: DVec3,
    /// How far that has moved it off its flight by the end, if it has a mass.
    pub shift: DVec3,
    /// How far it has turned it, as a vector in radians.
    pub turn: DVec3,
}

impl Reaction {
    pub(crate) fn add(&mut self, other: &Self) {
        self.impulse += other.impulse;
        self.angular_impulse += other.angular_impulse;
        self.shift += other.shift;
        self.turn += other.turn;
    }

    #[inline]
    pub(crate) fn strike(&mut self, impulse: DVec3, lever: DVec3) {
        self.impulse += impulse;
        self.angular_impulse += lever.cross(impulse);
    }
}
