//! Block Gauss-Seidel, in parallel.
//!
//! Bands of rows are coloured so that two of one colour share no block. The colours go in turn, and
//! a colour's bands side by side. That is one serial order, whatever the threads.

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;

use crate::linear::sparse::{BAND, Row, Sparse};

#[derive(Default)]
pub(super) struct Smoother {
    /// The bands of each colour.
    colours: Vec<Vec<usize>>,
    inverses: Vec<DMat3>,
    /// For each row, how many of its neighbours a forward sweep reaches before it.
    earlier: Vec<u32>,
    /// The new values of one colour's bands.
    fresh: Vec<DVec3>,
}

impl Smoother {
    pub(super) fn prepare(&mut self, matrix: &mut Sparse) {
        let colours = colour(matrix);
        self.colours = vec![Vec::new(); colours.iter().max().map_or(0, |most| most + 1)];
        colours.iter().enumerate().for_each(|(band, &colour)| self.colours[colour].push(band));
        let turn = |node: usize| (colours[node / BAND], node);
        self.earlier.resize(matrix.height, 0);
        matrix.partition(&mut self.earlier, |row, column| turn(column) < turn(row));
        matrix.invert_diagonal(&mut self.inverses);
    }

    /// Starts from zero, so the later neighbours need not be read.
    pub(super) fn sweep_forwards(&mut self, matrix: &Sparse, load: &[DVec3], values: &mut [DVec3]) {
        (0..self.colours.len()).for_each(|colour| self.sweep::<true>(colour, matrix, load, values));
    }

    pub(super) fn sweep_backwards(
        &mut self,
        matrix: &Sparse,
        load: &[DVec3],
        values: &mut [DVec3],
    ) {
        for colour in (0..self.colours.len()).rev() {
            self.sweep::<false>(colour, matrix, load, values);
        }
    }

    /// After a forward sweep, only the later neighbours have moved since each row was met.
    pub(super) fn residual(&self, matrix: &Sparse, values: &[DVec3], residual: &mut [DVec3]) {
        residual.par_iter_mut().enumerate().with_min_len(BAND).for_each(|(row, residual)| {
            let [_, later] = neighbours(matrix, row).split(self.earlier[row] as usize);
            *residual = -later.times(|column| values[column]);
        });
    }

    fn sweep<const FORWARDS: bool>(
        &mut self,
        colour: usize,
        matrix: &Sparse,
        load: &[DVec3],
        values: &mut [DVec3],
    ) {
        let (bands, rows) =
            (&self.colours[colour], |band: usize| band * BAND..load.len().min((band + 1) * BAND));
        self.fresh.resize(self.fresh.len().max(bands.len() * BAND), DVec3::ZERO);
        self.fresh.par_chunks_mut(BAND).zip(bands).for_each(|(fresh, &band)| {
            let (rows, fresh) = (rows(band), &mut fresh[..rows(band).len()]);
            fresh.copy_from_slice(&values[rows.clone()]);
            for step in 0..rows.len() {
                let row = if FORWARDS { rows.start + step } else { rows.end - 1 - step };
                let all = neighbours(matrix, row);
                let read = if FORWARDS { all.split(self.earlier[row] as usize)[0] } else { all };
                let pull = read.times(|column| {
                    *fresh.get(column.wrapping_sub(rows.start)).unwrap_or(&values[column])
                });
                fresh[row - rows.start] = self.inverses[row] * (load[row] - pull);
            }
        });
        for (fresh, &band) in self.fresh.chunks(BAND).zip(bands) {
            values[rows(band)].copy_from_slice(&fresh[..rows(band).len()]);
        }
    }
}

/// A row without its diagonal block.
#[inline(always)]
fn neighbours(matrix: &Sparse, row: usize) -> Row<'_> {
    let row = matrix.row(row);
    row.split(row.columns.len().min(1))[1]
}

/// Gives each band the lowest colour that no band before it and beside it has.
fn colour(matrix: &Sparse) -> Vec<usize> {
    let beside = matrix.band_columns().enumerate().map(|(band, columns)| {
        let mut is_beside = vec![false; band + 1];
        columns.iter().for_each(|&column| is_beside[band.min(column as usize / BAND)] = true);
        (0..band).filter(|&other| is_beside[other]).collect()
    });
    let mut colours = Vec::new();
    for others in beside.collect::<Vec<Vec<_>>>() {
        let mut is_taken = vec![false; others.len() + 1];
        others.iter().for_each(|&other| is_taken[others.len().min(colours[other])] = true);
        colours.push(is_taken.iter().position(|&is_taken| !is_taken).unwrap_or(others.len()));
    }
    colours
}
