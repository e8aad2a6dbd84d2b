//! How far the folder of `--out` has been written, which a checkpoint holds.

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    time::SystemTime,
};

use phys_disk::Streams;
use phys_scene::{Frames, FramesMark, Scene};
use serde::{Deserialize, Serialize};

use super::{
    folder::{Changes, FORCES, FRAMES, IMPACTS, Owner, STATS, TIMING},
    loads::Impulses,
    pictures::{FILM, PicturesMark},
};
use crate::{
    error::RunError,
    options::{Format, Wanted},
    warnings::Warnings,
};

/// Checkpoints hold it by these names.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mark {
    /// The identity of the run that began the folder. The folder's stamp and summary have it too.
    pub(crate) run: String,
    pub(super) changes: Changes,
    /// Where the folder was, to remind a user. It may have moved since.
    pub(crate) folder: Option<String>,
    pub(super) wanted: Wanted,
    pub(super) streams: Streams,
    pub(super) frames: FramesMark,
    /// Its fields stand beside these, where earlier releases put `framing`.
    #[serde(flatten)]
    pub(super) pictures: PicturesMark,
    /// The last row of `stats.csv`, which tells whether the folder reaches this far, and its step.
    pub(super) last_row: Option<(String, u64)>,
    /// What a failed write still owes: rows of impacts, and the present moment.
    pub(super) impacts: String,
    pub(super) is_due: bool,
    /// The rows of `timing.csv` that wait for the next moment.
    pub(super) timing: String,
    pub(super) impulses: Impulses,
}

/// The first release stamped no folder, and its identities had this many digits.
const UNSTAMPED_DIGITS: usize = 16;

impl Mark {
    /// For a folder that is to be begun. No two are the same, even for one scene.
    pub(super) fn begin() -> Self {
        let [high, low] = [(); 2].map(|()| RandomState::new().hash_one(SystemTime::now()));
        Self { run: format!("{high:016x}{low:016x}"), is_due: true, ..Self::default() }
    }

    /// The mark to go on from in `folder`, with the overrides `set`, or `None` if it must be begun again.
    pub(super) fn resume_in(
        mut self,
        folder: &Path,
        set: &[String],
        overwrite: bool,
        scene: &Scene,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>, RunError> {
        let owner = Owner::of(folder);
        if !self.was_taken_in(folder, owner.as_ref()) {
            return Ok(None);
        }
        match self.check(folder, scene) {
            Ok(()) => {}
            Err(_) if overwrite => return Ok(None),
            Err(error) => {
                return Err(RunError::bad_input(format!(
                    "cannot continue the output: {error}. Choose another folder, or add --overwrite to start it afresh"
                )));
            }
        }
        let before = self.changes.clone();
        self.change(set);
        match owner {
            Some(Owner { changes, .. }) if !overwrite && changes != before && changes != self.changes => {
                return Err(RunError::bad_input(format!(
                    "{folder:?} has gone on with other settings, {changes:?}: choose another folder, or add --overwrite to replace what it holds after this checkpoint"
                )));
            }
            Some(_) => {}
            None => warnings.tell(format!(
                "an earlier release left {folder:?} with no stamp, so only its rows show that it is this run's"
            )),
        }
        if self.is_of_first_release() && self.wanted.frames.contains(&Format::Dump) {
            warnings.tell(
                "OVITO draws the frames of bodies.dump that an earlier release wrote at half size",
            );
        }
        Ok(Some(self))
    }

    fn is_of_first_release(&self) -> bool {
        self.run.len() == UNSTAMPED_DIGITS
    }

    /// Notes overrides. One that only extends the run leaves it the same run.
    fn change(&mut self, assignments: &[String]) {
        let parts = assignments.iter().filter_map(|assignment| assignment.split_once('='));
        let changes = parts.map(|(path, value)| (path.trim().to_owned(), value.trim().to_owned()));
        self.changes.extend(changes.filter(|(path, _)| path != "simulation.duration"));
    }

    fn was_taken_in(&self, folder: &Path, owner: Option<&Owner>) -> bool {
        let ends_with = |(row, _): &(String, u64)| {
            let (mut file, mut found) = (File::open(folder.join(STATS)).ok()?, vec![0; row.len()]);
            file.seek(SeekFrom::Start(self.streams.length(STATS).checked_sub(row.len() as u64)?))
                .ok()?;
            file.read_exact(&mut found).ok().filter(|()| found == row.as_bytes())
        };
        // The runs of a sweep may well share their first rows.
        let is_own = owner.map_or(self.is_of_first_release(), |owner| owner.run == self.run);
        is_own && self.last_row.as_ref().and_then(ends_with).is_some()
    }

    fn check(&self, folder: &Path, scene: &Scene) -> io::Result<()> {
        if let Some(name) =
            self.streams.names().find(|name| ![STATS, IMPACTS, FORCES, TIMING, FILM].contains(name))
        {
            return Err(io::Error::other(format!("{name:?} is not a file of output")));
        }
        self.streams
            .check(folder)
            .and_then(|()| Frames::check(&folder.join(FRAMES), &self.frames, scene))
    }
}
