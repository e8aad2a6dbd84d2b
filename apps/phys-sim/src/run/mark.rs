//! How far the folder of `--out` has been written, which a checkpoint holds.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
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
    /// A digest of the scene that the folder was begun with. The summary has it too.
    pub(super) run: String,
    pub(super) wanted: Wanted,
    pub(super) streams: Streams,
    pub(super) frames: FramesMark,
    /// What the pictures have shown.
    pub(super) framing: Option<(DVec3, DVec3)>,
    /// The last row of `stats.csv`, which tells this run's folder from another's, and its step.
    pub(super) last_row: Option<(String, u64)>,
    /// What a failed write still owes: rows of impacts, and the present moment.
    pub(super) impacts: String,
    pub(super) is_due: bool,
    pub(super) impulses: Impulses,
}

impl Mark {
    pub(super) fn was_taken_in(&self, folder: &Path) -> bool {
        let ends_with = |(row, _): &(String, u64)| {
            let (mut file, mut found) = (File::open(folder.join(STATS)).ok()?, vec![0; row.len()]);
            file.seek(SeekFrom::Start(self.streams.length(STATS).checked_sub(row.len() as u64)?))
                .ok()?;
            file.read_exact(&mut found).ok().filter(|()| found == row.as_bytes())
        };
        // The runs of a sweep may well share their first rows.
        let is_of_another =
            folder::summary(folder).is_some_and(|summary| summary["run"] != self.run);
        !is_of_another && self.last_row.as_ref().and_then(ends_with).is_some()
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
