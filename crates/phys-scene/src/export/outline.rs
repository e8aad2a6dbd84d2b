//! Triangles that show walls, boxes and capsules.

use std::f64::consts::{FRAC_PI_2, TAU};

use phys_world::{Form, Plane, Primitive, glam::DVec3};

use super::frame::Wall;
use crate::mesh::Geometry;

const CAPSULE_SIDES: u32 = 12;
const CAP_RINGS: u32 = 3;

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

    /// Adds a box or a capsule, with each vertex where `place` puts it.
    pub(super) fn add_solid(&mut self, shape: Primitive, place: impl Fn(DVec3) -> DVec3) {
        let first = self.vertices.len();
        if let Form::Capsule { radius, length } = shape.form() {
            self.add_capsule(radius, length);
        } else {
            let half = 0.5 * shape.size();
            DVec3::AXES
                .into_iter()
                .flat_map(|axis| [axis, -axis])
                .for_each(|normal| self.add_face(normal * half, half, normal));
        }
        self.vertices[first..].iter_mut().for_each(|vertex| *vertex = place(*vertex));
    }

    fn add_capsule(&mut self, radius: f64, length: f64) {
        let first = self.vertices.len() as u32;
        let rings = [-1.0, 1.0].into_iter().flat_map(|end: f64| {
            (0..CAP_RINGS)
                .map(move |ring| (end, if end < 0.0 { CAP_RINGS - 1 - ring } else { ring }))
        });
        for (end, ring) in rings {
            let (rise, width) = libm::sincos(FRAC_PI_2 * f64::from(ring) / f64::from(CAP_RINGS));
            self.vertices.extend((0..CAPSULE_SIDES).map(|side| {
                let (x, z) = libm::sincos(TAU * f64::from(side) / f64::from(CAPSULE_SIDES));
                DVec3::new(x * width, end * rise, z * width) * radius
                    + DVec3::Y * (0.5 * end * length)
            }));
        }
        let (pole, top) = (self.vertices.len() as u32, 2 * CAP_RINGS - 1);
        self.vertices.extend([DVec3::NEG_Y, DVec3::Y].map(|end| end * (0.5 * length + radius)));
        for side in 0..CAPSULE_SIDES {
            let edge = |ring: u32| {
                [side, (side + 1) % CAPSULE_SIDES].map(|side| first + ring * CAPSULE_SIDES + side)
            };
            for ([a, b], [c, d]) in (0..top).map(|ring| (edge(ring), edge(ring + 1))) {
                self.triangles.extend([[a, b, d], [a, d, c]]);
            }
            self.triangles
                .extend([[pole, edge(0)[1], edge(0)[0]], [pole + 1, edge(top)[0], edge(top)[1]]]);
        }
    }
}
