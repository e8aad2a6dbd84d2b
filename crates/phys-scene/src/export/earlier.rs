//! Finds the files that an earlier run has left among the frames.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{dump, usd, vtk};
use crate::shape_file;

/// The files in `folder` that have the name of a frame or of a picture, each with its number if it has one.
pub(super) fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, Option<u64>)> {
    let folders = [
        (folder.to_owned(), among_frames as fn(&str) -> _),
        (folder.join(usd::FOLDER), among_clips),
    ];
    folders.into_iter().flat_map(|(folder, number_of)| {
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(move |entry| {
            let name = entry.file_name().into_string().ok()?;
            Some((entry.path(), number_of(name.strip_suffix(".partial").unwrap_or(&name))?))
        })
    })
}

pub(super) fn is_stream(name: &str) -> bool {
    !name.contains(['/', '\\']) && among_frames(name) == Some(None)
}

/// `None` if the file is not ours.
fn among_frames(name: &str) -> Option<Option<u64>> {
    match name.split('.').collect::<Vec<_>>()[..] {
        _ if [dump::FILE, shape_file::NAME, vtk::INDEX, vtk::NOTHING, usd::ROOT, "film.gif"]
            .contains(&name) =>
        {
            Some(None)
        }
        ["fixed", _, "vtu"]
        | ["shape", _, "obj"]
        | ["bodies", "pc2" | "ply"]
        | ["points", _, "pc2" | "ply"] => Some(None),
        [stem, "png" | "csv" | "vtu" | "pvtu"] | [stem, _, "csv" | "vtu"] => {
            let (start, digits) = stem.split_once('_')?;
            number(digits).filter(|_| ["frame", "contacts", "surfaces"].contains(&start)).map(Some)
        }
        _ => None,
    }
}

fn among_clips(name: &str) -> Option<Option<u64>> {
    match name.strip_suffix(".usda")? {
        "still" | "manifest" => Some(None),
        stem if stem.starts_with("shape.") => Some(None),
        stem => number(stem.strip_prefix("frame.")?).map(Some),
    }
}

fn number(digits: &str) -> Option<u64> {
    (digits.len() >= 6 && digits.bytes().all(|digit| digit.is_ascii_digit()))
        .then(|| digits.parse().ok())?
}
