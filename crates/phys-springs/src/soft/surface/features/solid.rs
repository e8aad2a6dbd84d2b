//! The features of each convex part of a solid.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use phys_collide::{Form, PlacedSolid, Primitive, SolidShape};

use super::{Corner, RigidFeatures, polyhedron::Polyhedron};
use crate::patches::Patch;

/// The fewest and the most sides of the polygon that stands for a cylinder's rim.
const SIDES: [u32; 2] = [8, 128];

/// What a solid's features depend on, besides its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Detail {
    /// Those of each rim.
    sides: u32,
    /// Only a solid that gives way needs its faces: a wall has the last word anyway.
    has_faces: bool,
}

impl Detail {
    /// A rim's polygon lies within about `tolerance` of its circle.
    pub(super) fn new(shape: &SolidShape, tolerance: f64, has_faces: bool) -> Self {
        let radii = unmoved(shape).parts().map(|part| match form(&part) {
            Some(Form::Cylinder { radius, .. }) => radius,
            _ => 0.0,
        });
        // The sagitta of each of n sides is r π² / 2n².
        let sides = PI * (0.5 * radii.fold(0.0, f64::max) / tolerance).sqrt();
        Self {
            sides: (sides.ceil() as u32).clamp(SIDES[0], SIDES[1]).next_multiple_of(SIDES[0]),
            has_faces,
        }
    }
}

pub(super) fn features(shape: &SolidShape, detail: Detail) -> Vec<RigidFeatures> {
    let mut all = Vec::new();
    for (index, part) in (0..).zip(unmoved(shape).parts()) {
        let polyhedron = || Polyhedron::new(part, detail.sides, shape);
        let own = match form(&part) {
            Some(Form::Sphere { radius }) => vec![rounded(&part, &[0.0], radius)],
            Some(Form::Capsule { radius, length }) => {
                vec![rounded(&part, &[-0.5 * length, 0.5 * length], radius)]
            }
            Some(Form::Cylinder { radius, length }) => {
                let side = RigidFeatures {
                    side_length: Some(length),
                    patches: vec![Patch::new(&[], &[[0, 1]], &[])],
                    ..rounded(&part, &[-0.5 * length, 0.5 * length], radius)
                };
                vec![side, polyhedron().rims(part.axes().y_axis).features(detail.has_faces)]
            }
            _ => vec![polyhedron().features(detail.has_faces)],
        };
        let own = own.into_iter().filter(|own| !own.patches.is_empty());
        all.extend(own.map(|own| RigidFeatures { part: index, ..own }));
    }
    all
}

fn unmoved(shape: &SolidShape) -> PlacedSolid<'_> {
    shape.at(DVec3::ZERO, DQuat::IDENTITY)
}

fn form(part: &PlacedSolid) -> Option<Form> {
    part.shape().primitive().map(Primitive::form)
}

/// All within `radius` of a point or a segment, whose ends are at these `heights` on the part's axis.
fn rounded(part: &PlacedSolid, heights: &[f64], radius: f64) -> RigidFeatures {
    let corner =
        |&height: &f64| Corner { start: part.world(DVec3::Y * height), velocity: DVec3::ZERO };
    let patch = Patch::new(&[[0], [1]][..heights.len()], &[[0, 1]][..heights.len() - 1], &[]);
    RigidFeatures {
        corners: heights.iter().map(corner).collect(),
        radius,
        patches: vec![patch],
        ..RigidFeatures::default()
    }
}

#[cfg(test)]
mod tests {
    use phys_collide::{Compound, Hull, Part};

    use super::*;

    /// How many points, edges and faces it has.
    fn counts(shape: impl Into<SolidShape>) -> [usize; 3] {
        let all = features(&shape.into(), Detail { sides: 16, has_faces: true });
        all.iter().flat_map(|own| &own.patches).fold([0; 3], |[points, edges, faces], own| {
            [
                points + own.points.list.len(),
                edges + own.edges.list.len(),
                faces + own.faces.list.len(),
            ]
        })
    }

    #[test]
    fn only_what_stands_out_is_a_feature() {
        let cube = Primitive::cuboid(DVec3::ONE).unwrap();
        let hull = Hull::new(&SolidShape::from(cube).outline(4).vertices).unwrap();
        assert_eq!([counts(cube), counts(hull)], [[8, 12, 12]; 2]);
        // Two rims, and the axis.
        assert_eq!(counts(Primitive::cylinder(1.0, 1.0).unwrap()), [32, 33, 64]);
        // Each cube loses the face between them, and its four edges.
        let pair = [0.0, 1.0].map(|x| Part::new(cube).at(DVec3::X * x, DQuat::IDENTITY));
        assert_eq!(counts(Compound::new(pair).unwrap()), [16, 16, 20]);
    }
}
