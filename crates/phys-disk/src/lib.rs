//! Writes files so that a kill or a full disk spoils none. Internal: no stable API.

mod streams;
mod text;
mod unsynced;

use std::{
    fs::{self, File},
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

pub use self::{
    streams::Streams,
    text::{cell, number, numbers, text},
    unsynced::Unsynced,
};

/// What a writer writes to.
pub type Output = BufWriter<File>;

const BUFFER: usize = 1 << 16;

/// What a replaced file has to outlive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    /// The end of this process.
    Atomic,
    /// The end of the machine's power too.
    Durable,
}

/// Puts the file's name into an error.
pub fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {path:?}: {error}"))
}

/// Writes beside `path`, and then renames. The draft has a fixed name, so kills do not heap them up.
pub fn replace(
    path: &Path,
    care: Care,
    write: impl FnOnce(&mut Output) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: File| {
        let mut output = BufWriter::with_capacity(BUFFER, file);
        write(&mut output)?;
        Ok::<_, io::Error>(output.into_inner()?)
    };
    // A rename would put a plain file in the place of a link, a device or a pipe.
    let target = target_of(path);
    if target.exists() && !target.is_file() {
        return File::create(path).and_then(fill).and_then(close).map_err(naming(path));
    }
    let draft = draft_of(&target);
    let written = start_draft(&draft).and_then(fill).and_then(|file| {
        if care == Care::Durable {
            file.sync_all()?;
        }
        close(file)?;
        fs::rename(&draft, &target)
    });
    written.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(naming(path))?;
    if care == Care::Durable { sync_name(&target) } else { Ok(()) }
}

/// A network file system may tell of a failed write only now, and `drop` would not pass that on.
pub fn close(file: File) -> io::Result<()> {
    cfg_select! {
        unix => match nix::unistd::close(file) {
            // The file is closed all the same.
            Err(nix::errno::Errno::EINTR) => Ok(()),
            closed => Ok(closed?),
        },
        _ => Ok(drop(file)),
    }
}

/// Waits until the entry of `path` in its folder is on the disk.
pub fn sync_name(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    let folder = path.parent().filter(|&folder| folder != "").unwrap_or(".".as_ref());
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some systems cannot open a folder, or cannot sync one.
        Err(error) if [InvalidInput, PermissionDenied, Unsupported].contains(&error.kind()) => {
            Ok(())
        }
        synced => synced.map_err(naming(folder)),
    }
}

/// Finds out now whether [`replace`] could write `path`.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let draft = draft_of(&target_of(path));
    let tried = if path.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else if path.exists() && !path.is_file() {
        Ok(())
    } else {
        start_draft(&draft).and_then(|_| fs::remove_file(&draft))
    };
    tried.map_err(naming(path))
}

/// The file that a write to `path` reaches through links, though it may not exist yet.
pub fn target_of(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    if path.exists() {
        return fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    }
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

fn start_draft(draft: &Path) -> io::Result<File> {
    let _ = fs::remove_file(draft);
    File::create_new(draft)
}
