//! The records of bodies, their meshes and their keyframes. What bodies share is stored once.

use std::collections::HashMap;

use glam::{DQuat, DVec3};
use hecs::Entity;
use phys_core::{InvalidValue, check};
use phys_springs::stored::{code, decode};
use serde::{Deserialize, Serialize};

use super::{
    keys::{Key, Keys, listed},
    shapes::Catalogue,
};
use crate::{
    BodyBuilder, BodyId, Filter, Form, Keyframe, Keyframes, MaterialId, Materials, Mesh, Motion,
    Plane, Primitive, Shape, Surface, Triangle, sync::Components,
};

const MOTIONS: &[Motion] = &[Motion::Dynamic, Motion::Fixed, Motion::Kinematic];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct StoredBodies {
    /// The corners of each mesh's triangles.
    pub(super) meshes: Vec<Vec<[DVec3; 3]>>,
    /// In order of id.
    pub(super) bodies: Vec<StoredBody>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredBody {
    entity: Key,
    id: u32,
    position: DVec3,
    orientation: DQuat,
    velocity: DVec3,
    spin: DVec3,
    mass: f64,
    shape: StoredShape,
    material: usize,
    layers: u32,
    collides_with: u32,
    motion: u8,
}

#[derive(Debug, Serialize, Deserialize)]
enum StoredShape {
    Sphere {
        radius: f64,
    },
    Cuboid {
        size: DVec3,
    },
    Capsule {
        radius: f64,
        length: f64,
    },
    /// A point and a normal of each.
    Planes(Vec<[DVec3; 2]>),
    Mesh(usize),
    /// A place in the section of shapes.
    Listed(usize),
}

/// The place in `list` of what lives at `address`. It is added the first time.
fn share<T, A: ?Sized>(
    list: &mut Vec<T>,
    places: &mut HashMap<usize, usize>,
    address: &A,
    copy: impl FnOnce() -> T,
) -> usize {
    *places.entry(std::ptr::from_ref(address).addr()).or_insert_with(|| {
        list.push(copy());
        list.len() - 1
    })
}

impl StoredBodies {
    pub(super) fn of(
        bodies: &[(Entity, Components)],
        keys: &Keys,
        catalogue: &mut Catalogue,
    ) -> Self {
        let (mut meshes, mut places) = (Vec::new(), HashMap::new());
        let mut shape_of = |shape: &Shape| match shape.solid_shape() {
            Some(solid) => {
                match (solid.primitive().map(Primitive::form), shape.given_mass_properties()) {
                    (Some(Form::Sphere { radius }), None) => StoredShape::Sphere { radius },
                    (Some(Form::Cuboid { size }), None) => StoredShape::Cuboid { size },
                    (Some(Form::Capsule { radius, length }), None) => {
                        StoredShape::Capsule { radius, length }
                    }
                    (_, given) => StoredShape::Listed(catalogue.place(&solid, given)),
                }
            }
            None if let Some(mesh) = shape.surface().and_then(Surface::mesh) => {
                let corners = || mesh.triangles().iter().map(Triangle::corners).collect();
                StoredShape::Mesh(share(&mut meshes, &mut places, mesh, corners))
            }
            None => {
                let planes = shape.surface().into_iter().flat_map(Surface::planes);
                StoredShape::Planes(planes.map(|plane| [plane.point(), plane.normal()]).collect())
            }
        };
        let body = |(entity, body): &(Entity, Components)| {
            let &(
                id,
                position,
                orientation,
                velocity,
                spin,
                mass,
                ref shape,
                material,
                filter,
                motion,
            ) = body;
            StoredBody {
                entity: keys.of(*entity),
                id: id.0,
                position: position.0,
                orientation: orientation.0,
                velocity: velocity.0,
                spin: spin.0,
                mass: mass.0,
                shape: shape_of(shape),
                material: material.index(),
                layers: filter.layers(),
                collides_with: filter.collides_with(),
                motion: code(MOTIONS, motion),
            }
        };
        Self { bodies: bodies.iter().map(body).collect(), meshes }
    }

    pub(super) fn build(
        self,
        solids: &[Shape],
        materials: &Materials,
        next_id: u32,
    ) -> Result<Vec<(Entity, Components)>, InvalidValue> {
        let ids = || self.bodies.iter().map(|body| body.id).chain([next_id]);
        if let Some((id, _)) = ids().zip(ids().skip(1)).find(|(id, next)| id >= next) {
            return Err(InvalidValue::new("a body's id", "below the next one", id));
        }
        let meshes: Vec<_> =
            self.meshes.iter().map(|corners| mesh(corners)).collect::<Result<_, _>>()?;
        let ids: Vec<_> = materials.iter().map(|(id, _)| id).collect();
        self.bodies
            .iter()
            .map(|body| Ok((body.entity.into(), body.build(&meshes, solids, materials, &ids)?)))
            .collect()
    }
}

fn mesh(corners: &[[DVec3; 3]]) -> Result<Shape, InvalidValue> {
    let triangles: Vec<_> = (0..corners.len() as u32)
        .map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner))
        .collect();
    let mesh = Mesh::new(corners.as_flattened(), &triangles);
    mesh.map(Shape::mesh).map_err(|error| InvalidValue::new("a mesh", "sound", error.to_string()))
}

