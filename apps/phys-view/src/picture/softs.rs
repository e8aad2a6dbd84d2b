//! Cloth and jelly as triangles, and ropes and hair as ribbons.

use phys_render::Colouring;
use phys_world::{
    Deformable, Hair, SoftId,
    glam::DVec3,
    hecs::{Entity, World},
};

use super::{
    Knot, Picture,
    colour::{self, CHESTNUT, Colour, DYES, HEMP},
};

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
    pub(super) fn add_deformables(&mut self, world: &World, colouring: Option<&Colouring>) {
        for (entity, id, deformable) in world.query::<(Entity, &SoftId, &Deformable)>().iter() {
            let (points, triangles): (Vec<_>, _) =
                (deformable.positions().collect(), deformable.triangles().to_vec());
            if triangles.is_empty() {
                let offsets: Vec<_> = points.iter().map(|&point| self.offset(point)).collect();
                let paint = painter(colouring, entity, HEMP);
                add_strand(&mut self.ropes, &offsets, paint, deformable.handling.thickness, 0.0);
            }
            let outline = Outline { entity, points, triangles };
            self.add_facets(
                &outline,
                painter(colouring, entity, DYES[id.get() as usize % DYES.len()]),
            );
            self.outlines.push(outline);
        }
    }

    fn add_facets(&mut self, outline: &Outline, paint: impl Fn(usize) -> Colour) {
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
                self.vertex(outline.points[corner], normal, paint(corner))
            }));
        }
    }

    pub(super) fn add_hair(&mut self, entity: Entity, hair: &Hair, colouring: Option<&Colouring>) {
        let paint = painter(colouring, entity, CHESTNUT);
        let offsets: Vec<_> = hair.positions().map(|point| self.offset(point)).collect();
        self.hairs.reserve(offsets.len() + 2 * hair.style().strands);
        for (number, strand) in (0_u32..).zip(offsets.chunks(hair.style().segments + 1)) {
            // Steps of the golden ratio never fall into a pattern.
            let tone = number.wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
            let paint = |index| paint(number as usize * strand.len() + index);
            add_strand(&mut self.hairs, strand, paint, hair.style().thickness, tone);
        }
    }
}

/// The colour of each point of a deformable, by its index. With no colouring, all have its `own`.
fn painter(colouring: Option<&Colouring>, entity: Entity, own: Colour) -> impl Fn(usize) -> Colour {
    let colours = colouring.map(|colouring| colouring.points(entity));
    move |index| colours.as_ref().map_or(own, |colours| colour::plain(colours(index)))
}

fn add_strand(
    knots: &mut Vec<Knot>,
    points: &[[f32; 3]],
    paint: impl Fn(usize) -> Colour,
    thickness: f64,
    tone: f32,
) {
    let knot =
        |index: usize, radius| Knot { position: points[index], radius, tone, colour: paint(index) };
    let Some(last) = points.len().checked_sub(1) else { return };
    knots.push(knot(0, 0.0));
    knots.extend((0..=last).map(|index| knot(index, 0.5 * thickness as f32)));
    knots.push(knot(last, 0.0));
}
