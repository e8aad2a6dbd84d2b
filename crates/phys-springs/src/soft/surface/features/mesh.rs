//! The ridges of a mesh, where they are near a deformable.

use glam::DVec3;
use phys_collide::{Aabb, Geometry, Ridges};

use super::{Corner, RigidFeatures};
use crate::{collider::ColliderState, patches::Patch, soft::member::Member};

/// This many triangles of a mesh make a patch.
const TRIANGLES: usize = 16;

impl RigidFeatures {
    /// Those that the members may reach within `dt`. `None` unless the collider is a mesh.
    pub(super) fn of_mesh(collider: &ColliderState, met: &[&Member], dt: f64) -> Option<Self> {
        let Geometry::Surface(surface) = &collider.source.geometry else { return None };
        let (mesh, near) = (surface.mesh()?, near_patches(collider, met, dt));
        if let Some(sweep) = &collider.source.sweep {
            let corners = |part| [sweep.starts(part), sweep.velocities(part)];
            return Some(Self::of_ridges(sweep.ridges(), corners, &near));
        }
        let corners = |part: usize| [mesh.triangles()[part].corners(), [DVec3::ZERO; 3]];
        Some(Self::of_ridges(mesh.ridges(), corners, &near))
    }

    /// `corners` gives where those of a triangle start, and their velocities.
    fn of_ridges(
        ridges: &[Ridges],
        corners: impl Fn(usize) -> [[DVec3; 3]; 2],
        numbers: &[usize],
    ) -> Self {
        let mut features = Self::default();
        for &number in numbers {
            let (mut points, mut edges, first) = (Vec::new(), Vec::new(), features.corners.len());
            let mut vertex = |corner: Corner| {
                let known = features.corners[first..].iter().position(|&own| own == corner);
                known.map_or_else(
                    || {
                        features.corners.push(corner);
                        features.corners.len() - 1
                    },
                    |place| first + place,
                ) as u32
            };
            for (part, ridges) in ridges.iter().enumerate().skip(number * TRIANGLES).take(TRIANGLES)
            {
                let [starts, velocities] = corners(part);
                let corners = [0, 1, 2]
                    .map(|side| Corner { start: starts[side], velocity: velocities[side] });
                for side in 0..3 {
                    if ridges.corners[side] {
                        points.push([vertex(corners[side])]);
                    }
                    if ridges.edges[side] {
                        edges.push([vertex(corners[side]), vertex(corners[(side + 1) % 3])]);
                    }
                }
            }
            if features.corners.len() > first {
                features.patches.push(Patch::new(&points, &edges, &[]));
            }
        }
        features
    }
}

/// The numbers of the mesh's patches that are near one of the members', in order.
fn near_patches(collider: &ColliderState, met: &[&Member], dt: f64) -> Vec<usize> {
    let mut numbers = Vec::new();
    for member in met {
        for patch in &member.body.pattern.patches().list {
            let points = patch.vertices.iter().map(|&slot| member.body.positions[slot as usize]);
            let ball = Aabb::of(points).ball(member.travel);
            collider.for_each_near(
                ball.centre,
                ball.radius + collider.travel(&ball, dt),
                |part, _| {
                    let number = part as usize / TRIANGLES;
                    numbers.extend(Some(number).filter(|_| numbers.last() != Some(&number)));
                },
            );
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
