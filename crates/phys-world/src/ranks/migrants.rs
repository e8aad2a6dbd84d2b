//! Dynamic spheres with their contacts' past, as they go to another rank or into a checkpoint.

use glam::{DQuat, DVec3};
use hecs::{Entity, EntityBuilder, World};
use phys_contact::GrainHistory;
use phys_core::InvalidValue;
use serde::{Deserialize, Serialize};

use crate::{
    AngularVelocity, BodyBuilder, BodyId, EmitterId, Filter, Mass, MaterialId, Motion, Orientation,
    Physics, Position, Shape, Velocity,
};

/// The fields, in their order, are the format of a checkpoint's `grains` section.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct StoredGrain {
    id: u32,
    position: DVec3,
    orientation: DQuat,
    velocity: DVec3,
    spin: DVec3,
    radius: f64,
    mass: f64,
    material: usize,
    layers: u32,
    collides_with: u32,
    emitter: Option<u32>,
}

/// Some grains.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Migrants {
    /// In order of id.
    pub(crate) grains: Vec<StoredGrain>,
    pub(crate) past: GrainHistory,
}

type Parts<'a> = (
    &'a Position,
    &'a Orientation,
    &'a Velocity,
    &'a AngularVelocity,
    &'a Shape,
    &'a Mass,
    &'a MaterialId,
    &'a Filter,
    Option<&'a EmitterId>,
);

impl Migrants {
    /// Copies `bodies`, which are in order of id.
    pub(crate) fn of(physics: &Physics, world: &World, bodies: &[(BodyId, Entity)]) -> Self {
        let mut query = world.query::<Parts>();
        let view = query.view();
        let grains = bodies.iter().filter_map(|&(id, entity)| {
            let (position, orientation, velocity, spin, shape, mass, material, filter, emitter) =
                view.get(entity)?;
            Some(StoredGrain {
                id: id.0,
                position: position.0,
                orientation: orientation.0,
                velocity: velocity.0,
                spin: spin.0,
                radius: shape.sphere_radius()?,
                mass: mass.0,
                material: material.index(),
                layers: filter.layers(),
                collides_with: filter.collides_with(),
                emitter: emitter.map(|emitter| emitter.0),
            })
        });
        let ids: Vec<_> = bodies.iter().map(|body| body.0.0).collect();
        Self { grains: grains.collect(), past: physics.solvers.grains.save(&ids) }
    }
}

impl Physics {
    /// The dynamic spheres of a world that [can be shared](Self::unshareable), in order of id.
    #[doc(hidden)]
    pub fn migrants(&self, world: &World) -> Vec<(BodyId, Entity)> {
        let mut query = world.query::<(&BodyId, Entity, &Motion, &Shape)>();
        let is_shareable = self.unshareable(world).is_none();
        let grains = query.iter().filter(|body| {
            is_shareable && *body.2 == Motion::Dynamic && body.3.sphere_radius().is_some()
        });
        let mut grains: Vec<_> = grains.map(|(&id, entity, ..)| (id, entity)).collect();
        grains.sort_unstable();
        grains
    }

    /// Adds grains to `world`, with the ids that they have had.
    pub(crate) fn welcome(
        &mut self,
        world: &mut World,
        parties: impl Iterator<Item = Migrants>,
    ) -> Result<(), InvalidValue> {
        let (materials, mut parts): (Vec<_>, _) =
            (self.materials().iter().map(|(id, _)| id).collect(), EntityBuilder::new());
        let mut pasts = Vec::new();
        for Migrants { grains, past } in parties {
            pasts.push(past);
            for grain in grains {
                if grain.id >= self.next_id {
                    return Err(InvalidValue::new("a body's id", "below the next one", grain.id));
                }
                let unknown =
                    || InvalidValue::new("material", "one of the scene's", grain.material);
                let body = BodyBuilder::new(Shape::sphere(grain.radius)?)
                    .position(grain.position)
                    .orientation(grain.orientation)
                    .velocity(grain.velocity)
                    .angular_velocity(grain.spin)
                    .mass(grain.mass)
                    .material(*materials.get(grain.material).ok_or_else(unknown)?)
                    .filter(Filter::new(grain.layers, grain.collides_with));
                parts.add_bundle(body.build(BodyId(grain.id), self.materials())?);
                if let Some(emitter) = grain.emitter {
                    parts.add(EmitterId(emitter));
                }
                self.mirror.introduce(world.spawn(parts.build()));
            }
        }
        self.solvers.grains.restore(pasts);
        Ok(())
    }
}
