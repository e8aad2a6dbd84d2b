//! Keeps a second process from writing what a live one writes.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use crate::{error::RunError, warnings::Warnings};

/// An empty file, which the system unlocks however the process ends. Internal: no stable API.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _file: File,
    /// The folders that were made for it, innermost first.
    made: Vec<PathBuf>,
}

impl Lock {
    /// It makes the folder if need be.
    pub fn on_folder(folder: &Path, warnings: &mut Warnings) -> Result<Self, RunError> {
        Self::take(folder.join(".lock"), folder, warnings)
    }

    /// It lies beside the file, which may be replaced. A device or a pipe has none.
    pub fn on_file(path: &Path, warnings: &mut Warnings) -> Result<Option<Self>, RunError> {
        let target = phys_disk::target_of(path);
        if target.exists() && !target.is_file() {
            return Ok(None);
        }
        Self::take(target.with_added_extension("lock"), path, warnings).map(Some)
    }

    fn take(path: PathBuf, guarded: &Path, warnings: &mut Warnings) -> Result<Self, RunError> {
        let cannot = |error| RunError::bad_input(phys_disk::naming(guarded)(error));
        let missing =
            path.ancestors().skip(1).take_while(|&folder| folder != "" && !folder.exists());
        let made: Vec<_> = missing.map(Path::to_owned).collect();
        loop {
            let file = create(&path, &made).map_err(cannot)?;
            match file.try_lock() {
                // The last holder has removed it since it was opened.
                Ok(()) if !is_at(&file, &path).map_err(cannot)? => continue,
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    return Err(RunError::bad_input(format!(
                        "another run is writing {guarded:?}: stop it or wait for its end, or choose another place"
                    )));
                }
                Err(TryLockError::Error(error)) => warnings.tell(format!(
                    "cannot lock {guarded:?}, so make sure that no other run writes it: {error}"
                )),
            }
            return Ok(Self { path, _file: file, made });
        }
    }
}

/// A run that was refused leaves nothing behind.
impl Drop for Lock {
    fn drop(&mut self) {
        // One with anything in it is a user's own.
        if self.path.metadata().is_ok_and(|file| file.len() == 0) {
            _ = fs::remove_file(&self.path);
        }
        _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

fn create(path: &Path, folders: &[PathBuf]) -> io::Result<File> {
    for folder in folders.iter().rev() {
        fs::create_dir_all(folder)?;
        phys_disk::sync_name(folder)?;
    }
    File::options().write(true).create(true).truncate(false).open(path)
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            let own = file.metadata()?.ino();
            Ok(path.metadata().is_ok_and(|found| found.ino() == own))
        }
        _ => file.metadata().map(|_| path.exists()),
    }
}
