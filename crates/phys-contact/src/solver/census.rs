//! What an island is made of, summed over its bodies and its contacts.

use glam::{BVec3, Vec3};
use phys_lanes::Real;

use super::law::Strength;

/// A normal pushes along an axis if it has this much of it. Each jaw of a three-jaw chuck has more.
const SIDEWAYS: f32 = 0.4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Census {
    pub(super) bodies: u32,
    pub(super) mass: f32,
    pub(super) heaviest: f32,
    pub(super) inverse_lightest: f32,
    /// Twice the kinetic energy of what the warm start gives its bodies.
    pub(super) warm_energy: f32,
    /// The greatest squared speed of a body.
    pub(super) fastest: f32,
    pub(super) has_rods: bool,
    pub(super) has_solids: bool,
    /// Whether it has a contact with something that moves and does not give way.
    pub(super) is_driven: bool,
    /// The greatest ratio of a contact's preload to its impulse.
    pub(super) slackness: f32,
    /// The axes along which things that do not give way push it forwards, and backwards.
    pub(super) sides: [BVec3; 2],
    /// The greatest preload.
    pub(super) preload: f32,
}

impl Census {
    #[inline(always)]
    pub(super) fn join(&mut self, other: &Self) {
        self.bodies += other.bodies;
        self.mass += other.mass;
        self.heaviest = self.heaviest.at_least(other.heaviest);
        self.inverse_lightest = self.inverse_lightest.at_least(other.inverse_lightest);
        self.warm_energy += other.warm_energy;
        self.fastest = self.fastest.at_least(other.fastest);
        self.has_rods |= other.has_rods;
        self.has_solids |= other.has_solids;
        self.is_driven |= other.is_driven;
        self.sides = [self.sides[0] | other.sides[0], self.sides[1] | other.sides[1]];
        self.slackness = self.slackness.at_least(other.slackness);
        self.preload = self.preload.at_least(other.preload);
    }

    /// Notes a contact with something that does not give way. `normal` is towards the body.
    #[inline]
    pub(super) fn note(&mut self, strength: Strength<f32>, load: f32, normal: Vec3) {
        self.is_driven |= strength.limit.is_finite();
        if strength.preload > 0.0 {
            self.slackness = self.slackness.at_least(strength.preload / load);
            self.preload = self.preload.at_least(strength.preload);
        }
        self.sides[0] |= normal.cmpgt(Vec3::splat(SIDEWAYS));
        self.sides[1] |= normal.cmplt(Vec3::splat(-SIDEWAYS));
    }

    /// Whether things that do not give way close on it from opposite sides.
    pub(super) fn is_enclosed(&self) -> bool {
        (self.sides[0] & self.sides[1]).any()
    }
}
