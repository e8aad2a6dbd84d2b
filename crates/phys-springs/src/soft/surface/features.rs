//! The corners and edges of rigid shapes. They can reach between a deformable's points.

use glam::DVec3;
use phys_collide::{Aabb, Form, Geometry, Ridges};

use super::vertices::Corner;
use crate::{
    collider::{ColliderState, Terms},
    patches::Patch,
    soft::member::Member,
};

/// A round shape needs no features if it can sink between two points by only this share of their radius.
const HARMLESS: f64 = 0.5;

/// This many triangles of a mesh make a patch.
const TRIANGLES: usize = 16;

/// Only a box that gives way needs them: a wall has the last word anyway.
#[rustfmt::skip]
const BOX_FACES: [[u32; 3]; 12] = [
    [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5], [0, 1, 5], [0, 5, 4],
    [2, 6, 7], [2, 7, 3], [0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6],
];

#[derive(Debug, Default)]
pub(super) struct RigidFeatures {
    pub(super) corners: Vec<Corner>,
    pub(super) radius: f64,
    pub(super) is_box: bool,
    pub(super) patches: Vec<Patch>,
}

/// Whether a member's faces and edges meet the features of a collider with which it has these `terms`.
pub(super) fn meets(member: &Member, terms: &Terms, collider: &ColliderState) -> bool {
    // Points that are on their way out of a solid must be free to take their faces through it.
    if terms.exit.is_some() {
        return false;
    }
    match collider.source.primitive().map(|shape| shape.form()) {
        Some(Form::Sphere { radius } | Form::Capsule { radius, .. }) => {
            // The sagitta over the widest circle that fits in a face.
            let chord = member.body.pattern.patches().longest_edge;
            chord * chord / (6.0 * (radius + terms.radius)) > HARMLESS * terms.radius
        }
        _ => !collider.is_planes(),
    }
}

impl RigidFeatures {
    /// Those that the members which it [meets] may reach within `dt`.
    pub(super) fn of(collider: &ColliderState, met: &[&Member], dt: f64) -> Self {
        if let Some(sweep) = &collider.source.sweep {
            let corners = |part| [sweep.starts(part), sweep.velocities(part)];
            return Self::of_mesh(sweep.ridges(), corners, &near_patches(collider, met, dt));
        }
        if let Geometry::Surface(surface) = &collider.source.geometry
            && let Some(mesh) = surface.mesh()
        {
            let corners = |part: usize| [mesh.triangles()[part].corners(), [DVec3::ZERO; 3]];
            return Self::of_mesh(mesh.ridges(), corners, &near_patches(collider, met, dt));
        }
        let Some(shape) = collider.source.primitive() else { return Self::default() };
        let (corners, edges, radius) = match shape.form() {
            Form::Sphere { radius } => (vec![DVec3::ZERO], vec![], radius),
            Form::Capsule { radius, length } => {
                (vec![DVec3::Y * (-0.5 * length), DVec3::Y * (0.5 * length)], vec![[0, 1]], radius)
            }
            _ => {
                let side = |corner: u32| [1, 2, 4].map(|bit| f64::from(corner & bit != 0) - 0.5);
                let corners = (0..8).map(|corner| DVec3::from(side(corner)) * shape.size());
                let edges = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| [corner, corner | bit]));
                (corners.collect(), edges.filter(|[a, b]| a != b).collect(), 0.0)
            }
        };
        let points: Vec<_> = (0..corners.len() as u32).map(|corner| [corner]).collect();
        let is_box = radius == 0.0;
        let patch = Patch::new(
            &points,
            &edges,
            if is_box && collider.is_dynamic() { &BOX_FACES } else { &[] },
        );
        let corners =
            corners.into_iter().map(|start| Corner { start, velocity: DVec3::ZERO }).collect();
        Self { corners, radius, is_box, patches: vec![patch] }
    }

    /// `corners` gives where those of a triangle start, and their velocities.
    fn of_mesh(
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
