//! The ways to fall short, and their exit statuses.

use std::{
    fmt,
    path::Path,
    process::{self, ExitCode},
};

use phys_comm::Communicator;
use phys_scene::SceneError;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Nothing was run.
    BadInput(String),
    /// The work began and could not finish.
    Run(anyhow::Error),
    /// A signal asked for the end, and got it.
    Stopped { signal: u8, summary: String, message: String },
}

impl Failure {
    pub(crate) fn bad_input(reason: impl fmt::Display) -> Self {
        Self::BadInput(format!("{reason:#}"))
    }

    /// `file` is output that is already there.
    pub(crate) fn in_the_way(file: &Path) -> Self {
        Self::BadInput(format!(
            "{file:?} already exists: add --overwrite to replace the earlier output, or choose another place"
        ))
    }

    /// Refuses the input on every rank if any does.
    pub(crate) fn agree_on_input<T>(
        comm: &Communicator,
        result: Result<T, Self>,
    ) -> Result<T, Self> {
        comm.agree(result, |text| Self::bad_input(text.trim_start_matches("error: ")))
    }

    /// After a signal it does not return, but dies of that signal. A shell goes on with its loop or
    /// its script after any exit status.
    pub(crate) fn exit(&self) -> ExitCode {
        // The first process of a container cannot be killed from inside.
        if let Self::Stopped { signal, .. } = self
            && process::id() != 1
        {
            // SIGXCPU would dump a core, which may be larger than all that was saved.
            #[cfg(unix)]
            let _ = nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0);
            _ = signal_hook::low_level::emulate_default_handler((*signal).into());
        }
        ExitCode::from(match self {
            Self::Run(_) => 1,
            Self::BadInput(_) => 2,
            Self::Stopped { signal, .. } => 128 + signal,
        })
    }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        Self::bad_input(error)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Run(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadInput(reason) => write!(formatter, "error: {reason}"),
            Self::Run(error) => write!(formatter, "error: {error:#}"),
            Self::Stopped { message, .. } => formatter.write_str(message),
        }
    }
}
