//! A parallel iterator that opens a span around each task.

use rayon::iter::{
    Chain, Enumerate, IndexedParallelIterator, IntoParallelIterator, MaxLen, MinLen,
    ParallelIterator, StepBy, Zip,
    plumbing::{Consumer, Folder, ProducerCallback, UnindexedConsumer},
};
use tracing::span::EnteredSpan;

use crate::region::Region;

/// A parallel loop over `I`.
///
/// Tasks are visible only outside the adaptors that cut a loop up, such as `zip`. So those are
/// methods of its own here, which return a `Loop` again. Call them before any `map`.
#[derive(Clone, Debug)]
pub struct Loop<I> {
    items: I,
    /// The fewest items of a task.
    shortest: usize,
    parts: usize,
}

impl<I: IndexedParallelIterator> Loop<I> {
    pub(crate) fn over(items: I) -> Self {
        Self { items, shortest: 1, parts: 1 }
    }

    fn adapt<J>(self, adaptor: impl FnOnce(I) -> J) -> Loop<J> {
        Loop { items: adaptor(self.items), shortest: self.shortest, parts: self.parts }
    }

    /// Says that the items were sized for this pool, and that a larger one would have up to `parts`
    /// times as many.
    pub fn with_parts(self, parts: usize) -> Self {
        Self { parts: parts.max(1), ..self }
    }

    /// As rayon's.
    pub fn with_min_len(self, shortest: usize) -> Loop<MinLen<I>> {
        let shortest = shortest.max(self.shortest);
        Loop { shortest, ..self.adapt(|items| items.with_min_len(shortest)) }
    }

    /// As rayon's.
    pub fn with_max_len(self, longest: usize) -> Loop<MaxLen<I>> {
        self.adapt(|items| items.with_max_len(longest))
    }

    /// As rayon's.
    pub fn enumerate(self) -> Loop<Enumerate<I>> {
        self.adapt(I::enumerate)
    }

    /// As rayon's.
    pub fn step_by(self, step: usize) -> Loop<StepBy<I>> {
        self.adapt(|items| items.step_by(step))
    }

    /// As rayon's.
    pub fn zip<J>(self, other: J) -> Loop<Zip<I, J::Iter>>
    where
        J: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        self.adapt(|items| items.zip(other))
    }

    /// As rayon's.
    pub fn chain<J>(self, other: J) -> Loop<Chain<I, J::Iter>>
    where
        J: IntoParallelIterator<Item = I::Item, Iter: IndexedParallelIterator>,
    {
        self.adapt(|items| items.chain(other))
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Loop<I> {
    type Item = I::Item;

    fn drive_unindexed<C: UnindexedConsumer<I::Item>>(self, consumer: C) -> C::Result {
        self.drive(consumer)
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Loop<I> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn drive<C: Consumer<I::Item>>(self, consumer: C) -> C::Result {
        let count = self.items.len();
        // Small worlds have many loops of one task, which are plain serial work.
        let is_parallel = count / 2 >= self.shortest || self.parts > 1;
        let (region, _span) = is_parallel.then(|| Region::open(self.parts)).flatten().unzip();
        let longest = region.map_or(usize::MAX, |region| region.longest_task(count));
        self.items.with_max_len(longest).drive(Share { consumer, region, count })
    }

    fn with_producer<C: ProducerCallback<I::Item>>(self, callback: C) -> C::Output {
        self.items.with_producer(callback)
    }
}

/// Some of a loop's items, which may yet be cut in two.
struct Share<C> {
    consumer: C,
    region: Option<Region>,
    count: usize,
}

/// A share that one thread has begun.
struct Task<F> {
    folder: F,
    span: Option<EnteredSpan>,
}

impl<T, C: Consumer<T>> Consumer<T> for Share<C> {
    type Folder = Task<C::Folder>;
    type Reducer = C::Reducer;
    type Result = C::Result;

    fn split_at(self, index: usize) -> (Self, Self, C::Reducer) {
        let (left, right, reducer) = self.consumer.split_at(index);
        let share = |consumer, count| Self { consumer, region: self.region, count };
        (share(left, index), share(right, self.count - index), reducer)
    }

    #[inline]
    fn into_folder(self) -> Self::Folder {
        let span = self.region.map(|region| region.task(self.count));
        Task { folder: self.consumer.into_folder(), span }
    }

    fn full(&self) -> bool {
        self.consumer.full()
    }
}

impl<T, F: Folder<T>> Folder<T> for Task<F> {
    type Result = F::Result;

    #[inline]
    fn consume(self, item: T) -> Self {
        Self { folder: self.folder.consume(item), span: self.span }
    }

    #[inline]
    fn consume_iter<I: IntoIterator<Item = T>>(self, items: I) -> Self {
        Self { folder: self.folder.consume_iter(items), span: self.span }
    }

    #[inline]
    fn complete(self) -> F::Result {
        self.folder.complete()
    }

    fn full(&self) -> bool {
        self.folder.full()
    }
}
