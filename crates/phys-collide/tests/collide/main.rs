//! Seeded property tests against brute force and against parry.

mod broad;
mod casts;
mod closed_meshes;
mod colliders;
mod compounds;
mod hulls;
mod manifolds;
mod mending;
mod narrow;
mod off_centre;
mod pairs;
mod solids;
mod twin;

use phys_collide::glam::DVec3;
use rand_pcg::{Pcg32, rand_core::Rng};

struct Random(Pcg32);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Pcg32::new(seed, 0))
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.0.next_u32()) / f64::from(u32::MAX)
    }

    fn point(&mut self, half_width: f64) -> DVec3 {
        DVec3::from_array(std::array::from_fn(|_| self.between(-half_width, half_width)))
    }
}
