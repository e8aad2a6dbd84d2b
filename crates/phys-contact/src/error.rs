//! Why a step fails.

use phys_collide::TooManyPairs;
use phys_core::InvalidValue;

/// Why the solver could not finish a step.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolverError {
    /// An argument is out of range.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    /// A body's position, velocity or spin is not finite, or is past the limit on coordinates.
    #[error("the state of body {index} is not finite")]
    #[non_exhaustive]
    Diverged {
        /// The first such body: its index, or its handle in a [`Bodies`](crate::Bodies).
        index: usize,
    },
    /// Bodies are heaped on one another.
    #[error(transparent)]
    TooManyPairs(#[from] TooManyPairs),
    /// The paths of the bodies cross too many others to search.
    #[error(
        "bodies pass thousands of others in one substep, which is the limit: shorten dt or raise substeps"
    )]
    TooFast,
    /// In the exact model, a body bounces without end.
    #[error(
        "body {index} has had more than {limit} impacts in one substep, which is the limit: it may be elastic and wedged between others"
    )]
    #[non_exhaustive]
    TooManyImpacts {
        /// The body.
        index: usize,
        /// The limit.
        limit: u32,
    },
    /// Rods have missed their lengths for thousands of substeps.
    #[error("the rods on body {index} cannot reach their lengths")]
    #[non_exhaustive]
    RodsMisfit {
        /// One of their bodies.
        index: usize,
    },
    /// The exact model was given something that it cannot follow exactly.
    #[error("the exact contact model does not support {0}")]
    NotExact(&'static str),
    /// A [`GrainSolver`](crate::GrainSolver) was given something that is no grain and no wall.
    #[error("the hertz and hooke contact models do not support {0}")]
    NotGrains(&'static str),
    /// Another rank has failed, and has the reason.
    #[doc(hidden)]
    #[error("")]
    Elsewhere,
    /// A body passes through the periodic cell too often to follow.
    #[error(
        "body {index} crosses more than {limit} periods in one substep, which is the limit: shorten dt or raise substeps"
    )]
    #[non_exhaustive]
    TooManyPeriods {
        /// The body.
        index: usize,
        /// The limit.
        limit: f64,
    },
}

impl SolverError {
    /// Fails if there is a body that has diverged. It is given by its id and its handle.
    pub(crate) fn blame(diverged: Option<(u32, u32)>) -> Result<(), Self> {
        diverged.map_or(Ok(()), |(_, handle)| Err(Self::Diverged { index: handle as usize }))
    }
}
