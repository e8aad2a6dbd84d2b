//! Puts a snapshot back into a world.

use std::collections::{HashMap, HashSet};

use hecs::{Component, Entity, EntityBuilder, World};
use phys_contact::{Filter, MaterialId};
use phys_springs::{Deformable, Hair};

use super::{Snapshot, Soft};
use crate::{
    Active, Attachment, BodyId, EmitterId, Keyframes, Physics, PointCache, Rod, SoftId, Spring,
    Wrench, sync::Components,
};

impl Physics {
    /// Returns to a snapshot, so that the same steps give the same bits again. `world` is the one
    /// that it was taken from, or an empty one.
    ///
    /// Your own components and forces stay. What was made since loses the engine's components, and
    /// is despawned if it has no others. What was despawned comes back as the same [`Entity`], unless
    /// one of your own has taken its place.
    pub fn restore(&mut self, world: &mut World, snapshot: &Snapshot) {
        let kept: HashSet<_> = snapshot.entities().collect();
        for entity in strip(world).into_iter().filter(|entity| !kept.contains(entity)) {
            if world.entity(entity).is_ok_and(|entity| entity.is_empty()) {
                let _ = world.despawn(entity);
            }
        }
        let moved = revive(world, snapshot);
        let home = |entity| moved.get(&entity).copied().unwrap_or(entity);
        self.unpack(world, snapshot.clone(), home);
    }

    /// `home` gives the entity of `world` that stands for one of the snapshot.
    pub(super) fn unpack(
        &mut self,
        world: &mut World,
        snapshot: Snapshot,

        home: impl Fn(Entity) -> Entity,
    ) {
        let Snapshot { settings, materials, clock, next_ids, flow, past, .. } = snapshot;
        let entities: Vec<_> =
            snapshot.bodies.iter().map(|(entity, body)| (body.0, home(*entity))).collect();
        // Every home is alive, so no insertion fails.
        for (entity, body) in snapshot.bodies {
            let _ = world.insert(home(entity), body);
        }
        for (entity, soft) in snapshot.softs {
            let _ = world.insert(home(entity), soft.components(&home).build());
        }
        let (mut springs, mut rods) = (snapshot.springs, snapshot.rods);
        springs
            .iter_mut()
            .for_each(|(_, link)| (link.a, link.b) = (home(link.a), link.b.map(&home)));
        rods.iter_mut().for_each(|(_, link)| (link.a, link.b) = (home(link.a), link.b.map(&home)));
        insert(world, snapshot.keyframes, &home);
        insert(world, snapshot.point_caches, &home);
        insert(world, snapshot.pushes, &home);
        insert(world, snapshot.intervals, &home);
        insert(world, snapshot.origins, &home);
        insert(world, springs, &home);
        insert(world, rods, &home);

        let forces = std::mem::take(&mut self.forces);
        *self = Self { settings, forces, clock, flow, ..Self::default() };
        ([self.next_id, self.softs.next_id], self.scenery.materials) = (next_ids, materials);
        past.lend(self, world, |id| {
            Some(entities[entities.binary_search_by_key(&id, |body| body.0).ok()?].1)
        });
    }
}

impl Snapshot {
    /// Each entity that has some of its components, at least once.
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        fn owners<T>(column: &[(Entity, T)]) -> impl Iterator<Item = Entity> {
            column.iter().map(|row| row.0)
        }
        owners(&self.bodies)
            .chain(owners(&self.softs))
            .chain(owners(&self.springs))
            .chain(owners(&self.rods))
    }
}

impl Soft {
    fn components(self, home: impl Fn(Entity) -> Entity) -> EntityBuilder {
        fn add(builder: &mut EntityBuilder, component: Option<impl Component>) {
            component.into_iter().for_each(|component| _ = builder.add(component));
        }
        let mut builder = EntityBuilder::new();
        add(&mut builder, Some(self.id));
        add(&mut builder, self.deformable);
        add(&mut builder, self.hair);
        add(&mut builder, self.attachment.map(|Attachment(body)| Attachment(home(body))));
        add(&mut builder, self.material);
        add(&mut builder, self.filter);
        builder
    }
}

fn insert<T: Component>(
    world: &mut World,
    column: Vec<(Entity, T)>,
    home: impl Fn(Entity) -> Entity,
) {
    for (entity, component) in column {
        let _ = world.insert_one(home(entity), component);
    }
}

/// Takes the engine's components off every entity, and lists those.
fn strip(world: &mut World) -> Vec<Entity> {
    fn holders<T: Component>(world: &World) -> Vec<Entity> {
        world.query::<Entity>().with::<&T>().iter().collect()
    }
    macro_rules! remove {
        ($entities:expr => $($component:ty),*) => {
            for &entity in &$entities {
                $(let _ = world.remove_one::<$component>(entity);)*
            }
        };
    }
    let (bodies, softs) = (holders::<BodyId>(world), holders::<SoftId>(world));
    let (springs, rods) = (holders::<Spring>(world), holders::<Rod>(world));
    for &entity in &bodies {
        let _ = world.remove::<Components>(entity);
    }
    remove!(bodies => BodyId, Keyframes, PointCache, Wrench, Active, EmitterId);
    remove!(softs => SoftId, Deformable, Hair, Attachment, MaterialId, Filter);
    remove!(springs => Spring);
    remove!(rods => Rod);
    [bodies, softs, springs, rods].concat()
}

/// Spawns the snapshot's entities that are gone. Returns those that had to get another handle.
fn revive(world: &mut World, snapshot: &Snapshot) -> HashMap<Entity, Entity> {
    let mut gone: Vec<_> = snapshot.entities().filter(|&entity| !world.contains(entity)).collect();
    gone.sort_unstable_by_key(|entity| entity.id());
    gone.dedup();
    let taken: HashSet<_> =
        world.iter().filter(|_| !gone.is_empty()).map(|entity| entity.entity().id()).collect();
    let (displaced, free): (Vec<_>, Vec<_>) =
        gone.into_iter().partition(|entity| taken.contains(&entity.id()));
    free.into_iter().for_each(|entity| world.spawn_at(entity, ()));
    displaced.into_iter().map(|entity| (entity, world.spawn(()))).collect()
}
