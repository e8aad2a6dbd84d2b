//! Where the spheres of a batch stand at the start of the collision step, and what they are made of.

use phys_lanes::{LANES, Simd, Vector, f64x8, gather_doubles, narrow};

use super::Narrow;
use crate::{
    Material,
    solver::{Pair, Tile},
};

impl Narrow<'_> {
    /// Readies batch `index` of `tile`. Its suspects are added to those watched, and have yet to be
    /// [sifted](Self::sift_watched).
    #[inline(always)]
    pub(in crate::solver) fn measure<S: Simd>(&self, simd: S, tile: &mut Tile, index: usize) {
        let (batch, first_slot) = (&mut tile.batches[index], tile.window.start);
        let slots = batch.slots;
        let ((centre_a, radius_a), (centre_b, radius_b)) =
            (self.spheres(simd, first_slot, slots[0]), self.spheres(simd, first_slot, slots[1]));
        let (mut offset, radii) = (centre_b - centre_a, radius_a + radius_b);
        let pair = |lane: usize| slots.map(|side| side[lane] + first_slot as u32);
        if self.store.periodic.repeats() {
            offset = offset - Vector::load_doubles(simd, &self.periods(pair));
        }
        batch.offset = offset.narrow().rows();
        batch.excess = narrow(offset.dot(offset) - radii * radii).into();

        let rolls = tile.rolls.get_mut(index);
        batch.coefficient = self.row(pair, Material::friction);
        if let Some(rolls) = rolls {
            rolls.coefficient = self.row(pair, Material::rolling_friction);
        }
        self.suspect(batch, first_slot, &mut tile.watched);
    }

    #[inline(always)]
    fn spheres<S: Simd>(
        &self,
        simd: S,
        first_slot: usize,
        slots: [u32; LANES],
    ) -> (Vector<f64x8<S>>, f64x8<S>) {
        let swept_bounds = &self.store.swept_bounds[first_slot..];
        let radii = &self.store.radii[first_slot..][..swept_bounds.len()];
        gather_doubles(simd, |lane| {
            let slot = slots[lane] as usize;
            swept_bounds[slot].centre.extend(radii[slot]).to_array()
        })
    }

    #[inline(never)]
    fn periods(&self, pair: impl Fn(usize) -> Pair) -> [[f64; LANES]; 3] {
        let periods: [_; LANES] = std::array::from_fn(|lane| {
            let [a, b] = pair(lane);
            self.store.periods_between(a as usize, b as usize)
        });
        [0, 1, 2].map(|axis| periods.map(|periods| periods[axis]))
    }

    #[inline(always)]
    fn row(&self, pair: impl Fn(usize) -> Pair, value: impl Fn(&Material) -> f64) -> [f32; LANES] {
        if self.store.makeup.is_uniform {
            return [value(&self.material([0; 2])) as f32; LANES];
        }
        std::array::from_fn(|lane| value(&self.material(pair(lane))) as f32)
    }

    #[inline(always)]
    pub(super) fn material(&self, pair: Pair) -> Material {
        let [a, b] = pair.map(|slot| self.store.bodies[slot as usize].material);
        self.scenery.materials.between(a, b)
    }
}
