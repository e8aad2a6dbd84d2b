//! The limit on pairs.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Equal spheres have six touching pairs each, so only a heap of overlapping ones passes this.
const PAIRS_PER_BALL: usize = 32;
const SPARE_PAIRS: usize = 1 << 23;

/// So many balls overlap that their pairs would exhaust memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "more than {limit} pairs of bodies overlap or nearly do, which is the limit: space them out"
)]
pub struct TooManyPairs {
    limit: usize,
}

/// Counts pairs as threads find them, to stop before they exhaust memory.
#[derive(Debug)]
pub struct PairBudget {
    limit: usize,
    spent: AtomicUsize,
}

impl PairBudget {
    /// What `count` balls may have.
    pub fn new(count: usize) -> Self {
        Self { limit: PAIRS_PER_BALL * count + SPARE_PAIRS, spent: AtomicUsize::new(0) }
    }

    /// Counts some more.
    pub fn spend(&self, pairs: usize) -> Result<(), TooManyPairs> {
        let spent = self.spent.fetch_add(pairs, Ordering::Relaxed) + pairs;
        if spent > self.limit { Err(TooManyPairs { limit: self.limit }) } else { Ok(()) }
    }
}
