//! Bodies that have a volume.

use std::collections::HashMap;

use glam::{DMat3, DQuat, DVec3};
use phys_world::{
    Attachment, BodyId, Form, Hair, Motion, Orientation, Position, Shape, SolidShape,
    hecs::{Entity, World},
};
use serde::{Deserialize, Serialize};

use super::Stage;
use crate::{
    Colouring, Rgb,
    bounds::Bounds,
    paint::{self, NEUTRAL},
    polyhedron,
};

/// With no colouring, bodies run through these from the first id to the last, which shows how they mix.
const BY_ID: [DVec3; 4] = [
    DVec3::new(0.02, 0.12, 0.55),
    DVec3::new(0.02, 0.5, 0.5),
    DVec3::new(0.95, 0.62, 0.06),
    DVec3::new(0.8, 0.1, 0.05),
];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Solid {
    Sphere,
    Cuboid {
        half_size: DVec3,
    },
    /// Along y.
    Capsule {
        half_length: f64,
        radius: f64,
    },
    /// Along y.
    Cylinder {
        half_length: f64,
        radius: f64,
    },
    /// A hull or a compound, by its index among the [`Models`].
    Model(usize),
}

/// A hull or a compound, which any number of bodies share.
pub(crate) struct Model {
    pub(crate) shape: SolidShape,
    /// Placed about its centre. A hull has none, and nor has a solid, which is drawn as its mesh.
    pub(crate) parts: Vec<Body>,
}

#[derive(Default)]
pub(crate) struct Models {
    list: Vec<Model>,
    by_address: HashMap<usize, usize>,
}

impl Models {
    fn index_of(&mut self, shape: &SolidShape) -> usize {
        let address = shape.address().unwrap_or_default();
        if let Some(&index) = self.by_address.get(&address) {
            return index;
        }
        let parts = match shape {
            SolidShape::Compound(compound) if polyhedron(shape).is_none() => compound.parts(),
            _ => &[],
        };
        let centre = shape.bounds().centre;
        let parts = parts
            .iter()
            .map(|part| Body::of(&part.shape, part.position - centre, part.orientation, self))
            .collect();
        self.by_address.insert(address, self.list.len());
        self.list.push(Model { shape: shape.clone(), parts });
        self.list.len() - 1
    }
}

impl std::ops::Index<usize> for Models {
    type Output = Model;

    fn index(&self, index: usize) -> &Model {
        &self.list[index]
    }
}

/// A body, or a part of one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Body {
    /// Of its volume. The origin of its frame may be far from this.
    pub(crate) centre: DVec3,
    /// Of the sphere around it.
    pub(crate) radius: f64,
    pub(crate) orientation: DQuat,
    pub(crate) solid: Solid,
    pub(crate) paint: Rgb,
    pub(crate) has_face: bool,
    pub(crate) is_dynamic: bool,
    is_fixed: bool,
    id: u64,
}

impl Body {
    /// They are painted once they are on a stage.
    pub(crate) fn all(world: &World, models: &mut Models) -> Vec<Self> {
        let mut hairs = world.query::<&Attachment>().with::<&Hair>();
        let heads: Vec<_> = hairs.iter().map(|head| head.0).collect();
        let mut query =
            world.query::<(Entity, &BodyId, &Shape, &Position, &Orientation, &Motion)>();
        let rows = query.iter();
        let mut bodies = Vec::with_capacity(rows.len());
        bodies.extend(rows.filter_map(|(entity, id, shape, position, orientation, &motion)| {
            Some(Self {
                has_face: heads.contains(&entity),
                is_dynamic: motion == Motion::Dynamic,
                is_fixed: motion == Motion::Fixed,
                id: id.get(),
                ..Self::of(&*shape.solid_shape()?, position.0, orientation.0, models)
            })
        }));
        bodies
    }

    #[inline]
    fn of(shape: &SolidShape, position: DVec3, orientation: DQuat, models: &mut Models) -> Self {
        let bounds = shape.bounds();
        let solid = match shape.primitive().map(|primitive| (primitive.form(), primitive)) {
            Some((Form::Sphere { .. }, _)) => Solid::Sphere,
            Some((Form::Capsule { radius, length }, _)) => {
                Solid::Capsule { half_length: 0.5 * length, radius }
            }
            Some((Form::Cylinder { radius, length }, _)) => {
                Solid::Cylinder { half_length: 0.5 * length, radius }
            }
            Some((_, cuboid)) => Solid::Cuboid { half_size: 0.5 * cuboid.size() },
            None => Solid::Model(models.index_of(shape)),
        };
        Self {
            centre: match solid {
                Solid::Model(_) => position + orientation * bounds.centre,
                _ => position,
            },
            radius: bounds.radius,
            orientation,
            solid,
            paint: NEUTRAL,
            has_face: false,
            is_dynamic: false,
            is_fixed: false,
            id: 0,
        }
    }

    /// One of the parts of its model, where that now is.
    pub(crate) fn carry(&self, part: &Self) -> Self {
        Self {
            centre: self.centre + self.orientation * part.centre,
            orientation: self.orientation * part.orientation,
            paint: self.paint,
            ..*part
        }
    }

    /// The origin of its frame, if it has this `shape`.
    pub(crate) fn origin(&self, shape: &SolidShape) -> DVec3 {
        self.centre - self.orientation * shape.bounds().centre
    }

    fn bounds(&self, models: &Models) -> Bounds {
        let turned = |half: DVec3| DMat3::from_quat(self.orientation).abs() * half;
        let reach = match self.solid {
            Solid::Sphere => DVec3::splat(self.radius),
            Solid::Cuboid { half_size } => turned(half_size),
            Solid::Capsule { half_length, radius } => turned(DVec3::Y * half_length) + radius,
            Solid::Cylinder { half_length, radius } => {
                let cosines = turned(DVec3::Y);
                let sines = (1.0 - cosines * cosines).max(DVec3::ZERO).map(f64::sqrt);
                cosines * half_length + sines * radius
            }
            Solid::Model(index) => {
                let shape = &models[index].shape;
                let aabb = shape.at(self.origin(shape), self.orientation).aabb();
                return Bounds { min: aabb.min, max: aabb.max };
            }
        };
        Bounds::about(self.centre, reach)
    }
}

impl Stage {
    pub(super) fn add_bodies(&mut self, mut bodies: Vec<Body>, colouring: Option<&Colouring>) {
        bodies.sort_unstable_by_key(|body| body.id);
        let last = bodies.len().saturating_sub(1).max(1) as f64;
        for (index, body) in bodies.iter_mut().enumerate() {
            if let Some(colouring) = colouring {
                (body.paint, body.has_face) = (colouring.of_id(body.id), false);
            } else if body.is_dynamic {
                body.paint = paint::to_bytes(paint::blend(&BY_ID, index as f64 / last));
            }
        }
        self.bodies = bodies;
    }

    /// A box around each dynamic or kinematic body.
    pub(crate) fn moving_bodies(&self) -> impl Iterator<Item = Bounds> {
        self.bodies.iter().filter(|body| !body.is_fixed).map(|body| body.bounds(&self.models))
    }

    /// One box around all the fixed bodies.
    pub(crate) fn fixed_bounds(&self) -> Bounds {
        let fixed = self.bodies.iter().filter(|body| body.is_fixed);
        fixed.map(|body| body.bounds(&self.models)).fold(Bounds::EMPTY, Bounds::join)
    }
}
