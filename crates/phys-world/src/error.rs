//! What can go wrong.

use hecs::{Entity, World};
use phys_contact::SolverError;
use phys_core::InvalidValue;
use phys_springs::SoftError;

use crate::{BodyId, SoftId, Velocity};

/// Why a body was not made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SpawnError {
    /// One of its values is out of range.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    /// The entity to attach it to does not exist.
    #[error("entity {0:?} does not exist")]
    NoSuchEntity(Entity),
    /// Every [`BodyId`] has been used.
    #[error("the limit of {} bodies in one simulation's life is reached", u32::MAX)]
    OutOfIds,
}

/// Why a step was not taken. The world is as it was before.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StepError {
    /// A setting, or `dt`, is out of range.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    /// A component holds a value that is out of range.
    #[error("body {id}: {reason}")]
    #[non_exhaustive]
    InvalidBody {
        /// The body.
        id: BodyId,
        /// What is wrong with it.
        reason: InvalidValue,
    },
    /// An entity has a [`BodyId`] but lacks another of a body's components.
    #[error("body {id} has no {component}: put it back, or remove the BodyId too")]
    #[non_exhaustive]
    MissingComponent {
        /// The body.
        id: BodyId,
        /// The component's name.
        component: &'static str,
    },
    /// Two entities have one [`BodyId`].
    #[error("two entities have body id {0}: make bodies with spawn or attach, not by copying")]
    DuplicateId(BodyId),
    /// A body's state grew without bound during the step.
    #[error(
        "body {id} is no longer finite, or is past the limit on coordinates: try a shorter dt, more substeps or another integrator"
    )]
    #[non_exhaustive]
    Diverged {
        /// The body.
        id: BodyId,
    },
    /// Springs or drag act faster than the substeps can follow.
    #[error(
        "the springs or the drag are too stiff for {substeps} substeps of dt = {dt:.3e} s: use dt = {advised_dt:.2e} s or less, or more substeps"
    )]
    #[non_exhaustive]
    TooStiff {
        /// The step that was asked for.
        dt: f64,
        /// The substeps that it had.
        substeps: u32,
        /// A step that would do with that many.
        advised_dt: f64,
    },
    /// The contacts of grains act faster than the substeps can follow.
    #[error(
        "the grains are too stiff for {substeps} substeps of dt = {dt:.3e} s: use substeps of {advised_substep:.2e} s or less, by a shorter dt or more of them, or soften the grains"
    )]
    #[non_exhaustive]
    GrainsTooStiff {
        /// The step that was asked for.
        dt: f64,
        /// The substeps that it had.
        substeps: u32,
        /// The length that would suit them.
        advised_substep: f64,
    },
    /// A body could touch another on both sides at once.
    #[error(
        "the period of {period} m is shorter than two diameters of a body {diameter} m wide: lengthen it"
    )]
    #[non_exhaustive]
    ShortPeriod {
        /// The shortest period.
        period: f64,
        /// That of the widest sphere or dynamic body.
        diameter: f64,
        /// That body, unless an emitter has yet to make it.
        body: Option<BodyId>,
    },
    /// The contact model cannot follow something in the world.
    #[error("the {model} contact model does not support {feature}: use the impulse model")]
    #[non_exhaustive]
    Unsupported {
        /// Its name, such as `"exact"`.
        model: &'static str,
        /// What it cannot follow, such as `"a box"`.
        feature: &'static str,
        /// A body that has it.
        body: Option<BodyId>,
    },
    /// Something in the world cannot cross the faces of a periodic cell.
    #[error("periodic boundaries do not support {0}")]
    NotPeriodic(&'static str),
    /// In the exact contact model, a body bounces without end.
    #[error(
        "body {id} has had more than {limit} impacts in one substep, which is the limit: it may be elastic and wedged between others"
    )]
    #[non_exhaustive]
    TooManyImpacts {
        /// The body.
        id: BodyId,
        /// The limit.
        limit: u32,
    },
    /// Rods ask for lengths that cannot all hold.
    #[error(
        "the rods on body {id} cannot reach their lengths: they conflict, or something is in the way"
    )]
    #[non_exhaustive]
    RodsMisfit {
        /// One of their bodies.
        id: BodyId,
    },
    /// A rope, a cloth, a jelly or a head of hair cannot be stepped.
    #[error("deformable {id}: {reason}")]
    #[non_exhaustive]
    Soft {
        /// Which one.
        id: SoftId,
        /// Why.
        reason: SoftError,
    },
    /// The text of another rank's error.
    #[doc(hidden)]
    #[error("{0}")]
    Elsewhere(String),
    /// Bodies are heaped or moving past a limit of the contact solver.
    #[error(transparent)]
    Contact(SolverError),
}

impl StepError {
    /// The body at fault, if there is one.
    pub fn body(&self) -> Option<BodyId> {
        match *self {
            Self::InvalidBody { id, .. }
            | Self::MissingComponent { id, .. }
            | Self::DuplicateId(id)
            | Self::TooManyImpacts { id, .. }
            | Self::RodsMisfit { id }
            | Self::Diverged { id } => Some(id),
            Self::Unsupported { body, .. } | Self::ShortPeriod { body, .. } => body,
            _ => None,
        }
    }
}

/// Names the body that a solver knows by its handle, which is its place in `entities`.
pub(crate) fn blame(error: SolverError, world: &World, entities: &[Entity]) -> StepError {
    let (SolverError::Diverged { index, .. }
    | SolverError::TooManyImpacts { index, .. }
    | SolverError::RodsMisfit { index, .. }
    | SolverError::TooManyPeriods { index, .. }) = error
    else {
        return StepError::Contact(error);
    };
    let mut query = world.query_one::<(&BodyId, &Velocity)>(entities[index]);
    let Ok((&id, velocity)) = query.get() else { return StepError::Contact(error) };
    match error {
        SolverError::TooManyImpacts { limit, .. } => StepError::TooManyImpacts { id, limit },
        SolverError::RodsMisfit { .. } => StepError::RodsMisfit { id },
        SolverError::TooManyPeriods { limit, .. } => {
            let requirement = format!("at most {limit} periods in a substep, which is the limit");
            StepError::InvalidBody {
                id,
                reason: InvalidValue::new("velocity", requirement, velocity.0.to_array()),
            }
        }
        _ => StepError::Diverged { id },
    }
}
