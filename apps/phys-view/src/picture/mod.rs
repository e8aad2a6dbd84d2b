//! A world at one moment, copied into the arrays that the GPU draws and the mouse picks from.

mod bodies;
mod colour;
mod pick;
mod softs;
mod walls;

use std::{collections::BTreeMap, sync::Arc};

use bytemuck::{Pod, Zeroable};
use phys_render::{Colouring, Extremes, Framing, Legend};
use phys_scene::Scene;
use phys_world::{
    Attachment, Hair, Orientation, Plane, Position, Rod, SoftId, Spring,
    glam::{DQuat, DVec3},
    hecs::{Entity, World},
};

use self::{
    bodies::{Bodies, Edge, Instance},
    colour::{Colour, Ramp},
    softs::Outline,
};
pub(crate) use self::{
    bodies::{CYLINDER_SIDES, Polyhedra},
    pick::Pick,
};
use crate::handle;

/// A corner of a triangle, or an end of a line. `surfaces.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    position: [f32; 3],
    colour: Colour,
    normal: [f32; 3],
    padding: u32,
}

/// A point of a hair or a rope. All strands make one ribbon, which has no width between them.
/// `strands.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Knot {
    position: [f32; 3],
    radius: f32,
    /// From 0 to 1, and another for each strand.
    tone: f32,
    colour: Colour,
}

#[derive(Default)]
pub(crate) struct Picture {
    /// Positions are offsets from here, so that `f32` serves far from the origin.
    pub(crate) anchor: DVec3,
    pub(crate) spheres: Bodies,
    pub(crate) boxes: Bodies,
    pub(crate) capsules: Bodies,
    pub(crate) cylinders: Bodies,
    /// By the address of their shape.
    pub(crate) polyhedra: BTreeMap<usize, Polyhedra>,
    /// It hides what lies in front of it, but for walls.
    pub(crate) slice: Option<Plane>,
    /// The spheres, boxes and capsules that it may pass through.
    pub(crate) cuts: Vec<Instance>,
    /// What it cuts from the other forms.
    pub(crate) sections: Vec<Edge>,
    pub(crate) legend: Option<Legend>,
    /// Triangles of cloth and jelly.
    pub(crate) facets: Vec<Vertex>,
    pub(crate) ropes: Vec<Knot>,
    pub(crate) hairs: Vec<Knot>,
    /// Springs and rods.
    pub(crate) lines: Vec<Vertex>,
    pub(crate) walls: Vec<Vertex>,
    /// Pictures share this while no mesh moves.
    pub(crate) meshes: Arc<Vec<Vertex>>,
    /// The bodies that have hair, in the order of their hair.
    pub(crate) heads: Vec<Pick>,
    /// For each of those, where its knots end.
    hair_ends: Vec<usize>,
    outlines: Vec<Outline>,
}

impl Picture {
    fn offset(&self, point: DVec3) -> [f32; 3] {
        (point - self.anchor).as_vec3().to_array()
    }

    fn point(&self, offset: [f32; 3]) -> DVec3 {
        self.anchor + DVec3::from_array(offset.map(f64::from))
    }

    /// How far `point` is on the hidden side of the slice.
    fn past_slice(&self, point: DVec3) -> f64 {
        self.slice.map_or(f64::NEG_INFINITY, |slice| slice.proximity(point).distance)
    }

    fn vertex(&self, position: DVec3, normal: DVec3, colour: Colour) -> Vertex {
        let (position, normal) = (self.offset(position), normal.as_vec3().to_array());
        Vertex { position, colour, normal, padding: 0 }
    }

    fn add_line(&mut self, ends: [DVec3; 2], colour: Colour) {
        self.lines.extend(ends.map(|end| self.vertex(end, DVec3::ZERO, colour)));
    }

    fn add_links(&mut self, world: &World) {
        let poses = world.view::<(&Position, &Orientation)>();
        let mut add = |(a, b): (Entity, Option<Entity>), [on_a, on_b]: [DVec3; 2]| {
            let carried = |body, anchor| poses.get(body).map(|(at, turn)| at.0 + turn.0 * anchor);
            if let (Some(from), Some(to)) =
                (carried(a, on_a), b.map_or(Some(on_b), |b| carried(b, on_b)))
            {
                self.add_line([from, to], colour::LINK);
            }
        };
        world.query::<&Spring>().iter().for_each(|spring| add(spring.bodies(), spring.anchors()));
        world.query::<&Rod>().iter().for_each(|rod| add(rod.bodies(), rod.anchors()));
    }

    fn add_heads(&mut self, world: &World, colouring: Option<&Colouring>) {
        let mut hairs = world.query::<(&SoftId, Entity, &Hair, &Attachment)>();
        let mut hairs: Vec<_> = hairs.iter().collect();
        hairs.sort_by_key(|hair| hair.0);
        for (_, entity, hair, &Attachment(head)) in hairs {
            if let Ok((centre, _)) = handle::pose_of(head, world) {
                self.add_hair(entity, hair, colouring);
                self.heads.push(Pick::body(head, centre));
                self.hair_ends.push(self.hairs.len());
            }
        }
    }
}

/// Takes the pictures of one scene, and keeps what stays the same from one to the next.
pub(crate) struct Studio {
    anchor: DVec3,
    /// How far an endless plane is drawn.
    horizon: f64,
    /// As the scene began. A slider that turns gravity round does not turn the camera.
    pub(crate) up: DVec3,
    ramp: Ramp,
    extremes: Extremes,
    /// The meshes and their poses, as last drawn.
    posed: Vec<(Entity, DVec3, DQuat)>,
    meshes: Arc<Vec<Vertex>>,
}

impl Studio {
    /// In sizes of the scene.
    const HORIZON: f64 = 100.0;

    pub(crate) fn new(scene: &Scene, framing: &Framing) -> Self {
        let (min, max) = framing.bounds();
        Self {
            anchor: min.midpoint(max),
            horizon: Self::HORIZON * min.distance(max),
            up: scene.up(),
            ramp: Ramp::over(&scene.world),
            extremes: Extremes::default(),
            posed: Vec::new(),
            meshes: Arc::default(),
        }
    }

    /// `leash` runs from what is being dragged to where it is wanted.
    pub(crate) fn picture(&mut self, scene: &mut Scene, leash: Option<[DVec3; 2]>) -> Picture {
        // A world whose contacts cannot be read fails its next step too, and that shows the reason.
        let colouring = Colouring::of(scene, self.up, &mut self.extremes).unwrap_or_default();
        let (world, colouring) = (&scene.world, colouring.as_ref());
        let mut picture = Picture {
            anchor: self.anchor,
            slice: scene.view.slice,
            legend: colouring.map(|colouring| colouring.legend().clone()),
            ..Picture::default()
        };
        picture.add_heads(world, colouring);
        picture.add_bodies(world, &self.ramp, colouring);
        picture.add_deformables(world, colouring);
        picture.add_links(world);
        self.add_surfaces(world, &mut picture);
        if let Some(ends) = leash {
            picture.add_line(ends, colour::LEASH);
        }
        picture
    }
}
