//! Working memory that the tasks of one thread take in turn.

use std::sync::Mutex;

/// Apart from its neighbours' cache lines.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Own<T>(Mutex<T>);

#[derive(Debug, Default)]
pub(crate) struct PerThread<T>(Vec<Own<T>>);

impl<T: Default> PerThread<T> {
    /// Makes room for the threads of the present pool.
    pub(crate) fn fit(&mut self) {
        self.0.resize_with(phys_tasks::current_num_threads() + 1, Own::default);
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|own| unlocked(&mut own.0))
    }

    /// `work` may leave findings in it only if it never waits inside rayon.
    /// No result may depend on what an earlier task has left in it.
    #[inline]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // A thread outside the pool takes the last.
        let own =
            phys_tasks::current_thread_index().map_or(self.0.last(), |thread| self.0.get(thread));
        // A task that waits inside rayon may start another on the same thread.
        let (mut guard, mut spare) = (own.and_then(|own| own.0.try_lock().ok()), None);
        work(guard.as_deref_mut().unwrap_or_else(|| spare.insert(T::default())))
    }
}

/// Locks `mutex`. A panic in another task ends the step anyway, so poison is ignored.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The same with no other task about.
#[inline]
pub(crate) fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Makes room for `length` items with little to spare. These lists are most of the engine's memory.
#[inline]
pub(crate) fn reserve<T>(list: &mut Vec<T>, length: usize) {
    if length > list.capacity() {
        list.reserve_exact(length + length / 8 - list.len());
    }
}
