//! The forces and torques on what contact does not move, by the names of the scene's tables.

use std::collections::BTreeMap;

use phys_scene::Scene;
use phys_world::{BodyId, Motion, Position, Wrench, glam::DVec3};
use serde::{Deserialize, Serialize};

/// The means over the last step, for each such table, touched or not. A torque is about the
/// position of the table's first body.
pub(crate) fn of_last_step(scene: &Scene) -> BTreeMap<&str, Wrench> {
    let Scene { world, physics, .. } = scene;
    let immovable = scene.groups().iter().filter(|group| {
        world.get::<&Motion>(group.first).is_ok_and(|motion| *motion != Motion::Dynamic)
    });
    let mut loads: BTreeMap<_, _> =
        immovable.map(|group| (group.name.as_str(), Wrench::default())).collect();
    let position =
        |entity| world.get::<&Position>(entity).map_or(DVec3::ZERO, |position| position.0);
    for (entity, wrench) in physics.contact_forces() {
        if let Some(group) = world.get::<&BodyId>(entity).ok().and_then(|id| scene.group_of(*id)) {
            let lever = position(entity) - position(group.first);
            *loads.entry(&group.name).or_default() +=
                Wrench { torque: wrench.torque + lever.cross(wrench.force), ..wrench };
        }
    }
    loads
}

/// The impulses since the last row of `forces.csv`. Checkpoints hold it by these names.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Impulses {
    duration: f64,
    /// Linear and angular.
    sums: BTreeMap<String, [DVec3; 2]>,
}

impl Impulses {
    /// Adds the step just taken, which lasted `dt`.
    pub(super) fn add(&mut self, scene: &Scene, dt: f64) {
        self.duration += dt;
        for (name, Wrench { force, torque }) in of_last_step(scene) {
            let [linear, angular] = self.sums.entry(name.to_owned()).or_default();
            (*linear, *angular) = (*linear + force * dt, *angular + torque * dt);
        }
    }

    /// Each name with its mean force and torque.
    pub(super) fn means(&self) -> impl Iterator<Item = (&str, [DVec3; 2])> {
        self.sums.iter().map(|(name, sums)| (name.as_str(), sums.map(|sum| sum / self.duration)))
    }
}
