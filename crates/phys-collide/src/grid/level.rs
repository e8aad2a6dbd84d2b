//! The cells of one class of sizes.
//!
//! Cells are numbered row by row, and the number wraps round a table whose size follows the
//! count of balls. Neighbouring cells are therefore always a fixed distance apart in the table.
//! Far-off balls share cells with near ones, which costs a distance test and no memory.

use std::ops::Range;

use glam::{DVec3, Vec3};
use phys_core::tolerance;
use smallvec::SmallVec;

use super::census::Population;
use crate::Ball;

const CELLS_PER_BALL: f64 = 4.0;
const MIN_CELLS: f64 = 512.0;
const MAX_CELLS: f64 = (1 << 28) as f64;

/// With fewer cells along an axis, a cell's neighbours would not be distinct.
const MIN_SPAN: f64 = 3.0;

/// Cell coordinates stop here, within the reach of [`ROUNDER`].
const FARTHEST_CELL: f64 = (1_u64 << 50) as f64;

/// Adding this rounds a number, and leaves the whole part in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Callers' lists tend to run along x, as lattices do, and copying bodies in and out of slots is
/// far quicker when slots run the same way. So x is the fastest axis until it is this much the longest.
const X_FASTEST_UP_TO: f64 = 3.0;

/// One in this many gaps between sampled balls is taken to be a void between clusters.
const VOID_SHARE: usize = 50;

pub(super) const CENTRE_SAMPLES: usize = 1024;
type Sample<T> = SmallVec<[T; CENTRE_SAMPLES]>;

#[derive(Clone, Debug)]
pub(super) struct Level {
    pub(super) population: Population,
    pub(super) slots: Range<usize>,
    pub(super) first_cell: usize,
    /// A power of two.
    pub(super) cell_count: usize,
    /// The table's stride along the slowest axis, and along the middle one.
    pub(super) slab: usize,
    pub(super) row: usize,
    origin: DVec3,
    cells_per_metre: f64,
    /// From slowest to fastest. A long axis is slowest, which makes the slabs small.
    pub(super) axes: [usize; 3],
    /// The table's stride along x, y and z.
    strides: [usize; 3],
}

impl Level {
    /// Lays out cells after those of `previous`. `sample` is asked for centres only if the
    /// population is too spread out for a plain box of cells.
    pub(super) fn new(
        population: Population,
        previous: Option<&Self>,
        sample: impl FnOnce() -> Sample<DVec3>,
    ) -> Self {
        let cell =
            (2.0 * population.max_radius * (1.0 + tolerance::TOUCHING)).max(f64::MIN_POSITIVE);
        let budget = (CELLS_PER_BALL * population.count as f64).clamp(MIN_CELLS, MAX_CELLS);
        let spans_of = |extent: DVec3| {
            (extent / cell).floor().map(|span| span.max(0.0).min(budget)) + MIN_SPAN
        };

        let mut origin = population.min;
        let mut spans = spans_of(population.max - population.min);
        if spans.element_product() > budget
            && let Some((low, extent)) = occupied(&sample())
        {
            (origin, spans) = (low, spans_of(extent));
        }
        while spans.element_product() > budget {
            let longest = spans.max_position();
            spans[longest] = (spans[longest] / 2.0).ceil();
        }

        let across = if spans.y > spans.z { [1, 2] } else { [2, 1] };
        let axes = if spans.x > X_FASTEST_UP_TO * spans[across[0]] {
            [0, across[0], across[1]]
        } else {
            [across[0], across[1], 0]
        };
        let (slab, row) = ((spans[axes[1]] * spans[axes[2]]) as usize, spans[axes[2]] as usize);
        let mut strides = [1; 3];
        (strides[axes[0]], strides[axes[1]]) = (slab, row);
        let first_slot = previous.map_or(0, |level| level.slots.end);
        Self {
            population,
            slots: first_slot..first_slot + population.count,
            first_cell: previous.map_or(0, |level| level.first_cell + level.cell_count),
            cell_count: (spans.element_product() as usize).next_power_of_two(),
            slab,
            row,
            strides,
            origin,
            cells_per_metre: 1.0 / cell,
            axes,
        }
    }

    /// The cell that holds `point`.
    #[inline(always)]
    pub(super) fn coordinates(&self, point: DVec3) -> [i64; 3] {
        let scaled = ((point - self.origin) * self.cells_per_metre)
            .max(DVec3::splat(-FARTHEST_CELL))
            .min(DVec3::splat(FARTHEST_CELL));
        let whole = |value: f64| (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
        [whole(scaled.x), whole(scaled.y), whole(scaled.z)]
    }

    /// The place of a cell in this level's table.
    #[inline(always)]
    pub(super) fn cell(&self, coordinates: [i64; 3]) -> usize {
        let along = |axis: usize| (coordinates[axis] as usize).wrapping_mul(self.strides[axis]);
        along(0).wrapping_add(along(1)).wrapping_add(along(2)) & (self.cell_count - 1)
    }

    /// `ball` in `f32`, measured from this level's origin and grown to cover the rounding.
    #[inline]
    pub(super) fn narrow(&self, ball: &Ball) -> (Vec3, f32) {
        let centre = ball.centre - self.origin;
        let rounding = (centre.abs().element_sum() + ball.radius) * tolerance::SINGLE_ROUNDING;
        (centre.as_vec3(), (ball.radius + rounding) as f32)
    }

    /// Whether `ball` is surely inside the one that was [narrowed](Self::narrow) to these.
    #[inline(always)]
    pub(super) fn holds(&self, centre: Vec3, radius: f32, ball: &Ball) -> bool {
        let rounding = f64::from(centre.abs().element_sum() + radius) * tolerance::SINGLE_ROUNDING;
        let inner = Ball::new(centre.as_dvec3(), f64::from(radius) - 2.0 * rounding);
        inner.contains(&Ball::new(ball.centre - self.origin, ball.radius))
    }
}

/// The low corner of the bulk of `centres`, and their extent without the widest voids.
fn occupied(centres: &[DVec3]) -> Option<(DVec3, DVec3)> {
    let voids = 1 + centres.len() / VOID_SHARE;
    if centres.len() < VOID_SHARE {
        return None;
    }
    let (mut low, mut extent) = (DVec3::ZERO, DVec3::ZERO);
    for axis in 0..3 {
        let mut values: Sample<f64> = centres.iter().map(|centre| centre[axis]).collect();
        values.sort_unstable_by(f64::total_cmp);
        let mut gaps: Sample<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        // Each void counts as the widest gap that is kept, so the rows of a lattice survive.
        let widest = gaps[gaps.len() - 1 - voids];
        extent[axis] = gaps.iter().map(|gap| gap.min(widest)).sum();
        low[axis] = values[voids] - widest * voids as f64;
    }
    Some((low, extent))
}
