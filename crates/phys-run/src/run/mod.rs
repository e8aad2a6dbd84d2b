//! A run: sets it up, steps it, and ends it.

mod advice;
mod blame;
mod claim;
mod clock;
mod ending;
mod notes;
mod state;
mod stepping;
mod until;
mod watch;

use std::{fmt, path::Path};

use phys_scene::{Checkpoint, Scene, SceneError, Source};

use self::{
    blame::Blame,
    claim::Claim,
    clock::{Clock, Part},
    notes::{Notes, Start},
    state::State,
};
use crate::{
    error::RunError,
    host::Host,
    options::Options,
    output::{self, Output},
    profile::Trace,
    substeps::Requests,
    summary::Summary,
    warnings::Warnings,
};

/// A scene that is ready to run, with the files that it will write.
///
/// It works in the caller's rayon pool. On several ranks, each must make the same calls.
pub struct Run(State);

impl Run {
    /// Builds the scene, and takes the places that it will write.
    pub fn start(source: Source, options: Options, host: &Host) -> Result<Self, RunError> {
        Self::open(options, None, host, || {
            let scene = source.build_among(&host.comm)?;
            Ok(Start { scene, source, notes: Notes::default(), is_exact: true })
        })
    }

    /// The same from a checkpoint, with the overrides `set`. If the options save by the clock or as time
    /// passes, and name no other file, they save to this one.
    pub fn resume(
        file: impl AsRef<Path>,
        set: &[String],
        mut options: Options,
        host: &Host,
    ) -> Result<Self, RunError> {
        let file = file.as_ref();
        if options.checkpoint_every.is_some()
            || options.checkpoint_wall.or(options.max_wall).is_some()
        {
            options.checkpoint.get_or_insert_with(|| file.to_owned());
        }
        Self::open(options, Some((file, set)), host, || {
            Ok(Checkpoint::open_among(file, set, &host.comm)?.into())
        })
    }

    /// The scene as it stands.
    pub fn scene(&self) -> &Scene {
        &self.0.scene
    }

    /// The scene, to add forces or components of your own. Checkpoints do not hold those.
    pub fn scene_mut(&mut self) -> &mut Scene {
        &mut self.0.scene
    }

    /// Steps until something stops it, and writes the last files. If a step or a write fails, the files
    /// hold the last good state.
    pub fn finish(self) -> Result<Summary, RunError> {
        self.finish_with_scene().1
    }

    /// [`Self::finish`], which also hands back the scene in its last good state.
    pub fn finish_with_scene(self) -> (Scene, Result<Summary, RunError>) {
        let Self(mut state) = self;
        let stepped = state.step_to_end();
        let summary = state.end(stepped);
        (state.scene, summary)
    }

    /// Stops after the step of this number at the latest, and saves no checkpoint of a run that is done.
    pub(crate) fn for_sweep(mut self, last_step: Option<u64>) -> Self {
        self.0.last_step = self.0.last_step.min(last_step.unwrap_or(u64::MAX));
        self.0.is_in_sweep = true;
        self
    }

    /// `resumed` is the checkpoint that `load` reads, if it reads one, and its overrides.
    fn open(
        options: Options,
        resumed: Option<(&Path, &[String])>,
        host: &Host,
        load: impl FnOnce() -> Result<Start, SceneError>,
    ) -> Result<Self, RunError> {
        let (comm, mut warnings, mut clock) = (&host.comm, Warnings::of(host), Clock::start(host));
        let (file, set) = (resumed.map(|own| own.0), resumed.map_or(&[][..], |own| own.1));
        options.check()?;
        output::check_formats(&options.wanted.frames, comm)?;
        let claim = comm.is_leader().then(|| Claim::take(&options, file, &mut warnings));
        let mut claim = RunError::agree_on_input(comm, claim.transpose())?.unwrap_or_default();
        let mut start = load()?;
        RunError::agree_on_input(comm, claim.settle(&start))?;
        let bodies = take_stock(&mut start)?;

        let Start { scene, source, mut notes, is_exact } = start;
        let steps = scene.physics.steps();
        let last_step =
            scene.step_count().min(steps.saturating_add(options.steps.unwrap_or(u64::MAX)));
        source
            .warnings(&scene)
            .iter()
            .chain(&notes.watch.told)
            .for_each(|warning| warnings.tell(warning));
        advice::idle_options(&options, &scene, last_step)
            .for_each(|warning| warnings.tell(warning));
        if !is_exact {
            warnings.tell("another release wrote this checkpoint, so resting contacts find their loads afresh");
        }
        let unkept = |file| advice::unkept(file, &options, notes.output.as_ref(), host);
        file.filter(|_| last_step > steps)
            .and_then(unkept)
            .into_iter()
            .for_each(|loss| warnings.tell(loss));
        clock.charge(Part::Load);

        // Earlier output is touched last, when nothing else can be refused.
        let open = |folder| {
            Output::open(folder, &options, (notes.output.take(), set), &scene, &mut warnings)
        };
        let output = options.out.as_deref().map(open).transpose()?;
        if output.as_ref().is_some_and(|output| output.wanted().timing) {
            host.profile.time_every_step();
        }
        let (level, traced) = (
            options.trace_level.unwrap_or_default(),
            options.trace_steps.clone().unwrap_or_default(),
        );
        let trace = options
            .trace
            .as_deref()
            .map(|path| Trace::create_among(path, &host.profile, level, traced, comm));
        let trace = trace.transpose().map_err(RunError::bad_input)?;
        clock.charge(Part::Output);
        Ok(Self(State {
            is_saved: comm.any(claim::is_same_file(options.checkpoint.as_deref(), file)),
            is_in_sweep: false,
            began_at: (steps, scene.time()),
            measured: None,
            blame: Blame::default(),
            host: host.clone(),
            bodies,
            last_step,
            scene,
            source,
            options,
            notes,
            output,
            trace,
            warnings,
            clock,
            _claim: claim,
        }))
    }
}

/// Checks the world as a step would, and notes how the run begins. Returns how many bodies and points it has.
fn take_stock(Start { scene, source, notes, .. }: &mut Start) -> Result<usize, RunError> {
    let measured = scene.physics.measure(&scene.world).map_err(RunError::bad_input)?;
    let substeps = scene.physics.substeps(&scene.world, scene.dt).map_err(RunError::bad_input)?;
    let Notes { totals, overrides, .. } = notes;
    totals.initial_energy.get_or_insert(measured.energy.into());
    // Under other rules, the most that earlier steps had says nothing of those to come.
    let is_rule =
        |set: &str| !set.trim_start().starts_with("view") && !set.contains("simulation.duration");
    let is_afresh = scene.physics.steps() == 0 || source.overrides().any(is_rule);
    if is_afresh {
        totals.substeps = substeps;
    }
    // The checkpoints of earlier releases have none.
    if is_afresh || totals.requests.set_by().is_none() {
        totals.requests = Requests::of(scene, source);
    }
    overrides.extend(source.overrides().map(str::to_owned));
    Ok(measured.bodies + measured.points)
}

impl fmt::Debug for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Run")
            .field("scene", &self.0.scene)
            .field("options", &self.0.options)
            .finish_non_exhaustive()
    }
}
