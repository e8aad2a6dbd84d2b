//! A copy of a world and its engine, to go back to.

mod past;
mod restore;
pub mod stored;

use std::fmt;

use hecs::{Entity, World};
use phys_contact::{Filter, MaterialId, Materials};
use phys_springs::{Deformable, Hair};

use self::past::SolverPast;
use crate::{
    Active, AngularVelocity, Attachment, BodyId, EmitterId, Keyframes, Mass, Orientation, Physics,
    PointCache, Position, Rod, Settings, SoftId, Spring, StepError, Velocity, Wrench,
    flow::Flow,
    physics::Clock,
    sync::Components,
    sync::{Borrows, Tables},
};

/// Everything that decides the next step: the engine's components, its settings, materials,
/// emitters and sinks, the clock, and the loads on resting contacts. Your own components and forces are not in it.
#[derive(Clone)]
pub struct Snapshot {
    settings: Settings,
    materials: Materials,
    clock: Clock,
    /// Of the next body, and the next deformable.
    next_ids: [u32; 2],
    /// In order of id.
    bodies: Vec<(Entity, Components)>,
    softs: Vec<(Entity, Soft)>,
    keyframes: Vec<(Entity, Keyframes)>,
    point_caches: Vec<(Entity, PointCache)>,
    pushes: Vec<(Entity, Wrench)>,
    intervals: Vec<(Entity, Active)>,
    origins: Vec<(Entity, EmitterId)>,
    flow: Flow,
    springs: Vec<(Entity, Spring)>,
    rods: Vec<(Entity, Rod)>,
    past: SolverPast,
}

/// The components of an entity with a [`SoftId`].
#[derive(Clone)]
struct Soft {
    id: SoftId,
    deformable: Option<Deformable>,
    hair: Option<Hair>,
    attachment: Option<Attachment>,
    material: Option<MaterialId>,
    filter: Option<Filter>,
}

impl Physics {
    /// Copies the simulation, for [`Self::restore`]. Meshes are shared, and not copied.
    pub fn snapshot(&self, world: &World) -> Result<Snapshot, StepError> {
        self.snapshot_without(world, &[])
    }

    /// The same, but for some [migrants](Self::migrants).
    #[doc(hidden)]
    pub fn snapshot_without(
        &self,
        world: &World,
        absent: &[(BodyId, Entity)],
    ) -> Result<Snapshot, StepError> {
        let is_kept = |id: BodyId| absent.binary_search_by_key(&id, |body| body.0).is_err();
        let borrows = Borrows::of(world)?;
        let tables = Tables(&borrows.tables());
        let mut bodies = tables.members(world)?;
        bodies.retain(|member| is_kept(member.id));
        let ids: Vec<_> = bodies.iter().map(|member| member.id.0).collect();
        let mut origins = world.query::<(Entity, &EmitterId, &BodyId)>();
        let origins = origins.iter().filter(|body| is_kept(*body.2)).map(|body| (body.0, *body.1));
        let bodies = bodies.iter().map(|member| {
            let row = tables.row(member);
            let components = (
                member.id,
                Position(row.position),
                Orientation(row.orientation),
                Velocity(row.velocity),
                AngularVelocity(row.spin),
                Mass(row.mass),
                row.shape.clone(),
                row.material,
                row.filter,
                row.motion,
            );
            (member.entity, components)
        });
        let soft = |(entity, id)| {
            let soft = Soft {
                id,
                deformable: copy(world, entity),
                hair: copy(world, entity),
                attachment: copy(world, entity),
                material: copy(world, entity),
                filter: copy(world, entity),
            };
            (entity, soft)
        };
        Ok(Snapshot {
            settings: self.settings,
            materials: self.materials().clone(),
            clock: self.clock,
            next_ids: [self.next_id, self.softs.next_id],
            bodies: bodies.collect(),
            softs: column::<SoftId, ()>(world).into_iter().map(soft).collect(),
            keyframes: column::<_, &BodyId>(world),
            point_caches: column::<_, &BodyId>(world),
            pushes: column::<_, &BodyId>(world),
            intervals: column::<_, &BodyId>(world),
            origins: origins.collect(),
            flow: self.flow.clone(),
            springs: column::<_, ()>(world),
            rods: column::<_, ()>(world),
            past: SolverPast::of(self, world, &ids),
        })
    }
}

fn copy<T: hecs::Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.get::<&T>(entity).ok().map(|component| T::clone(&component))
}

/// Each `T` on an entity that also has `With`.
fn column<T: hecs::Component + Clone, With: hecs::Query>(world: &World) -> Vec<(Entity, T)> {
    let mut query = world.query::<(Entity, &T)>().with::<With>();
    query.iter().map(|(entity, component)| (entity, component.clone())).collect()
}

impl Snapshot {
    /// The simulation's time when it was taken.
    pub fn time(&self) -> f64 {
        self.clock.time
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Snapshot").field("time", &self.time()).finish_non_exhaustive()
    }
}
