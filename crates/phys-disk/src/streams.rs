//! Files that grow with a run.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Component, Path},
};

use serde::{Deserialize, Serialize};

use crate::{BUFFER, Output, Unsynced, close, naming};

/// The files in a folder that grow with a run, and how far each has been written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Streams(BTreeMap<String, u64>);

impl Streams {
    /// Without its ending.
    pub fn length(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or_default()
    }

    /// Adds to a file. The `ending` that makes it whole is written over by the next addition.
    pub fn append(
        &mut self,
        folder: &Path,
        name: &str,
        ending: &[u8],
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        let (path, start) = (folder.join(name), self.length(name));
        let appended = || {
            let is_new = start == 0;
            let file = File::options().write(true).create(is_new).truncate(is_new).open(&path)?;
            // To write past its end would leave a hole of NUL bytes.
            if file.metadata()?.len() < start {
                return Err(io::Error::other("something else has cut it short"));
            }
            let mut output = BufWriter::with_capacity(BUFFER, file);
            output.seek(SeekFrom::Start(start))?;
            let written = write(&mut output).and_then(|()| output.stream_position());
            let written = written.and_then(|end| {
                output.write_all(ending).and_then(|()| output.flush()).map(|()| end)
            });
            let (mut file, _) = output.into_parts();
            let end = written.inspect_err(|_| {
                // Half a row would pass for a whole one.
                let _ = file
                    .set_len(start)
                    .and_then(|()| file.seek(SeekFrom::End(0)))
                    .and_then(|_| file.write_all(ending));
            })?;
            close(file).map(|()| end)
        };
        self.0.insert(name.to_owned(), appended().map_err(naming(&path))?);
        Ok(())
    }

    /// Refuses a folder that lacks some of what was written.
    pub fn check(&self, folder: &Path) -> io::Result<()> {
        let is_whole = |(name, &length): (&String, &u64)| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
                && fs::metadata(folder.join(name)).is_ok_and(|file| file.len() >= length)
        };
        match self.0.iter().find(|&stream| !is_whole(stream)) {
            Some((name, _)) => {
                Err(io::Error::other(format!("{:?} is missing or cut short", folder.join(name))))
            }
            None => Ok(()),
        }
    }

    /// The files' names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Cuts off whatever was added later, and the endings.
    pub fn rewind(&self, folder: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, &length)| {
            let path = folder.join(name);
            let cut = |file: File| file.set_len(length).and_then(|()| close(file));
            File::options().write(true).open(&path).and_then(cut).map_err(naming(&path))
        })
    }

    /// Adds the files to `unsynced`.
    pub fn note(&self, folder: &Path, unsynced: &Unsynced) -> io::Result<()> {
        self.names().try_for_each(|name| unsynced.note(folder.join(name)))
    }
}
