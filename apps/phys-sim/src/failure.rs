//! The two ways to fail, and their exit statuses.

use std::{fmt, process::ExitCode};

use phys_scene::SceneError;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Nothing was run.
    BadInput(String),
    /// The work began and could not finish.
    Run(anyhow::Error),
}

impl Failure {
    pub(crate) fn bad_input(reason: impl fmt::Display) -> Self {
        Self::BadInput(format!("{reason:#}"))
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::Run(_) => 1,
            Self::BadInput(_) => 2,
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
            Self::BadInput(reason) => formatter.write_str(reason),
            Self::Run(error) => write!(formatter, "{error:#}"),
        }
    }
}
