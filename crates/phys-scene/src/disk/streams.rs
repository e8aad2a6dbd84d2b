//! Files that grow with a run.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Component, Path},
};

use serde::{Deserialize, Serialize};

use super::{BUFFER, Output, naming};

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
            let file = File::options().write(true).create(true).truncate(start == 0).open(&path)?;
            let mut output = BufWriter::with_capacity(BUFFER, file);
            output.seek(SeekFrom::Start(start))?;
            let written = write(&mut output).and_then(|()| output.stream_position());
            let written = written.and_then(|end| {
                output.write_all(ending).and_then(|()| output.flush()).map(|()| end)
            });
            written.inspect_err(|_| {
                // Half a row would pass for a whole one.
                let (mut file, _) = output.into_parts();
                let _ = file
                    .set_len(start)
                    .and_then(|()| file.seek(SeekFrom::End(0)))
                    .and_then(|_| file.write_all(ending));
            })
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
        self.with_each(folder, File::set_len)
    }

    /// Waits until the files are on the disk.
    pub fn sync(&self, folder: &Path) -> io::Result<()> {
        self.with_each(folder, |file, _| file.sync_data())
    }

    fn with_each(
        &self,
        folder: &Path,
        act: impl Fn(&File, u64) -> io::Result<()>,
    ) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, &length)| {
            let path = folder.join(name);
            File::options()
                .write(true)
                .open(&path)
                .and_then(|file| act(&file, length))
                .map_err(naming(&path))
        })
    }
}
