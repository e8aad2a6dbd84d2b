//! Listens to the engine's spans: for the stage table, a trace file and the logs.

mod stages;
mod trace;

use std::{
    env,
    io::{self, IsTerminal},
    path::Path,
};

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
        let logs = env::var("RUST_LOG").ok().filter(|_| is_leader);
        if trace.is_none() && logs.is_none() {
            // Filters for each layer would be a tenth of the step of a small scene.
            tracing_subscriber::registry()
                .with(stages.clone())
                .with(LevelFilter::INFO)
                .try_init()?;
            return Ok(Self { stages, trace });
        }
        let logs = logs.map(|filter| {
            tracing_subscriber::fmt::layer()
                .with_writer(io::stderr)
                .with_ansi(io::stderr().is_terminal())
                .with_span_events(FmtSpan::CLOSE)
                .log_internal_errors(false)
                .with_filter(EnvFilter::new(filter))
        });
        tracing_subscriber::registry()
            .with(trace_layer.map(|layer| layer.with_filter(LevelFilter::TRACE)))
            .with(stages.clone().with_filter(LevelFilter::INFO))
            .with(logs)
            .try_init()?;
        Ok(Self { stages, trace })
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.trace.map_or(Ok(()), Trace::finish)
    }
}
