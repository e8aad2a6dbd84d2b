//! Spheres, boxes and capsules.

use glam::{DMat3, DQuat, DVec3};
use phys_world::{
    Attachment, BodyId, Form, Hair, Motion, Orientation, Position, Shape,
    hecs::{Entity, World},
};
use serde::{Deserialize, Serialize};

use super::Stage;
use crate::{
    Colouring, Rgb,
    bounds::Bounds,
    paint::{self, NEUTRAL},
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
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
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
    pub(crate) fn all(world: &World) -> Vec<Self> {
        let mut hairs = world.query::<&Attachment>().with::<&Hair>();
        let heads: Vec<_> = hairs.iter().map(|head| head.0).collect();
        let mut query =
            world.query::<(Entity, &BodyId, &Shape, &Position, &Orientation, &Motion)>();
        let rows = query.iter();
        let mut bodies = Vec::with_capacity(rows.len());
        bodies.extend(rows.filter_map(|(entity, id, shape, position, orientation, &motion)| {
            let primitive = shape.primitive()?;
            Some(Self {
                centre: position.0,
                radius: primitive.outer_radius(),
                orientation: orientation.0,
                solid: match primitive.form() {
                    Form::Sphere { .. } => Solid::Sphere,
                    Form::Capsule { radius, length } => {
                        Solid::Capsule { half_length: 0.5 * length, radius }
                    }
                    _ => Solid::Cuboid { half_size: 0.5 * primitive.size() },
                },
                paint: NEUTRAL,
                has_face: heads.contains(&entity),
                is_dynamic: motion == Motion::Dynamic,
                is_fixed: motion == Motion::Fixed,
                id: id.get(),
            })
        }));
        bodies
    }

    fn bounds(&self) -> Bounds {
        let turned = |half: DVec3| DMat3::from_quat(self.orientation).abs() * half;
        let reach = match self.solid {
            Solid::Sphere => DVec3::splat(self.radius),
            Solid::Cuboid { half_size } => turned(half_size),
            Solid::Capsule { half_length, radius } => turned(DVec3::Y * half_length) + radius,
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
        self.bodies.iter().filter(|body| !body.is_fixed).map(Body::bounds)
    }

    /// One box around all the fixed bodies.
    pub(crate) fn fixed_bounds(&self) -> Bounds {
        let fixed = self.bodies.iter().filter(|body| body.is_fixed);
        fixed.map(Body::bounds).fold(Bounds::EMPTY, Bounds::join)
    }
}