impl StoredBody {
    fn build(
        &self,
        meshes: &[Shape],
        solids: &[Shape],
        materials: &Materials,
        ids: &[MaterialId],
    ) -> Result<Components, InvalidValue> {
        let shape = match self.shape {
            StoredShape::Sphere { radius } => Shape::sphere(radius)?,
            StoredShape::Cuboid { size } => Shape::cuboid(size)?,
            StoredShape::Capsule { radius, length } => Shape::capsule(radius, length)?,
            StoredShape::Planes(ref planes) => Shape::planes(
                planes
                    .iter()
                    .map(|&[point, normal]| Plane::exactly(point, normal))
                    .collect::<Result<_, _>>()?,
            ),
            StoredShape::Mesh(place) => listed("mesh", meshes, place)?,
            StoredShape::Listed(place) => listed("shape", solids, place)?,
        };
        let is_weighed = shape.surface().is_none() || self.mass != f64::INFINITY;
        let body = BodyBuilder::new(shape)
            .position(self.position)
            .orientation(self.orientation)
            .velocity(self.velocity)
            .angular_velocity(self.spin)
            .material(listed("material", ids, self.material)?)
            .filter(Filter::new(self.layers, self.collides_with))
            .motion(decode("motion", MOTIONS, self.motion)?);
        if is_weighed { body.mass(self.mass) } else { body }.build(BodyId(self.id), materials)
    }
}

#[derive(Default)]
pub(super) struct StoredKeyframes {
    pub(super) routes: Vec<Vec<StoredKeyframe>>,
    pub(super) followers: Vec<Follower>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKeyframe {
    time: f64,
    position: DVec3,
    rotation: DVec3,
}

/// A body that keeps an offset from a route.
#[derive(Serialize, Deserialize)]
pub(super) struct Follower {
    entity: Key,
    route: usize,
    offset: DVec3,
}

impl StoredKeyframes {
    pub(super) fn of(keyframes: &[(Entity, Keyframes)], keys: &Keys) -> Self {
        let mut stored = Self::default();
        let mut places = HashMap::new();
        let frame = |&Keyframe { time, position, rotation }: &Keyframe| StoredKeyframe {
            time,
            position,
            rotation,
        };
        for (entity, Keyframes { frames, offset }) in keys.column(keyframes, |route| route) {
            let copy = || frames.iter().map(frame).collect();
            let route = share(&mut stored.routes, &mut places, &**frames, copy);
            stored.followers.push(Follower { entity, route, offset: *offset });
        }
        stored
    }

    pub(super) fn build(&self) -> Result<Vec<(Entity, Keyframes)>, InvalidValue> {
        let frame = |&StoredKeyframe { time, position, rotation }: &StoredKeyframe| {
            Ok(Keyframe {
                rotation: check::bounded("rotation", rotation)?,
                ..Keyframe::new(time, position)?
            })
        };
        let route = |route: &Vec<_>| {
            Keyframes::new(route.iter().map(frame).collect::<Result<Vec<_>, InvalidValue>>()?)
        };
        let routes: Vec<_> = self.routes.iter().map(route).collect::<Result<_, _>>()?;
        let follower = |&Follower { entity, route, offset }: &Follower| {
            Ok((
                entity.into(),
                Keyframes {
                    offset: check::bounded("offset", offset)?,
                    ..listed("route", &routes, route)?
                },
            ))
        };
        self.followers.iter().map(follower).collect()
    }
}
