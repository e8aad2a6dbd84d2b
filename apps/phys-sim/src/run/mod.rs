//! `run`: steps a scene to its end, and reports on it.

mod output;
mod pictures;
mod summary;
mod tables;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use phys_scene::Scene;
use phys_world::{Deformable, Effort, Method, StepError, StepReport};

use self::{output::Output, summary::Summary};
use crate::{arguments::RunOptions, failure::Failure, profile::Profile, scenes};

/// What the steps so far add up to.
#[derive(Default)]
struct Totals {
    steps: u64,
    /// Of a whole step.
    substeps: u32,
    impacts: usize,
    damped_impacts: usize,
    stepping: Duration,
    /// Of each implicit deformable, by name.
    efforts: BTreeMap<String, Effort>,
    /// The steps that the implicit solver had to cut.
    cut_steps: u64,
}

impl Totals {
    fn add(&mut self, report: &StepReport, took: Duration) {
        self.steps += 1;
        self.substeps = self.substeps.max(report.substeps);
        self.impacts += report.impacts;
        self.damped_impacts += report.damped_impacts;
        self.stepping += took;
    }

    /// Returns the name of a deformable whose step was cut, if any was.
    fn add_efforts<'a>(&mut self, scene: &'a Scene) -> Option<&'a str> {
        let mut cut = None;
        for (name, entity) in scene.softs() {
            let Ok(body) = scene.world.get::<&Deformable>(entity) else { continue };
            if body.handling.method == Method::Implicit {
                *self.efforts.entry(name.to_owned()).or_default() += body.effort();
                cut = cut.or((body.effort().cuts > 0).then_some(name));
            }
        }
        self.cut_steps += u64::from(cut.is_some());
        cut
    }
}

pub(crate) fn run(options: &RunOptions) -> Result<String, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from));
    let pool = pool
        .thread_name(|index| format!("worker {index}"))
        .build()
        .context("cannot start the threads")?;
    pool.install(|| run_in_pool(options))
}

fn run_in_pool(options: &RunOptions) -> Result<String, Failure> {
    let source = scenes::open(&options.scene)?;
    let mut scene = source.build()?;
    let initial = scene.physics.measure(&scene.world).map_err(Failure::bad_input)?;
    let profile = Profile::install(options.trace.as_deref()).map_err(Failure::bad_input)?;
    let mut output = options
        .out
        .as_deref()
        .map(|folder| Output::create(folder, options))
        .transpose()
        .map_err(Failure::bad_input)?;

    let mut totals = Totals::default();
    let stepped = step_to_end(&mut scene, options, output.as_mut(), &mut totals);

    // A failed step leaves the world as it was, so what was reached is still worth writing.
    let reported = (|| {
        let last = scene.physics.measure(&scene.world)?;
        let summary = Summary {
            scene: &scene,
            totals: &totals,
            initial,
            last,
            stages: profile.stages.totals(),
        };
        if let Some(output) = output {
            output.finish(&summary, &source, stepped.as_ref().err())?;
        }
        anyhow::Ok(if options.json { format!("{:#}", summary.json()) } else { summary.text() })
    })();
    let traced = profile.finish();
    Ok(stepped.and(traced).and(reported)?)
}

fn step_to_end(
    scene: &mut Scene,
    options: &RunOptions,
    mut output: Option<&mut Output>,
    totals: &mut Totals,
) -> anyhow::Result<()> {
    let steps = scene.step_count().min(options.steps.unwrap_or(u64::MAX));
    let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
    let progress = ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear);

    totals.substeps = scene.physics.substeps(&scene.world, scene.dt)?;
    output.iter_mut().try_for_each(|output| output.record(scene, 0, true))?;
    for step in 0..steps {
        let (dt, start) = (scene.step_length(step), Instant::now());
        let report = scene
            .physics
            .step(&mut scene.world, dt)
            .map_err(|error| explain(scene, step, &error))?;
        totals.add(&report, start.elapsed());
        if let Some(name) = totals.add_efforts(scene).filter(|_| totals.cut_steps == 1) {
            progress.suspend(|| tracing::warn!("step {} did not converge in {name:?}, and was cut into shorter substeps; the summary counts such steps", step + 1));
        }
        output
            .iter_mut()
            .try_for_each(|output| output.record(scene, step + 1, step + 1 == steps))?;
        progress.inc(1);
    }
    Ok(())
}

fn explain(scene: &Scene, step: u64, error: &StepError) -> anyhow::Error {
    let time = scene.time_after(step);
    if let StepError::Soft { id, reason } = error
        && let Some((name, _)) = scene.softs().nth(id.get() as usize)
    {
        return anyhow!("step {} failed at {time:.6} s, in {name:?}: {reason}", step + 1);
    }
    let place = error
        .body()
        .and_then(|id| scene.group_of(id))
        .map_or(String::new(), |group| format!(", in {:?}", group.name));
    anyhow!("step {} failed at {time:.6} s{place}: {error}", step + 1)
}
