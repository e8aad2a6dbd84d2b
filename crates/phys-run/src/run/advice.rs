//! What to tell a user about the options of a run: those that do nothing, and those that it lacks.

use std::{path::Path, time::Duration};

use phys_scene::Scene;
use phys_world::ContactModel;

use crate::{host::Host, options::Options, output::Mark, profile::StepRange, shell::for_shell};

/// The options that can have no effect.
pub(super) fn idle_options(
    options: &Options,
    scene: &Scene,
    last_step: u64,
) -> impl Iterator<Item = &'static str> {
    let (wanted, model) = (&options.wanted, scene.physics.settings.contact);
    let writes = options.out.is_some() || options.checkpoint.is_some() || options.trace.is_some();
    let is_traced =
        |range: &StepRange| *range.0.start() <= last_step && *range.0.end() > scene.physics.steps();
    let causes = [
        (
            options.trace_steps.as_ref().is_some_and(|range| !is_traced(range)),
            "--trace-steps has no effect: this run takes none of those steps",
        ),
        (
            options.max_wall.is_some() && options.checkpoint.is_none(),
            "if --max-wall stops this run, it cannot go on: give --checkpoint FILE too",
        ),
        (
            wanted.every.is_some() && options.out.is_none(),
            "--every has no effect without --out: it spaces out the frames and rows there",
        ),
        (options.overwrite && !writes, "--overwrite has no effect: the run writes no file"),
        (
            wanted.impacts && matches!(model, ContactModel::Hertz | ContactModel::Hooke),
            "the hertz and hooke models have no impacts to list: --contacts gives their forces",
        ),
        (
            wanted.impacts && model == ContactModel::None,
            "--impacts has no effect: nothing collides with contact.model = \"none\"",
        ),
        (
            wanted.contacts && model == ContactModel::None,
            "--contacts has no effect: nothing collides with contact.model = \"none\"",
        ),
    ];
    causes.into_iter().filter(|cause| cause.0).map(|cause| cause.1)
}

/// What a resumption of `file` is about to throw away, with the command that would keep it.
pub(super) fn unkept(
    file: &Path,
    options: &Options,
    mark: Option<&Mark>,
    host: &Host,
) -> Option<String> {
    let loss = match (&options.out, &options.checkpoint) {
        (None, None) => "nothing of this run will be kept",
        (None, Some(_)) if mark.is_some() => {
            "these steps will be missing from the run's folder, and later checkpoints cannot go on in it"
        }
        _ => return None,
    };
    if host.arguments.is_empty() {
        return Some(loss.to_owned());
    }
    let mut words: Vec<_> = host.arguments.iter().map(for_shell).collect();
    if options.checkpoint.is_none() {
        words.extend(["--checkpoint".to_owned(), for_shell(file)]);
    }
    let folder = mark.map(|mark| mark.folder.as_deref().map_or("DIR".to_owned(), for_shell));
    words.extend(folder.map(|folder| format!("--out {folder}")));
    Some(format!("{loss}. To keep its work, run phys-sim {}", words.join(" ")))
}

/// How to go on with a run that has stopped short.
pub(super) fn go_on(options: &Options) -> String {
    let Some(file) = options.checkpoint.as_ref().map(for_shell) else {
        return "no --checkpoint was asked for".to_owned();
    };
    let seconds = |time: Duration| format!("{}s", time.as_secs_f64());
    let kept = [
        ("checkpoint-every", options.checkpoint_every.map(|every| every.to_string())),
        ("checkpoint-wall", options.checkpoint_wall.map(seconds)),
        ("max-wall", options.max_wall.map(seconds)),
        ("out", options.out.as_ref().map(for_shell)),
    ];
    let until =
        options.until.iter().map(|condition| ("until", Some(for_shell(condition.to_string()))));
    let words = kept
        .into_iter()
        .chain(until)
        .filter_map(|(name, value)| Some(format!(" --{name} {}", value?)));
    format!("go on with phys-sim resume {file} --checkpoint {file}{}", words.collect::<String>())
}
