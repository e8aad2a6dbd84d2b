//! Cloth and jelly as facets, and ropes and hair as strands.

use glam::{DVec3, Vec3};
use phys_world::{
    Deformable, Hair, SoftId,
    hecs::{Entity, World},
};
use smallvec::SmallVec;

use super::Stage;
use crate::{Colouring, Rgb, bounds::Bounds};

const HEMP: Rgb = [186, 148, 90];
const CHESTNUT: Rgb = [123, 74, 41];

/// With no colouring, cloth and jelly take these in turn.
const DYES: [Rgb; 5] =
    [[220, 71, 76], [90, 186, 97], [249, 194, 59], [71, 136, 217], [177, 90, 194]];

/// A facet whose normal has a smaller cosine with its neighbour's lies beyond a crease.
const CREASE: f32 = 0.45;

/// A triangle of cloth or jelly.
pub(crate) struct Facet {
    pub(crate) corners: [DVec3; 3],
    pub(crate) normals: [Vec3; 3],
    pub(crate) paints: [Rgb; 3],
}

/// A segment of rope or hair.
pub(crate) struct Strand {
    pub(crate) ends: [DVec3; 2],
    pub(crate) tangents: [Vec3; 2],
    pub(crate) paints: [Rgb; 2],
    pub(crate) radius: f64,
    /// From 0 to 1, and another for each hair.
    pub(crate) tone: f32,
}

impl Stage {
    pub(super) fn add_softs(&mut self, world: &World, colouring: Option<&Colouring>) {
        let paints = |entity, count: usize, own: Rgb| match colouring {
            Some(colouring) => (0..count).map(colouring.points(entity)).collect(),
            None => vec![own; count],
        };
        for (entity, id, deformable) in world.query::<(Entity, &SoftId, &Deformable)>().iter() {
            let points = self.hold_points(deformable.positions(), deformable.handling.thickness);
            if deformable.triangles().is_empty() {
                let paints = paints(entity, points.len(), HEMP);
                self.ropes.extend(strands(&points, &paints, deformable.handling.thickness, 0.0));
            } else {
                let paints = paints(entity, points.len(), DYES[id.get() as usize % DYES.len()]);
                self.add_facets(&points, &paints, deformable.triangles());
            }
        }
        for (entity, hair) in world.query::<(Entity, &Hair)>().iter() {
            let (thickness, length) = (hair.style().thickness, hair.style().segments + 1);
            let points = self.hold_points(hair.positions(), thickness);
            let paints = paints(entity, points.len(), CHESTNUT);
            self.hairs.reserve(points.len());
            for (index, (points, paints)) in
                points.chunks(length).zip(paints.chunks(length)).enumerate()
            {
                let tone = (index as f64 * std::f64::consts::SQRT_2).fract();
                self.hairs.extend(strands(points, paints, thickness, tone as f32));
            }
        }
    }

    fn hold_points(&mut self, points: impl Iterator<Item = DVec3>, thickness: f64) -> Vec<DVec3> {
        let points: Vec<_> = points.collect();
        let Bounds { min, max } = Bounds::of(points.iter().copied());
        let bounds = Bounds { min: min - 0.5 * thickness, max: max + 0.5 * thickness };
        self.soft_bounds = self.soft_bounds.join(bounds);
        points
    }

    fn add_facets(&mut self, points: &[DVec3], paints: &[Rgb], triangles: &[[u32; 3]]) {
        let corners = |triangle: [u32; 3]| triangle.map(|corner| points[corner as usize]);
        let facing = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or_zero().as_vec3();
        let flats: Vec<_> = triangles.iter().map(|&triangle| facing(corners(triangle))).collect();
        let mut round = vec![SmallVec::<[Vec3; 8]>::new(); points.len()];
        for (triangle, &flat) in triangles.iter().zip(&flats) {
            triangle.iter().for_each(|&corner| round[corner as usize].push(flat));
        }
        self.facets.extend(triangles.iter().zip(flats).map(|(&triangle, flat)| {
            let smoothed = |corner: u32| {
                let alike = round[corner as usize].iter().filter(|other| other.dot(flat) > CREASE);
                alike.sum::<Vec3>().normalize_or(flat)
            };
            Facet {
                corners: corners(triangle),
                normals: triangle.map(smoothed),
                paints: triangle.map(|corner| paints[corner as usize]),
            }
        }));
    }
}

fn strands(
    points: &[DVec3],
    paints: &[Rgb],
    thickness: f64,
    tone: f32,
) -> impl Iterator<Item = Strand> {
    let tangent = |index: usize| {
        let chord = points[(index + 1).min(points.len() - 1)] - points[index.saturating_sub(1)];
        chord.normalize_or_zero().as_vec3()
    };
    (1..points.len()).map(move |end| Strand {
        ends: [points[end - 1], points[end]],
        tangents: [tangent(end - 1), tangent(end)],
        paints: [paints[end - 1], paints[end]],
        radius: 0.5 * thickness,
        tone,
    })
}
