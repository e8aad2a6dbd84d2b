//! What to tell a user about the options of a run: those that do nothing, and those that it lacks.

use std::{env, ffi::OsStr, path::Path};

use phys_scene::{Scene, printable};
use phys_world::ContactModel;

use super::mark::Mark;
use crate::arguments::RunOptions;

/// The options that can have no effect.
pub(super) fn idle_options(
    options: &RunOptions,
    scene: &Scene,
) -> impl Iterator<Item = &'static str> {
    let (wanted, model) = (&options.wanted, scene.physics.settings.contact);
    let writes = options.out.is_some() || options.checkpoint.is_some() || options.trace.is_some();
    let causes = [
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
pub(super) fn unkept(file: &Path, options: &RunOptions, mark: Option<&Mark>) -> Option<String> {
    let loss = match (&options.out, &options.checkpoint) {
        (None, None) => "nothing of this run will be kept",
        (None, Some(_)) if mark.is_some() => {
            "these steps will be missing from the run's folder, and later checkpoints cannot go on in it"
        }
        _ => return None,
    };
    let mut words: Vec<_> = env::args_os().skip(1).map(for_shell).collect();
    if options.checkpoint.is_none() {
        words.extend(["--checkpoint".to_owned(), for_shell(file)]);
    }
    let folder = mark.map(|mark| mark.folder.as_deref().map_or("DIR".to_owned(), for_shell));
    words.extend(folder.map(|folder| format!("--out {folder}")));
    Some(format!("{loss}. To keep its work, run phys-sim {}", words.join(" ")))
}

/// How to go on with a run that has stopped short.
pub(super) fn go_on(options: &RunOptions) -> String {
    let Some(file) = options.checkpoint.as_ref().map(for_shell) else {
        return "no --checkpoint was asked for".to_owned();
    };
    let every = options.checkpoint_every.map(|every| format!(" --checkpoint-every {every}"));
    let out = options.out.as_ref().map(|out| format!(" --out {}", for_shell(out)));
    format!(
        "go on with phys-sim resume {file} --checkpoint {file}{}{}",
        every.unwrap_or_default(),
        out.unwrap_or_default()
    )
}

/// A word that a shell takes as it is.
fn for_shell(word: impl AsRef<OsStr>) -> String {
    let word = printable(&word.as_ref().to_string_lossy());
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./=,+:".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word;
    }
    format!("'{}'", word.replace('\'', "'\\''"))
}
