//! The solvers' past, as version 1 holds it.

use serde::{Deserialize, Serialize};

type Vector = [f64; 3];
pub(super) type ShortVector = [f32; 3];

#[derive(Deserialize)]
pub(super) struct Past {
    pub(super) rigid: RigidPast,
    pub(super) grains: GrainContacts,
    pub(super) rod_frequency: Option<f64>,
    /// An id, a size, a force and a torque. No solver needs them.
    _soft_pushes: Vec<(u32, f64, Vector, Vector)>,
    pub(super) forces: Vec<ContactForce>,
}

/// Bodies are known by *index*, which is a place in `ids`, or by *slot*, the solver's own order.
#[derive(Deserialize)]
pub(super) struct RigidPast {
    pub(super) ids: Vec<u32>,
    /// What the neighbour list was made from, by index, if it still serves: centres and radii.
    _searched: Option<Vec<(Vector, f64)>>,
    pub(super) spheres: SphereImpulses,
    /// The same, with the impulses against rolling in place of friction.
    pub(super) rolls: SphereImpulses,
    pub(super) manifolds: Vec<Manifold>,
    /// For each frame of rods, the substeps for which it has not fitted.
    _misfits: Vec<u32>,
}

#[derive(Deserialize)]
pub(super) struct SphereImpulses {
    /// The substep that every impulse belongs to. Zero before the first step.
    pub(super) h: f64,
    /// By index.
    pub(super) bodies: Vec<Slotted>,
    /// For each slot, how many of `pairs` it is the first of.
    pub(super) counts: Vec<u32>,
    pub(super) pairs: Vec<SpherePair>,
    pub(super) touches: Vec<ObstacleTouch>,
}

#[derive(Deserialize)]
pub(super) struct Slotted {
    pub(super) slot: u32,
    pub(super) resting: Resting,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Resting {
    Free,
    Light,
    Piled,
}

/// Divided by the reduced mass.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Impulse {
    pub(super) normal: f32,
    pub(super) friction: ShortVector,
}

#[derive(Deserialize)]
pub(super) struct SpherePair {
    pub(super) second_slot: u32,
    /// On the second.
    pub(super) impulse: Impulse,
}

#[derive(Deserialize)]
pub(super) struct ObstacleTouch {
    pub(super) slot: u32,
    pub(super) normal: ShortVector,
    pub(super) impulse: Impulse,
}

#[derive(Deserialize)]
pub(super) struct Manifold {
    /// An index, or past the last for an obstacle.
    pub(super) other: u32,
    /// An index.
    pub(super) body: u32,
    /// Towards `body`.
    pub(super) normal: ShortVector,
    /// From the centre of `body`. Only the first `count` are in use.
    pub(super) points: [ShortVector; 4],
    pub(super) count: usize,
    pub(super) normal_impulses: [f32; 4],
    pub(super) friction: ShortVector,
    /// The torque about the normal, over the manifold's radius.
    pub(super) twist: f32,
    pub(super) roll: ShortVector,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GrainContacts {
    h: f64,
    grains: Vec<GrainSprings>,
}

#[derive(Serialize, Deserialize)]
struct GrainSprings {
    id: u32,
    pairs: Vec<PairSpring>,
    walls: Vec<WallSpring>,
}

#[derive(Serialize, Deserialize)]
struct PairSpring {
    partner: u32,
    slip: ShortVector,
    roll: ShortVector,
}

#[derive(Serialize, Deserialize)]
struct WallSpring {
    normal: ShortVector,
    slip: ShortVector,
    roll: ShortVector,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ContactForce {
    id: u32,
    force: Vector,
    torque: Vector,
}
