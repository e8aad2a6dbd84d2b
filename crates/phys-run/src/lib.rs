#![doc = include_str!("../README.md")]

mod condition;
mod error;
mod host;
mod lock;
mod options;
mod output;
#[doc(hidden)]
pub mod palette;
mod profile;
mod run;
mod shell;
mod substeps;
mod summary;
mod sweep;
mod totals;
mod usage;
mod warnings;

pub use condition::Condition;
pub use error::RunError;
pub use host::{Host, Listener, Progress};
#[doc(hidden)]
pub use lock::Lock;
#[cfg(feature = "clap")]
#[doc(hidden)]
pub use options::parse;
pub use options::{Format, Options, Wanted};
pub use phys_scene;
pub use profile::{
    Forecast, Profile, Report, Stage, StepRange, StepTimes, THREADS, Trace, TraceLevel,
};
pub use run::Run;
pub use substeps::{Request, Requests};
#[doc(hidden)]
pub use summary::three_digits;
pub use summary::{StopReason, Summary};
pub use sweep::{Axis, Sweep, SweepSummary};
pub use usage::peak_memory;
#[doc(hidden)]
pub use warnings::Warnings;
