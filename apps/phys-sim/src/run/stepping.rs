//! The loop of steps, with the output and the checkpoints that fall due in it.

use std::{io, time::Instant};

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use phys_core::tolerance;
use phys_scene::{Checkpoint, Scene, Source};
use phys_world::StepError;

use super::{Notes, output::Output, signals::Signals, totals::Totals, watch::Watch};
use crate::{arguments::RunOptions, warnings::Warnings};

pub(super) struct Run<'a> {
    pub(super) scene: Scene,
    pub(super) source: Source,
    pub(super) options: &'a RunOptions,
    pub(super) totals: Totals,
    pub(super) output: Option<Output>,
    pub(super) watch: Watch,
    pub(super) warnings: Warnings,
    /// Whether the file of `--checkpoint` holds this run.
    pub(super) is_saved: bool,
}

impl Run<'_> {
    /// Returns the signal that stopped it short, if one did.
    pub(super) fn step_to_end(&mut self, signals: &Signals) -> Result<Option<u8>> {
        let left = self.scene.step_count().saturating_sub(self.scene.physics.steps());
        let steps = left.min(self.options.steps.unwrap_or(u64::MAX));
        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
        let comm = self.scene.physics.comm().clone();
        let progress =
            if comm.is_leader() { ProgressBar::new(steps) } else { ProgressBar::hidden() };
        let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);

        self.output.iter_mut().try_for_each(|output| output.write(&mut self.scene))?;
        for left in (0..steps).rev() {
            if let Some(signal) = signals.caught_by_any(&comm) {
                return Ok(Some(signal));
            }
            let (before, dt) = (self.scene.time(), self.scene.dt);
            self.step(&progress)?;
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
    fn step(&mut self, progress: &ProgressBar) -> Result<()> {
        let (Self { scene, totals, watch, warnings, .. }, start) = (self, Instant::now());
        let report = scene.step().map_err(|error| explain(scene, &error))?;
        totals.add(&report, start.elapsed());
        let first_cut = totals.add_efforts(scene).filter(|_| totals.cut_steps == 1);
        for warning in watch.after_step(scene, &report, first_cut) {
            progress.suspend(|| warnings.tell(warning));
        }
        Ok(())
    }

    /// Writes the checkpoint, if one is wanted.
    pub(super) fn save(&mut self) -> Result<()> {
        let Some(path) = &self.options.checkpoint else { return Ok(()) };
        let mark = self.output.as_ref().map(Output::mark).transpose();
        let mark = self.scene.physics.comm().agree(mark, io::Error::other);
        // If the output is not on the disk, the last checkpoint can write it again. With no such
        // checkpoint, the state alone is still worth saving.
        if mark.is_ok() || !self.is_saved {
            let output = mark.as_ref().ok().cloned().flatten();
            let notes = Notes { totals: self.totals.clone(), watch: self.watch.clone(), output };
            Checkpoint::save(&self.scene, &self.source, &serde_json::to_string(&notes)?, path)?;
            self.is_saved = true;
        }
        Ok(mark.map(drop)?)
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
