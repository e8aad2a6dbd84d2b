//! The engine's handle: its settings, and what it keeps from one step to the next.

use std::{fmt, sync::Arc};

use glam::DVec3;
use hecs::{Entity, World};
use phys_contact::{Collider, GrainSolver, Materials, Reaction, Scenery, Solver};

use crate::{
    BodyBuilder, BodyId, Force, Impact, Settings, SpawnError, Wrench,
    builder::Components,
    flow::Flow,
    motion::Coupled,
    ranks::Ranks,
    soft::Softs,
    storage::{Rods, Roster, Springs},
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
    pub(crate) forces: Vec<Box<dyn Force>>,
    pub(crate) clock: Clock,
    pub(crate) next_id: u32,
    /// The bodies as last loaded, and as the solver last saw them.
    pub(crate) roster: Arc<Roster>,
    pub(crate) solved: Arc<Roster>,
    pub(crate) springs: Springs,
    pub(crate) rods: Rods,
    pub(crate) softs: Softs,
    pub(crate) solver: Solver,
    pub(crate) grains: GrainSolver,
    pub(crate) flow: Flow,
    pub(crate) ranks: Ranks,
    /// What the last step did to each body that does not give way.
    pub(crate) reactions: Vec<(Entity, Wrench)>,
    /// Room for their parts: an id, a force and a torque.
    pub(crate) reaction_parts: Vec<(u32, DVec3, DVec3)>,
    pub(crate) coupled: Coupled,
    /// When the last step began, if it finished and used the solver of impulses.
    pub(crate) contact_since: Option<f64>,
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
        Ok(world.spawn(self.build(body)?))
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

    /// The impacts of the last step, in order of time. The Hertz and Hooke models have none.
    pub fn impacts(&self) -> Vec<Impact> {
        let Some(start) = self.contact_since else { return Vec::new() };
        let describe = |impact: phys_contact::Impact| {
            let (other, body) = (
                self.solved.member(impact.other)?,
                self.solved.member(Collider::Body(impact.body))?,
            );
            let (mut members, mut parts, mut normal) =
                ([other, body], [impact.part, 0], impact.normal);
            if body.id < other.id {
                (members, parts, normal) = ([body, other], [0, impact.part], -normal);
            }
            let (ids, entities) =
                (members.map(|member| member.id), members.map(|member| member.entity));
            Some(Impact {
                time: start + impact.time,
                ids,
                entities,
                parts,
                point: impact.point,
                normal,
                impulse: impact.impulse,
            })
        };
        self.solver.impacts().into_iter().filter_map(describe).collect()
    }

    /// The mean contact force over the last step on each fixed or kinematic body that had any, and
    /// its torque about the body's [`Position`](crate::Position).
    pub fn contact_forces(&self) -> impl Iterator<Item = (Entity, Wrench)> {
        self.reactions.iter().copied()
    }

    /// Sums what the solvers, the deformables and the other ranks have found in this step.
    pub(crate) fn collect_reactions(&mut self, world: &World) {
        let found = self
            .contact_since
            .into_iter()
            .flat_map(|_| self.solver.reactions())
            .chain(self.grains.reactions());
        let found = found.filter_map(|Reaction { on, force, torque, .. }| {
            Some((self.solved.member(on)?.id.0, force, torque))
        });
        let of_softs =
            self.softs.exchange.forces.iter().filter_map(|&(entity, Wrench { force, torque })| {
                Some((world.get::<&BodyId>(entity).ok()?.0, force, torque))
            });
        let all = &mut self.reaction_parts;
        all.clear();
        all.extend(found.chain(of_softs));
        if !self.ranks.comm.is_alone() {
            *all = self.ranks.comm.all_gather(std::mem::take(all)).concat();
        }
        all.sort_unstable_by_key(|reaction| reaction.0);
        let sum = |parts: &[(u32, DVec3, DVec3)]| {
            let mut sum = Wrench::default();
            parts.iter().for_each(|&(_, force, torque)| sum += Wrench { force, torque });
            Some((self.roster.entity_of(BodyId(parts[0].0))?, sum))
        };
        self.reactions.extend(all.chunk_by(|a, b| a.0 == b.0).filter_map(sum));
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
