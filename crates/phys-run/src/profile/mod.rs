//! Listens to the engine's spans: for the table of stages, the forecast, the owners of memory, and traces.

mod budget;
mod forecast;
mod frame;
mod handle;
mod layer;
mod report;
mod span;
mod stages;
mod tally;
mod tape;
mod trace;
mod track;
mod watch;

pub use self::{
    forecast::{Forecast, THREADS},
    handle::Profile,
    report::{Report, Stage},
    tally::StepTimes,
    tape::{StepRange, TraceLevel},
    trace::Trace,
};
pub(crate) use self::{
    report::by_size,
    stages::{Driver, OTHER, STAGES, Spending},
    trace::is_trace,
};
