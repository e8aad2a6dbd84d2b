//! The program that a run is part of.

use std::{fmt, sync::Arc, time::Instant};

use phys_comm::Communicator;

use crate::profile::Profile;

/// How far a run or a sweep has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// A run is about to take its first step, or has taken one.
    #[non_exhaustive]
    Run {
        /// The steps so far, those before a checkpoint included.
        step: u64,
        /// The step after which it will stop, unless something stops it sooner.
        last_step: u64,
        /// The simulated time, in seconds.
        time: f64,
    },
    /// A sweep is about to begin, or has ended a run.
    #[non_exhaustive]
    Sweep {
        /// How many runs have ended, those of an earlier call included.
        ended: u64,
        /// How many it has.
        runs: u64,
    },
}

/// Hears from a run as it goes, on whichever thread that is on. Of several ranks, only the first tells it anything.
pub trait Listener: Send + Sync {
    /// Each warning, as it arises. The summary has them too.
    fn warn(&self, _warning: &str) {}

    /// It is called after each step, so it must be quick.
    fn progress(&self, _progress: Progress) {}

    /// The number of a signal, once the run is to save and stop. It is asked before each step.
    fn signal(&self) -> Option<u8> {
        None
    }
}

/// Hears nothing.
impl Listener for () {}

/// What a run needs from the program around it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Host {
    /// The summary has stages and costs only if this is installed. Give each run a new one.
    pub profile: Profile,
    /// By default nobody listens.
    pub listener: Arc<dyn Listener>,
    /// What the wall time counts from. By default it is when the host was made.
    pub started: Instant,
    /// The ranks that share the run. By default there is one.
    #[doc(hidden)]
    pub comm: Communicator,
    /// The arguments of `phys-sim`, for advice that repeats them.
    #[doc(hidden)]
    pub arguments: Vec<String>,
    /// What the program has to warn of, for the run to tell as its own.
    #[doc(hidden)]
    pub warnings: Vec<String>,
    /// Whether other runs go on in this process, so that its memory and processor time are not this run's.
    pub(crate) is_shared: bool,
}

impl Default for Host {
    fn default() -> Self {
        let (profile, comm, arguments, warnings) = Default::default();
        Self {
            profile,
            listener: Arc::new(()),
            started: Instant::now(),
            comm,
            arguments,
            warnings,
            is_shared: false,
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").field("started", &self.started).finish_non_exhaustive()
    }
}
