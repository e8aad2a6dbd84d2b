//! A list of batches that grows and shrinks a page at a time.
//!
//! Tiles change size in every step. Plain vectors would leave holes of every size in the heap,
//! worth a third of the engine's memory; a freed page fits whichever tile grows next.

use std::ops::{Index, IndexMut};

use super::batch::Batch;

const PAGE: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Pages {
    pages: Vec<Box<[Batch; PAGE]>>,
    length: usize,
}

impl Pages {
    /// New batches hold stale values.
    pub(super) fn resize(&mut self, length: usize) {
        let needed = length.div_ceil(PAGE);
        // One spare page saves a tile on the edge from freeing it in every other step.
        self.pages.resize_with(self.pages.len().clamp(needed, needed + 1), Default::default);
        self.length = length;
    }

    /// Keeps the pages, until the next resize.
    pub(super) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Option<&Batch> {
        (index < self.length).then(|| &self[index])
    }
}

impl Index<usize> for Pages {
    type Output = Batch;

    #[inline(always)]
    fn index(&self, index: usize) -> &Batch {
        &self.pages[index / PAGE][index % PAGE]
    }
}

impl IndexMut<usize> for Pages {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut Batch {
        &mut self.pages[index / PAGE][index % PAGE]
    }
}
