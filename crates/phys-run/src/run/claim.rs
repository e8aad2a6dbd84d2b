//! Takes the places that a run will write, unless that would cost another run its work.

use std::{
    fs,
    path::{Path, PathBuf},
};

use phys_scene::Checkpoint;

use super::notes::Start;
use crate::{
    error::RunError, lock::Lock, options::Options, output::folder, profile, warnings::Warnings,
};

/// It lasts until the run has written its last file.
#[derive(Default)]
pub(super) struct Claim {
    locks: Vec<Lock>,
    /// What the file of `--checkpoint` holds, if a resumed run has yet to prove that it may replace it.
    rival: Option<Unfinished>,
}

/// A run that could go on from its checkpoint.
struct Unfinished {
    identity: (String, Option<String>),
    steps: u64,
    refusal: RunError,
}

impl Claim {
    /// It comes before `resumed` is read, so that no live run can save a later state there meanwhile.
    pub(super) fn take(
        options: &Options,
        resumed: Option<&Path>,
        warnings: &mut Warnings,
    ) -> Result<Self, RunError> {
        let mut claim = Self::default();
        if let Some(folder) = &options.out {
            claim.locks.push(Lock::on_folder(folder, warnings)?);
        }
        check_names(options)?;
        let files = [
            (
                &options.checkpoint,
                "checkpoint",
                (|path| Checkpoint::is_at(path)) as fn(&Path) -> bool,
            ),
            (&options.trace, "trace", profile::is_trace),
        ];
        for (path, kind, is_of_kind) in files {
            let Some(path) = path else { continue };
            claim.locks.extend(Lock::on_file(path, warnings)?);
            let is_taken = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
            if is_taken && !options.overwrite && !is_of_kind(path) {
                return Err(RunError::bad_input(format!(
                    "{path:?} exists and is not a {kind}: add --overwrite to replace it"
                )));
            }
            phys_disk::check_writable(path).map_err(RunError::bad_input)?;
        }

        let in_the_way = options.checkpoint.as_deref().filter(|&path| {
            !options.overwrite && Checkpoint::is_at(path) && !is_same_file(Some(path), resumed)
        });
        match in_the_way.map(Unfinished::at).transpose()?.flatten() {
            Some(rival) if resumed.is_none() => return Err(rival.refusal),
            rival => claim.rival = rival,
        }
        Ok(claim)
    }

    /// A resumed run may replace an earlier checkpoint of its own, as when two files take turns.
    pub(super) fn settle(&mut self, start: &Start) -> Result<(), RunError> {
        let is_earlier = |rival: &Unfinished| {
            rival.steps <= start.scene.physics.steps() && rival.identity == identity(start)
        };
        self.rival
            .take()
            .filter(|rival| !is_earlier(rival))
            .map_or(Ok(()), |rival| Err(rival.refusal))
    }
}

/// Later locks may lie in the folders that earlier ones made.
impl Drop for Claim {
    fn drop(&mut self) {
        self.locks.reverse();
    }
}

impl Unfinished {
    fn at(path: &Path) -> Result<Option<Self>, RunError> {
        let start = Checkpoint::open(path).map(Start::from).map_err(|error| {
            RunError::bad_input(format!(
                "{error}\nIt may hold an unfinished run: add --overwrite to replace it, or choose another file"
            ))
        })?;
        let scene = &start.scene;
        let refusal = RunError::bad_input(format!(
            "{path:?} holds an unfinished run, at {:.6} s of {} s: go on with phys-sim resume, choose another file, or add --overwrite to replace it",
            scene.time(),
            scene.duration
        ));
        let steps = scene.physics.steps();
        Ok((!scene.is_finished()).then(|| Self { identity: identity(&start), steps, refusal }))
    }
}

/// The scene, and the run that began its folder.
fn identity(Start { source, notes, .. }: &Start) -> (String, Option<String>) {
    (source.resolved(), notes.output.as_ref().map(|mark| mark.run.clone()))
}

/// With no link and no `..` in the part of it that exists.
fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(phys_disk::target_of(path)).ok()?;
    let existing = path.ancestors().find(|part| part.exists())?;
    Some(fs::canonicalize(existing).ok()?.join(path.strip_prefix(existing).ok()?))
}

pub(super) fn is_same_file(a: Option<&Path>, b: Option<&Path>) -> bool {
    let [a, b] = [a, b].map(|path| fs::canonicalize(path?).ok());
    a.is_some() && a == b
}

/// Refuses to write two things to one file.
fn check_names(options: &Options) -> Result<(), RunError> {
    let [checkpoint, trace, out] = [&options.checkpoint, &options.trace, &options.out]
        .map(|path| path.as_deref().and_then(resolve));
    for (path, kind) in [(&checkpoint, "checkpoint"), (&trace, "trace")] {
        let Some(path) = path else { continue };
        if checkpoint == trace || out.as_ref().is_some_and(|out| folder::has_name(out, path)) {
            return Err(RunError::bad_input(format!(
                "the run writes something else to {path:?}: choose another name for the {kind}"
            )));
        }
    }
    Ok(())
}
