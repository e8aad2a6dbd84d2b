//! What there is to draw, copied out of the world.

use phys_world::{
    BodyId, Motion, Orientation, Plane, Position, Primitive, Rod, Shape, Spring,
    glam::{DQuat, DVec3},
    hecs::{Entity, World},
};

pub(crate) struct Body {
    pub(crate) centre: DVec3,
    /// Of the sphere around it.
    pub(crate) radius: f64,
    /// `None` for a sphere.
    pub(crate) solid: Option<Primitive>,
    pub(crate) orientation: DQuat,
    pub(crate) id: BodyId,
    pub(crate) is_dynamic: bool,
}

#[derive(Default)]
pub(crate) struct Stage {
    /// In order of id.
    pub(crate) bodies: Vec<Body>,
    pub(crate) triangles: Vec<[DVec3; 3]>,
    /// The planes of each plane body or container.
    pub(crate) rooms: Vec<Vec<Plane>>,
    pub(crate) lines: Vec<[DVec3; 2]>,
}

impl Stage {
    pub(crate) fn of(world: &World) -> Self {
        let mut stage = Self::default();
        for (&id, shape, &Position(centre), &Orientation(orientation), &motion) in
            world.query::<(&BodyId, &Shape, &Position, &Orientation, &Motion)>().iter()
        {
            if let Some(primitive) = shape.primitive() {
                stage.bodies.push(Body {
                    centre,
                    radius: primitive.outer_radius(),
                    solid: shape.sphere_radius().is_none().then_some(primitive),
                    orientation,
                    id,
                    is_dynamic: motion == Motion::Dynamic,
                });
            }
            let Some(surface) = shape.surface() else { continue };
            let place = |point: DVec3| centre + orientation * point;
            match surface.mesh() {
                Some(mesh) => stage
                    .triangles
                    .extend(mesh.triangles().iter().map(|triangle| triangle.corners().map(place))),
                None => {
                    let planes = surface.planes().iter();
                    stage.rooms.push(
                        planes
                            .flat_map(|plane| {
                                Plane::new(place(plane.point()), orientation * plane.normal())
                            })
                            .collect(),
                    );
                }
            }
        }
        stage.bodies.sort_unstable_by_key(|body| body.id);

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
            stage
                .lines
                .extend(locate(Some(a), anchor_a).zip(locate(b, anchor_b)).map(<[DVec3; 2]>::from));
        }
        stage
    }
}
