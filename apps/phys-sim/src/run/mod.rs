//! `run` and `resume`: sets a run up, and reports on how it ended.

mod advice;
mod claim;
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
mod watch;

use std::path::Path;

use anyhow::Context;
use phys_comm::Communicator;
use phys_scene::{Checkpoint, Scene, Source};
use serde::{Deserialize, Serialize};

use self::{
    claim::Claim, mark::Mark, output::Output, sharing::Sharing, signals::Signals, stepping::Run,
    summary::Summary, totals::Totals, watch::Watch,
};
use crate::{
    arguments::{Format, RunOptions, SceneOptions},
    failure::Failure,
    profile::Profile,
    ranks::Ranks,
    scenes,
    warnings::Warnings,
};

/// What a checkpoint holds beside the scene, as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    totals: Totals,
    watch: Watch,
    output: Option<Mark>,
}

struct Start<'a> {
    scene: Scene,
    source: Source,
    notes: Notes,
    is_exact: bool,
    /// The overrides of a resumed run.
    set: &'a [String],
}

impl From<Checkpoint> for Start<'_> {
    fn from(Checkpoint { scene, source, notes, is_exact, .. }: Checkpoint) -> Self {
        // Another program's notes are its own business.
        let notes = serde_json::from_str(&notes).unwrap_or_default();
        Self { scene, source, notes, is_exact, set: &[] }
    }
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
    in_pool(options, None, ranks, |comm| {
        let (scene, source) = scenes::build(scene, comm)?;
        Ok(Start { scene, source, notes: Notes::default(), is_exact: true, set: &[] })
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
    in_pool(&options, Some(file), ranks, |comm| {
        Ok(Start { set, ..Checkpoint::open_among(file, set, comm)?.into() })
    })
}

/// `resumed` is the checkpoint that `load` reads, if it reads one.
fn in_pool<'a>(
    options: &RunOptions,
    resumed: Option<&Path>,
    ranks: &Ranks,
    load: impl FnOnce(&Communicator) -> Result<Start<'a>, Failure> + Send,
) -> Result<String, Failure> {
    let (comm, mut warnings) = (&ranks.comm, Warnings::of(&ranks.comm));
    let threads = options.threads.map_or_else(|| ranks.threads(&mut warnings), usize::from);
    let start = || {
        let signals = Signals::catch().context("cannot catch signals")?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("worker {index}"))
            .build()
            .context("cannot start the threads")?;
        Ok((signals, pool))
    };
    let (signals, pool) = comm.agree(start(), anyhow::Error::msg)?;
    check_formats(&options.wanted.frames, comm)?;
    pool.install(|| {
        let claim = comm.is_leader().then(|| Claim::take(options, resumed, &mut warnings));
        let mut claim = Failure::agree_on_input(comm, claim.transpose())?.unwrap_or_default();
        let start = load(comm)?;
        Failure::agree_on_input(comm, claim.settle(&start))?;

        let mut run = set_up(start, options, resumed, warnings)?;
        let profile = Profile::install(options.trace.as_deref(), comm.is_leader());
        let profile = Failure::agree_on_input(comm, profile.map_err(Failure::bad_input))?;
        let stepped = run.step_to_end(&signals);
        end(run, stepped, profile, &signals)
    })
}

/// Refuses the frames that need all the bodies in one place.
fn check_formats(formats: &[Format], comm: &Communicator) -> Result<(), Failure> {
    match formats.iter().find(|format| !matches!(format, Format::Csv | Format::Vtk | Format::Dump))
    {
        Some(format) if !comm.is_alone() => Err(Failure::bad_input(format!(
            "a run on several ranks does not support {} frames: choose among csv, vtk and dump",
            format!("{format:?}").to_lowercase()
        ))),
        _ => Ok(()),
    }
}

/// Earlier output is touched last, when nothing else can be refused.
fn set_up<'a>(
    start: Start,
    options: &'a RunOptions,
    resumed: Option<&Path>,
    mut warnings: Warnings,
) -> Result<Run<'a>, Failure> {
    let Start { mut scene, source, notes: Notes { mut totals, watch, output }, is_exact, set } =
        start;
    let energy = scene.physics.measure(&scene.world).map_err(Failure::bad_input)?.energy;
    let substeps = scene.physics.substeps(&scene.world, scene.dt).map_err(Failure::bad_input)?;
    totals.initial_energy.get_or_insert(energy.into());
    if scene.physics.steps() == 0 {
        totals.substeps = substeps;
    }

    source.warnings(&scene).iter().chain(&watch.told).for_each(|warning| warnings.tell(warning));
    advice::idle_options(options, &scene).for_each(|warning| warnings.tell(warning));
    if !is_exact {
        warnings.tell(
            "another release wrote this checkpoint, so resting contacts find their loads afresh",
        );
    }
    let will_step = !scene.is_finished() && options.steps != Some(0);
    if let Some(loss) = resumed
        .filter(|_| will_step)
        .and_then(|file| advice::unkept(file, options, output.as_ref()))
    {
        warnings.tell(loss);
    }

    let open = |folder| Output::open(folder, options, (output, set), &scene, &mut warnings);
    let output = options.out.as_deref().map(open).transpose()?;
    let is_saved =
        scene.physics.comm().any(claim::is_same_file(options.checkpoint.as_deref(), resumed));
    Ok(Run { scene, source, options, totals, output, watch, warnings, is_saved })
}

/// A failed step leaves the world as it was, so what was reached is still worth writing. Each file
/// is tried, whatever became of the others, and the first error is the one reported.
fn end(
    mut run: Run,
    stepped: anyhow::Result<Option<u8>>,
    profile: Profile,
    signals: &Signals,
) -> Result<String, Failure> {
    let signal = stepped.as_ref().ok().copied().flatten();
    let mut outcome = stepped.map(drop).and(run.save());
    let Run { mut scene, source, options, totals, mut output, mut warnings, .. } = run;
    watch::at_end(&scene).for_each(|warning| warnings.tell(warning));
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
    let summary = Summary {
        scene: &scene,
        totals: &totals,
        last,
        stages,
        sharing,
        warnings: warnings.told(),
    };
    if let Some(output) = output.as_ref().filter(|_| scene.physics.comm().is_leader()) {
        let mut json = summary.json();
        if let Err(error) = &outcome {
            json["error"] = format!("{error:#}").into();
        }
        outcome = outcome.and(output.write_summary(json, &scene, &source).map_err(Into::into));
    }
    outcome.and(profile.finish())?;

    let summary = if options.json { format!("{:#}", summary.json()) } else { summary.text() };
    // One that came too late to stop the run must still stop the shell's loop.
    let Some(signal) = signal.or(signals.caught()) else { return Ok(summary) };
    let message = format!(
        "stopped by a signal after step {}, at {:.6} s: {}",
        scene.physics.steps(),
        scene.time(),
        if scene.is_finished() { "the run is finished".to_owned() } else { advice::go_on(options) }
    );
    Err(Failure::Stopped { signal, summary, message })
}
