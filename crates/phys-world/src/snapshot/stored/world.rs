//! The sections of a world's state: one for each component or kind of thing.

use std::collections::HashMap;

use glam::DVec3;
use hecs::{Entity, World};
use phys_core::{InvalidValue, check};
use phys_springs::stored::StoredHairExtras;
use serde::{Deserialize, Serialize};

use super::{
    bodies::{StoredBodies, StoredKeyframes},
    flow::{StoredActive, StoredFlow},
    keys::{Key, Keys, components},
    links::StoredLink,
    point_caches::StoredPointCache,
    rules::{StoredMaterials, StoredSettings},
    sections::{SectionError, Sections, Tag},
    shapes::{self, Catalogue, StoredSolid},
    softs::StoredSoft,
};
use crate::{
    EmitterId, Physics, Shape, Wrench,
    physics::Clock,
    snapshot::{Snapshot, past::SolverPast},
};

const SETTINGS: Tag = Tag::state("settings");
const MATERIALS: Tag = Tag::state("materials");
const CLOCK: Tag = Tag::state("clock");
const NEXT_IDS: Tag = Tag::state("next_ids");
const MESHES: Tag = Tag::state("meshes");
const SHAPES: Tag = Tag::state("shapes");
const BODIES: Tag = Tag::state("bodies");
const ROUTES: Tag = Tag::state("routes");
const KEYFRAMES: Tag = Tag::state("keyframes");
const POINT_CACHES: Tag = Tag::state("point_caches");
const WRENCHES: Tag = Tag::state("wrenches");
const SPRINGS: Tag = Tag::state("springs");
const RODS: Tag = Tag::state("rods");
const SOFTS: Tag = Tag::state("softs");
const HAIR_EXTRAS: Tag = Tag::state("hair_extras");
const FIRMNESSES: Tag = Tag::state("firmnesses");
const INTERVALS: Tag = Tag::state("intervals");
const ORIGINS: Tag = Tag::state("origins");
const EMITTERS: Tag = Tag::state("emitters");
const SINKS: Tag = Tag::state("sinks");

