//! What there is to draw, copied out of the world.

use phys_world::{
    BodyId, Motion, Orientation, Plane, Position, Shape, Spring,
    glam::{DQuat, DVec3},
    hecs::{Entity, World},
};

pub(crate) struct Sphere {
    pub(crate) centre: DVec3,
    pub(crate) radius: f64,
    pub(crate) orientation: DQuat,
    pub(crate) id: BodyId,
    pub(crate) is_dynamic: bool,
}

#[derive(Default)]
pub(crate) struct Stage {
    /// In order of id.
    pub(crate) spheres: Vec<Sphere>,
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
            if let Some(radius) = shape.sphere_radius() {
                stage.spheres.push(Sphere {
                    centre,
                    radius,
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
        stage.spheres.sort_unstable_by_key(|sphere| sphere.id);

        let mut poses = world.query::<(&Position, &Orientation)>();
        let poses = poses.view();
        let locate = |body: Option<Entity>, anchor: DVec3| match body {
            Some(body) => {
                poses.get(body).map(|(position, orientation)| position.0 + orientation.0 * anchor)
            }
            None => Some(anchor),
        };
        for spring in world.query::<&Spring>().iter() {
            let ((a, b), [anchor_a, anchor_b]) = (spring.bodies(), spring.anchors());
            stage
                .lines
                .extend(locate(Some(a), anchor_a).zip(locate(b, anchor_b)).map(<[DVec3; 2]>::from));
        }
        stage
    }
}
