//! `run` and `resume`: sets a run up, and reports on how it ended.

mod folder;
mod loads;
mod output;
mod pictures;
mod signals;
mod stepping;
mod summary;
mod tables;
mod totals;
mod warnings;

use std::path::Path;

use anyhow::Context;
use phys_scene::{Checkpoint, Scene, Source, disk};
use phys_world::ContactModel;
use serde::{Deserialize, Serialize};

use self::{
    output::{Mark, Output},
    signals::Signals,
    stepping::Run,
    summary::Summary,
    totals::Totals,
};
use crate::{
    arguments::{RunOptions, SceneOptions},
    failure::Failure,
    profile::Profile,
    scenes,
};

/// What a checkpoint holds beside the scene, as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    totals: Totals,
    output: Option<Mark>,
}

struct Start {
    scene: Scene,
    source: Source,
    notes: Notes,
    is_exact: bool,
}

pub(crate) fn run(scene: &SceneOptions, options: &RunOptions) -> Result<String, Failure> {
    if options.checkpoint_every.is_some() && options.checkpoint.is_none() {
        return Err(Failure::bad_input(
            "--checkpoint-every needs a file to write: give --checkpoint FILE too",
        ));
    }
    in_pool(options, || {
        let source = scenes::open(scene)?;
        Ok(Start { scene: source.build()?, source, notes: Notes::default(), is_exact: true })
    })
}

pub(crate) fn resume(
    file: &Path,
    set: &[String],
    mut options: RunOptions,
) -> Result<String, Failure> {
    if options.checkpoint_every.is_some() {
        options.checkpoint.get_or_insert_with(|| file.to_owned());
    }
    in_pool(&options, || {
        let mut checkpoint = Checkpoint::open(file)?;
        if !set.is_empty() {
            checkpoint.set(set)?;
        }
        let Checkpoint { scene, source, notes, is_exact, .. } = checkpoint;
        // Another program's notes are its own business.
        Ok(Start {
            scene,
            source,
            notes: serde_json::from_str(&notes).unwrap_or_default(),
            is_exact,
        })
    })
}

fn in_pool(
    options: &RunOptions,
    load: impl FnOnce() -> Result<Start, Failure> + Send,
) -> Result<String, Failure> {
    let signals = Signals::catch().context("cannot catch signals")?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from));
    let pool = pool
        .thread_name(|index| format!("worker {index}"))
        .build()
        .context("cannot start the threads")?;
    pool.install(|| {
        let (mut run, profile) = set_up(load()?, options)?;
        let stepped = run.step_to_end(&signals);
        end(run, stepped, profile)
    })
}

/// Earlier output is touched last, when nothing else can be refused.
fn set_up(start: Start, options: &RunOptions) -> Result<(Run<'_>, Profile), Failure> {
    let Start { mut scene, source, notes: Notes { mut totals, output }, is_exact } = start;
    let energy = scene.physics.measure(&scene.world).map_err(Failure::bad_input)?.energy;
    let substeps = scene.physics.substeps(&scene.world, scene.dt).map_err(Failure::bad_input)?;
    totals.initial_energy.get_or_insert(energy.into());
    if scene.physics.steps() == 0 {
        totals.substeps = substeps;
    }
    if let Some(path) = &options.checkpoint {
        let is_taken = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        if is_taken && !options.overwrite && !Checkpoint::is_at(path) {
            return Err(Failure::bad_input(format!(
                "{path:?} exists and is not a checkpoint: add --overwrite to replace it"
            )));
        }
        disk::prepare(path).map_err(Failure::bad_input)?;
    }
    let profile = Profile::install(options.trace.as_deref()).map_err(Failure::bad_input)?;
    if !is_exact {
        tracing::warn!(
            "another release wrote this checkpoint, so resting contacts find their loads afresh"
        );
    }
    if options.wanted.impacts && has_grains(&scene) {
        tracing::warn!(
            "the hertz and hooke models have no impacts to list: --contacts gives their forces"
        );
    }
    let open = |folder| Output::open(folder, &options.wanted, options.overwrite, output, &scene);
    let output = options.out.as_deref().map(open).transpose()?;
    Ok((Run { scene, source, options, totals, output, warnings: Default::default() }, profile))
}

/// A failed step leaves the world as it was, so what was reached is still worth writing. Each file
/// is tried, whatever became of the others, and the first error is the one reported.
fn end(run: Run, stepped: anyhow::Result<Option<u8>>, profile: Profile) -> Result<String, Failure> {
    let signal = stepped.as_ref().ok().copied().flatten();
    let mut outcome = stepped.map(drop).and(run.save());
    let Run { mut scene, source, options, totals, mut output, .. } = run;
    warnings::at_end(&scene).for_each(|warning| tracing::warn!("{warning}"));
    if let Some(output) = &mut output {
        outcome = outcome.and(output.write_last_moment(&mut scene));
        outcome = outcome.and(output.write_final_state(&scene).map_err(Into::into));
    }
    let last = match scene.physics.measure(&scene.world) {
        Ok(last) => last,
        Err(error) => return Err(outcome.err().unwrap_or(error.into()).into()),
    };
    let summary = Summary { scene: &scene, totals: &totals, last, stages: profile.stages.totals() };
    if let Some(output) = &output {
        let mut json = summary.json();
        if let Err(error) = &outcome {
            json["error"] = format!("{error:#}").into();
        }
        outcome = outcome.and(output.write_summary(json, &scene, &source).map_err(Into::into));
    }
    outcome.and(profile.finish())?;

    let summary = if options.json { format!("{:#}", summary.json()) } else { summary.text() };
    let Some(signal) = signal else { return Ok(summary) };
    let advice =
        options.checkpoint.as_ref().map_or("no --checkpoint was asked for".to_owned(), |path| {
            format!("go on with phys-sim resume {path:?}")
        });
    let message = format!(
        "stopped by a signal after step {}, at {:.6} s: {advice}",
        scene.physics.steps(),
        scene.time()
    );
    Err(Failure::Stopped { signal, summary, message })
}

fn has_grains(scene: &Scene) -> bool {
    matches!(scene.physics.settings.contact, ContactModel::Hertz | ContactModel::Hooke)
}
