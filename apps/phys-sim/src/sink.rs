//! An output file whose errors name it.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};

pub(crate) struct Sink {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Sink {
    pub(crate) fn create(path: PathBuf) -> Result<Self> {
        let file = File::create(&path).with_context(|| format!("cannot write {path:?}"))?;
        Ok(Self { path, file: BufWriter::with_capacity(1 << 16, file) })
    }

    pub(crate) fn with_header(path: PathBuf, header: &str) -> Result<Self> {
        let mut sink = Self::create(path)?;
        sink.append(|file| writeln!(file, "{header}"))?;
        Ok(sink)
    }

    /// Flushes afterwards, so that the file is whole if the run is killed.
    pub(crate) fn append(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write(&mut self.file)
            .and_then(|()| self.file.flush())
            .with_context(|| format!("cannot write {:?}", self.path))
    }
}

/// Writes a comma before each number, in the fewest digits that read back to the same bits.
pub(crate) fn cells(file: &mut impl Write, numbers: &[f64]) -> io::Result<()> {
    numbers.iter().try_for_each(|number| write!(file, ",{number:?}"))
}
