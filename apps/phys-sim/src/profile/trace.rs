//! A trace file in Chrome's format, with a track for each thread.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Result, bail};
use tracing_chrome::{ChromeLayer, ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::Registry;

pub(super) struct Trace {
    path: PathBuf,
    guard: FlushGuard,
    error: Arc<OnceLock<io::Error>>,
}

pub(crate) fn is_trace(path: &Path) -> bool {
    let mut start = [0; 3];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(&start, b"[\n{" | b"[\n\n")
}

impl Trace {
    pub(super) fn create(path: &Path) -> Result<(ChromeLayer<Registry>, Self)> {
        let file = File::create(path).map_err(phys_disk::naming(path))?;
        let writer = Patient { file: Some(file), error: Arc::default() };
        let error = Arc::clone(&writer.error);
        let (layer, guard) = ChromeLayerBuilder::new()
            .writer(writer)
            .include_args(true)
            .include_locations(false)
            .build();
        Ok((layer, Self { path: path.to_owned(), guard, error }))
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.guard);
        match self.error.get() {
            Some(error) => bail!("cannot write {:?}: {error}", self.path),
            None => Ok(()),
        }
    }
}

/// Keeps its first error for later, because the trace's own thread would panic on it.
struct Patient {
    /// `None` once it is closed.
    file: Option<File>,
    error: Arc<OnceLock<io::Error>>,
}

impl Write for Patient {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(bytes)) {
            self.error.get_or_init(|| error);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Patient {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.file.take().map(phys_disk::close) {
            self.error.get_or_init(|| error);
        }
    }
}
