//! The names in the folder of `--out`, and which of its files an earlier run left.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use phys_disk::Care;
use phys_scene::{Frames, Scene};
use serde::{Deserialize, Serialize};

pub(super) const FRAMES: &str = "frames";
pub(super) const FINAL: &str = "final.csv";
pub(super) const STATS: &str = "stats.csv";
pub(super) const IMPACTS: &str = "impacts.csv";
pub(super) const FORCES: &str = "forces.csv";
pub(super) const TIMING: &str = "timing.csv";
pub(super) const PLOT: &str = "timing.svg";
pub(crate) const SUMMARY: &str = "summary.json";

/// It holds the folder's [`Owner`].
const STAMP: &str = ".run";

pub(super) fn points_of(name: &str) -> String {
    format!("final.{name}.csv")
}

pub(crate) fn summary(folder: &Path) -> Option<serde_json::Value> {
    serde_json::from_slice(&fs::read(folder.join(SUMMARY)).ok()?).ok()
}

/// The run whose output a folder holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Owner {
    /// The identity that it got when the folder was begun.
    pub(super) run: String,
    pub(super) changes: Changes,
}

/// Each path that `resume --set` has changed, and its value. They tell apart the runs that branch
/// from one checkpoint.
pub(super) type Changes = BTreeMap<String, String>;

impl Owner {
    /// A copy of the folder may lack the stamp, which is hidden.
    pub(super) fn of(folder: &Path) -> Option<Self> {
        match fs::read(folder.join(STAMP)).ok() {
            Some(stamp) => serde_json::from_slice(&stamp).ok(),
            None => Some(Self {
                run: summary(folder)?["run"].as_str()?.to_owned(),
                changes: Changes::new(),
            }),
        }
    }

    pub(super) fn stamp(&self, folder: &Path) -> io::Result<()> {
        phys_disk::replace(&folder.join(STAMP), Care::Durable, |file| {
            writeln!(file, "{}", serde_json::json!(self))
        })
    }
}

/// Whether a run that writes `folder` may write `path`.
pub(crate) fn has_name(folder: &Path, path: &Path) -> bool {
    let is_own = |name: &str| {
        [STATS, IMPACTS, FORCES, TIMING, PLOT, SUMMARY, STAMP, Scene::SHAPE_FILE].contains(&name)
            || Path::new(name).starts_with(FRAMES)
            || name.starts_with("final.") && name.ends_with(".csv")
    };
    path.strip_prefix(folder).ok().and_then(Path::to_str).is_some_and(is_own)
}

/// Those that a run writes as it ends. `softs` are the names of deformables that it may have had.
pub(super) fn endings(folder: &Path, softs: &[&str]) -> Vec<PathBuf> {
    // A user's own copy may be called final.old.csv, so only names that a scene has had count.
    let summary = summary(folder);
    let listed = summary.as_ref().and_then(|summary| summary.get("deformables")?.as_array());
    let listed = listed
        .into_iter()
        .flatten()
        .filter_map(|name| name.as_str())
        .filter(|name| !name.contains(['/', '\\']));
    let mut names: Vec<_> = listed.chain(softs.iter().copied()).map(points_of).collect();
    names.sort_unstable();
    names.dedup();
    existing(folder, [FINAL, PLOT, SUMMARY].into_iter().chain(names.iter().map(String::as_str)))
}

/// All of them.
pub(crate) fn earlier_run(folder: &Path, softs: &[&str]) -> Vec<PathBuf> {
    let mut files =
        [endings(folder, softs), existing(folder, [STATS, IMPACTS, FORCES, TIMING].into_iter())]
            .concat();
    files.extend(Frames::files_in(&folder.join(FRAMES)));
    files
}

fn existing<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    names.map(|name| folder.join(name)).filter(|path| path.is_file()).collect()
}
