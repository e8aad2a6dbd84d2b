//! How much of the last step's work was for each body.

use hecs::{Entity, World};
use phys_contact::Party;

use crate::{Physics, demands::softs_in_order, solvers::Method};

/// One body's part in the work of a step. Each figure compares only with the same one of other bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// In moving it, and in keeping track of it.
    pub motion: f32,
    /// In its contacts. Each counts half for either side.
    pub contacts: f32,
    /// In its impacts, likewise.
    pub impacts: f32,
}

/// What each entity cost in a step. Internal: no stable API.
#[derive(Debug, Default)]
pub struct Workload {
    /// The number of a group that ran apart from the rest, an entity, and its part in that group.
    /// A wall may have a part in several.
    pub parts: Vec<(Option<usize>, Entity, Part)>,
    /// The deformables and the hair, as spans number them.
    pub softs: Vec<Entity>,
}

impl Physics {
    /// The work of the last step. Call it before the world changes.
    #[doc(hidden)]
    pub fn workload(&self, world: &World) -> Workload {
        let (mirror, method) = (&self.mirror, self.method());
        let (mut parts, mut places) = (Vec::new(), vec![usize::MAX; mirror.entities.len()]);
        mirror.store.for_each_cost(|handle, motion| {
            places[handle as usize] = parts.len();
            let entity = mirror.entities[handle as usize];
            parts.push((self.group_of(entity), entity, Part { motion, ..Part::default() }));
        });

        let mut walls = std::collections::BTreeMap::<_, Part>::new();
        let mut share = |sides: [Option<Entity>; 2], add: &dyn Fn(&mut Part)| {
            let own = sides.map(|side| {
                places.get(side?.id() as usize).filter(|&&place| place < parts.len()).copied()
            });
            let group = own.iter().flatten().find_map(|&place| parts[place].0);
            for (side, place) in sides.into_iter().zip(own) {
                match (place.filter(|&place| parts[place].0 == group), side) {
                    (Some(place), _) => add(&mut parts[place].2),
                    (None, Some(wall)) => add(walls.entry((group, wall)).or_default()),
                    (None, None) => {}
                }
            }
        };
        let entity = |party| match party {
            Party::Body(handle) => mirror.entities.get(handle as usize).copied(),
            Party::Obstacle(id) => {
                let place = mirror.obstacles.binary_search_by_key(&id, |member| member.id.0);
                place.ok().map(|place| mirror.obstacles[place].entity)
            }
        };
        let mut add_contact = |sides: [Party; 2], cost: f32| {
            share(sides.map(entity), &|part| part.contacts += cost);
        };
        match method {
            Method::Rigid => self.solvers.rigid.for_each_contact(&mirror.store, add_contact),
            Method::Grains => self.solvers.grains.for_each_cost(&mirror.store, |handle, cost| {
                add_contact([Party::Body(handle); 2], cost);
            }),
            Method::Free => {}
        }
        for impact in self.impacts.iter().flatten() {
            share(impact.entities.map(Some), &|part| part.impacts += 1.0);
        }
        parts.extend(walls.into_iter().map(|((group, wall), part)| (group, wall, part)));
        Workload { parts, softs: softs_in_order(world) }
    }

    /// The number of the group that ran a body apart from the rest in the last step, if one did.
    #[doc(hidden)]
    pub fn group_of(&self, body: Entity) -> Option<usize> {
        self.solvers.rigid.group_of(&self.mirror.store, body.id())
    }
}
