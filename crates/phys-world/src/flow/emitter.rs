//! Emitters: what they are asked for, and what they have done.

use glam::DVec3;
use phys_collide::Primitive;

use super::Sizes;
use crate::{Active, BodyBuilder};

/// A source of bodies, for [`Physics::add_emitter`](crate::Physics::add_emitter). It never puts one where it would overlap
/// anything, and makes up for lost time once there is room.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Emitter {
    /// What each body is, but for its position.
    pub body: BodyBuilder,
    /// The lowest corner of the box in which centres appear, evenly spread.
    pub min: DVec3,
    /// Its highest corner.
    pub max: DVec3,
    /// Bodies per second. If it is infinite, all of `count` are due at once.
    pub rate: f64,
    /// How many it makes in all. The default has no end.
    pub count: Option<u64>,
    /// Replaces the body's shape by spheres of its density.
    pub sizes: Option<Sizes>,
    /// Adds to each velocity, uniformly within ± this.
    pub random_velocity: DVec3,
    /// Whether each body is turned a random way.
    pub random_rotation: bool,
    /// Chooses its random numbers.
    pub seed: u64,
    /// When it works.
    pub active: Active,
}

impl Emitter {
    /// Makes `rate` of `body` in each second, for ever.
    pub fn new(body: BodyBuilder, min: DVec3, max: DVec3, rate: f64) -> Self {
        let (count, sizes, random_velocity, random_rotation, seed, active) = Default::default();
        Self { body, min, max, rate, count, sizes, random_velocity, random_rotation, seed, active }
    }
}

/// An emitter's number, from 0 in order of creation. Each body that it makes has this component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EmitterId(pub(crate) u32);

impl EmitterId {
    /// The number.
    pub fn get(self) -> u64 {
        u64::from(self.0)
    }
}

/// What an emitter has done.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Emission {
    /// How many bodies it has made.
    pub emitted: u64,
    /// How many more were due, and have had no room.
    pub behind: u64,
    /// As in [`Emitter`].
    pub min: DVec3,
    /// As in [`Emitter`].
    pub max: DVec3,
    /// The shape of its largest bodies. For a hull or a compound, it is the sphere about that.
    pub shape: Primitive,
}
