//! The sections that make a world a scene: its text, its timing and its names.

use std::{collections::HashMap, error::Error, ops::Range};

use phys_core::check;
use phys_world::{
    BodyId, Physics, SoftId,
    hecs::{Entity, World},
    stored::{SectionError, Sections, Tag},
};
use serde::{Deserialize, Serialize};

use crate::{Group, Scene, Source, View, build::MAX_STEPS, scene::check_name};

const SOURCE: Tag = Tag::state("source");
const NOTES: Tag = Tag::state("notes");
const TIMING: Tag = Tag::state("timing");
const GROUPS: Tag = Tag::state("groups");
const SOFT_NAMES: Tag = Tag::state("soft_names");
const EMITTER_NAMES: Tag = Tag::state("emitter_names");
const SINK_NAMES: Tag = Tag::state("sink_names");

pub(super) struct StoredScene {
    /// As [`Source::resolved`] gives it. Its files are never read again.
    pub(super) text: String,
    pub(super) notes: String,
    timing: Timing,
    /// Each name, and the ids of its bodies.
    groups: Vec<(String, Range<u64>)>,
    /// Each name, and its id unless it has been despawned.
    softs: Vec<(String, Option<u64>)>,
    emitters: Vec<String>,
    sinks: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Timing {
    dt: f64,
    duration: f64,
    /// The step that steps of `dt` count from.
    origin_step: u64,
    origin_time: f64,
}

impl StoredScene {
    pub(super) fn of(scene: &Scene, source: &Source, notes: &str) -> Self {
        let id = |entity| scene.world.get::<&SoftId>(entity).ok().map(|id| id.get());
        let group = |group: &Group| (group.name.clone(), group.ids.clone());
        let (origin_step, origin_time) = scene.origin;
        Self {
            text: source.resolved(),
            notes: notes.to_owned(),
            timing: Timing { dt: scene.dt, duration: scene.duration, origin_step, origin_time },
            groups: scene.groups.iter().map(group).collect(),
            softs: scene.softs().map(|(name, entity)| (name.to_owned(), id(entity))).collect(),
            emitters: scene.emitters.clone(),
            sinks: scene.sinks.clone(),
        }
    }

    pub(super) fn put(self, sections: &mut Sections) -> Result<(), SectionError> {
        sections.put(SOURCE, &self.text)?;
        sections.put(NOTES, &self.notes)?;
        sections.put(TIMING, &self.timing)?;
        sections.put_list(GROUPS, self.groups)?;
        sections.put_list(SOFT_NAMES, self.softs)?;
        sections.put_list(EMITTER_NAMES, self.emitters)?;
        sections.put_list(SINK_NAMES, self.sinks)
    }

    pub(super) fn take(sections: &mut Sections) -> Self {
        Self {
            text: sections.take_or_default(SOURCE),
            notes: sections.take_or_default(NOTES),
            timing: sections.take_or_default(TIMING),
            groups: sections.take_or_default(GROUPS),
            softs: sections.take_or_default(SOFT_NAMES),
            emitters: sections.take_or_default(EMITTER_NAMES),
            sinks: sections.take_or_default(SINK_NAMES),
        }
    }

    pub(super) fn build(
        &self,
        world: World,
        physics: Physics,
        view: View,
    ) -> Result<Scene, Box<dyn Error>> {
        let Timing { dt, duration, origin_step, origin_time } = self.timing;
        check::within("dt", dt, check::DURATION)?;
        check::non_negative("time", origin_time)?;
        check::within("the steps left", (duration - origin_time) / dt, 0.0..=MAX_STEPS)?;
        self.names().try_for_each(|name| check_name(name))?;
        Ok(Scene {
            groups: self.groups_in(&world),
            softs: self.softs_in(&world),
            world,
            physics,
            dt,
            duration,
            view,
            origin: (origin_step, origin_time),
            emitters: self.emitters.clone(),
            sinks: self.sinks.clone(),
            overridden: HashMap::new(),
            remarks: Vec::new(),
            material_names: Vec::new(),
            estimated_memory: None,
        })
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        let groups = self.groups.iter().map(|(name, _)| name);
        let softs = self.softs.iter().map(|(name, _)| name);
        groups.chain(softs).chain(&self.emitters).chain(&self.sinks)
    }

    fn groups_in(&self, world: &World) -> Vec<Group> {
        let mut firsts: HashMap<_, _> =
            self.groups.iter().map(|(_, ids)| (ids.start, Entity::DANGLING)).collect();
        for (entity, id) in world.query::<(Entity, &BodyId)>().iter() {
            firsts.entry(id.get()).and_modify(|first| *first = entity);
        }
        let groups = self.groups.iter().cloned();
        groups.map(|(name, ids)| Group { name, first: firsts[&ids.start], ids }).collect()
    }

    fn softs_in(&self, world: &World) -> Vec<(String, Entity)> {
        let mut query = world.query::<(&SoftId, Entity)>();
        let by_id: HashMap<_, _> = query.iter().map(|(id, entity)| (id.get(), entity)).collect();
        let entity = |id: Option<u64>| by_id.get(&id?).copied();
        let softs = self.softs.iter().cloned();
        softs.map(|(name, id)| (name, entity(id).unwrap_or(Entity::DANGLING))).collect()
    }
}
