//! The state of eight bodies, as vector registers load it.

use glam::DVec3;
use phys_lanes::{LANES, Simd, Vector, f64x2, f64x8, mask64x8, prefetch, prelude::*};

/// A vector in each lane.
pub(crate) type Rows<T = f64> = [[T; LANES]; 3];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Quantity {
    /// Of the centre of mass.
    Position,
    Velocity,
    Spin,
}

/// The lanes that lie side by side. With all eight, one body would be spread over nine cache lines,
/// and impacts and the passes to and from the caller read bodies one by one.
const RUN: usize = 2;

/// Eight bodies, one in each lane.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct Octet {
    /// By run of lanes, quantity, axis and lane.
    runs: [[[[f64; RUN]; 3]; 3]; LANES / RUN],
    /// Of the ball about the centre of mass that holds the body. NaN in a vacant slot.
    pub(crate) radius: [f64; LANES],
    /// Infinite unless the body is dynamic.
    pub(crate) mass: [f64; LANES],
    /// For a sphere whose orientation is not followed: how much less it has turned in this step
    /// than its present spin would give.
    pub(crate) lag: Rows<f32>,
}

/// A `place` is taken modulo the lanes.
impl Octet {
    pub(super) const VACANT: Self = Self {
        runs: [[[[0.0; RUN]; 3]; 3]; LANES / RUN],
        radius: [f64::NAN; LANES],
        mass: [f64::INFINITY; LANES],
        lag: [[0.0; LANES]; 3],
    };

    #[inline(always)]
    pub(crate) fn get(&self, quantity: Quantity, place: usize) -> DVec3 {
        let [x, y, z] = &self.runs[place % LANES / RUN][quantity as usize];
        DVec3::new(x[place % RUN], y[place % RUN], z[place % RUN])
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, quantity: Quantity, place: usize, value: DVec3) {
        let [x, y, z] = &mut self.runs[place % LANES / RUN][quantity as usize];
        [x[place % RUN], y[place % RUN], z[place % RUN]] = value.to_array();
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, place: usize) {
        prefetch(&self.runs, place % LANES / RUN);
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S, quantity: Quantity) -> Vector<f64x8<S>> {
        let row = |axis: usize| self.runs.each_ref().map(|run| run[quantity as usize][axis]);
        Vector([join(simd, row(0)), join(simd, row(1)), join(simd, row(2))])
    }

    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, quantity: Quantity, value: Vector<f64x8<S>>) {
        for (axis, row) in value.0.into_iter().enumerate() {
            let (low, high) = row.split();
            let ((first, second), (third, fourth)) = (low.split(), high.split());
            for (run, part) in self.runs.iter_mut().zip([first, second, third, fourth]) {
                run[quantity as usize][axis] = part.into();
            }
        }
    }

    /// Stores `value` in the lanes of `mask` only.
    #[inline(always)]
    pub(crate) fn replace<S: Simd>(
        &mut self,
        quantity: Quantity,
        mask: mask64x8<S>,
        Vector([x, y, z]): Vector<f64x8<S>>,
    ) {
        let [u, v, w] = self.load(x.simd, quantity).0;
        self.store(quantity, Vector([mask.select(x, u), mask.select(y, v), mask.select(z, w)]));
    }

    /// Whether no coordinate of any quantity is NaN or larger than `limit`.
    #[inline(always)]
    pub(super) fn is_within(&self, limit: f64) -> bool {
        let values = self.runs.as_flattened().as_flattened().as_flattened();
        values.iter().fold(true, |all, value| all & (value.abs() <= limit))
    }
}

#[inline(always)]
fn join<S: Simd>(simd: S, [a, b, c, d]: [[f64; RUN]; 4]) -> f64x8<S> {
    let low = f64x2::simd_from(simd, a).combine(f64x2::simd_from(simd, b));
    low.combine(f64x2::simd_from(simd, c).combine(f64x2::simd_from(simd, d)))
}

#[inline(always)]
pub(crate) fn get(rows: &Rows, place: usize) -> DVec3 {
    DVec3::new(rows[0][place % LANES], rows[1][place % LANES], rows[2][place % LANES])
}

#[inline(always)]
pub(crate) fn put<T>(rows: &mut Rows<T>, place: usize, vector: impl Into<[T; 3]>) {
    [rows[0][place % LANES], rows[1][place % LANES], rows[2][place % LANES]] = vector.into();
}
