//! A world as checkpoints hold it.
//!
//! The records' fields, in their order, are version 1 of the format. Files outlive releases, so a
//! change needs a new version and a migration.

mod bodies;
mod flow;
mod links;
mod rules;
mod softs;

use std::collections::HashMap;

use glam::DVec3;
use hecs::{Entity, World};
use phys_core::{InvalidValue, check};
use serde::{Deserialize, Serialize};

use self::{
    bodies::{StoredBodies, StoredKeyframes},
    flow::{StoredActive, StoredFlow},
    links::StoredLink,
    rules::{StoredMaterials, StoredSettings},
    softs::StoredSoft,
};
use super::{Snapshot, SolverPast};
use crate::{Active, EmitterId, Physics, Wrench, physics::Clock};

/// Tells entities apart within one file, and means nothing else.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Key(u64);

impl From<Entity> for Key {
    fn from(entity: Entity) -> Self {
        Self(entity.to_bits().get())
    }
}

impl From<Key> for Entity {
    fn from(key: Key) -> Self {
        Self::from_bits(key.0).unwrap_or(Self::DANGLING)
    }
}

/// All of a [`Snapshot`] that every later release can read.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredWorld {
    settings: StoredSettings,
    materials: StoredMaterials,
    /// The time, its rounding error, and the number of steps.
    clock: (f64, f64, u64),
    next_ids: [u32; 2],
    bodies: StoredBodies,
    keyframes: StoredKeyframes,
    /// A force and a torque.
    pushes: Vec<(Key, DVec3, DVec3)>,
    /// With a stiffness, a damping and a rest length.
    springs: Vec<StoredLink<[f64; 3]>>,
    /// With a length.
    rods: Vec<StoredLink<f64>>,
    softs: Vec<StoredSoft>,
    intervals: Vec<(Key, StoredActive)>,
    /// The emitter of each body that has one.
    origins: Vec<(Key, u32)>,
    flow: StoredFlow,
}

impl StoredWorld {
    /// Splits a snapshot into its two parts.
    pub fn of(snapshot: Snapshot) -> (Self, SolverPast) {
        let Snapshot { clock: Clock { time, excess, steps }, next_ids, .. } = snapshot;
        let push = |&(entity, push): &(Entity, Wrench)| (entity.into(), push.force, push.torque);
        let stored = Self {
            settings: StoredSettings::of(&snapshot.settings),
            materials: StoredMaterials::of(&snapshot.materials),
            clock: (time, excess, steps),
            next_ids,
            bodies: StoredBodies::of(&snapshot.bodies),
            keyframes: StoredKeyframes::of(&snapshot.keyframes),
            pushes: snapshot.pushes.iter().map(push).collect(),
            springs: snapshot.springs.iter().map(StoredLink::of_spring).collect(),
            rods: snapshot.rods.iter().map(StoredLink::of_rod).collect(),
            softs: snapshot.softs.iter().map(StoredSoft::of).collect(),
            intervals: snapshot
                .intervals
                .iter()
                .map(|&(entity, active): &(_, Active)| (entity.into(), active.into()))
                .collect(),
            origins: snapshot.origins.iter().map(|&(entity, id)| (entity.into(), id.0)).collect(),
            flow: StoredFlow::of(&snapshot.flow),
        };
        (stored, snapshot.past)
    }

    /// A new world and its engine.
    pub fn build(self, past: SolverPast) -> Result<(World, Physics), InvalidValue> {
        let ((time, excess, steps), next_ids) = (self.clock, self.next_ids);
        let (time, materials) = (check::non_negative("time", time)?, self.materials.build()?);
        let excess = check::within("the clock's error", excess, -time..=time)?;
        let ids: Vec<_> = materials.iter().map(|(id, _)| id).collect();
        let push = |&(key, force, torque): &(Key, _, _)| (key.into(), Wrench { force, torque });
        let unfit = || InvalidValue::new("the solver's memory", "that of these bodies", "another");
        let settings = self.settings.build()?;
        let solver = past.solver(settings.periodic).ok_or_else(unfit)?;
        let interval = |&(key, active): &(Key, StoredActive)| Ok((key.into(), active.build()?));
        let snapshot = Snapshot {
            settings,
            clock: Clock { time, excess, steps },
            next_ids,
            bodies: self.bodies.build(&materials, next_ids[0])?,
            softs: self
                .softs
                .iter()
                .map(|soft| soft.build(&ids, next_ids[1]))
                .collect::<Result<_, _>>()?,
            keyframes: self.keyframes.build()?,
            pushes: self.pushes.iter().map(push).collect(),
            springs: self.springs.iter().map(StoredLink::spring).collect::<Result<_, _>>()?,
            rods: self.rods.iter().map(StoredLink::rod).collect::<Result<_, _>>()?,
            intervals: self.intervals.iter().map(interval).collect::<Result<_, InvalidValue>>()?,
            origins: self.origins.iter().map(|&(key, id)| (key.into(), EmitterId(id))).collect(),
            flow: self.flow.build(&materials)?,
            materials,
            past,
        };
        let (mut world, mut physics, mut homes) =
            (World::new(), Physics::default(), HashMap::new());
        for entity in snapshot.entities() {
            homes.entry(entity).or_insert_with(|| world.spawn(()));
        }
        physics.unpack(&mut world, snapshot, solver, |entity| {
            homes.get(&entity).copied().unwrap_or(Entity::DANGLING)
        });
        Ok((world, physics))
    }
}

/// The item of a list that a record refers to.
fn listed<T: Clone>(name: &'static str, list: &[T], place: usize) -> Result<T, InvalidValue> {
    list.get(place)
        .cloned()
        .ok_or_else(|| InvalidValue::new(name, format!("below {}", list.len()), place))
}
