//! Rayon's ways to start a loop or a sort, under their own names.

#![allow(missing_docs, reason = "a method with no text is rayon's of the same name")]

use std::cmp::Ordering;

use rayon::{
    iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator},
    slice::{Chunks, ChunksMut, ParallelSlice, ParallelSliceMut},
};

use crate::{
    loops::Loop,
    region::{self, MOST_TASKS},
};

pub trait IntoLoop: IntoParallelIterator<Iter: IndexedParallelIterator> + Sized {
    fn into_par_iter(self) -> Loop<Self::Iter> {
        Loop::over(IntoParallelIterator::into_par_iter(self))
    }
}

impl<I: IntoParallelIterator<Iter: IndexedParallelIterator>> IntoLoop for I {}

pub trait LoopByRef<'a> {
    type Items;

    fn par_iter(&'a self) -> Loop<Self::Items>;
}

impl<'a, C: ?Sized + 'a> LoopByRef<'a> for C
where
    &'a C: IntoLoop,
{
    type Items = <&'a C as IntoParallelIterator>::Iter;

    fn par_iter(&'a self) -> Loop<Self::Items> {
        IntoLoop::into_par_iter(self)
    }
}

pub trait LoopByMut<'a> {
    type Items;

    fn par_iter_mut(&'a mut self) -> Loop<Self::Items>;
}

impl<'a, C: ?Sized + 'a> LoopByMut<'a> for C
where
    &'a mut C: IntoLoop,
{
    type Items = <&'a mut C as IntoParallelIterator>::Iter;

    fn par_iter_mut(&'a mut self) -> Loop<Self::Items> {
        IntoLoop::into_par_iter(self)
    }
}

/// Declares each method of [`SliceLoops`] that sorts, with its argument and the bounds that it needs.
macro_rules! sorts {
    ($($name:ident $(<$key:ident>)? ($($order:ident: $kind:ty)?) where $($item:ident)+;)*) => {$(
        fn $name $(<$key: Ord + Send>)? (&mut self $(, $order: $kind)?) where T: $($item +)+ {
            let _span = region::sort(self.items().len());
            ParallelSliceMut::$name(self.items_mut() $(, $order)?);
        }
    )*};
}

pub trait SliceLoops<T> {
    fn items(&self) -> &[T];

    fn items_mut(&mut self) -> &mut [T];

    fn par_chunks(&self, size: usize) -> Loop<Chunks<'_, T>>
    where
        T: Sync,
    {
        Loop::over(ParallelSlice::par_chunks(self.items(), size))
    }

    fn par_chunks_mut(&mut self, size: usize) -> Loop<ChunksMut<'_, T>>
    where
        T: Send,
    {
        Loop::over(ParallelSliceMut::par_chunks_mut(self.items_mut(), size))
    }

    /// Visits each run of items that `are_alike`, in tasks of about `shortest` items or more. It stands
    /// for rayon's `par_chunk_by_mut`, whose tasks cannot be cut finer at will.
    fn par_for_each_run(
        &mut self,
        shortest: usize,
        are_alike: impl Fn(&T, &T) -> bool + Sync,
        visit: impl Fn(&mut [T]) + Sync,
    ) where
        T: Send,
    {
        let mut rest = self.items_mut();
        let size = rest.len().div_ceil(MOST_TASKS).max(shortest).max(1);
        let (mut pieces, mut count) = ([(); MOST_TASKS].map(|()| <&mut [T]>::default()), 0);
        while !rest.is_empty() {
            let end = (size..rest.len()).find(|&next| !are_alike(&rest[next - 1], &rest[next]));
            (pieces[count], rest) = rest.split_at_mut(end.unwrap_or(rest.len()));
            count += 1;
        }
        let each = pieces[..count].par_iter_mut();
        each.for_each(|piece| piece.chunk_by_mut(&are_alike).for_each(&visit));
    }

    sorts! {
        par_sort() where Ord Send;
        par_sort_by_key<K>(key: impl Fn(&T) -> K + Sync) where Send;
        par_sort_by_cached_key<K>(key: impl Fn(&T) -> K + Sync) where Send;
        par_sort_unstable() where Ord Send;
        par_sort_unstable_by(compare: impl Fn(&T, &T) -> Ordering + Sync) where Send;
        par_sort_unstable_by_key<K>(key: impl Fn(&T) -> K + Sync) where Send;
    }
}

impl<T> SliceLoops<T> for [T] {
    fn items(&self) -> &[T] {
        self
    }

    fn items_mut(&mut self) -> &mut [T] {
        self
    }
}
