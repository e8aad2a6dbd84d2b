//! What the engine remembers of earlier steps, beyond the world itself.

use std::sync::Arc;

use glam::DVec3;
use hecs::World;
use phys_contact::{GrainPast, Recollection, Solver};
use serde::{Deserialize, Serialize};

use crate::{
    BodyId, Periodic, Physics, Wrench,
    soft::Push,
    storage::{Rods, Roster},
};

/// The solvers' memory. A run goes on without it, but not with the same bits.
#[derive(Clone, Debug)]
pub(super) struct SolverPast {
    pub(super) rigid: RigidCache,
    pub(super) grains: GrainPast,
    pub(super) rod_frequency: Option<f64>,
    pub(super) pushes: Vec<SoftPush>,
    pub(super) forces: Vec<ContactForce>,
}

/// What the rigid solver carries from one step to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RigidCache {
    /// The id of each body that `contacts` knows by index.
    solved: Vec<u32>,
    contacts: Recollection,
}

/// What deformables did to a body.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct SoftPush {
    id: u32,
    /// The size of the force.
    size: f64,
    steady_force: DVec3,
    steady_torque: DVec3,
}

/// The last step's load on a body that does not give way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct ContactForce {
    id: u32,
    force: DVec3,
    torque: DVec3,
}

impl SolverPast {
    /// `ids` are those of the snapshot's bodies.
    pub(super) fn of(physics: &Physics, world: &World, ids: &[u32]) -> Self {
        // The next step of grains would drop the past of impulses.
        let rigid = match physics.settings.grain_law() {
            Some(_) => RigidCache::default(),
            None => RigidCache {
                solved: physics.solved.bodies.iter().map(|member| member.id.0).collect(),
                contacts: physics.solver.recollect(physics.settings.periodic),
            },
        };
        let push = |push: &Push| SoftPush {
            id: push.id.0,
            size: push.force,
            steady_force: push.steady.force,
            steady_torque: push.steady.torque,
        };
        let force = |(entity, Wrench { force, torque })| {
            Some(ContactForce { id: world.get::<&BodyId>(entity).ok()?.0, force, torque })
        };
        Self {
            rigid,
            grains: physics.grains.recollect(ids),
            rod_frequency: physics.rods.frequency_in(world),
            pushes: physics.softs.exchange.pushes.iter().map(push).collect(),
            forces: physics.contact_forces().filter_map(force).collect(),
        }
    }

    /// `None` if its parts contradict each other.
    pub(super) fn solver(&self, periodic: Periodic) -> Option<Solver> {
        Solver::recall(&self.rigid.contacts, self.rigid.solved.len(), periodic)
    }

    /// Gives the rest to a new engine.
    pub(super) fn lend(
        &self,
        physics: &mut Physics,
        world: &World,
        entity_of: impl Fn(BodyId) -> Option<hecs::Entity>,
    ) {
        physics.solved = Arc::new(Roster::of_ids(self.rigid.solved.iter().copied().map(BodyId)));
        physics.grains.welcome(vec![self.grains.clone()]);
        physics.rods = Rods::starting_from(world, self.rod_frequency);
        let push = |push: &SoftPush| Push {
            id: BodyId(push.id),
            force: push.size,
            steady: Wrench { force: push.steady_force, torque: push.steady_torque },
        };
        let force = |&ContactForce { id, force, torque }: &ContactForce| {
            Some((entity_of(BodyId(id))?, Wrench { force, torque }))
        };
        physics.softs.exchange.pushes = self.pushes.iter().map(push).collect();
        physics.reactions = self.forces.iter().filter_map(force).collect();
    }
}
