//! What there is to draw, copied out of the world.

use phys_world::{
    Active, Attachment, BodyId, Deformable, Hair, Motion, Orientation, Plane, Position, Primitive,
    Rod, Shape, SoftId, Spring,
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
    pub(crate) is_head: bool,
}

/// A triangle of cloth or jelly.
pub(crate) struct Facet {
    pub(crate) corners: [DVec3; 3],
    pub(crate) normals: [DVec3; 3],
    /// The number of its owner.
    pub(crate) owner: usize,
}

/// A segment of rope or hair.
pub(crate) struct Strand {
    pub(crate) ends: [DVec3; 2],
    pub(crate) tangents: [DVec3; 2],
    pub(crate) radius: f64,
    /// From 0 to 1, and another for each hair.
    pub(crate) tone: f64,
}

/// A facet whose normal has a smaller cosine with its neighbour's lies beyond a crease.
const CREASE: f64 = 0.45;

#[derive(Default)]
pub(crate) struct Stage {
    pub(crate) facets: Vec<Facet>,
    pub(crate) ropes: Vec<Strand>,
    pub(crate) hairs: Vec<Strand>,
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
        let mut roots = world.query::<&Attachment>().with::<&Hair>();
        let heads: Vec<_> = roots
            .iter()
            .filter_map(|head| world.get::<&BodyId>(head.0).ok().map(|id| *id))
            .collect();
        for (&id, shape, &Position(centre), &Orientation(orientation), &motion, active) in world
            .query::<(&BodyId, &Shape, &Position, &Orientation, &Motion, Option<&Active>)>()
            .iter()
        {
            if let Some(primitive) = shape.primitive() {
                stage.bodies.push(Body {
                    centre,
                    radius: primitive.outer_radius(),
                    solid: shape.sphere_radius().is_none().then_some(primitive),
                    orientation,
                    id,
                    is_dynamic: motion == Motion::Dynamic,
                    is_head: heads.contains(&id),
                });
            }
            let Some(surface) = shape.surface().filter(|_| active.is_none_or(Active::is_on)) else {
                continue;
            };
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
        stage.add_softs(world);
        stage
    }

    fn add_softs(&mut self, world: &World) {
        for (id, deformable) in world.query::<(&SoftId, &Deformable)>().iter() {
            let points: Vec<_> = deformable.positions().collect();
            if deformable.triangles().is_empty() {
                self.ropes.extend(strands(&points, 0.5 * deformable.handling.thickness, 0.0));
            }
            self.add_facets(&points, deformable.triangles(), id.get() as usize);
        }
        for hair in world.query::<&Hair>().iter() {
            let (points, style): (Vec<_>, _) = (hair.positions().collect(), hair.style());
            for (index, strand) in points.chunks(style.segments + 1).enumerate() {
                let tone = (index as f64 * std::f64::consts::SQRT_2).fract();
                self.hairs.extend(strands(strand, 0.5 * style.thickness, tone));
            }
        }
    }

    fn add_facets(&mut self, points: &[DVec3], triangles: &[[u32; 3]], owner: usize) {
        let corners = |triangle: [u32; 3]| triangle.map(|corner| points[corner as usize]);
        let facing = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or_zero();
        let mut round = vec![Vec::new(); points.len()];
        for &triangle in triangles {
            triangle
                .into_iter()
                .for_each(|corner| round[corner as usize].push(facing(corners(triangle))));
        }
        self.facets.extend(triangles.iter().map(|&triangle| {
            let own = facing(corners(triangle));
            let smoothed = |corner: u32| {
                round[corner as usize]
                    .iter()
                    .filter(|other| other.dot(own) > CREASE)
                    .sum::<DVec3>()
                    .normalize_or(own)
            };
            Facet { corners: corners(triangle), normals: triangle.map(smoothed), owner }
        }));
    }
}

fn strands(points: &[DVec3], radius: f64, tone: f64) -> impl Iterator<Item = Strand> {
    let tangent = |index: usize| {
        (points[(index + 1).min(points.len() - 1)] - points[index.saturating_sub(1)])
            .normalize_or_zero()
    };
    (1..points.len()).map(move |end| Strand {
        ends: [points[end - 1], points[end]],
        tangents: [tangent(end - 1), tangent(end)],
        radius,
        tone,
    })
}
