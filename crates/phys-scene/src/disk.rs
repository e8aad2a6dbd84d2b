//! Writes files so that a kill or a full disk spoils none. Internal: no stable API.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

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

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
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
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if target.exists() && !target.is_file() {
        return File::create(path).and_then(fill).map(drop).map_err(naming(path));
    }
    let draft = draft_of(&target);
    let written = start_draft(&draft).and_then(fill).and_then(|file| {
        if care == Care::Durable {
            file.sync_all()?;
        }
        fs::rename(&draft, &target)
    });
    written.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(naming(path))
}

/// Makes the folders above `path`, and finds out now whether [`replace`] could write there.
pub fn prepare(path: &Path) -> io::Result<()> {
    let draft = draft_of(&fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
    let tried = || match path.parent() {
        _ if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ if path.exists() && !path.is_file() => Ok(()),
        parent => {
            parent.map_or(Ok(()), fs::create_dir_all)?;
            start_draft(&draft).and_then(|_| fs::remove_file(&draft))
        }
    };
    tried().map_err(naming(path))
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

fn start_draft(draft: &Path) -> io::Result<File> {
    let _ = fs::remove_file(draft);
    File::create_new(draft)
}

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

/// Writes a number in the fewest digits that read back to the same bits, after `separator`.
pub fn number(
    output: &mut impl Write,
    separator: &str,
    number: impl zmij::Float,
) -> io::Result<()> {
    output.write_all(separator.as_bytes())?;
    output.write_all(zmij::Buffer::new().format(number).as_bytes())
}

/// [`number`] for each.
pub fn numbers(output: &mut impl Write, separator: &str, numbers: &[f64]) -> io::Result<()> {
    numbers.iter().try_for_each(|&each| number(output, separator, each))
}

/// Writes a name as a cell. It needs no quotes, but a spreadsheet would take a leading minus for a formula.
pub fn cell(output: &mut impl Write, separator: &str, name: &str) -> io::Result<()> {
    write!(output, "{separator}{}{name}", if name.starts_with('-') { "'" } else { "" })
}
