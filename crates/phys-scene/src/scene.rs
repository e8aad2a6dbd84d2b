//! A scene that is ready to run.

use std::{
    collections::HashMap,
    ops::{Range, RangeInclusive},
};

use phys_core::{check, tolerance};
use phys_world::{
    BodyId, Emission, EmitterId, Physics, Removal, SoftId, StepError, StepReport,
    glam::DVec3,
    hecs::{Entity, World},
};

use crate::View;

/// A name is part of file names, which are limited too.
pub(crate) const LONGEST_NAME: usize = 128;

/// With so few characters, a name is safe in a path and in any markup.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty()
        || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
    {
        return Err("a name is made of the letters a to z and A to Z, digits, _ and -".to_owned());
    }
    if name.len() > LONGEST_NAME {
        return Err(format!("the name is longer than the limit of {LONGEST_NAME} characters"));
    }
    Ok(())
}

/// A world, its engine, and how long to run them.
#[non_exhaustive]
pub struct Scene {
    /// The bodies and springs.
    pub world: World,
    /// The engine, with the scene's settings and materials.
    pub physics: Physics,
    /// The length of a step, in seconds.
    pub dt: f64,
    /// The length of the run, in seconds.
    pub duration: f64,
    /// How pictures and the viewer show it.
    pub view: View,
    /// The step and the time that steps of `dt` count from. They are zero unless `dt` has changed.
    pub(crate) origin: (u64, f64),
    pub(crate) groups: Vec<Group>,
    pub(crate) softs: Vec<(String, Entity)>,
    /// Their names, in the engine's order.
    pub(crate) emitters: Vec<String>,
    pub(crate) sinks: Vec<String>,
    /// For each import, the keys that all its rows override. A checkpoint does not keep them.
    pub(crate) overridden: HashMap<String, Vec<&'static str>>,
    /// Warnings that came up while it was built. A checkpoint does not keep them either.
    pub(crate) remarks: Vec<String>,
    /// In order of id.
    pub(crate) material_names: Vec<String>,
    pub(crate) estimated_memory: Option<RangeInclusive<f64>>,
}

/// The bodies that one table made: a body, a lattice, an import, a plane, a container or a mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// The table's name.
    pub name: String,
    /// The ids of its bodies.
    pub ids: Range<u64>,
    /// The entity of the first.
    pub first: Entity,
}

impl Scene {
    /// The tables that made bodies, in order of id.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The name and the entity of each rope, cloth, jelly and head of hair, in order of id.
    pub fn softs(&self) -> impl ExactSizeIterator<Item = (&str, Entity)> {
        self.softs.iter().map(|(name, entity)| (name.as_str(), *entity))
    }

    /// The name of each emitter, and what it has done.
    pub fn emitters(&self) -> impl Iterator<Item = (&str, Emission)> {
        self.emitters.iter().map(String::as_str).zip(self.physics.emitters())
    }

    /// The name of each sink, and what it has removed.
    pub fn sinks(&self) -> impl Iterator<Item = (&str, Removal)> {
        self.sinks.iter().map(String::as_str).zip(self.physics.sinks())
    }

    /// The names of the [groups](Self::groups), and then of the emitters. Exported frames give each
    /// body its place in this list.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(|group| &group.name).chain(&self.emitters).map(String::as_str)
    }

    /// The name of the group or the emitter that made a body. For an emitter's, it searches the world.
    pub fn name_of(&self, id: BodyId) -> Option<&str> {
        let origin = || {
            self.world
                .query::<(&BodyId, &EmitterId)>()
                .iter()
                .find(|body| *body.0 == id)
                .map(|body| *body.1)
        };
        self.name_at(self.name_index(id, self.group_of(id).map_or_else(origin, |_| None)))
    }

    /// The name of the table that made a body, a wall, a deformable or a head of hair.
    pub fn table_of(&self, entity: Entity) -> Option<&str> {
        let mut query =
            self.world.query_one::<(Option<&BodyId>, Option<&EmitterId>, Option<&SoftId>)>(entity);
        match query.get().ok()? {
            (Some(&id), origin, _) => self.name_at(self.name_index(id, origin.copied())),
            (None, _, id) => self.softs.get(id?.get() as usize).map(|soft| soft.0.as_str()),
        }
    }

    /// The name at this place in [`Self::names`].
    #[doc(hidden)]
    pub fn name_at(&self, place: usize) -> Option<&str> {
        match place.checked_sub(self.groups.len()) {
            Some(emitter) => self.emitters.get(emitter).map(String::as_str),
            None => Some(&self.groups[place].name),
        }
    }

    /// About how many bytes its run will take, if it was built from its source. The upper end is for
    /// bodies that all touch, and that no sink takes.
    pub fn estimated_memory(&self) -> Option<RangeInclusive<f64>> {
        self.estimated_memory.clone()
    }

    /// The table that made a body, unless an emitter did.
    pub fn group_of(&self, id: BodyId) -> Option<&Group> {
        self.groups.get(self.name_index(id, None))
    }

    /// A body's place in [`Self::names`]. It is past the last if no table made it.
    #[doc(hidden)]
    pub fn name_index(&self, id: BodyId, origin: Option<EmitterId>) -> usize {
        match (self.groups.partition_point(|group| group.ids.end <= id.get()), origin) {
            (group, None) if group < self.groups.len() => group,
            _ => {
                self.groups.len()
                    + origin.map_or(self.emitters.len(), |origin| origin.get() as usize)
            }
        }
    }

    /// The unit vector that is up in pictures: the view's, or else against gravity, or else +y.
    pub fn up(&self) -> DVec3 {
        let up = self.view.up.unwrap_or(DVec3::ZERO - self.physics.settings.gravity);
        check::direction("up", up).unwrap_or(DVec3::Y)
    }

    /// The name of the contact model, as a scene file spells it.
    pub fn model(&self) -> &'static str {
        crate::keys::name_of_model(self.physics.settings.contact)
    }

    /// Takes the next step. The run's last is shortened to end on time.
    pub fn step(&mut self) -> Result<StepReport, StepError> {
        let (step, dt) = (self.physics.steps(), self.dt);
        let left = self.duration - self.whole_steps_to(step);
        // A last step that is short only by rounding stays whole, so that a longer run repeats it.
        let is_short = self.step_count().checked_sub(step) == Some(1)
            && left < dt * (1.0 - tolerance::TOUCHING);
        self.physics.step(&mut self.world, if is_short { left } else { dt })
    }

    /// Whether the run has reached its `duration`.
    pub fn is_finished(&self) -> bool {
        self.physics.steps() >= self.step_count()
    }

    /// How many steps the whole run has.
    pub fn step_count(&self) -> u64 {
        let steps = (self.duration - self.origin.1) / self.dt;
        let whole = (steps - tolerance::WHOLE_STEPS.max(steps * 4.0 * f64::EPSILON)).ceil();
        self.origin.0.saturating_add(whole as u64)
    }

    /// The time now. Unlike the engine's sum of steps, it is `duration` exactly at the end.
    pub fn time(&self) -> f64 {
        let steps = self.physics.steps();
        if steps == self.step_count() { self.duration } else { self.whole_steps_to(steps) }
    }

    /// The time after so many steps, if none is shortened.
    pub(crate) fn whole_steps_to(&self, steps: u64) -> f64 {
        self.origin.1 + steps.saturating_sub(self.origin.0) as f64 * self.dt
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Scene")
            .field("dt", &self.dt)
            .field("duration", &self.duration)
            .finish_non_exhaustive()
    }
}
