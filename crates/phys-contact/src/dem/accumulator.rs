//! Sums that come out the same in any order.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use crate::Collider;

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENTS_PER_BIN: u32 = 32;

/// The power of two of the last bit of the smallest `f32`, less one.
const LOWEST_POWER: i32 = f32::MIN_EXP - f32::MANTISSA_DIGITS as i32 - 1;

/// The exact sum of some `f32`, as whole numbers in bins by exponent.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ExactSum([i128; 8]);

impl ExactSum {
    #[inline(always)]
    pub(super) fn add(&mut self, value: f32) {
        let bits = value.abs().to_bits();
        let exponent = (bits >> FRACTION_BITS).max(1);
        let size =
            i64::from(bits - ((exponent - 1) << FRACTION_BITS)) << (exponent % EXPONENTS_PER_BIN);
        self.0[(exponent / EXPONENTS_PER_BIN) as usize] +=
            i128::from(if value < 0.0 { -size } else { size });
    }

    pub(super) fn join(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(bin, more)| *bin += more);
    }

    pub(super) fn total(&self) -> f64 {
        let powers = (LOWEST_POWER..).step_by(EXPONENTS_PER_BIN as usize);
        self.0.iter().zip(powers).map(|(&bin, power)| bin as f64 * 2_f64.powi(power)).sum()
    }
}

/// The forces and torques on one thing, over all substeps.
#[derive(Clone, Debug, Default)]
pub(super) struct Accumulator([[ExactSum; 3]; 2]);

impl Accumulator {
    #[inline(always)]
    pub(super) fn add(&mut self, force: Vec3, torque: Vec3) {
        for (sums, vector) in self.0.iter_mut().zip([force, torque]) {
            sums.iter_mut().zip(vector.to_array()).for_each(|(sum, part)| sum.add(part));
        }
    }

    pub(super) fn totals(&self) -> [DVec3; 2] {
        self.0.each_ref().map(|sums| sums.each_ref().map(ExactSum::total).into())
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Accumulators {
    list: Vec<(Collider, Accumulator)>,
    places: HashMap<Collider, usize>,
    /// The place last asked for, which is nearly always the next too.
    recent: usize,
}

impl Accumulators {
    #[inline]
    pub(super) fn of(&mut self, collider: Collider) -> &mut Accumulator {
        if self.list.get(self.recent).is_none_or(|entry| entry.0 != collider) {
            self.recent = *self.places.entry(collider).or_insert_with(|| {
                self.list.push((collider, Accumulator::default()));
                self.list.len() - 1
            });
        }
        &mut self.list[self.recent].1
    }

    /// In no fixed order.
    pub(super) fn iter(&self) -> impl Iterator<Item = &(Collider, Accumulator)> {
        self.list.iter()
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.places.clear();
    }

    pub(super) fn take_from(&mut self, other: &mut Self) {
        for (collider, more) in other.iter() {
            let sums = self.of(*collider).0.as_flattened_mut().iter_mut();
            sums.zip(more.0.as_flattened()).for_each(|(sum, more)| sum.join(more));
        }
        other.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_keeps_what_is_far_smaller_than_its_terms() {
        for small in [f32::from_bits(3), -1e-30, 0.1, 7e20] {
            let mut sum = ExactSum::default();
            [3e38, 1.5, small, -3e38, -0.0, -1.5].into_iter().for_each(|term| sum.add(term));
            assert_eq!(sum.total(), f64::from(small));
        }
    }
}
