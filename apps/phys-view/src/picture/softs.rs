//! Cloth and jelly as triangles, and ropes and hair as ribbons.

use phys_world::{
    Deformable, Hair, SoftId,
    glam::DVec3,
    hecs::{Entity, World},
};

use super::{Knot, Picture, colour::DYES};

/// On a solid, a face whose normal has a smaller cosine with its corner's meets an edge there, and
/// stays flat. The folds of a sheet are all smooth.
const CREASE: f64 = 0.8;

/// The vector areas of a closed surface cancel, to within this share of their sum.
const CLOSED: f64 = 1e-9;

/// A rope, a cloth or a jelly, to pick a point from.
pub(super) struct Outline {
    pub(super) entity: Entity,
    pub(super) points: Vec<DVec3>,
    /// A rope has none.
    pub(super) triangles: Vec<[u32; 3]>,
}

impl Picture {
    pub(super) fn add_deformables(&mut self, world: &World) {
        for (entity, id, deformable) in world.query::<(Entity, &SoftId, &Deformable)>().iter() {
            let (points, triangles): (Vec<_>, _) =
                (deformable.positions().collect(), deformable.triangles().to_vec());
            if triangles.is_empty() {
                let offsets: Vec<_> = points.iter().map(|&point| self.offset(point)).collect();
                add_strand(&mut self.ropes, &offsets, deformable.handling.thickness, 0.0);
            }
            let outline = Outline { entity, points, triangles };
            self.add_facets(&outline, id.get() as usize);
            self.outlines.push(outline);
        }
    }

    fn add_facets(&mut self, outline: &Outline, number: usize) {
        let triangles =
            outline.triangles.iter().map(|corners| corners.map(|corner| corner as usize));
        let vector_area = |corners: [usize; 3]| {
            let [a, b, c] = corners.map(|corner| outline.points[corner]);
            (b - a).cross(c - a)
        };
        let faces: Vec<_> = triangles.map(|corners| (corners, vector_area(corners))).collect();
        let areas = || faces.iter().map(|face| face.1);
        let is_solid =
            areas().sum::<DVec3>().length() < CLOSED * areas().map(DVec3::length).sum::<f64>();
        let mut sums = vec![DVec3::ZERO; outline.points.len()];
        for &(corners, area) in &faces {
            corners.into_iter().for_each(|corner| sums[corner] += area);
        }
        for (corners, area) in faces {
            let flat = area.normalize_or_zero();
            self.facets.extend(corners.map(|corner| {
                let smooth = sums[corner].normalize_or_zero();
                let normal = if is_solid && smooth.dot(flat) < CREASE { flat } else { smooth };
                self.vertex(outline.points[corner], normal, DYES[number % DYES.len()])
            }));
        }
    }

    pub(super) fn add_hair(&mut self, hair: &Hair) {
        let offsets: Vec<_> = hair.positions().map(|point| self.offset(point)).collect();
        self.hairs.reserve(offsets.len() + 2 * hair.style().strands);
        for (number, strand) in (0_u32..).zip(offsets.chunks(hair.style().segments + 1)) {
            // Steps of the golden ratio never fall into a pattern.
            let tone = number.wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
            add_strand(&mut self.hairs, strand, hair.style().thickness, tone);
        }
    }
}

fn add_strand(knots: &mut Vec<Knot>, points: &[[f32; 3]], thickness: f64, tone: f32) {
    let knot = |radius: f32| move |&position: &[f32; 3]| Knot { position, radius, tone };
    knots.extend(points.first().map(knot(0.0)));
    knots.extend(points.iter().map(knot(0.5 * thickness as f32)));
    knots.extend(points.last().map(knot(0.0)));
}
