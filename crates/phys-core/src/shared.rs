//! A substep that the solver of bodies shares with that of deformables. Internal: no stable API.
//!
//! The first moves the bodies as if there were no deformables, and describes them and their contacts
//! here. The second then solves its points together with those, and writes down what that changes.

use glam::{DMat3, DQuat, DVec3};

/// One substep of some bodies.
#[derive(Clone, Debug, Default)]
pub struct SharedSubstep {
    /// In seconds from the start of the step.
    pub start: f64,
    /// In seconds.
    pub duration: f64,
    /// Those that the deformables asked for, in that order, and then all that these lean on.
    pub bodies: Vec<SharedBody>,
    /// The contacts and the rods of those bodies.
    pub supports: Vec<Support>,
    /// Whether the bodies must end right where the deformables have left them, even if they overlap.
    pub keeps_overlaps: bool,
}

/// A dynamic body, and how it moves if no deformable touches it.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedBody {
    /// At the start.
    pub position: DVec3,
    /// At the start.
    pub orientation: DQuat,
    /// Its velocity and its spin at the end.
    pub velocities: [DVec3; 2],
    /// The steady rates at which it has come to those.
    pub accelerations: [DVec3; 2],
    /// In 1/kg.
    pub inverse_mass: f64,
    /// Along the world's axes.
    pub inverse_inertia: DMat3,
    /// What the deformables have changed, if anything.
    pub deflection: Option<Deflection>,
}

/// How a body ends a substep, beside a straight run from its start at its final velocities.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deflection {
    /// What its velocity and its spin have gained.
    pub gains: [DVec3; 2],
    /// Its shift and its turn.
    pub moves: [DVec3; 2],
}

/// A rod, or one point of a contact that is closed or may soon be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    /// The same in the next substep, as long as the contact lasts.
    pub key: [u32; 3],
    /// Places in the list of bodies. `None` is something that does not give way.
    pub bodies: [Option<usize>; 2],
    /// From each body's centre.
    pub levers: [DVec3; 2],
    /// From the first body towards the second.
    pub normal: DVec3,
    /// `None` for a rod, which also pulls.
    pub friction: Option<f64>,
    /// The velocity of the second body past the first, across the normal.
    pub slip: DVec3,
    /// How much further they could have closed.
    pub room: f64,
    /// What it has given the second body.
    pub impulse: DVec3,
    /// What it has given it beyond that, because of the deformables.
    pub added: DVec3,
}
