//! The ways to fall short, and their exit statuses.

use std::{
    fmt,
    process::{self, ExitCode},
};

use phys_run::{RunError, StopReason};
use phys_scene::SceneError;

/// `EX_TEMPFAIL`, by which a batch script knows to submit the job again.
const OUT_OF_TIME: u8 = 75;

#[derive(Debug)]
pub(crate) enum Failure {
    Error(RunError),
    /// The work fell short for this `reason`, and still has a summary to print.
    Stopped {
        reason: StopReason,
        summary: String,
        message: String,
    },
}

impl Failure {
    pub(crate) fn bad_input(reason: impl fmt::Display) -> Self {
        RunError::bad_input(reason).into()
    }

    /// After a signal it does not return, but dies of that signal. A shell goes on with its loop or
    /// its script after any exit status.
    pub(crate) fn exit(&self) -> ExitCode {
        ExitCode::from(match *self {
            Self::Error(RunError::BadInput(_)) => 2,
            Self::Stopped { reason: StopReason::Wall, .. } => OUT_OF_TIME,
            Self::Stopped { reason: StopReason::Signal(signal), .. } => {
                die_of(signal);
                128 + signal
            }
            _ => 1,
        })
    }
}

fn die_of(signal: u8) {
    // The first process of a container cannot be killed from inside.
    if process::id() != 1 {
        // SIGXCPU would dump a core, which may be larger than all that was saved.
        #[cfg(unix)]
        let _ = nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0);
        _ = signal_hook::low_level::emulate_default_handler(signal.into());
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self::Error(error)
    }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        Self::bad_input(error)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        RunError::failed(error).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => write!(formatter, "error: {error}"),
            Self::Stopped { message, .. } => formatter.write_str(message),
        }
    }
}
