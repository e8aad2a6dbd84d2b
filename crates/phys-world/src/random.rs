//! Streams of random numbers. Scenes depend on them, so they must never change.

use glam::{DQuat, DVec3};
use rand_pcg::{Pcg64, rand_core::Rng};

/// A stream of random numbers that is the same on every platform and in every release.
///
/// Lattices and emitters draw from these. A draw from one stream never shifts another.
#[derive(Debug)]
pub struct Random(Pcg64);

impl Random {
    /// The stream of this number, for this seed.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator =
            Pcg64::new(u128::from(stream) << 64 | u128::from(seed), u128::from(stream));
        // Near seeds give near first draws.
        generator.advance(16);
        Self(generator)
    }

    /// The stream of a name, by its FNV-1a hash.
    pub fn named(seed: i64, name: &str) -> Self {
        let hash = name.bytes().fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
        });
        Self::new(seed as u64, hash)
    }

    /// Any 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform from -1 to 1 on each axis.
    pub fn vector(&mut self) -> DVec3 {
        DVec3::new(self.number(), self.number(), self.number())
    }

    /// Uniform over all rotations, as the direction of a point in a four-dimensional ball is.
    pub fn orientation(&mut self) -> DQuat {
        loop {
            let point = self.vector().extend(self.number());
            if let Some(direction) = point.try_normalize().filter(|_| point.length_squared() <= 1.0)
            {
                return DQuat::from_vec4(direction);
            }
        }
    }

    fn number(&mut self) -> f64 {
        (self.bits() >> 11) as f64 * f64::EPSILON - 1.0
    }
}
