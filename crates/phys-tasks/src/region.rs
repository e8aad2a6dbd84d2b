//! The spans of a parallel region and its tasks.

use tracing::{Level, span::EnteredSpan, trace_span};

use crate::{FINEST, TASKS};

/// Enough for 64 threads to finish close together.
pub(crate) const MOST_TASKS: usize = 256;

/// A region that a subscriber listens to. Any thread may have a copy.
#[derive(Clone, Copy)]
pub(crate) struct Region(u64);

impl Region {
    /// It lasts as long as the span.
    #[inline(never)]
    pub(crate) fn open(parts: usize) -> Option<(Self, EnteredSpan)> {
        let span = trace_span!(target: TASKS, "region", parts);
        Some((Self(span.id()?.into_u64()), span.entered()))
    }

    /// The region is a field and not the parent, since a worker may have another subscriber.
    #[cold]
    pub(crate) fn task(self, items: usize) -> EnteredSpan {
        trace_span!(target: TASKS, "task", region = self.0, items).entered()
    }

    /// The most of a loop's `items` that one task may take.
    #[cold]
    pub(crate) fn longest_task(self, items: usize) -> usize {
        match tracing::enabled!(target: FINEST, Level::TRACE) {
            true => items.div_ceil(MOST_TASKS),
            false => usize::MAX,
        }
    }
}

#[inline(never)]
pub(crate) fn sort(items: usize) -> EnteredSpan {
    trace_span!(target: TASKS, "parallel sort", items).entered()
}

/// [`rayon::join`], as a region of two tasks.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (region, _span) = Region::open(1).unzip();
    rayon::join(
        || {
            let _span = region.map(|region| region.task(1));
            first()
        },
        || {
            let _span = region.map(|region| region.task(1));
            second()
        },
    )
}
