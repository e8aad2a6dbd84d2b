//! The direct solve of a symmetric matrix that is small or narrow: a skyline L D Lᵀ. Internal: no stable API.
//!
//! Fill stays right of each row's first entry, so a row of `L` is one dense run up to the diagonal.

use crate::tolerance;

/// A positive semidefinite matrix, and then its factors.
#[derive(Clone, Debug, Default)]
pub struct Skyline {
    /// The rows end to end, without their diagonal.
    lower: Vec<f64>,
    /// Where each row starts in `lower`, and where the last ends.
    starts: Vec<usize>,
    /// The diagonal, and then one over each pivot.
    diagonal: Vec<f64>,
    /// They bring the diagonal to one, so that one bound suits every pivot.
    scales: Vec<f64>,
}

impl Skyline {
    /// Makes it a matrix of zeros, with the column of each row's first entry.
    pub fn reset(&mut self, firsts: impl Iterator<Item = usize>) {
        self.starts.clear();
        self.starts.push(0);
        for (row, first) in firsts.enumerate() {
            self.starts.push(self.starts[row] + row - first);
        }
        self.diagonal.clear();
        self.diagonal.resize(self.starts.len() - 1, 0.0);
        self.lower.clear();
        self.lower.resize(self.starts[self.diagonal.len()], 0.0);
    }

    /// Adds `values` to a `row`, from `column` on. Those right of the diagonal are left out.
    #[inline]
    pub fn add(&mut self, row: usize, column: usize, values: &[f64]) {
        let Some(left) = row.checked_sub(column) else { return };
        let end = self.starts[row + 1];
        self.lower[end - left..end].iter_mut().zip(values).for_each(|(own, value)| *own += value);
        self.diagonal[row] += values.get(left).copied().unwrap_or(0.0);
    }

    /// Tells whether every pivot was finite.
    #[must_use]
    pub fn factorise(&mut self) -> bool {
        self.scales.clear();
        self.scales.extend(self.diagonal.iter().map(|&entry| if entry > 0.0 { 1.0 / entry.sqrt() } else { 0.0 }));
        for row in 0..self.scales.len() {
            let (above, own) = self.lower[..self.starts[row + 1]].split_at_mut(self.starts[row]);
            let first = row - own.len();
            // This leaves the row of L D.
            for (place, column) in (first..row).enumerate() {
                let other = &above[self.starts[column]..self.starts[column + 1]];
                own[place] = own[place] * self.scales[column] * self.scales[row] - dot_of_ends(&own[..place], other);
            }
            let mut pivot = 1.0;
            for (entry, inverse_pivot) in own.iter_mut().zip(&self.diagonal[first..]) {
                pivot -= *entry * *entry * inverse_pivot;
                *entry *= inverse_pivot;
            }
            if !pivot.is_finite() {
                return false;
            }
            // A row that repeats others has no pivot, and gets a stiff one.
            self.diagonal[row] = if pivot > tolerance::PIVOT { 1.0 / pivot } else { 1.0 };
        }
        true
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.lower[self.starts[row]..self.starts[row + 1]]
    }

    /// With the factors, replaces a right-hand side by its solution.
    pub fn solve(&self, unknowns: &mut [f64]) {
        for (row, scale) in self.scales.iter().enumerate() {
            unknowns[row] = unknowns[row] * scale - dot_of_ends(self.row(row), &unknowns[..row]);
        }
        for (unknown, inverse_pivot) in unknowns.iter_mut().zip(&self.diagonal) {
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
