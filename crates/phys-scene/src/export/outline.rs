//! Triangles that show walls.

use phys_world::{Plane, glam::DVec3, phys_collide::Outline};

use super::frame::Wall;
use crate::mesh::Geometry;

/// The sides of a circle, in an outline that many bodies share.
pub(super) const SHARED_SIDES: u32 = 32;

impl From<Outline> for Geometry {
    fn from(Outline { vertices, triangles }: Outline) -> Self {
        Self { vertices, triangles }
    }
}

impl Geometry {
    fn add_square(&mut self, centre: DVec3, across: DVec3, along: DVec3) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(
            [-across - along, across - along, across + along, along - across]
                .map(|corner| centre + corner),
        );
        self.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }

    /// The face of a box with these `half` sizes that looks along `normal`, which is one of its axes.
    fn add_face(&mut self, centre: DVec3, half: DVec3, normal: DVec3) {
        let axis = normal.abs().max_position();
        let edge = |offset: usize| DVec3::AXES[(axis + offset) % 3] * half;
        self.add_square(centre, edge(1) * normal[axis], edge(2));
    }

    /// In its own frame. An endless plane is cut to a square that covers the box of `bounds`.
    pub(super) fn of_wall(wall: &Wall, bounds: [DVec3; 2]) -> Self {
        let mut geometry = Self::default();
        match (wall.surface.mesh(), wall.surface.planes()) {
            (Some(mesh), _) => {
                geometry
                    .vertices
                    .extend(mesh.triangles().iter().flat_map(|triangle| triangle.corners()));
                geometry.triangles = Self::in_threes(geometry.vertices.len());
            }
            (_, [plane]) => {
                let (middle, reach) =
                    (bounds[0].midpoint(bounds[1]), bounds[0].distance(bounds[1]));
                let (across, along) = plane.normal().any_orthonormal_pair();
                let middle = wall.orientation.conjugate() * (middle - wall.position);
                geometry.add_square(
                    middle - plane.normal() * plane.proximity(middle).distance,
                    across * reach,
                    along * reach,
                );
            }
            (_, planes) => {
                // Each plane of a container passes through its lowest corner or its highest.
                let (min, max) = phys_world::phys_core::bounds(planes.iter().map(Plane::point));
                let half = 0.5 * (max - min);
                planes.iter().for_each(|plane| {
                    geometry.add_face(min + half - plane.normal() * half, half, plane.normal())
                });
            }
        }
        geometry
    }
}
