//! How far the folder of `--out` has been written, which a checkpoint holds.

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    time::SystemTime,
};

use phys_scene::{Frames, FramesMark, Scene, disk::Streams};
use phys_world::glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{
    folder::{self, FORCES, FRAMES, IMPACTS, STATS},
    loads::Impulses,
    pictures::FILM,
};
use crate::arguments::Wanted;

/// Checkpoints hold it by these names.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mark {
    /// The identity of the run that began the folder. The folder's stamp and summary have it too.
    pub(super) run: String,
    /// Where the folder was, to remind a user. It may have moved since.
    pub(super) folder: Option<String>,
    pub(super) wanted: Wanted,
    pub(super) streams: Streams,
    pub(super) frames: FramesMark,
    /// What the pictures have shown.
    pub(super) framing: Option<(DVec3, DVec3)>,
    /// The last row of `stats.csv`, which tells whether the folder reaches this far, and its step.
    pub(super) last_row: Option<(String, u64)>,
    /// What a failed write still owes: rows of impacts, and the present moment.
    pub(super) impacts: String,
    pub(super) is_due: bool,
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

    pub(super) fn was_taken_in(&self, folder: &Path) -> bool {
        let ends_with = |(row, _): &(String, u64)| {
            let (mut file, mut found) = (File::open(folder.join(STATS)).ok()?, vec![0; row.len()]);
            file.seek(SeekFrom::Start(self.streams.length(STATS).checked_sub(row.len() as u64)?))
                .ok()?;
            file.read_exact(&mut found).ok().filter(|()| found == row.as_bytes())
        };
        // The runs of a sweep may well share their first rows.
        let is_own = match folder::owner(folder) {
            Some(owner) => owner == self.run,
            None => self.run.len() == UNSTAMPED_DIGITS,
        };
        is_own && self.last_row.as_ref().and_then(ends_with).is_some()
    }

    pub(super) fn check(&self, folder: &Path, scene: &Scene) -> io::Result<()> {
        if let Some(name) =
            self.streams.names().find(|name| ![STATS, IMPACTS, FORCES, FILM].contains(name))
        {
            return Err(io::Error::other(format!("{name:?} is not a file of output")));
        }
        self.streams
            .check(folder)
            .and_then(|()| Frames::check(&folder.join(FRAMES), &self.frames, scene))
    }
}
