//! What the engine remembers of earlier steps, beyond the world itself.

use glam::DVec3;
use hecs::World;
use phys_contact::{GrainHistory, SolverState};
use serde::{Deserialize, Serialize};

use crate::{BodyId, Physics, Wrench, sync::Rods};

/// The solvers' memory. A run goes on without it, but not with the same bits.
#[derive(Clone, Debug)]
pub(super) struct SolverPast {
    pub(super) rigid: SolverState,
    pub(super) grains: GrainHistory,
    pub(super) rod_frequency: Option<f64>,
    pub(super) forces: Vec<ContactForce>,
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
            Some(_) => SolverState::default(),
            None if let Some(parked) = &physics.solvers.parked => parked.clone(),
            None => physics
                .solvers
                .rigid
                .save(&physics.mirror.store, &|id| ids.binary_search(&id).is_ok()),
        };
        let force = |(entity, Wrench { force, torque })| {
            Some(ContactForce { id: world.get::<&BodyId>(entity).ok()?.0, force, torque })
        };
        Self {
            rigid,
            grains: physics.solvers.grains.save(ids),
            rod_frequency: physics.rods.frequency_in(world),
            forces: physics.contact_forces().filter_map(force).collect(),
        }
    }

    /// Gives it to a new engine.
    pub(super) fn lend(
        self,
        physics: &mut Physics,
        world: &World,
        entity_of: impl Fn(BodyId) -> Option<hecs::Entity>,
    ) {
        physics.solvers.rigid.restore(&mut physics.mirror.store, self.rigid);
        physics.solvers.grains.restore(vec![self.grains]);
        physics.rods = Rods::starting_from(world, self.rod_frequency);
        let force = |&ContactForce { id, force, torque }: &ContactForce| {
            Some((entity_of(BodyId(id))?, Wrench { force, torque }))
        };
        physics.reactions = self.forces.iter().filter_map(force).collect();
    }
}
