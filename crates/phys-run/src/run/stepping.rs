//! The loop of steps, with the output and the checkpoints that fall due in it.

use std::time::Instant;

use anyhow::{Result, anyhow};
use phys_core::tolerance;
use phys_scene::Scene;
use phys_world::{StepError, StepReport};

use super::{clock::Part, state::State};
use crate::{
    condition::Condition,
    host::Progress,
    output::Output,
    profile::{StepRange, StepTimes, Trace},
    substeps::Requests,
    summary::StopReason,
};

/// Why the loop ended.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    LastStep,
    Until(Condition),
    Wall,
    Signal(u8),
}

/// What the world outside asks of any rank.
struct Calls {
    stop: Option<Stop>,
    is_save_due: bool,
}

impl State {
    pub(super) fn step_to_end(&mut self) -> Result<Stop> {
        self.clock.charge(Part::Other);
        self.write_output()?;
        let mut is_save_due = false;
        loop {
            self.tell_progress();
            let Self { notes, options, scene, measured, .. } = self;
            if let Some(condition) = notes.until.check(&options.until, scene, measured)? {
                return Ok(Stop::Until(condition));
            }
            if self.scene.physics.steps() >= self.last_step {
                return Ok(Stop::LastStep);
            }
            self.clock.charge(Part::Other);
            let calls = self.calls();
            if let Some(stop) = calls.stop {
                return Ok(stop);
            }
            if is_save_due || calls.is_save_due {
                self.save()?;
            }

            let (before, dt) = (self.scene.time(), self.scene.dt);
            let (report, times) = self.step()?;
            let ends = [before, self.scene.time()].map(|time| time + tolerance::TOUCHING * dt);
            let is_due =
                |every: f64| every <= dt || (ends[0] / every).floor() < (ends[1] / every).floor();
            is_save_due = self.options.checkpoint_every.is_some_and(is_due);
            if let Some(output) = &mut self.output {
                output.note_step(
                    &self.scene,
                    self.scene.time() - before,
                    output.wanted().every.is_none_or(is_due),
                )?;
            }
            self.note_times(&report, times)?;
            self.write_output()?;
        }
    }

    pub(super) fn stop_reason(&self, stop: Stop) -> StopReason {
        match stop {
            Stop::LastStep if self.scene.is_finished() => StopReason::Duration,
            Stop::LastStep => StopReason::Steps,
            Stop::Until(_) => StopReason::Until,
            Stop::Wall => StopReason::Wall,
            Stop::Signal(signal) => StopReason::Signal(signal),
        }
    }

    fn tell_progress(&self) {
        if self.host.comm.is_leader() {
            let (step, time) = (self.scene.physics.steps(), self.scene.time());
            self.host.listener.progress(Progress::Run { step, last_step: self.last_step, time });
        }
    }

    /// The ranks' clocks and signals differ, so they agree on them before each step.
    fn calls(&self) -> Calls {
        let has_stepped = self.scene.physics.steps() > self.began_at.0;
        let plotting = self.output.as_ref().map_or(0.0, Output::plotting_time);
        let own = [
            self.host.listener.signal().unwrap_or_default(),
            self.clock.is_time_up(&self.options, self.bodies, plotting).into(),
            (has_stepped && self.clock.is_save_due(&self.options)).into(),
        ];
        let mut negated = own.map(|call| -f64::from(call));
        self.host.comm.all_reduce_min(&mut negated);
        let [signal, is_time_up, is_save_due] = negated.map(|call| -call as u8);
        let stop =
            (signal > 0).then_some(Stop::Signal(signal)).or((is_time_up > 0).then_some(Stop::Wall));
        Calls { stop, is_save_due: is_save_due > 0 }
    }

    fn step(&mut self) -> Result<(StepReport, StepTimes)> {
        let Self { scene, notes, warnings, clock, host, .. } = self;
        self.measured = None;
        let report = scene.step().map_err(|error| explain(scene, &error))?;
        let timed =
            Some(host.profile.last_step()).filter(|times| times.number == scene.physics.steps());
        let seconds = clock.charge_step(timed.map(|times| times.seconds));

        let (totals, spending) = (&mut notes.totals, host.profile.take_spending());
        if report.substeps > totals.substeps {
            totals.requests = Requests::of(scene, &self.source);
        }
        let began = spending.is_some().then(Instant::now);
        self.blame.add(scene, seconds, spending.as_ref());
        began.into_iter().for_each(|began| host.profile.charge_sample(began.elapsed()));

        totals.add(&report);
        self.bodies = (self.bodies + report.emitted).saturating_sub(report.removed);
        let first_cut = totals.add_efforts(scene).filter(|_| totals.cut_steps == 1);
        notes
            .watch
            .after_step(scene, &report, first_cut)
            .iter()
            .for_each(|warning| warnings.tell(warning));
        clock.charge(Part::Other);
        Ok((report, StepTimes { seconds, ..timed.unwrap_or_default() }))
    }

    /// Notes the step's row of `timing.csv`, with the mean times of the ranks.
    fn note_times(&mut self, report: &StepReport, mut times: StepTimes) -> Result<()> {
        let Some(output) = self.output.as_mut().filter(|output| output.wanted().timing) else {
            return Ok(());
        };
        let ranks = self.host.comm.all_gather((times.seconds, times.stages));
        let count = ranks.len() as f64;
        times.seconds = ranks.iter().map(|rank| rank.0).sum::<f64>() / count;
        times.stages = std::array::from_fn(|stage| {
            ranks.iter().map(|rank| rank.1[stage]).sum::<f64>() / count
        });
        let measured = self.measured.insert(self.scene.physics.measure(&self.scene.world)?);
        Ok(output.note_times(&self.scene, &times, [report.substeps as usize, measured.contacts])?)
    }

    fn write_output(&mut self) -> Result<()> {
        if self.output.is_some() || self.trace.is_some() {
            self.output
                .iter_mut()
                .try_for_each(|output| output.write(&mut self.scene, &mut self.measured))?;
            self.trace.iter_mut().try_for_each(|trace| trace.write())?;
            // The file is whole as soon as its steps are over, however long the run goes on.
            let is_over = |steps: &StepRange| self.scene.physics.steps() >= *steps.0.end();
            let is_over = self.options.trace_steps.as_ref().is_some_and(is_over);
            self.trace.take_if(|_| is_over).map_or(Ok(()), Trace::finish)?;
            self.clock.charge(Part::Output);
        }
        Ok(())
    }
}

fn explain(scene: &Scene, error: &StepError) -> anyhow::Error {
    let (step, time) = (scene.physics.steps() + 1, scene.time());
    if let StepError::Soft { id, reason, .. } = error
        && let Some((name, _)) = scene.softs().nth(id.get() as usize)
    {
        return anyhow!("step {step} failed at {time:.6} s, in {name:?}: {reason}");
    }
    let place = error
        .body()
        .and_then(|id| scene.name_of(id))
        .map_or(String::new(), |name| format!(", in {name:?}"));
    anyhow!("step {step} failed at {time:.6} s{place}: {error}")
}
