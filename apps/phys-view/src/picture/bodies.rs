//! Spheres, boxes and capsules, as instances.

use bytemuck::{Pod, Zeroable};
use phys_render::Colouring;
use phys_world::{
    BodyId, Form, Motion, Orientation, Position, Shape,
    hecs::{Entity, World},
};

use super::{
    Picture,
    colour::{self, Colour, Ramp},
};
use crate::handle::Handle;

/// `bodies.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    pub(super) centre: [f32; 3],
    colour: Colour,
    pub(super) orientation: [f32; 4],
    /// Half its extent along each of its own axes.
    pub(super) half_size: [f32; 3],
    /// The radius of a sphere or a capsule. A box has none.
    rounding: f32,
}

/// The bodies of one form.
#[derive(Default)]
pub(crate) struct Bodies {
    pub(crate) instances: Vec<Instance>,
    pub(super) entities: Vec<Entity>,
}

impl Picture {
    pub(super) fn add_bodies(&mut self, world: &World, ramp: &Ramp, colouring: Option<&Colouring>) {
        let mut bodies =
            world.query::<(Entity, &BodyId, &Shape, &Position, &Orientation, &Motion)>();
        for (entity, &id, shape, position, orientation, motion) in bodies.iter() {
            let Some(primitive) = shape.primitive() else { continue };
            let past_slice = self.past_slice(position.0);
            if past_slice >= primitive.outer_radius() {
                continue;
            }
            let is_head = self.heads.iter().any(|head| head.handle == Handle::Body(entity));
            let instance = Instance {
                centre: self.offset(position.0),
                colour: match (colouring, motion) {
                    (Some(colouring), _) => colour::plain(colouring.body(id)),
                    _ if is_head => colour::SKIN,
                    (_, Motion::Dynamic) => ramp.colour(id),
                    _ => colour::DRIVEN,
                },
                orientation: orientation.0.as_quat().to_array(),
                half_size: (0.5 * primitive.size()).as_vec3().to_array(),
                rounding: match primitive.form() {
                    Form::Sphere { radius } | Form::Capsule { radius, .. } => radius as f32,
                    _ => 0.0,
                },
            };
            if past_slice > -primitive.outer_radius() {
                self.cuts.push(instance);
            }
            let kind = match primitive.form() {
                Form::Sphere { .. } => &mut self.spheres,
                Form::Capsule { .. } => &mut self.capsules,
                _ => &mut self.boxes,
            };
            kind.instances.push(instance);
            kind.entities.push(entity);
        }
    }
}
