//! A scene that is ready to run.

use std::ops::Range;

use phys_core::tolerance;
use phys_world::{
    BodyId, Physics,
    hecs::{Entity, World},
};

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
    pub(crate) groups: Vec<Group>,
    pub(crate) softs: Vec<(String, Entity)>,
}

/// The bodies that one table made: a body, a lattice, a plane, a container or a mesh.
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

    /// The table that made a body.
    pub fn group_of(&self, id: BodyId) -> Option<&Group> {
        self.groups.get(self.groups.partition_point(|group| group.ids.end <= id.get()))
    }

    /// How many steps the run has.
    pub fn step_count(&self) -> u64 {
        let steps = self.duration / self.dt;
        (steps - tolerance::WHOLE_STEPS.max(steps * 4.0 * f64::EPSILON)).ceil() as u64
    }

    /// The length of a step, counted from 0. The last is shortened to end the run on time.
    pub fn step_length(&self, step: u64) -> f64 {
        let left = self.duration - step as f64 * self.dt;
        // A last step that is short only by rounding stays whole, so that a longer run repeats it.
        let is_short =
            step + 1 == self.step_count() && left < self.dt * (1.0 - tolerance::TOUCHING);
        if is_short { left } else { self.dt }
    }

    /// The time after so many steps.
    pub fn time_after(&self, steps: u64) -> f64 {
        if steps >= self.step_count() { self.duration } else { steps as f64 * self.dt }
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
