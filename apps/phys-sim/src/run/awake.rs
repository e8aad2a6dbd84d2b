//! Keeps the workers from sleeping between the many short parallel passes of a step.
//!
//! Rayon lets a worker sleep after some microseconds without work. In a virtual machine, waking it
//! can take as long as the pass that it is woken for.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use rayon::Yield;

/// Quicker steps have too little parallel work to be worth waking anyone for.
pub(super) const SHORTEST_STEP: Duration = Duration::from_millis(1);

/// A worker that finds nothing to do for so long may sleep after all. This also frees one that
/// began to stand by in the middle of a job, which the step is waiting for.
const PATIENCE: Duration = Duration::from_millis(10);

/// Runs `work` on this worker, while the others look for its jobs without pause.
pub(super) fn with_workers_awake<R>(work: impl FnOnce() -> R) -> R {
    let (leader, is_done) = (rayon::current_thread_index(), &AtomicBool::new(false));
    rayon::in_place_scope(|scope| {
        scope.spawn_broadcast(move |_, worker| {
            if Some(worker.index()) != leader {
                stand_by(is_done);
            }
        });
        let result = work();
        is_done.store(true, Relaxed);
        result
    })
}

fn stand_by(is_done: &AtomicBool) {
    let mut last_job = Instant::now();
    while !is_done.load(Relaxed) && last_job.elapsed() < PATIENCE {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_job = Instant::now(),
            // Another program may want the core.
            _ => thread::yield_now(),
        }
    }
}
