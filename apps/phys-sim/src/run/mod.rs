//! `run` and `resume`: sets a run up, and reports on how it ended.

mod awake;
mod folder;
mod loads;
mod mark;
mod output;
mod pictures;
mod sharing;
mod signals;
mod stepping;
mod summary;
mod tables;
mod totals;
mod warnings;

use std::path::Path;

use anyhow::Context;
use phys_scene::{Checkpoint, Scene, Source, disk};
use phys_world::{ContactModel, Crew};
use serde::{Deserialize, Serialize};

use self::{
    mark::Mark, output::Output, sharing::Sharing, signals::Signals, stepping::Run,
    summary::Summary, totals::Totals,
};
use crate::{
    arguments::{Format, RunOptions, SceneOptions},
    failure::Failure,
    profile::{self, Profile},
    ranks::Ranks,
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

pub(crate) fn run(
    scene: &SceneOptions,
    options: &RunOptions,
    ranks: &Ranks,
) -> Result<String, Failure> {
    if options.checkpoint_every.is_some() && options.checkpoint.is_none() {
        return Err(Failure::bad_input(
            "--checkpoint-every needs a file to write: give --checkpoint FILE too",
        ));
    }
    in_pool(options, ranks, |crew| {
        let (scene, source) = scenes::build(scene, crew)?;
        Ok(Start { scene, source, notes: Notes::default(), is_exact: true })
    })
}

pub(crate) fn resume(
    file: &Path,
    set: &[String],
    mut options: RunOptions,
    ranks: &Ranks,
) -> Result<String, Failure> {
    if options.checkpoint_every.is_some() {
        options.checkpoint.get_or_insert_with(|| file.to_owned());
    }
    in_pool(&options, ranks, |crew| {
        let Checkpoint { scene, source, notes, is_exact, .. } =
            Checkpoint::open_among(file, set, crew)?;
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
    Ranks { crew, threads, .. }: &Ranks,
    load: impl FnOnce(&Crew) -> Result<Start, Failure> + Send,
) -> Result<String, Failure> {
    let start = || {
        let signals = Signals::catch().context("cannot catch signals")?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads.map_or(*threads, usize::from));
        let pool = pool
            .thread_name(|index| format!("worker {index}"))
            .build()
            .context("cannot start the threads")?;
        Ok((signals, pool))
    };
    let (signals, pool) = crew.agree(start(), anyhow::Error::msg)?;
    check_formats(&options.wanted.frames, crew)?;
    pool.install(|| {
        let (mut run, profile) = set_up(load(crew)?, options)?;
        let stepped = run.step_to_end(&signals);
        end(run, stepped, profile)
    })
}

/// Refuses the frames that need all the bodies in one place.
fn check_formats(formats: &[Format], crew: &Crew) -> Result<(), Failure> {
    match formats.iter().find(|format| !matches!(format, Format::Csv | Format::Vtk | Format::Dump))
    {
        Some(format) if !crew.is_alone() => Err(Failure::bad_input(format!(
            "a run on several ranks does not support {} frames: choose among csv, vtk and dump",
            format!("{format:?}").to_lowercase()
        ))),
        _ => Ok(()),
    }
}

/// Refuses to write a checkpoint or a trace over any other file.
fn prepare_files(options: &RunOptions) -> Result<(), Failure> {
    let [checkpoint, trace, out] = [&options.checkpoint, &options.trace, &options.out]
        .map(|path| path.as_deref().and_then(|path| std::path::absolute(path).ok()));
    let kinds = [
        (&checkpoint, "checkpoint", (|path| Checkpoint::is_at(path)) as fn(&Path) -> bool),
        (&trace, "trace", profile::is_trace),
    ];
    for (path, kind, is_of_kind) in kinds {
        let Some(path) = path else { continue };
        if checkpoint == trace || out.as_ref().is_some_and(|out| folder::has_name(out, path)) {
            return Err(Failure::bad_input(format!(
                "the run writes something else to {path:?}: choose another name for the {kind}"
            )));
        }
        let is_taken = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        if is_taken && !options.overwrite && !is_of_kind(path) {
            return Err(Failure::bad_input(format!(
                "{path:?} exists and is not a {kind}: add --overwrite to replace it"
            )));
        }
    }
    options.checkpoint.as_deref().map_or(Ok(()), disk::prepare).map_err(Failure::bad_input)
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
    let crew = scene.physics.crew();
    let prepared = if crew.is_leader() { prepare_files(options) } else { Ok(()) };
    let install = |()| {
        Profile::install(options.trace.as_deref(), crew.is_leader()).map_err(Failure::bad_input)
    };
    let profile = Failure::agree_on_input(crew, prepared.and_then(install))?;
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
    let open = |folder| {
        Output::open(folder, &options.wanted, options.overwrite, output, (&scene, &source))
    };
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
    let mut stages = profile.stages.totals();
    let sharing = Sharing::of(&scene, &mut stages);
    let summary = Summary { scene: &scene, totals: &totals, last, stages, sharing };
    if let Some(output) = output.as_ref().filter(|_| scene.physics.crew().is_leader()) {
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
            let out = options.out.as_ref().map_or(String::new(), |out| format!(" --out {out:?}"));
            format!("go on with phys-sim resume {path:?} --checkpoint {path:?}{out}")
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
