//! The direct solve of a matrix that is small or narrow: a skyline L D Lᵀ.
//!
//! Fill stays right of each row's first entry, so a row of `L` is one dense run up to the diagonal.

use glam::DVec3;
use phys_core::tolerance;

use crate::linear::sparse::Sparse;

pub(super) struct Factors {
    /// The rows of `L` end to end, without their diagonal of ones.
    lower: Vec<f64>,
    /// Where each row starts in `lower`, and where the last ends.
    starts: Vec<usize>,
    inverse_pivots: Vec<f64>,
    /// They bring the diagonal to one, so that one bound suits every pivot.
    scales: Vec<f64>,
}

impl Factors {
    /// `None` if it might take more products of blocks than the `allowance`.
    pub(super) fn within(matrix: &Sparse, allowance: f64) -> Option<Self> {
        (work(matrix) <= allowance).then(|| Self::unfactored(matrix))?.factorise()
    }

    /// The scaled matrix, in the places that `L` will take.
    fn unfactored(matrix: &Sparse) -> Self {
        let diagonal =
            (0..matrix.height).flat_map(|node| matrix.row(node).get(node).diagonal().to_array());
        let scales: Vec<_> =
            diagonal.map(|entry| if entry > 0.0 { 1.0 / entry.sqrt() } else { 0.0 }).collect();
        let (mut lower, mut starts) = (Vec::new(), vec![0]);
        for node in 0..matrix.height {
            let first = 3 * first_block(matrix, node);
            for row in 3 * node..3 * node + 3 {
                let start = lower.len();
                lower.resize(start + row - first, 0.0);
                for (other, block) in matrix.row(node).entries() {
                    for column in 3 * other..row.min(3 * other + 3) {
                        lower[start + column - first] =
                            block.col(column % 3)[row % 3] * scales[column] * scales[row];
                    }
                }
                starts.push(lower.len());
            }
        }
        Self { lower, starts, inverse_pivots: Vec::with_capacity(scales.len()), scales }
    }

    /// `None` if a pivot is not finite.
    fn factorise(mut self) -> Option<Self> {
        for row in 0..self.scales.len() {
            let (above, own) = self.lower[..self.starts[row + 1]].split_at_mut(self.starts[row]);
            let first = row - own.len();
            // This leaves the row of L D.
            for (place, column) in (first..row).enumerate() {
                let other = &above[self.starts[column]..self.starts[column + 1]];
                own[place] -= dot_of_ends(&own[..place], other);
            }
            let mut pivot = 1.0;
            for (entry, inverse_pivot) in own.iter_mut().zip(&self.inverse_pivots[first..]) {
                pivot -= *entry * *entry * inverse_pivot;
                *entry *= inverse_pivot;
            }
            if !pivot.is_finite() {
                return None;
            }
            // Coarse nodes may repeat each other. A repeat has no pivot, and gets a stiff one.
            self.inverse_pivots.push(if pivot > tolerance::PIVOT { 1.0 / pivot } else { 1.0 });
        }
        Some(self)
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.lower[self.starts[row]..self.starts[row + 1]]
    }

    pub(super) fn solve(&self, load: &[DVec3], solution: &mut [DVec3]) {
        let (load, unknowns): (&[f64], &mut [f64]) =
            (bytemuck::cast_slice(load), bytemuck::cast_slice_mut(solution));
        for (row, scale) in self.scales.iter().enumerate() {
            unknowns[row] = load[row] * scale - dot_of_ends(self.row(row), &unknowns[..row]);
        }
        for (unknown, inverse_pivot) in unknowns.iter_mut().zip(&self.inverse_pivots) {
            *unknown *= inverse_pivot;
        }
        for (row, scale) in self.scales.iter().enumerate().rev() {
            let (entries, found) = (self.row(row), unknowns[row]);
            for (unknown, entry) in unknowns[row - entries.len()..row].iter_mut().zip(entries) {
                *unknown -= entry * found;
            }
            unknowns[row] = found * scale;
        }
    }
}

/// The dot product of two rows that end in the same column.
#[inline(always)]
fn dot_of_ends(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let (a, a_rest) = a[a.len() - length..].as_chunks::<4>();
    let (b, b_rest) = b[b.len() - length..].as_chunks::<4>();
    // Four sums wait less on each other. Their order is fixed, so every processor gets the same bits.
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    let sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    a_rest.iter().zip(b_rest).fold(sum, |sum, (a, b)| sum + a * b)
}

/// The column of a row's first block, or its diagonal if that comes sooner.
fn first_block(matrix: &Sparse, row: usize) -> usize {
    matrix.row(row).columns.iter().fold(row, |first, &column| first.min(column as usize))
}

/// A bound on the products of blocks in a factorisation.
fn work(matrix: &Sparse) -> f64 {
    let mut entering = vec![0_i32; matrix.height];
    for row in 0..matrix.height {
        entering[first_block(matrix, row)] += 1;
        entering[row] -= 1;
    }
    let heights = entering.into_iter().scan(0, |height, change| {
        *height += change;
        Some(f64::from(*height))
    });
    heights.map(|height| 0.5 * height * height).sum()
}
