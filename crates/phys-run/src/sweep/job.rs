//! One run of a sweep, in its own folder and on its own threads.

use std::{
    collections::HashSet,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use phys_scene::{Checkpoint, Source};

use super::{plan::CHECKPOINT, results::Row};
use crate::{
    error::RunError,
    host::{Host, Listener},
    options::Options,
    output::folder,
    run::Run,
    summary::{StopReason, Summary},
};

pub(super) struct Job {
    /// Its `PATH=VALUE` for each axis.
    pub(super) assignments: Vec<String>,
    pub(super) folder: PathBuf,
}

/// Passes each warning on once, though many runs have it, and keeps their progress to itself.
pub(super) struct Relay {
    pub(super) listener: Arc<dyn Listener>,
    pub(super) told: Mutex<HashSet<String>>,
}

impl Listener for Relay {
    fn warn(&self, warning: &str) {
        if self.told.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.to_owned()) {
            self.listener.warn(warning);
        }
    }

    fn signal(&self) -> Option<u8> {
        self.listener.signal()
    }
}

impl Job {
    /// Its row, if an earlier call has finished it. A run writes its summary last.
    pub(super) fn finished(&self) -> Option<Row> {
        let summary = folder::summary(&self.folder)?;
        let done =
            [StopReason::Duration, StopReason::Steps, StopReason::Until].map(StopReason::name);
        let overrides = summary["overrides"].as_array()?;
        if !self.assignments.iter().all(|own| overrides.iter().any(|set| set == own.as_str())) {
            let error = "its folder holds another run: move that away, or add --overwrite to start the sweep afresh";
            return Some(Row::of(None, Some(error.to_owned())));
        }
        done.contains(&summary["stop_reason"].as_str()?).then(|| Row::of(Some(&summary), None))
    }

    /// Runs it, or what is left of it. The error is why it stopped short.
    pub(super) fn run(
        &self,
        source: &Source,
        options: &Options,
        threads: usize,
        listener: Arc<dyn Listener>,
    ) -> Result<Row, StopReason> {
        let host = Host { listener, is_shared: true, ..Host::default() };
        let pool = host.profile.pool(threads).map_err(RunError::failed);
        match pool.and_then(|pool| pool.install(|| self.step(source, options, &host))) {
            Ok(Summary {
                stop_reason: cause @ (StopReason::Wall | StopReason::Signal(_)), ..
            }) => Err(cause),
            Ok(summary) => {
                // It may never have saved one.
                _ = fs::remove_file(self.folder.join(CHECKPOINT));
                Ok(Row::of(Some(&summary.json), None))
            }
            Err(RunError::BadInput(error)) => Ok(Row::of(None, Some(error))),
            Err(error) => {
                Ok(Row::of(folder::summary(&self.folder).as_ref(), Some(error.to_string())))
            }
        }
    }

    fn step(&self, source: &Source, options: &Options, host: &Host) -> Result<Summary, RunError> {
        let (checkpoint, last_step) = (self.folder.join(CHECKPOINT), options.steps);
        // The plan has given this folder to this run, so whatever it holds is the run's own.
        let options = Options {
            out: Some(self.folder.clone()),
            checkpoint: Some(checkpoint.clone()),
            steps: None,
            ..options.clone()
        };
        let resumed = Checkpoint::is_at(&checkpoint).then(|| {
            Run::resume(&checkpoint, &[], Options { overwrite: false, ..options.clone() }, host)
        });
        let run = match resumed {
            Some(Ok(run)) => run,
            _ => {
                let mut source = source.clone();
                self.assignments.iter().try_for_each(|assignment| source.set(assignment))?;
                Run::start(source, Options { overwrite: true, ..options }, host)?
            }
        };
        run.for_sweep(last_step).finish()
    }
}
