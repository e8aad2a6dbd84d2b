//! Files that have been written, and may not be on the disk yet.

use std::{
    collections::BTreeSet,
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use crate::{Care, Output, naming, sync_name};

/// No more than this many wait.
const MOST: usize = 1 << 14;

/// Puts off the wait for the disk until something counts on the files. Clones share one list, and
/// the default keeps none.
#[derive(Clone, Debug, Default)]
pub struct Unsynced(Option<Arc<Mutex<List>>>);

#[derive(Debug, Default)]
struct List {
    files: BTreeSet<PathBuf>,
    /// The system tells of a lost write once. A second sync would succeed, with the data still lost.
    failure: Option<String>,
}

impl Unsynced {
    /// One that keeps a list.
    pub fn listing() -> Self {
        Self(Some(Arc::default()))
    }

    /// Replaces a file at once and whole, and adds it.
    pub fn replace(
        &self,
        path: PathBuf,
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        crate::replace(&path, Care::Atomic, write)?;
        self.note(path)
    }

    /// Adds a file that has been written.
    pub fn note(&self, path: PathBuf) -> io::Result<()> {
        self.with_list(|list| {
            list.files.insert(path);
            if list.files.len() > MOST { list.sync() } else { Ok(()) }
        })
    }

    /// Waits until the files and their names are on the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.with_list(List::sync)
    }

    fn with_list(&self, act: impl FnOnce(&mut List) -> io::Result<()>) -> io::Result<()> {
        let Some(list) = &self.0 else { return Ok(()) };
        act(&mut list.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl List {
    fn sync(&mut self) -> io::Result<()> {
        if let Err(error) = sync_all(&std::mem::take(&mut self.files)) {
            self.failure.get_or_insert(error.to_string());
        }
        self.failure.clone().map_or(Ok(()), |failure| Err(io::Error::other(failure)))
    }
}

fn sync_all(files: &BTreeSet<PathBuf>) -> io::Result<()> {
    let mut folders = BTreeSet::<Option<&Path>>::new();
    // A user may have moved some away, to make room.
    for path in files.iter().filter(|path| path.is_file()) {
        match File::options().write(true).open(path).and_then(|file| file.sync_data()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            synced => synced.map_err(naming(path))?,
        }
        if folders.insert(path.parent()) {
            sync_name(path)?;
        }
    }
    Ok(())
}
