//! The engine's handle: its settings, and what it keeps from one step to the next.

use std::fmt;

use hecs::{Entity, World};
use phys_comm::Communicator;
use phys_contact::{Materials, Scenery};
use phys_springs::SoftSolver;

use crate::{
    BodyBuilder, BodyId, Force, Impact, Settings, SpawnError, Wrench,
    flow::Flow,
    solvers::Solvers,
    sources::AnyForce,
    step::Deforming,
    sync::{Components, Mirror, Rods, Springs},
};

/// Steps the bodies, springs, rods and deformables of one [`World`].
///
/// The world holds the state. This holds the settings, the emitters and sinks, and the loads on resting contacts.
/// Work runs in the caller's rayon pool, and gives the same bits on any number of threads.
#[derive(Default)]
pub struct Physics {
    /// Gravity, drag, the integrator and the like.
    pub settings: Settings,
    pub(crate) scenery: Scenery,
    pub(crate) forces: Vec<Box<dyn AnyForce>>,
    pub(crate) clock: Clock,
    pub(crate) next_id: u32,
    pub(crate) mirror: Mirror,
    pub(crate) springs: Springs,
    pub(crate) rods: Rods,
    pub(crate) softs: Softs,
    /// Empty between steps.
    pub(crate) deforming: Vec<Deforming>,
    pub(crate) solvers: Solvers,
    pub(crate) flow: Flow,
    pub(crate) ranks: Ranks,
    /// What the last step did to each body that does not give way.
    pub(crate) reactions: Vec<(Entity, Wrench)>,
    /// Room for their parts: an id, a rank in the sum, an entity and a load.
    pub(crate) reaction_parts: Vec<(BodyId, usize, Entity, Wrench)>,
    /// Those of the last step, in the order that they were resolved.
    pub(crate) impacts: Vec<Option<Impact>>,
}

#[derive(Debug, Default)]
pub(crate) struct Ranks {
    pub(crate) comm: Communicator,
    /// The count of searches at the last partition. `None` if bodies have been emitted since.
    pub(crate) partitioned: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Softs {
    pub(crate) next_id: u32,
    pub(crate) solver: SoftSolver,
    /// By handle: whether a dynamic body carries pins or hair. Empty if none does.
    pub(crate) carriers: Vec<bool>,
    /// The mean force of the last step on each body that does not give way.
    pub(crate) forces: Vec<(Entity, Wrench)>,
}

/// A sum of steps that carries its rounding error along, so that time does not drift.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    pub(crate) time: f64,
    pub(crate) excess: f64,
    pub(crate) steps: u64,
}

impl Clock {
    #[must_use]
    pub(crate) fn after(&self, dt: f64) -> Self {
        let step = dt - self.excess;
        let time = self.time + step;
        Self { time, excess: (time - self.time) - step, steps: self.steps.saturating_add(1) }
    }
}

impl Physics {
    /// An engine at time zero, with the default material only.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The sum of the steps taken, in seconds.
    pub fn time(&self) -> f64 {
        self.clock.time
    }

    /// How many steps have been taken.
    pub fn steps(&self) -> u64 {
        self.clock.steps
    }

    /// The materials that bodies name.
    pub fn materials(&self) -> &Materials {
        &self.scenery.materials
    }

    /// The materials, to add to or replace.
    pub fn materials_mut(&mut self) -> &mut Materials {
        &mut self.scenery.materials
    }

    /// Adds a force to every later step.
    pub fn add_force(&mut self, force: impl Force + 'static) {
        self.forces.push(Box::new(force));
    }

    /// Makes a body as a new entity. Remove it with [`World::despawn`].
    pub fn spawn(&mut self, world: &mut World, body: BodyBuilder) -> Result<Entity, SpawnError> {
        let entity = world.spawn(self.build(body)?);
        self.mirror.introduce(entity);
        Ok(entity)
    }

    /// Makes an entity of your own a body. Its other components stay.
    pub fn attach(
        &mut self,
        world: &mut World,
        entity: Entity,
        body: BodyBuilder,
    ) -> Result<(), SpawnError> {
        if !world.contains(entity) {
            return Err(SpawnError::NoSuchEntity(entity));
        }
        world.insert(entity, self.build(body)?).map_err(|_| SpawnError::NoSuchEntity(entity))
    }

    fn build(&mut self, body: BodyBuilder) -> Result<Components, SpawnError> {
        let components = body.build(BodyId(self.next_id), self.materials())?;
        self.skip_id()?;
        Ok(components)
    }
}

impl fmt::Debug for Physics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Physics")
            .field("settings", &self.settings)
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn ids_run_out_by_name() {
        let (mut world, mut physics) =
            (World::new(), Physics { next_id: u32::MAX - 1, ..Physics::default() });
        let mut spawn = || physics.spawn(&mut world, BodyBuilder::new(Shape::sphere(1.0).unwrap()));
        assert!(spawn().is_ok());
        assert!(spawn().unwrap_err().to_string().contains("limit of 4294967295 bodies"));
    }
}