/// All of a [`Snapshot`] that every later release can read.
pub(super) struct StoredWorld {
    settings: StoredSettings,
    materials: StoredMaterials,
    clock: StoredClock,
    /// Of the next body, and the next deformable.
    next_ids: [u32; 2],
    /// Those of bodies and emitters that a body's own record cannot hold.
    shapes: Vec<StoredSolid<usize>>,
    bodies: StoredBodies,
    keyframes: StoredKeyframes,
    point_caches: Vec<(Key, StoredPointCache)>,
    wrenches: Vec<(Key, StoredWrench)>,
    /// With a stiffness, a damping and a rest length.
    springs: Vec<StoredLink<[f64; 3]>>,
    /// With a length.
    rods: Vec<StoredLink<f64>>,
    softs: Vec<StoredSoft>,
    hair_extras: Vec<(Key, StoredHairExtras)>,
    firmnesses: Vec<(Key, f64)>,
    intervals: Vec<(Key, StoredActive)>,
    /// The emitter of each body that has one.
    origins: Vec<(Key, u32)>,
    flow: StoredFlow,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredClock {
    time: f64,
    /// The rounding error of `time`.
    excess: f64,
    steps: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredWrench {
    force: DVec3,
    torque: DVec3,
}

impl StoredWorld {
    /// Splits a snapshot into its state and its caches.
    pub(super) fn of(mut snapshot: Snapshot) -> (Self, SolverPast) {
        snapshot.softs.sort_by_key(|(_, soft)| soft.id.0);
        let keys = &Keys::new(snapshot.entities());
        let Clock { time, excess, steps } = snapshot.clock;
        let wrench = |&Wrench { force, torque }: &Wrench| StoredWrench { force, torque };
        let mut catalogue = Catalogue::default();
        let stored = Self {
            settings: StoredSettings::of(&snapshot.settings),
            materials: StoredMaterials::of(&snapshot.materials),
            clock: StoredClock { time, excess, steps },
            next_ids: snapshot.next_ids,
            bodies: StoredBodies::of(&snapshot.bodies, keys, &mut catalogue),
            keyframes: StoredKeyframes::of(&snapshot.keyframes, keys),
            point_caches: keys.column(&snapshot.point_caches, StoredPointCache::of),
            wrenches: keys.column(&snapshot.pushes, wrench),
            springs: snapshot.springs.iter().map(|row| StoredLink::of_spring(row, keys)).collect(),
            rods: snapshot.rods.iter().map(|row| StoredLink::of_rod(row, keys)).collect(),
            softs: snapshot.softs.iter().map(|row| StoredSoft::of(row, keys)).collect(),
            hair_extras: snapshot
                .softs
                .iter()
                .filter_map(|row| StoredSoft::hair_extras(row, keys))
                .collect(),
            firmnesses: snapshot
                .softs
                .iter()
                .filter_map(|row| StoredSoft::firmness(row, keys))
                .collect(),
            intervals: keys.column(&snapshot.intervals, |&active| active.into()),
            origins: keys.column(&snapshot.origins, |emitter| emitter.0),
            flow: StoredFlow::of(&snapshot.flow, &mut catalogue),
            shapes: catalogue.into_records(),
        };
        (stored, snapshot.past)
    }

    pub(super) fn put(self, sections: &mut Sections) -> Result<(), SectionError> {
        sections.put(SETTINGS, &self.settings)?;
        sections.put(MATERIALS, &self.materials)?;
        sections.put(CLOCK, &self.clock)?;
        sections.put(NEXT_IDS, &self.next_ids)?;
        sections.put_list(MESHES, self.bodies.meshes)?;
        sections.put_list(SHAPES, self.shapes)?;
        sections.put_list(BODIES, self.bodies.bodies)?;
        sections.put_list(ROUTES, self.keyframes.routes)?;
        sections.put_list(KEYFRAMES, self.keyframes.followers)?;
        sections.put_list(POINT_CACHES, self.point_caches)?;
        sections.put_list(WRENCHES, self.wrenches)?;
        sections.put_list(SPRINGS, self.springs)?;
        sections.put_list(RODS, self.rods)?;
        sections.put_list(SOFTS, self.softs)?;
        sections.put_list(HAIR_EXTRAS, self.hair_extras)?;
        sections.put_list(FIRMNESSES, self.firmnesses)?;
        sections.put_list(INTERVALS, self.intervals)?;
        sections.put_list(ORIGINS, self.origins)?;
        sections.put_list(EMITTERS, self.flow.emitters)?;
        sections.put_list(SINKS, self.flow.sinks)
    }

    pub(super) fn take(sections: &mut Sections) -> Self {
        let default_settings = || StoredSettings::of(&Default::default());
        let default_materials = || StoredMaterials::of(&Default::default());
        Self {
            settings: sections.take(SETTINGS).unwrap_or_else(default_settings),
            materials: sections.take(MATERIALS).unwrap_or_else(default_materials),
            clock: sections.take_or_default(CLOCK),
            next_ids: sections.take_or_default(NEXT_IDS),
            shapes: sections.take_or_default(SHAPES),
            bodies: StoredBodies {
                meshes: sections.take_or_default(MESHES),
                bodies: sections.take_or_default(BODIES),
            },
            keyframes: StoredKeyframes {
                routes: sections.take_or_default(ROUTES),
                followers: sections.take_or_default(KEYFRAMES),
            },
            point_caches: sections.take_or_default(POINT_CACHES),
            wrenches: sections.take_or_default(WRENCHES),
            springs: sections.take_or_default(SPRINGS),
            rods: sections.take_or_default(RODS),
            softs: sections.take_or_default(SOFTS),
            hair_extras: sections.take_or_default(HAIR_EXTRAS),
            firmnesses: sections.take_or_default(FIRMNESSES),
            intervals: sections.take_or_default(INTERVALS),
            origins: sections.take_or_default(ORIGINS),
            flow: StoredFlow {
                emitters: sections.take_or_default(EMITTERS),
                sinks: sections.take_or_default(SINKS),
            },
        }
    }

    /// A new world and its engine.
    pub(super) fn build(self, past: SolverPast) -> Result<(World, Physics), InvalidValue> {
        let snapshot = self.into_snapshot(past)?;
        let unfit = || InvalidValue::new("the solver's memory", "that of these bodies", "another");
        snapshot.past.rigid.is_sound().then_some(()).ok_or_else(unfit)?;
        let mut world = World::new();
        let mut homes = HashMap::new();
        for entity in snapshot.entities() {
            homes.entry(entity).or_insert_with(|| world.spawn(()));
        }
        let home = |entity| homes.get(&entity).copied().unwrap_or(Entity::DANGLING);
        let mut physics = Physics::default();
        physics.unpack(&mut world, snapshot, home);
        Ok((world, physics))
    }

    fn into_snapshot(self, past: SolverPast) -> Result<Snapshot, InvalidValue> {
        let time = check::non_negative("time", self.clock.time)?;
        let excess = check::within("the clock's error", self.clock.excess, -time..=time)?;
        let [next_body, next_soft] = self.next_ids;
        let materials = self.materials.build()?;
        let material_ids: Vec<_> = materials.iter().map(|(id, _)| id).collect();
        let soft = |soft: &StoredSoft| {
            soft.build(&material_ids, next_soft, &self.hair_extras, &self.firmnesses)
        };
        let wrench = |StoredWrench { force, torque }| Ok(Wrench { force, torque });
        let point_caches = components(self.point_caches, StoredPointCache::build)?;
        let solids = shapes::build(&self.shapes)?;
        let mut bodies = self.bodies.build(&solids, &materials, next_body)?;
        // A stored mesh comes back with its triangles in another order.
        for (entity, (_, _, _, _, _, _, shape, ..)) in &mut bodies {
            let cache = point_caches.iter().find(|row| row.0 == *entity);
            if let Some((_, cache)) = cache.filter(|_| shape.surface().is_some()) {
                *shape = Shape::cached(cache, time);
            }
        }
        Ok(Snapshot {
            settings: self.settings.build()?,
            clock: Clock { time, excess, steps: self.clock.steps },
            next_ids: self.next_ids,
            bodies,
            point_caches,
            softs: self.softs.iter().map(soft).collect::<Result<_, _>>()?,
            keyframes: self.keyframes.build()?,
            pushes: components(self.wrenches, wrench)?,
            springs: self.springs.iter().map(StoredLink::spring).collect::<Result<_, _>>()?,
            rods: self.rods.iter().map(StoredLink::rod).collect::<Result<_, _>>()?,
            intervals: components(self.intervals, StoredActive::build)?,
            origins: components(self.origins, |emitter| Ok(EmitterId(emitter)))?,
            flow: self.flow.build(&solids, &materials)?,
            materials,
            past,
        })
    }
}
