//! The two ways in which a run can fall short.

use std::{fmt, path::Path};

use phys_comm::Communicator;
use phys_scene::SceneError;

/// Why a run or a sweep did not end well. The text is for its user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// Nothing was run, and no file has changed.
    #[error("{0}")]
    BadInput(String),
    /// The work began and could not finish. What it reached has been written.
    #[error("{0}")]
    Failed(String),
}

impl RunError {
    /// With the causes of `reason` too.
    #[doc(hidden)]
    pub fn bad_input(reason: impl fmt::Display) -> Self {
        Self::BadInput(format!("{reason:#}"))
    }

    /// Likewise.
    #[doc(hidden)]
    pub fn failed(reason: impl fmt::Display) -> Self {
        Self::Failed(format!("{reason:#}"))
    }

    /// `file` is output that is already there.
    #[doc(hidden)]
    pub fn in_the_way(file: &Path) -> Self {
        Self::BadInput(format!(
            "{file:?} already exists: add --overwrite to replace the earlier output, or choose another place"
        ))
    }

    /// Refuses the input on every rank if any does.
    #[doc(hidden)]
    pub fn agree_on_input<T>(comm: &Communicator, result: Result<T, Self>) -> Result<T, Self> {
        comm.agree(result, Self::BadInput)
    }
}

impl From<SceneError> for RunError {
    fn from(error: SceneError) -> Self {
        Self::bad_input(error)
    }
}
