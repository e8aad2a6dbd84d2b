//! The direct solve of a matrix that is small or narrow.

use glam::DVec3;
use phys_core::skyline::Skyline;

use crate::linear::sparse::Sparse;

pub(super) struct Factors(Skyline);

impl Factors {
    /// `None` if it might take more products of blocks than the `allowance`, or if a pivot is not finite.
    pub(super) fn within(matrix: &Sparse, allowance: f64) -> Option<Self> {
        if work(matrix) > allowance {
            return None;
        }
        let mut skyline = Skyline::default();
        skyline.reset((0..matrix.height).flat_map(|node| [3 * first_block(matrix, node); 3]));
        for node in 0..matrix.height {
            for (other, block) in matrix.row(node).entries() {
                for axis in 0..3 {
                    skyline.add(3 * node + axis, 3 * other, &block.row(axis).to_array());
                }
            }
        }
        skyline.factorise().then_some(Self(skyline))
    }

    pub(super) fn solve(&self, load: &[DVec3], solution: &mut [DVec3]) {
        solution.copy_from_slice(load);
        self.0.solve(bytemuck::cast_slice_mut(solution));
    }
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
