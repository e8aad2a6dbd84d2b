//! Listens to the engine's spans: for the stage table, a trace file and the logs.

mod stages;
mod trace;

use std::{io::IsTerminal, path::Path};

use anyhow::Result;
pub(crate) use stages::{Stage, Stages};
use trace::Trace;
pub(crate) use trace::is_trace;
use tracing_subscriber::{EnvFilter, filter::LevelFilter, fmt::format::FmtSpan, prelude::*};

pub(crate) struct Profile {
    pub(crate) stages: Stages,
    trace: Option<Trace>,
}

impl Profile {
    /// Of several ranks, only the leader logs and traces.
    pub(crate) fn install(trace_file: Option<&Path>, is_leader: bool) -> Result<Self> {
        let trace_file = trace_file.filter(|_| is_leader);
        let stages = Stages::default();
        let (trace_layer, trace) = trace_file.map(Trace::create).transpose()?.unzip();
        let filter =
            EnvFilter::builder().with_default_directive(LevelFilter::WARN.into()).from_env_lossy();
        let logs = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_ansi(std::io::stderr().is_terminal());
        tracing_subscriber::registry()
            .with(trace_layer.map(|layer| layer.with_filter(LevelFilter::TRACE)))
            .with(stages.clone().with_filter(LevelFilter::INFO))
            .with(is_leader.then(|| {
                logs.with_span_events(FmtSpan::CLOSE).log_internal_errors(false).with_filter(filter)
            }))
            .try_init()?;
        Ok(Self { stages, trace })
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.trace.map_or(Ok(()), Trace::finish)
    }
}
