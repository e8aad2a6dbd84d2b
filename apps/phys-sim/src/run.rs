//! `run`, `resume` and `sweep`: readies the process for them, and reports on how they ended.

use std::{
    env,
    io::{self, IsTerminal},
    num::NonZero,
    path::Path,
    sync::Arc,
};

use anyhow::Context;
use phys_run::{Host, Options, Run, RunError, StopReason, Sweep, SweepSummary};
use serde_json::json;
use tracing_subscriber::{EnvFilter, fmt::format::FmtSpan, prelude::*};

use crate::{
    arguments::{ProcessOptions, SceneOptions, SweepOptions},
    console::Console,
    failure::Failure,
    ranks::Ranks,
    scenes,
    signals::Signals,
};

/// A sweep prints the messages of no more failed runs than this.
const LISTED: usize = 5;

pub(crate) fn run(
    scene: &SceneOptions,
    options: Options,
    process: &ProcessOptions,
    ranks: &Ranks,
    host: Host,
) -> Result<String, Failure> {
    in_pool(process, ranks, host, |host| {
        Run::start(scenes::open(scene, &host.comm)?, options, host)
    })
}

pub(crate) fn resume(
    file: &Path,
    set: &[String],
    options: Options,
    process: &ProcessOptions,
    ranks: &Ranks,
    host: Host,
) -> Result<String, Failure> {
    in_pool(process, ranks, host, |host| Run::resume(file, set, options, host))
}

fn in_pool(
    process: &ProcessOptions,
    ranks: &Ranks,
    host: Host,
    open: impl FnOnce(&Host) -> Result<Run, RunError> + Send,
) -> Result<String, Failure> {
    let (summary, late) = attend(process, ranks, host, |host, threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("worker {index}"));
        let pool =
            listen_to_spans(host).and_then(|()| pool.build().context("cannot start the threads"));
        let pool = host.comm.agree(pool, anyhow::Error::msg).map_err(RunError::failed)?;
        pool.install(|| open(host)?.finish())
    })?;
    let text = if process.json { format!("{:#}", summary.json) } else { summary.text };
    let (reason, message) = match (summary.stop_reason, late) {
        (reason @ (StopReason::Wall | StopReason::Signal(_)), _) => {
            (late.unwrap_or(reason), summary.stopped)
        }
        (_, Some(signal)) => (signal, None),
        _ => return Ok(text),
    };
    let message = message.unwrap_or_else(|| {
        "a signal came as the run was ending, and all its files are written".to_owned()
    });
    Err(Failure::Stopped { reason, summary: text, message })
}

pub(crate) fn sweep(
    scene: &SceneOptions,
    given: SweepOptions,
    process: &ProcessOptions,
    ranks: &Ranks,
    host: Host,
) -> Result<String, Failure> {
    let (summary, late) = attend(process, ranks, host, |host, threads| {
        let mut sweep = Sweep::new(scenes::open(scene, &host.comm)?, given.vary, given.out);
        (sweep.threads, sweep.jobs) =
            (NonZero::new(threads), given.jobs.and_then(|jobs| NonZero::new(jobs.into())));
        let options = &mut sweep.options;
        (options.wanted, options.overwrite) = (given.wanted, given.overwrite);
        (options.steps, options.until) = (given.steps, given.until);
        (options.max_wall, options.checkpoint_wall) = (given.max_wall, given.checkpoint_wall);
        sweep.run(host)
    })?;
    let SweepSummary { runs, kept, left, stop_reason, failures, results, .. } = summary;
    let (failed, finished) = (failures.len(), runs - left - failures.len());
    let text = match process.json {
        true => format!(
            "{:#}",
            json!({
                "runs": runs, "finished": finished, "kept": kept, "failed": failed, "left": left,
                "stop_reason": stop_reason.map(StopReason::name), "results": results.to_string_lossy(),
            })
        ),
        false => format!(
            "runs      {runs}\nfinished  {finished} ({kept} of them earlier)\nfailed    {failed}\nleft      {left}\nresults   {results:?}"
        ),
    };
    let listed = failures
        .iter()
        .take(LISTED)
        .map(|[folder, values, error]| format!("error: in {folder}, with {values}: {error}"));
    let mut lines: Vec<_> = listed.collect();
    lines.extend(
        (failed > LISTED)
            .then(|| format!("error: {} more runs failed: see the column error", failed - LISTED)),
    );
    lines.extend((left > 0).then(|| {
        "stopped short: give the same command again, without --overwrite, to go on".to_owned()
    }));
    match late.or(stop_reason).or((failed > 0).then_some(StopReason::Error)) {
        Some(reason) => Err(Failure::Stopped { reason, summary: text, message: lines.join("\n") }),
        None => Ok(text),
    }
}

/// Catches signals and shows progress during `work`, which is given a number of threads. Also returns
/// any signal: one that came too late to stop the work must still stop the shell's loop.
fn attend<T>(
    process: &ProcessOptions,
    ranks: &Ranks,
    mut host: Host,
    work: impl FnOnce(&Host, usize) -> Result<T, RunError>,
) -> Result<(T, Option<StopReason>), Failure> {
    let console = Signals::catch().and_then(|signals| {
        Console::showing(signals, process.progress_every, host.comm.is_leader())
    });
    let console = host.comm.agree(console, io::Error::other).context("cannot catch signals")?;
    host.listener = Arc::clone(&console) as _;
    let threads = process.threads.map_or_else(|| ranks.threads(&mut host.warnings), usize::from);
    let done = work(&host, threads);
    console.close();
    Ok((done?, host.listener.signal().map(StopReason::Signal)))
}

/// Installs the profile, and the logs of the leading rank.
fn listen_to_spans(host: &Host) -> anyhow::Result<()> {
    let Some(filter) = env::var("RUST_LOG").ok().filter(|_| host.comm.is_leader()) else {
        return Ok(tracing::subscriber::set_global_default(host.profile.subscriber())?);
    };
    let logs = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_span_events(FmtSpan::CLOSE)
        .log_internal_errors(false)
        .with_filter(EnvFilter::new(filter));
    Ok(tracing_subscriber::registry().with(host.profile.layer()).with(logs).try_init()?)
}
