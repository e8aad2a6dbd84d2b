//! The direct solve of a matrix that is small or narrow.
//!
//! It uses faer's simplicial L D Lᵀ, which has no vector kernels and so the same bits on any processor.

use faer::{
    Conj, MatMut, Par,
    dyn_stack::{MemBuffer, MemStack},
    linalg::cholesky::ldlt::factor::LdltRegularization,
    sparse::{
        SparseColMatRef, SymbolicSparseColMatRef,
        linalg::cholesky::simplicial::{self, SimplicialLdltRef, SymbolicSimplicialCholesky},
    },
};
use glam::DVec3;
use phys_core::tolerance;

use crate::linear::sparse::Sparse;

pub(super) struct Factors {
    symbolic: SymbolicSimplicialCholesky<usize>,
    values: Vec<f64>,
    /// They bring the diagonal to one, so that one bound suits every pivot.
    scales: Vec<f64>,
}

impl Factors {
    /// `None` if it might take more products of blocks than the `allowance`.
    pub(super) fn within(matrix: &Sparse, allowance: f64) -> Option<Self> {
        (work(matrix) <= allowance).then(|| Self::of(matrix))?
    }

    fn of(matrix: &Sparse) -> Option<Self> {
        let diagonal =
            (0..matrix.height).flat_map(|node| matrix.row(node).get(node).diagonal().to_array());
        let scales: Vec<_> =
            diagonal.map(|entry| if entry > 0.0 { 1.0 / entry.sqrt() } else { 0.0 }).collect();
        let ((starts, rows, entries), size) = (upper_triangle(matrix, &scales), scales.len());
        let pattern = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &rows);

        let mut memory = MemBuffer::new(simplicial::factorize_simplicial_numeric_ldlt_scratch::<
            usize,
            f64,
        >(size));
        let (stack, mut parents, mut counts) =
            (MemStack::new(&mut memory), vec![0; size], vec![0; size]);
        let tree =
            simplicial::prefactorize_symbolic_cholesky(&mut parents, &mut counts, pattern, stack);
        let symbolic =
            simplicial::factorize_simplicial_symbolic_cholesky(pattern, tree, &counts, stack)
                .ok()?;
        // Coarse nodes may repeat each other. A repeat has no pivot, and gets a stiff one.
        let regularization = LdltRegularization {
            dynamic_regularization_signs: Some(&vec![1; size]),
            dynamic_regularization_delta: 1.0,
            dynamic_regularization_epsilon: tolerance::PIVOT,
        };
        let (mut values, upper) =
            (vec![0.0; symbolic.len_val()], SparseColMatRef::new(pattern, &entries));
        simplicial::factorize_simplicial_numeric_ldlt(
            &mut values,
            upper,
            regularization,
            &symbolic,
            stack,
        )
        .ok()?;
        Some(Self { symbolic, values, scales })
    }

    pub(super) fn solve(&self, load: &[DVec3], solution: &mut [DVec3]) {
        let entries = load.iter().flat_map(DVec3::to_array);
        let mut scaled: Vec<_> =
            entries.zip(&self.scales).map(|(entry, scale)| entry * scale).collect();
        SimplicialLdltRef::new(&self.symbolic, &self.values).solve_in_place_with_conj(
            Conj::No,
            MatMut::from_column_major_slice_mut(&mut scaled, self.scales.len(), 1),
            Par::Seq,
            MemStack::new(&mut []),
        );
        for ((solution, scaled), scales) in
            solution.iter_mut().zip(scaled.chunks(3)).zip(self.scales.chunks(3))
        {
            *solution = DVec3::from_slice(scaled) * DVec3::from_slice(scales);
        }
    }
}

/// A bound on the products of blocks in a factorisation. Fill stays right of each row's first block.
fn work(matrix: &Sparse) -> f64 {
    let mut entering = vec![0_i32; matrix.height];
    for row in 0..matrix.height {
        entering[matrix
            .row(row)
            .columns
            .iter()
            .fold(row, |first, &column| first.min(column as usize))] += 1;
        entering[row] -= 1;
    }
    let heights = entering.into_iter().scan(0, |height, change| {
        *height += change;
        Some(f64::from(*height))
    });
    heights.map(|height| 0.5 * height * height).sum()
}

/// By columns: where each starts, the rows, and the scaled entries.
fn upper_triangle(matrix: &Sparse, scales: &[f64]) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
    let (mut starts, mut rows, mut entries, mut blocks) =
        (vec![0], Vec::new(), Vec::new(), Vec::new());
    for node in 0..matrix.height {
        blocks.clear();
        blocks.extend(matrix.row(node).entries().filter(|entry| entry.0 <= node));
        blocks.sort_unstable_by_key(|entry| entry.0);
        for column in 3 * node..3 * node + 3 {
            for &(other, block) in &blocks {
                for row in 3 * other..column.min(3 * other + 3) {
                    rows.push(row);
                    entries.push(block.col(row % 3)[column % 3] * scales[row] * scales[column]);
                }
            }
            rows.push(column);
            entries.push(1.0);
            starts.push(rows.len());
        }
    }
    (starts, rows, entries)
}
