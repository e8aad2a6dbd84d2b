//! What a step tells its caller.

use glam::DVec3;
use hecs::Entity;

use crate::BodyId;

/// What happened in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StepReport {
    /// The most substeps that any group of bodies, or any deformable, had.
    pub substeps: u32,
    /// How many impacts it had. [`Physics::impacts`](crate::Physics::impacts) lists them.
    pub impacts: usize,
    /// The impacts that were denied their bounce, because a body had had 128 in one substep.
    pub damped_impacts: usize,
    /// The passes over resting contacts that the slowest island took, summed over the substeps.
    pub contact_passes: usize,
    /// A body whose island ran out of passes, so that its contacts may have given.
    pub unconverged: Option<BodyId>,
    /// The springs that were skipped, because a body of theirs is gone or is a plane or a mesh.
    pub loose_springs: usize,
    /// The rods that were skipped in the same way.
    pub loose_rods: usize,
    /// The [attachments](crate::Attachment) whose body is gone.
    pub loose_attachments: usize,
    /// How many bodies the emitters made.
    pub emitted: usize,
    /// How many the sinks removed.
    pub removed: usize,
    /// In the Hertz and Hooke models, the deepest overlap as a share of a grain's radius. Past a
    /// fifth or so, the grains are too soft for their loads or speeds.
    pub grain_overlap: f64,
    /// In those models, the longest substep that still resolves an impact well, in seconds.
    pub advised_substep: Option<f64>,
}

/// Two bodies met, closing faster than resting contact explains.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The simulation's time.
    pub time: f64,
    /// The bodies, lower id first.
    pub ids: [BodyId; 2],
    /// Their entities.
    pub entities: [Entity; 2],
    /// For each, which plane or triangle of its [`Surface`](crate::Surface); otherwise 0.
    pub parts: [usize; 2],
    /// Where they met. For several points at once, it is their centre of pressure.
    pub point: DVec3,
    /// The unit normal, from the first towards the second.
    pub normal: DVec3,
    /// The impulse along the normal, in N·s.
    pub impulse: f64,
}
