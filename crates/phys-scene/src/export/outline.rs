//! Triangles that show walls and bodies.

use std::f64::consts::TAU;

use phys_world::{Plane, SolidShape, glam::DVec3, phys_collide::Outline};

use super::frame::Wall;
use crate::mesh::Geometry;

/// The sides of a circle, in an outline that many bodies share.
pub(super) const SHARED_SIDES: u32 = 32;

/// The outline of `shape`, with its vertices split along sharp edges. Blender shades smoothly
/// across every vertex that triangles share.
pub(super) fn creased(shape: &SolidShape, sides: u32) -> Outline {
    let whole = shape.outline(sides);
    // The facets about a vertex of a ball differ by up to √2 times the angle between two sides.
    let least_cosine = libm::cos(1.5 * TAU / f64::from(sides));
    let mut split = Outline::default();
    // For each vertex, its copies with the normal of the first triangle of each.
    let mut copies = vec![Vec::<(u32, DVec3)>::new(); whole.vertices.len()];
    for triangle in whole.triangles {
        let [a, b, c] = triangle.map(|corner| whole.vertices[corner as usize]);
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
        let corners = triangle.map(|corner| {
            let copies = &mut copies[corner as usize];
            if let Some(alike) = copies.iter().find(|copy| copy.1.dot(normal) >= least_cosine) {
                return alike.0;
            }
            let index = split.vertices.len() as u32;
            split.vertices.push(whole.vertices[corner as usize]);
            copies.push((index, normal));
            index
        });
        split.triangles.push(corners);
    }
    split
}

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
