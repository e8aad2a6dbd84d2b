//! What a caller holds of a profile.

use std::{
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tracing::{Dispatch, Subscriber, subscriber::NoSubscriber};
use tracing_subscriber::{Layer, layer::SubscriberExt, registry::LookupSpan};

use super::{
    layer::{Numbering, Recorder},
    report::Report,
    stages::Spending,
    tally::StepTimes,
    watch::Watch,
};

/// Times the steps of one world, from their `tracing` spans. Clones share what they have seen.
///
/// Install it in one of three ways: as the [`subscriber`](Self::subscriber), as a [`layer`](Self::layer)
/// of your own subscriber, or on the threads of a [`pool`](Self::pool).
#[derive(Clone, Default)]
pub struct Profile(pub(super) Arc<Watch>);

impl Profile {
    /// A subscriber that does nothing else, and so costs the least.
    pub fn subscriber(&self) -> impl Subscriber + Send + Sync + use<> {
        Numbering.with(Recorder(Arc::clone(&self.0)))
    }

    /// A layer for a registry. It hides nothing from the other layers.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        Recorder(Arc::clone(&self.0)).with_filter(Recorder(Arc::clone(&self.0)))
    }

    /// A pool of so many `threads`, or one for each core if that is zero, whose spans go to this profile alone.
    pub fn pool(&self, threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
        // With a single subscriber, `tracing` turns a span off for good if another thread meets it first.
        static SECOND: OnceLock<Dispatch> = OnceLock::new();
        SECOND.get_or_init(|| Dispatch::new(NoSubscriber::new()));
        let dispatch = Dispatch::new(self.subscriber());
        let spawn = |worker: rayon::ThreadBuilder| {
            let (dispatch, name) = (dispatch.clone(), format!("worker {}", worker.index()));
            let run = move || tracing::dispatcher::with_default(&dispatch, || worker.run());
            std::thread::Builder::new().name(name).spawn(run).map(drop)
        };
        ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn).build()
    }

    /// Has the stages of every step timed, even if steps are so brief that it slows them.
    pub fn time_every_step(&self) {
        self.0.books().times_every_step = true;
    }

    /// All that it has seen.
    pub fn report(&self) -> Report {
        let books = self.0.books();
        Report { memory: books.memory.owners(), ..books.tally.report() }
    }

    /// The last step.
    pub fn last_step(&self) -> StepTimes {
        self.0.books().tally.last
    }

    /// Who the last step was spent on, if it was a sample.
    pub(crate) fn take_spending(&self) -> Option<Spending> {
        self.0.books().spending.take()
    }

    /// Makes samples rarer, for time that was spent on one elsewhere.
    pub(crate) fn charge_sample(&self, time: Duration) {
        self.0.books().budget.charge_sample(time.as_secs_f64());
    }

    /// Gives `owner` what the peak memory has grown by since the last look, if its `seconds` of work are worth one.
    pub(crate) fn note_memory(&self, owner: &'static str, seconds: f64) {
        self.0.books().memory.note(owner, seconds);
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Profile").finish_non_exhaustive()
    }
}
