//! What there is to draw, copied out of the world.

mod bodies;
mod softs;
mod walls;

use glam::DVec3;
use phys_scene::Scene;
use phys_world::{
    Orientation, Plane, Position, Rod, Spring,
    hecs::{Entity, World},
};

pub(crate) use self::{
    bodies::{Body, Models, Solid},
    softs::{Facet, Strand},
    walls::Wall,
};
use crate::{Colouring, bounds::Bounds};

#[derive(Default)]
pub(crate) struct Stage {
    /// In order of id.
    pub(crate) bodies: Vec<Body>,
    pub(crate) models: Models,
    pub(crate) facets: Vec<Facet>,
    pub(crate) ropes: Vec<Strand>,
    pub(crate) hairs: Vec<Strand>,
    /// The ends of springs and rods.
    pub(crate) links: Vec<[DVec3; 2]>,
    pub(crate) walls: Vec<Wall>,
    /// Of all the meshes.
    pub(crate) triangles: Vec<[DVec3; 3]>,
    /// It hides what lies in front of it, but for walls.
    pub(crate) slice: Option<Plane>,
    /// Around the deformables.
    pub(crate) soft_bounds: Bounds,
    /// Around the emitters and the meshes that move.
    pub(crate) driven_bounds: Bounds,
    pub(crate) fixed_meshes: Vec<Bounds>,
    pub(crate) containers: Vec<Bounds>,
}

impl Stage {
    pub(crate) fn of(world: &World, colouring: Option<&Colouring>) -> Self {
        let mut models = Models::default();
        Self::with_bodies(world, Body::all(world, &mut models), models, colouring)
    }

    /// `bodies` stand for those of `world`.
    pub(crate) fn with_bodies(
        world: &World,
        bodies: Vec<Body>,
        models: Models,
        colouring: Option<&Colouring>,
    ) -> Self {
        let mut stage = Self { models, ..Self::default() };
        stage.add_bodies(bodies, colouring);
        stage.add_surfaces(world);
        stage.add_links(world);
        stage.add_softs(world, colouring);
        stage
    }

    pub(crate) fn with_emitters(mut self, scene: &Scene) -> Self {
        for emitter in scene.physics.emitters() {
            let reach = emitter.shape.outer_radius();
            let bounds = Bounds::of([emitter.min - reach, emitter.max + reach]);
            self.driven_bounds = self.driven_bounds.join(bounds);
        }
        self
    }

    /// Drops the bodies that `slice` wholly hides. The rest is cut as it is drawn.
    pub(crate) fn cut(&mut self, slice: Plane) {
        self.bodies.retain(|body| slice.proximity(body.centre).distance < body.radius);
        self.hairs.retain(|hair| hair.ends.iter().any(|&end| slice.proximity(end).distance < 0.0));
        self.slice = Some(slice);
    }

    fn add_links(&mut self, world: &World) {
        let mut poses = world.query::<(&Position, &Orientation)>();
        let poses = poses.view();
        let locate = |body: Option<Entity>, anchor: DVec3| match body {
            Some(body) => {
                poses.get(body).map(|(position, orientation)| position.0 + orientation.0 * anchor)
            }
            None => Some(anchor),
        };
        let (mut springs, mut rods) = (world.query::<&Spring>(), world.query::<&Rod>());
        let springs = springs.iter().map(|spring| (spring.bodies(), spring.anchors()));
        for ((a, b), [anchor_a, anchor_b]) in
            springs.chain(rods.iter().map(|rod| (rod.bodies(), rod.anchors())))
        {
            let ends = locate(Some(a), anchor_a).zip(locate(b, anchor_b));
            self.links.extend(ends.map(<[DVec3; 2]>::from));
        }
    }
}
