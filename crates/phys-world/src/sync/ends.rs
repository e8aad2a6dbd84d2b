//! The entities at the ends of springs or rods.

use glam::DVec3;
use hecs::{Entity, World};
use phys_tasks::prelude::*;

use super::{mirror::Mirror, tables::CHUNK};

#[derive(Debug, Default)]
pub(super) struct Ends {
    /// Each that is alive, with its id if it is a body of the store.
    entities: Vec<(Entity, Option<u32>)>,
    /// The mirror's census when they were last looked at.
    census: u64,
    /// By handle: whether a link holds the body off its centre. Empty if none does.
    pub(super) turned: Vec<bool>,
    /// By handle: the body's centre of mass, in its own frame. Empty if all are at their origins.
    centres: Vec<DVec3>,
}

impl Ends {
    /// `ends` gives the entity and the anchor of each end.
    pub(super) fn of(
        ends: impl Iterator<Item = (Entity, DVec3)>,
        world: &World,
        mirror: &Mirror,
    ) -> Self {
        let (mut by_handle, mut turned) = (Vec::new(), Vec::new());
        for (entity, anchor) in ends.filter(|end| world.contains(end.0)) {
            let handle = entity.id() as usize;
            by_handle.resize(by_handle.len().max(handle + 1), None);
            by_handle[handle] = Some(entity);
            if anchor != DVec3::ZERO {
                turned.resize(turned.len().max(handle + 1), false);
                turned[handle] = true;
            }
        }
        let entities: Vec<_> =
            by_handle.into_iter().flatten().map(|entity| (entity, mirror.id_of(entity))).collect();
        let mut centres = Vec::new();
        for handle in entities.iter().map(|own| own.0.id()) {
            if mirror.store.centre(handle) != DVec3::ZERO {
                centres.resize(handle as usize, DVec3::ZERO);
                centres.push(mirror.store.centre(handle));
            }
        }
        Self { entities, census: mirror.census, turned, centres }
    }

    fn centre(&self, entity: Entity) -> DVec3 {
        self.centres.get(entity.id() as usize).copied().unwrap_or_default()
    }

    /// The `anchors` of a link between `bodies`, from their centres of mass and not their origins.
    pub(super) fn levers(
        &self,
        (a, b): (Entity, Option<Entity>),
        anchors: [DVec3; 2],
    ) -> [DVec3; 2] {
        [anchors[0] - self.centre(a), anchors[1] - b.map_or(DVec3::ZERO, |b| self.centre(b))]
    }

    /// Whether each is still the body that it was, or still none. Other bodies may come and go.
    pub(super) fn are_current(&mut self, mirror: &Mirror) -> bool {
        let is_same = |&(entity, id): &(Entity, Option<u32>)| {
            mirror.id_of(entity) == id && mirror.store.centre(entity.id()) == self.centre(entity)
        };
        let are_current = self.census == mirror.census
            || self.entities.par_iter().with_min_len(CHUNK).all(is_same);
        if are_current {
            self.census = mirror.census;
        }
        are_current
    }
}

/// The ends of a link between `bodies`.
pub(super) fn ends_of(
    (a, b): (Entity, Option<Entity>),
    anchors: [DVec3; 2],
) -> impl Iterator<Item = (Entity, DVec3)> {
    std::iter::once(a).chain(b).zip(anchors)
}
