//! Bodies as instances, with one for each part of a compound.

use bytemuck::{Pod, Zeroable};
use phys_render::{Colouring, cross_section, polyhedron};
use phys_world::{
    BodyId, Form, Motion, Orientation, Position, Shape, SolidShape,
    glam::{DQuat, DVec3},
    hecs::{Entity, World},
};

use super::{
    Picture,
    colour::{self, Colour, Ramp},
};
use crate::handle::{self, Handle};

/// `bodies.wgsl` draws a cylinder with this many.
pub(crate) const CYLINDER_SIDES: u32 = 48;

/// `bodies.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    /// Of its volume. The origin of its frame may be far from this.
    pub(super) centre: [f32; 3],
    colour: Colour,
    pub(super) orientation: [f32; 4],
    /// Half its extent along each of its own axes. A polyhedron has its outer radius on each.
    pub(super) half_size: [f32; 3],
    /// The radius of a sphere or a capsule. Other forms have none.
    rounding: f32,
}

/// An edge of the face that a slice cuts in a cylinder or a polyhedron. `cuts.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Edge {
    pub(crate) start: [f32; 3],
    colour: Colour,
    pub(crate) end: [f32; 3],
    /// The first edge of a face has the number of its edges, and the others have zero.
    count: u32,
}

/// The body that an instance shows, or shows a part of.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub(super) entity: Entity,
    pub(super) centre_of_mass: [f32; 3],
}

/// The bodies and parts of one form.
#[derive(Default)]
pub(crate) struct Bodies {
    pub(crate) instances: Vec<Instance>,
    pub(super) owners: Vec<Owner>,
}

/// The bodies and parts that share one hull or solid.
pub(crate) struct Polyhedra {
    pub(crate) shape: SolidShape,
    pub(crate) bodies: Bodies,
}

impl Picture {
    pub(super) fn add_bodies(&mut self, world: &World, ramp: &Ramp, colouring: Option<&Colouring>) {
        let mut bodies =
            world.query::<(Entity, &BodyId, &Shape, &Position, &Orientation, &Motion)>();
        for (entity, &id, shape, position, orientation, motion) in bodies.iter() {
            let Some(solid) = shape.solid_shape() else { continue };
            let is_head = self.heads.iter().any(|head| head.handle == Handle::Body(entity));
            let colour = match (colouring, motion) {
                (Some(colouring), _) => colour::plain(colouring.body(id)),
                _ if is_head => colour::SKIN,
                (_, Motion::Dynamic) => ramp.colour(id),
                _ => colour::DRIVEN,
            };
            let centre_of_mass = self.offset(handle::centre_of_mass(shape, position, orientation));
            let owner = Owner { entity, centre_of_mass };
            match &*solid {
                SolidShape::Compound(compound) if compound.mesh().is_none() => {
                    for part in compound.parts() {
                        let origin = position.0 + orientation.0 * part.position;
                        let turn = orientation.0 * part.orientation;
                        self.add_instance(&part.shape, origin, turn, colour, owner);
                    }
                }
                whole => self.add_instance(whole, position.0, orientation.0, colour, owner),
            }
        }
    }

    fn add_instance(
        &mut self,
        shape: &SolidShape,
        origin: DVec3,
        orientation: DQuat,
        colour: Colour,
        owner: Owner,
    ) {
        let bounds = shape.bounds();
        let centre = origin + orientation * bounds.centre;
        let past_slice = self.past_slice(centre);
        if past_slice >= bounds.radius {
            return;
        }
        let form = shape.primitive().map(|primitive| primitive.form());
        let half_size =
            shape.primitive().map_or(DVec3::splat(bounds.radius), |own| 0.5 * own.size());
        let instance = Instance {
            centre: self.offset(centre),
            colour,
            orientation: orientation.as_quat().to_array(),
            half_size: half_size.as_vec3().to_array(),
            rounding: match form {
                Some(Form::Sphere { radius } | Form::Capsule { radius, .. }) => radius as f32,
                _ => 0.0,
            },
        };
        if past_slice > -bounds.radius {
            match form {
                None | Some(Form::Cylinder { .. }) => {
                    self.add_section(shape, origin, orientation, colour)
                }
                _ => self.cuts.push(instance),
            }
        }
        let kind = match form {
            Some(Form::Sphere { .. }) => &mut self.spheres,
            Some(Form::Capsule { .. }) => &mut self.capsules,
            Some(Form::Cylinder { .. }) => &mut self.cylinders,
            Some(_) => &mut self.boxes,
            None => {
                let alike = self.polyhedra.entry(shape.address().unwrap_or_default());
                let first = || Polyhedra { shape: shape.clone(), bodies: Bodies::default() };
                &mut alike.or_insert_with(first).bodies
            }
        };
        kind.instances.push(instance);
        kind.owners.push(owner);
    }

    fn add_section(
        &mut self,
        shape: &SolidShape,
        origin: DVec3,
        orientation: DQuat,
        colour: Colour,
    ) {
        let Some(slice) = &self.slice else { return };
        let placed = shape.at(origin, orientation);
        let cut = |outline: &_| {
            cross_section(outline, shape.bounds().radius, |own| placed.world(own), slice)
        };
        let edges = polyhedron(shape).map_or_else(|| cut(&shape.outline(CYLINDER_SIDES)), cut);
        let mut count = edges.len() as u32;
        for ends in edges {
            let [start, end] = ends.map(|end| self.offset(end));
            self.sections.push(Edge { start, colour, end, count: std::mem::take(&mut count) });
        }
    }
}
