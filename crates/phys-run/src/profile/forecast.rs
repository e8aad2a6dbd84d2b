//! How long measured work would take on more threads.
//!
//! The tasks of each parallel region are dealt in turn to whichever thread is free first. What lies
//! between regions stays serial. Threads are taken not to slow each other, so memory bandwidth is left out.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    ops::{AddAssign, Mul},
};

use serde::{Deserialize, Serialize};

/// The numbers of threads for which a [`Forecast`] gives a speed-up.
pub const THREADS: [usize; 5] = [2, 4, 8, 16, 64];

/// The seconds that a region loses each time that its threads double: a thread must find a task and
/// fetch its data, and be waited for.
const HAND_OVER: f64 = 1.5e-6;

/// A thread with no task sleeps after so many seconds, and the next region loses so many to wake it.
const WAKEFUL: f64 = 20e-6;
const WAKING: f64 = 15e-6;

/// Rayon sorts no more than this many items in one task.
const ITEMS_PER_SORT: f64 = 2000.0;

/// Some work, and the time that it takes on each number of threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The seconds on one thread.
    pub(super) work: f64,
    /// Those of the longest chain of tasks that wait for each other.
    critical_path: f64,
    times: [f64; THREADS.len()],
}

impl Forecast {
    /// The share of the work that no number of threads would shorten.
    pub fn serial_share(&self) -> f64 {
        if self.work > 0.0 { self.critical_path / self.work } else { 1.0 }
    }

    /// Against one thread, for each of [`THREADS`].
    pub fn speedups(&self) -> [f64; THREADS.len()] {
        self.times.map(|time| if time > 0.0 { self.work / time } else { 1.0 })
    }

    pub(super) fn serial(work: f64) -> Self {
        Self { work, critical_path: work, times: [work; THREADS.len()] }
    }

    /// The seconds that it took on so many `threads`, given those on the `clock`. On one thread, the
    /// rest of those went to the spans themselves.
    pub(super) fn seconds_taken(&self, clock: f64, threads: usize) -> f64 {
        if threads == 1 { self.work } else { clock }
    }

    /// A region of `tasks`, each of which a larger pool could cut into `parts`.
    pub(super) fn parallel(tasks: &[Self], parts: usize) -> Self {
        let work: f64 = tasks.iter().map(|task| task.work).sum();
        let longest = tasks.iter().map(|task| task.critical_path).fold(0.0, f64::max);
        let pieces = tasks.len() * parts;
        Self::with_hand_overs(work, longest / parts as f64, pieces, |lane| {
            let threads = THREADS[lane];
            match parts {
                1 => makespan(tasks.iter().map(|task| task.times[lane]), threads),
                _ => longest / parts.min(threads) as f64,
            }
        })
    }

    /// The same region, if it begins after `pause` seconds of serial work.
    pub(super) fn after(self, pause: f64) -> Self {
        let waking = if pause > WAKEFUL { WAKING } else { 0.0 };
        Self { times: self.times.map(|time| time + waking), ..self }
    }

    /// A sort of so many `items` that took `seconds` on so many `threads`.
    pub(super) fn sort(items: f64, seconds: f64, threads: usize) -> Self {
        // Each level of halving passes over all the items, with twice the threads of the one above.
        let levels = items.max(2.0).log2();
        let share = |threads: f64| {
            let threads = threads.min(items / ITEMS_PER_SORT).max(1.0);
            (2.0 * (1.0 - 1.0 / threads) + (levels - threads.log2()) / threads) / levels
        };
        let work = seconds / share(threads as f64);
        let pieces = (items / ITEMS_PER_SORT) as usize;
        Self::with_hand_overs(work, work * share(f64::INFINITY), pieces, |lane| {
            work * share(THREADS[lane] as f64)
        })
    }

    /// `least` is a bound on the time for each of [`THREADS`], by its place.
    fn with_hand_overs(
        work: f64,
        critical_path: f64,
        pieces: usize,
        least: impl Fn(usize) -> f64,
    ) -> Self {
        let mut best = f64::INFINITY;
        let times = std::array::from_fn(|lane| {
            let doublings = (THREADS[lane].min(pieces).max(1) as f64).log2();
            let time = least(lane).max(work / THREADS[lane] as f64) + HAND_OVER * doublings;
            // A region ends before the threads that it has no use for arrive.
            best = best.min(time);
            best
        });
        Self { work, critical_path, times }
    }
}

/// When the last of `tasks` ends, if each goes to the thread that is free first.
fn makespan(tasks: impl ExactSizeIterator<Item = f64>, threads: usize) -> f64 {
    if tasks.len() <= threads {
        return tasks.fold(0.0, f64::max);
    }
    // The bits of positive numbers are in the order of the numbers.
    let mut ends = BinaryHeap::from(vec![Reverse(0); threads]);
    for task in tasks {
        if let Some(mut first) = ends.peek_mut() {
            first.0 = (f64::from_bits(first.0) + task).to_bits();
        }
    }
    ends.into_iter().map(|end| f64::from_bits(end.0)).fold(0.0, f64::max)
}

/// One piece of work after another.
impl AddAssign for Forecast {
    fn add_assign(&mut self, other: Self) {
        self.work += other.work;
        self.critical_path += other.critical_path;
        self.times.iter_mut().zip(other.times).for_each(|(sum, time)| *sum += time);
    }
}

impl Mul<f64> for Forecast {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            work: self.work * factor,
            critical_path: self.critical_path * factor,
            times: self.times.map(|time| time * factor),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(speedups: [f64; 5], wanted: [f64; 5]) {
        let is_near = |(got, wanted): (&f64, f64)| (got / wanted - 1.0).abs() < 1e-3;
        assert!(speedups.iter().zip(wanted).all(is_near), "{speedups:?}");
    }

    #[test]
    fn serial_work_and_even_tasks_follow_amdahl() {
        let mut step = Forecast::serial(64.0);
        step += Forecast::parallel(&[Forecast::serial(1.0); 576], 1);
        assert_near(step.speedups(), THREADS.map(|threads| 1.0 / (0.1 + 0.9 / threads as f64)));
        assert!((step.serial_share() - 65.0 / 640.0).abs() < 1e-12);
    }

    #[test]
    fn few_or_uneven_tasks_leave_threads_idle() {
        let five = Forecast::parallel(&[Forecast::serial(1.0); 5], 1);
        assert_near(five.speedups(), [5.0 / 3.0, 2.5, 5.0, 5.0, 5.0]);
        let lopsided = Forecast::parallel(&[9.0, 0.5, 0.5].map(Forecast::serial), 1);
        assert_near(lopsided.speedups(), [10.0 / 9.0; 5]);
    }

    #[test]
    fn a_task_with_a_region_inside_uses_the_idle_threads() {
        let inner = Forecast::parallel(&[Forecast::serial(1.0); 128], 1);
        let outer = Forecast::parallel(&[inner, Forecast::serial(4.0)], 1);
        assert_near(outer.speedups(), [2.0, 4.0, 8.0, 16.0, 33.0]);
    }
}
