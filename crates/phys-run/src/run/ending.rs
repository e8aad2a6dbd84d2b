//! The last files of a run, and its summary.

use std::collections::BTreeMap;

use anyhow::Result;
use phys_world::Measurements;

use super::{advice, clock::Part, state::State, stepping::Stop, watch};
use crate::{
    error::RunError,
    profile::{Report, Trace},
    summary::{Account, Facts, Sharing, StopReason, Summary},
};

impl State {
    /// A failed step leaves the world as it was, so what was reached is still worth writing. Each file
    /// is tried, whatever became of the others, and the first error is the one reported.
    pub(super) fn end(&mut self, stepped: Result<Stop>) -> Result<Summary, RunError> {
        let stop = stepped.as_ref().ok().copied();
        let is_done = matches!(stop, Some(Stop::LastStep | Stop::Until(_)));
        let mut outcome = stepped.map(drop);
        self.clock.charge(Part::Other);
        if !(self.is_in_sweep && is_done) {
            outcome = outcome.and(self.save());
        }
        self.warn_at_end(stop);
        let Self { scene, measured, .. } = self;
        if let Some(output) = &mut self.output {
            outcome = outcome.and(output.write_last_moment(scene, measured));
            outcome = outcome.and(output.write_final_state(scene).map_err(Into::into));
        }
        let last = match measured.map_or_else(|| scene.physics.measure(&scene.world), Ok) {
            Ok(last) => last,
            Err(error) => return Err(RunError::failed(outcome.err().unwrap_or(error.into()))),
        };
        outcome = outcome.and(self.trace.take().map_or(Ok(()), Trace::finish).map_err(Into::into));
        self.clock.charge(Part::Output);

        let summary = self.summary(last, stop.filter(|_| outcome.is_ok()));
        if let Some(output) = self.output.as_ref().filter(|_| self.host.comm.is_leader()) {
            let mut json = summary.json.clone();
            if let Err(error) = &outcome {
                json["error"] = format!("{error:#}").into();
            }
            outcome = outcome
                .and(output.write_summary(json, &self.scene, &self.source).map_err(Into::into));
        }
        outcome.map(|()| summary).map_err(RunError::failed)
    }

    fn warn_at_end(&mut self, stop: Option<Stop>) {
        watch::at_end(&self.scene).for_each(|warning| self.warnings.tell(warning));
        let has_stepped = self.scene.physics.steps() > self.began_at.0;
        if matches!(stop, Some(Stop::Wall)) && !has_stepped && !self.is_in_sweep {
            self.warnings.tell("--max-wall left no time for a step: raise it");
        }
        let idle = self.options.until.iter().filter(|own| !self.notes.until.is_armed(own));
        for condition in idle.filter(|_| has_stepped && matches!(stop, Some(Stop::LastStep))) {
            self.warnings.tell(format!(
                "--until {condition} had no effect: every step met it, and it stops a run only after one has not"
            ));
        }
    }

    /// There is no `stop` if the run has failed.
    fn summary(&mut self, last: Measurements, stop: Option<Stop>) -> Summary {
        let (account, sharing) = self.account();
        let stop_reason = stop.map_or(StopReason::Error, |stop| self.stop_reason(stop));
        let (step, time) = (self.scene.physics.steps(), self.scene.time());
        let stopped = match stop {
            Some(Stop::Until(condition)) => {
                Some(format!("stopped after step {step}, at {time:.6} s: {condition}"))
            }
            Some(cause @ (Stop::Wall | Stop::Signal(_))) => Some(format!(
                "stopped by {} after step {step}, at {time:.6} s: {}",
                if matches!(cause, Stop::Wall) { "--max-wall" } else { "a signal" },
                advice::go_on(&self.options)
            )),
            _ => None,
        };
        let facts = Facts {
            scene: &self.scene,
            totals: &self.notes.totals,
            overrides: &self.notes.overrides,
            warnings: self.warnings.told(),
            last,
            stop_reason,
            stopped,
            account,
            sharing,
        };
        facts.into()
    }

    /// Of all the ranks.
    fn account(&mut self) -> (Account, Option<Sharing>) {
        let (scene, host) = (&self.scene, &self.host);
        host.profile.note_memory("other", f64::INFINITY);
        let ranks = host.comm.all_gather((
            host.profile.report(),
            self.blame.seconds(scene),
            self.clock.processor_seconds(),
        ));
        let reports: Vec<_> = ranks.iter().map(|rank| rank.0.clone()).collect();
        let (mut report, steps) =
            (Report::of_ranks(&reports), scene.physics.steps() - self.began_at.0);
        if host.is_shared {
            report.memory.clear();
        }
        let mut cost_ms = BTreeMap::new();
        for (table, seconds) in ranks.iter().flat_map(|rank| &rank.1) {
            *cost_ms.entry(table.clone()).or_default() +=
                1e3 * seconds / (ranks.len() as u64 * steps.max(1)) as f64;
        }
        let account = Account {
            wall: self.clock.wall(),
            cpu_seconds: ranks.iter().map(|rank| rank.2).sum(),
            simulated: scene.time() - self.began_at.1,
            steps,
            cost_ms,
            report,
        };
        (account, Sharing::of(scene, &reports))
    }
}
