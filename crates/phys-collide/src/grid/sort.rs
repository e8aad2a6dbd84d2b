//! A stable, parallel counting sort by cell.
//!
//! Each chunk of the input first sorts itself into buckets of many cells. Each bucket then
//! collects its pieces and sorts them by cell. No two tasks write to one place.

use phys_tasks::prelude::*;
use smallvec::SmallVec;

const BUCKETS: usize = 128;
const MAX_CHUNKS: usize = 256;
const MIN_CHUNK: usize = 2048;
const MIN_BUCKET_CELLS: usize = 2048;

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    cell: u32,
    item: u32,
}

/// Items in order of their cells. An item's place in that order is its *slot*.
#[derive(Debug, Default)]
pub(super) struct CellSort {
    /// The item in each slot.
    pub(super) items: Vec<u32>,
    /// The cell of each slot.
    pub(super) cells: Vec<u32>,
    /// The first slot of each cell, and then the number of slots.
    pub(super) starts: Vec<u32>,
    staged: Vec<Entry>,
    /// For each chunk, where its buckets start in its part of `staged`.
    pieces: Vec<[u32; BUCKETS + 1]>,
}

impl CellSort {
    pub(super) fn sort(
        &mut self,
        count: usize,
        cell_count: usize,
        cell_of: impl Fn(usize) -> u32 + Sync,
    ) {
        let chunk_size = count.div_ceil(MAX_CHUNKS).max(MIN_CHUNK);
        let bucket_cells = cell_count.div_ceil(BUCKETS).max(MIN_BUCKET_CELLS).next_power_of_two();
        self.items.resize(count, 0);
        self.cells.resize(count, 0);
        self.starts.resize(cell_count + 1, 0);
        self.starts[cell_count] = count as u32;
        self.staged.resize(count, Entry::default());
        self.pieces.resize(count.div_ceil(chunk_size), [0; BUCKETS + 1]);

        self.stage(chunk_size, bucket_cells.ilog2(), cell_of);
        self.place(chunk_size, bucket_cells);
    }

    fn stage(&mut self, chunk_size: usize, shift: u32, cell_of: impl Fn(usize) -> u32 + Sync) {
        let chunks =
            (self.cells.par_chunks_mut(chunk_size), self.staged.par_chunks_mut(chunk_size));
        (chunks, &mut self.pieces).into_par_iter().enumerate().for_each(
            |(chunk, ((cells, staged), starts))| {
                let first = chunk * chunk_size;
                starts.fill(0);
                for (offset, cell) in cells.iter_mut().enumerate() {
                    *cell = cell_of(first + offset);
                    starts[(*cell >> shift) as usize] += 1;
                }
                accumulate(starts, 0);
                for (offset, &cell) in cells.iter().enumerate().rev() {
                    let start = &mut starts[(cell >> shift) as usize];
                    *start -= 1;
                    staged[*start as usize] = Entry { cell, item: (first + offset) as u32 };
                }
            },
        );
    }

    fn place(&mut self, chunk_size: usize, bucket_cells: usize) {
        let (staged, pieces) = (&self.staged, &self.pieces);
        let pieces_of = |bucket: usize| {
            let chunks = staged.chunks(chunk_size).zip(pieces);
            chunks.map(move |(chunk, starts)| {
                &chunk[starts[bucket] as usize..starts[bucket + 1] as usize]
            })
        };
        let cell_count = self.starts.len() - 1;
        let (mut items, mut cells, mut placed) = (&mut self.items[..], &mut self.cells[..], 0);
        let mut buckets = SmallVec::<[_; BUCKETS]>::new();
        for (bucket, starts) in self.starts[..cell_count].chunks_mut(bucket_cells).enumerate() {
            let size = pieces_of(bucket).map(<[Entry]>::len).sum();
            let (own_items, own_cells);
            (own_items, items) = items.split_at_mut(size);
            (own_cells, cells) = cells.split_at_mut(size);
            buckets.push((starts, own_items, own_cells, placed));
            placed += size as u32;
        }
        buckets.par_iter_mut().enumerate().for_each(
            |(bucket, &mut (ref mut starts, ref mut items, ref mut cells, first))| {
                let local = |entry: &Entry| entry.cell as usize & (bucket_cells - 1);
                starts.fill(0);
                pieces_of(bucket).flatten().for_each(|entry| starts[local(entry)] += 1);
                accumulate(starts, first);
                pieces_of(bucket).flatten().rev().for_each(|entry| {
                    let start = &mut starts[local(entry)];
                    *start -= 1;
                    let slot = (*start - first) as usize;
                    (items[slot], cells[slot]) = (entry.item, entry.cell);
                });
            },
        );
    }
}

/// Turns counts into the end of each group.
fn accumulate(counts: &mut [u32], mut total: u32) {
    for count in counts {
        total += *count;
        *count = total;
    }
}
