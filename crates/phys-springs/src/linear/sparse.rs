//! A sparse matrix of 3×3 blocks. Its rows come in *bands*, each of which one thread builds.

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;

use super::{blocks::inverse, buckets::Buckets};

pub(super) const BAND: usize = 256;

/// A row in the making. Its blocks keep the order in which their columns first came.
pub(crate) struct Accumulator {
    /// Where each column is in the lists. A place that names another column is stale.
    places: Vec<u32>,
    columns: Vec<u32>,
    blocks: Vec<DMat3>,
}

impl Accumulator {
    pub(crate) fn new(width: usize) -> Self {
        Self { places: vec![0; width], columns: Vec::new(), blocks: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, column: usize, block: DMat3) {
        let place = self.places[column] as usize;
        if self.columns.get(place) == Some(&(column as u32)) {
            self.blocks[place] += block;
        } else {
            self.places[column] = self.columns.len() as u32;
            self.columns.push(column as u32);
            self.blocks.push(block);
        }
    }

    pub(crate) fn row(&self) -> Row<'_> {
        Row { columns: &self.columns, blocks: &self.blocks }
    }

    pub(crate) fn clear(&mut self) {
        self.columns.clear();
        self.blocks.clear();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) columns: &'a [u32],
    blocks: &'a [DMat3],
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub(crate) fn entries(self) -> impl Iterator<Item = (usize, &'a DMat3)> {
        self.columns.iter().map(|&column| column as usize).zip(self.blocks)
    }

    pub(crate) fn get(self, column: usize) -> DMat3 {
        self.entries().find(|entry| entry.0 == column).map_or(DMat3::ZERO, |entry| *entry.1)
    }

    /// The row times the vector that has `value` at each column.
    #[inline(always)]
    pub(super) fn times(self, value: impl Fn(usize) -> DVec3) -> DVec3 {
        self.entries().fold(DVec3::ZERO, |sum, (column, block)| sum + block * value(column))
    }

    #[inline(always)]
    pub(super) fn split(self, place: usize) -> [Self; 2] {
        let (columns, blocks) = (self.columns.split_at(place), self.blocks.split_at(place));
        [
            Self { columns: columns.0, blocks: blocks.0 },
            Self { columns: columns.1, blocks: blocks.1 },
        ]
    }

    /// Adds the row times `matrix` to `sums`.
    pub(super) fn multiply(self, matrix: &Sparse, sums: &mut Accumulator) {
        for (middle, left) in self.entries() {
            matrix.row(middle).entries().for_each(|(column, right)| sums.add(column, left * right));
        }
    }
}

#[derive(Default)]
struct Band {
    /// Where each row starts, and where the last one ends.
    starts: Vec<usize>,
    columns: Vec<u32>,
    blocks: Vec<DMat3>,
}

#[derive(Default)]
pub(crate) struct Sparse {
    bands: Vec<Band>,
    pub(super) height: usize,
    pub(super) width: usize,
}

impl Sparse {
    /// Replaces the matrix. `write` adds up the row of an index, and has a spare accumulator of `spare_width`.
    pub(crate) fn fill(
        &mut self,
        [height, width, spare_width]: [usize; 3],
        write: impl Fn(usize, &mut Accumulator, &mut Accumulator) + Sync,
    ) {
        (self.height, self.width) = (height, width);
        self.bands.resize_with(height.div_ceil(BAND), Band::default);
        self.bands.par_iter_mut().enumerate().for_each_init(
            || (Accumulator::new(width), Accumulator::new(spare_width)),
            |(sums, spare), (index, Band { starts, columns, blocks })| {
                vec![0].clone_into(starts);
                columns.clear();
                blocks.clear();
                for row in index * BAND..height.min((index + 1) * BAND) {
                    write(row, sums, spare);
                    spare.clear();
                    columns.append(&mut sums.columns);
                    blocks.append(&mut sums.blocks);
                    starts.push(columns.len());
                }
            },
        );
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Row<'_> {
        let Band { starts, columns, blocks } = &self.bands[row / BAND];
        let span = starts[row % BAND]..starts[row % BAND + 1];
        Row { columns: &columns[span.clone()], blocks: &blocks[span] }
    }

    pub(crate) fn block_count(&self) -> usize {
        self.bands.iter().map(|band| band.columns.len()).sum()
    }

    /// The columns of each band's blocks.
    pub(super) fn band_columns(&self) -> impl IndexedParallelIterator<Item = &[u32]> {
        self.bands.par_iter().map(|band| &band.columns[..])
    }

    /// Replaces each of `out` by `blend` of it and its row times `vector`.
    pub(super) fn multiply(
        &self,
        vector: &[DVec3],
        out: &mut [DVec3],
        blend: impl Fn(DVec3, DVec3) -> DVec3 + Sync,
    ) {
        out.par_iter_mut().enumerate().with_min_len(BAND).for_each(|(row, out)| {
            *out = blend(*out, self.row(row).times(|column| vector[column]));
        });
    }

    pub(super) fn invert_diagonal(&self, inverses: &mut Vec<DMat3>) {
        let rows = (0..self.height).into_par_iter().with_min_len(BAND);
        rows.map(|row| inverse(self.row(row).get(row))).collect_into_vec(inverses);
    }

    /// Puts first in each row the blocks whose row and column `go_first`, and notes how many they are.
    /// The row's first block is its diagonal one, and stays so.
    pub(super) fn partition(
        &mut self,
        counts: &mut [u32],
        go_first: impl Fn(usize, usize) -> bool + Sync,
    ) {
        (&mut self.bands, counts.par_chunks_mut(BAND)).into_par_iter().enumerate().for_each(
            |(index, (Band { starts, columns, blocks }, counts))| {
                for ((row, count), ends) in (index * BAND..).zip(counts).zip(starts.windows(2)) {
                    let mut next = ends[0] + 1;
                    for place in ends[0] + 1..ends[1] {
                        if go_first(row, columns[place] as usize) {
                            columns.swap(next, place);
                            blocks.swap(next, place);
                            next += 1;
                        }
                    }
                    *count = (next - ends[0] - 1) as u32;
                }
            },
        );
    }

    pub(super) fn transpose(&self, out: &mut Self) {
        let entries = || {
            (0..self.height).flat_map(|row| {
                let columns = (0..).zip(self.row(row).columns);
                columns.map(move |(place, &column)| (column as usize, [row as u32, place]))
            })
        };
        let sources = Buckets::sort(self.width, entries);
        out.fill([self.width, self.height, 0], |column, sums, _| {
            for &[row, place] in sources.get(column) {
                sums.add(row as usize, self.row(row as usize).blocks[place as usize].transpose());
            }
        });
    }
}
