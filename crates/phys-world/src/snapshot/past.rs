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
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SolverPast {
    /// The id of each body that `contacts` knows by index.
    solved: Vec<u32>,
    contacts: Recollection,
    grains: GrainPast,
    rod_frequency: Option<f64>,
    /// What deformables did to each body: the size of the force, and the steady force and torque.
    pushes: Vec<(u32, f64, DVec3, DVec3)>,
    /// The last step's force and torque on each body that does not give way.
    forces: Vec<(u32, DVec3, DVec3)>,
}

impl SolverPast {
    /// Changes whenever the layout does. A checkpoint's past is dropped if it has another.
    pub const LAYOUT: u32 = 1;

    /// `ids` are those of the snapshot's bodies.
    pub(super) fn of(physics: &Physics, world: &World, ids: &[u32]) -> Self {
        // The next step of grains would drop the past of impulses.
        let (solved, contacts) = match physics.settings.grain_law() {
            Some(_) => Default::default(),
            None => (
                physics.solved.bodies.iter().map(|member| member.id.0).collect(),
                physics.solver.recollect(physics.settings.periodic),
            ),
        };
        let push = |push: &Push| (push.id.0, push.force, push.steady.force, push.steady.torque);
        let force = |(entity, Wrench { force, torque })| {
            Some((world.get::<&BodyId>(entity).ok()?.0, force, torque))
        };
        Self {
            solved,
            contacts,
            grains: physics.grains.recollect(ids),
            rod_frequency: physics.rods.frequency_in(world),
            pushes: physics.softs.exchange.pushes.iter().map(push).collect(),
            forces: physics.contact_forces().filter_map(force).collect(),
        }
    }

    /// `None` if its parts contradict each other.
    pub(super) fn solver(&self, periodic: Periodic) -> Option<Solver> {
        Solver::recall(&self.contacts, self.solved.len(), periodic)
    }

    /// Gives the rest to a new engine.
    pub(super) fn lend(
        &self,
        physics: &mut Physics,
        world: &World,
        entity_of: impl Fn(BodyId) -> Option<hecs::Entity>,
    ) {
        physics.solved = Arc::new(Roster::of_ids(self.solved.iter().copied().map(BodyId)));
        physics.grains.welcome(vec![self.grains.clone()]);
        physics.rods = Rods::starting_from(world, self.rod_frequency);
        let push = |&(id, size, force, torque)| Push {
            id: BodyId(id),
            force: size,
            steady: Wrench { force, torque },
        };
        let force = |&(id, force, torque)| Some((entity_of(BodyId(id))?, Wrench { force, torque }));
        physics.softs.exchange.pushes = self.pushes.iter().map(push).collect();
        physics.reactions = self.forces.iter().filter_map(force).collect();
    }
}
