//! The loop of steps, with the output and the checkpoints that fall due in it.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use phys_core::tolerance;
use phys_scene::{Checkpoint, Scene, Source};
use phys_world::StepError;

use super::{Notes, awake, output::Output, signals::Signals, totals::Totals, warnings::Warnings};
use crate::arguments::RunOptions;

pub(super) struct Run<'a> {
    pub(super) scene: Scene,
    pub(super) source: Source,
    pub(super) options: &'a RunOptions,
    pub(super) totals: Totals,
    pub(super) output: Option<Output>,
    pub(super) warnings: Warnings,
}

impl Run<'_> {
    /// Returns the signal that stopped it short, if one did.
    pub(super) fn step_to_end(&mut self, signals: &Signals) -> Result<Option<u8>> {
        let left = self.scene.step_count().saturating_sub(self.scene.physics.steps());
        let steps = left.min(self.options.steps.unwrap_or(u64::MAX));
        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
        let crew = self.scene.physics.crew().clone();
        let progress =
            if crew.is_leader() { ProgressBar::new(steps) } else { ProgressBar::hidden() };
        let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);

        self.output.iter_mut().try_for_each(|output| output.write(&mut self.scene))?;
        let mut took = Duration::ZERO;
        for left in (0..steps).rev() {
            if let Some(signal) = signals.caught_by_any(&crew) {
                return Ok(Some(signal));
            }
            let (before, dt) = (self.scene.time(), self.scene.dt);
            took = if took < awake::SHORTEST_STEP {
                self.step(&progress)
            } else {
                awake::with_workers_awake(|| self.step(&progress))
            }?;
            let times = [before, self.scene.time()].map(|time| time + tolerance::TOUCHING * dt);
            let is_due =
                |every: f64| every <= dt || (times[0] / every).floor() < (times[1] / every).floor();
            if let Some(output) = &mut self.output {
                output.note_step(
                    &self.scene,
                    self.scene.time() - before,
                    output.every().is_none_or(is_due),
                )?;
                output.write(&mut self.scene)?;
            }
            if left > 0 && self.options.checkpoint_every.is_some_and(is_due) {
                self.save()?;
            }
            progress.inc(1);
        }
        Ok(None)
    }

    /// Returns how long it took.
    fn step(&mut self, progress: &ProgressBar) -> Result<Duration> {
        let (Self { scene, totals, warnings, .. }, start) = (self, Instant::now());
        let report = scene.step().map_err(|error| explain(scene, &error))?;
        let took = start.elapsed();
        totals.add(&report, took);
        for warning in warnings.after_step(scene, &report) {
            progress.suspend(|| tracing::warn!("{warning}"));
        }
        if let Some(name) = totals.add_efforts(scene).filter(|_| totals.cut_steps == 1) {
            let step = scene.physics.steps();
            progress.suspend(|| tracing::warn!("step {step} did not converge in {name:?}, and was cut into shorter substeps; the summary counts such steps"));
        }
        Ok(took)
    }

    /// Writes the checkpoint, if one is wanted.
    pub(super) fn save(&self) -> Result<()> {
        let Some(path) = &self.options.checkpoint else { return Ok(()) };
        let notes =
            Notes { totals: self.totals.clone(), output: self.output.as_ref().map(Output::mark) };
        Ok(Checkpoint::save(&self.scene, &self.source, &serde_json::to_string(&notes)?, path)?)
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
