//! How a rigid thing gives way to deformables.

use glam::{DMat3, DVec3};

use super::Reaction;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recoil {
    /// Both are zero if it does not give way.
    pub(crate) inverse_mass: f64,
    pub(crate) inverse_inertia: DMat3,
    /// Its velocity and spin beyond those that it would have had.
    pub(crate) gains: [DVec3; 2],
    /// Up to the end of the substep in hand.
    pub(crate) reaction: Reaction,
}

impl Recoil {
    pub(crate) fn new(inverse_mass: f64, inverse_inertia: DMat3) -> Self {
        let (gains, reaction) = Default::default();
        Self { inverse_mass, inverse_inertia, gains, reaction }
    }

    /// Goes on through another substep of `h`.
    #[inline]
    pub(crate) fn coast(&mut self, h: f64) {
        self.reaction.shift += self.gains[0] * h;
        self.reaction.turn += self.gains[1] * h;
    }

    /// Takes an impulse and an angular impulse at the start of a substep of `h`. Returns the shift
    /// and the turn that they add to it.
    #[inline]
    pub(crate) fn take(&mut self, [impulse, angular_impulse]: [DVec3; 2], h: f64) -> [DVec3; 2] {
        let [kick, twist] = [impulse * self.inverse_mass, self.inverse_inertia * angular_impulse];
        self.gains = [self.gains[0] + kick, self.gains[1] + twist];
        self.reaction.add(&Reaction { impulse, angular_impulse, shift: kick * h, turn: twist * h });
        [kick * h, twist * h]
    }

    /// Its shift and its turn.
    pub(crate) fn moves(&self) -> [DVec3; 2] {
        [self.reaction.shift, self.reaction.turn]
    }
}
