//! Finds what is under the mouse.

use phys_collide::Piece;
use phys_render::Camera;
use phys_world::{
    Cast, Primitive, SolidShape, Triangle,
    glam::{DVec2, DVec3, Quat, Vec3},
    hecs::Entity,
};

use super::{Bodies, Picture, softs::Outline};
use crate::handle::Handle;

/// In heights of the picture: how near the mouse must come to a rope or a hair.
const NEAR: f64 = 0.008;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pick {
    pub(crate) handle: Handle,
    /// Of the point, or of the body's centre of mass.
    pub(crate) position: DVec3,
}

impl Pick {
    pub(super) fn body(entity: Entity, position: DVec3) -> Self {
        Self { handle: Handle::Body(entity), position }
    }
}

/// A pick, and how far from the eye the mouse meets it.
type Hit = (f64, Pick);

impl Picture {
    /// The nearest thing at `place`, and its depth there. Hair stands for its head. Walls and
    /// meshes are no obstacle, since what is inside them shows through.
    pub(crate) fn pick(&self, camera: &Camera, place: DVec2) -> Option<(Pick, f64)> {
        let ray = Cast::ray(camera.eye(), camera.ray(place)).ok()?;
        let mut hits = Vec::new();
        let forms: [(_, fn(DVec3) -> _); 4] = [
            (&self.spheres, |size| Primitive::sphere(0.5 * size.x)),
            (&self.boxes, Primitive::cuboid),
            (&self.capsules, |size| Primitive::capsule(0.5 * size.x, size.y - size.x)),
            (&self.cylinders, |size| Primitive::cylinder(0.5 * size.x, size.y)),
        ];
        for (bodies, of_size) in forms {
            hits.extend(self.hit_bodies(&ray, bodies, |size| Some(of_size(size).ok()?.into())));
        }
        for alike in self.polyhedra.values() {
            hits.extend(self.hit_bodies(&ray, &alike.bodies, |_| Some(alike.shape.clone())));
        }
        for outline in &self.outlines {
            if outline.triangles.is_empty() {
                let points = near(camera, place, outline.points.iter().copied().map(Some));
                hits.extend(points.map(|(distance, index)| (distance, outline.pick(index))));
            }
            hits.extend(outline.hit_triangles(&ray));
        }
        let knots = self.hairs.iter();
        let hairs = near(
            camera,
            place,
            knots.map(|knot| {
                Some(self.point(knot.position))
                    .filter(|&at| knot.radius > 0.0 && self.past_slice(at) <= 0.0)
            }),
        );
        hits.extend(hairs.map(|(distance, index)| {
            (distance, self.heads[self.hair_ends.partition_point(|&end| end <= index)])
        }));
        // A body that the slice cuts is held by its cut. Those that it wholly hides are not here.
        hits.retain(|(_, pick)| {
            matches!(pick.handle, Handle::Body(_)) || self.past_slice(pick.position) <= 0.0
        });
        let (distance, pick) = hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((pick, distance / camera.ray(place).length()))
    }

    fn hit_bodies(
        &self,
        ray: &Cast,
        bodies: &Bodies,
        of_size: impl Fn(DVec3) -> Option<SolidShape>,
    ) -> impl Iterator<Item = Hit> {
        bodies.instances.iter().zip(&bodies.owners).filter_map(move |(body, owner)| {
            let (centre, half) = (self.point(body.centre), Vec3::from(body.half_size).as_dvec3());
            ray.span(centre - half.length(), centre + half.length())?;
            let orientation = Quat::from_array(body.orientation).as_dquat().normalize();
            let shape = of_size(2.0 * half)?;
            let origin = centre - orientation * shape.bounds().centre;
            let hit = ray.hit_solid(&shape.at(origin, orientation))?;
            Some((hit.distance, Pick::body(owner.entity, self.point(owner.centre_of_mass))))
        })
    }
}

impl Outline {
    fn pick(&self, index: usize) -> Pick {
        Pick { handle: Handle::Point(self.entity, index), position: self.points[index] }
    }

    /// Each triangle that is hit gives its nearest corner.
    fn hit_triangles(&self, ray: &Cast) -> impl Iterator<Item = Hit> {
        self.triangles.iter().filter_map(|corners| {
            let corners = corners.map(|corner| self.pick(corner as usize));
            let triangle = Triangle::new(corners.map(|corner| corner.position))?;
            let hit = ray.hit_piece(&Piece::Triangle(triangle))?;
            let gap = |corner: &Pick| corner.position.distance_squared(hit.point);
            Some((hit.distance, corners.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))?))
        })
    }
}

/// For each segment of a line that passes near `place`: the distance and the index of its nearer
/// end. A `None` is a gap in the line.
fn near(
    camera: &Camera,
    place: DVec2,
    line: impl Iterator<Item = Option<DVec3>>,
) -> impl Iterator<Item = (f64, usize)> {
    let (mut last, stretch) = (None, camera.ray(place).length());
    line.enumerate().filter_map(move |(index, point)| {
        let seen = point.and_then(|point| camera.project(point));
        let ((from, start), (to, end)) = std::mem::replace(&mut last, seen).zip(seen)?;
        // A segment that points at the eye gives no number, and so no hit.
        let share = ((place - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
        let hit = if share < 0.5 { (start * stretch, index - 1) } else { (end * stretch, index) };
        (from.lerp(to, share).distance(place) < NEAR).then_some(hit)
    })
}
