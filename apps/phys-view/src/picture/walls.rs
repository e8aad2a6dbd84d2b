//! Planes, containers and meshes, as triangles.

use std::sync::Arc;

use phys_world::{
    Active, Orientation, Plane, PointCache, Position, Shape,
    glam::DVec3,
    hecs::{Entity, World},
};

use super::{Picture, Studio, colour};

impl Studio {
    pub(super) fn add_surfaces(&mut self, world: &World, picture: &mut Picture) {
        let (mut posed, mut meshes) = (Vec::new(), Vec::new());
        let mut bodies =
            world.query::<(Entity, &Shape, &Position, &Orientation, Option<&Active>)>();
        for (entity, shape, &Position(position), &Orientation(orientation), active) in bodies.iter()
        {
            let Some(surface) = shape.surface().filter(|_| active.is_none_or(Active::is_on)) else {
                continue;
            };
            if let Some(mesh) = surface.mesh() {
                posed.push((entity, position, orientation));
                meshes.push(mesh);
            }
            let middle = orientation.conjugate() * (self.anchor - position);
            for plane in surface.planes() {
                let (corners, normal) =
                    (self.corners(plane, surface.planes(), middle), orientation * plane.normal());
                picture.walls.extend([0, 1, 2, 0, 2, 3].map(|corner| {
                    picture.vertex(position + orientation * corners[corner], normal, colour::WALL)
                }));
            }
        }
        let any_deforms = world.query::<&PointCache>().iter().len() > 0;
        if posed != self.posed || any_deforms {
            let mut vertices = Vec::new();
            for (mesh, &(_, position, orientation)) in meshes.into_iter().zip(&posed) {
                for triangle in mesh.triangles() {
                    let normal = orientation * triangle.normal();
                    vertices.extend(triangle.corners().map(|corner| {
                        picture.vertex(position + orientation * corner, normal, colour::MESH)
                    }));
                }
            }
            (self.posed, self.meshes) = (posed, Arc::new(vertices));
        }
        picture.meshes = Arc::clone(&self.meshes);
    }

    /// A square of `plane`, anticlockwise from in front. One of a container's is cut to its box.
    fn corners(&self, plane: &Plane, room: &[Plane], middle: DVec3) -> [DVec3; 4] {
        let centre = middle - plane.normal() * plane.proximity(middle).distance;
        let across = plane.normal().any_orthonormal_vector() * self.horizon;
        let along = plane.normal().cross(across);
        let square = [across + along, along - across, -across - along, across - along];
        let (min, max) = phys_world::phys_core::bounds(room.iter().map(Plane::point));
        square.map(|corner| match room {
            [_] => centre + corner,
            _ => (centre + corner).clamp(min, max),
        })
    }
}
