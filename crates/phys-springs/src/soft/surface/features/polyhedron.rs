//! The corners, edges and faces of a convex part, without those that other parts cover.

use std::collections::BTreeMap;

use glam::DVec3;
use phys_collide::{Outline, PlacedSolid, SolidShape};

use super::{Corner, Interior, RigidFeatures};
use crate::patches::Patch;

/// Two triangles lie in one plane if their normals differ by less than this.
const FLAT: f64 = 1e-6;

/// An edge is probed at this many places, from this share of the solid's thickness away.
const PROBES: u32 = 16;
const HEIGHT: f64 = 0.01;

/// An edge stands out if the surface turns at it by more than about this share of the angle between its own faces.
const LEAN: f64 = 0.02;

/// An edge between two faces that do not lie in one plane.
struct Ridge {
    ends: [u32; 2],
    normals: [DVec3; 2],
}

pub(super) struct Polyhedron<'a> {
    /// In the frame of the solid.
    outline: Outline,
    interiors: Vec<Interior>,
    ridges: Vec<Ridge>,
    part: PlacedSolid<'a>,
    whole: &'a SolidShape,
}

impl<'a> Polyhedron<'a> {
    /// A `part` of the solid `whole`. A cylinder gives the prism of so many `sides` that fits in it.
    pub(super) fn new(part: PlacedSolid<'a>, sides: u32, whole: &'a SolidShape) -> Self {
        let mut outline = Outline::default();
        outline.append(&part.shape().outline(sides), |vertex| part.world(vertex));
        let mut normals = BTreeMap::<_, Vec<_>>::new();
        for &[a, b, c] in &outline.triangles {
            for [from, to] in [[a, b], [b, c], [c, a]] {
                let edge = normals.entry([from.min(to), from.max(to)]).or_default();
                edge.push(normal(corners(&outline, [a, b, c])));
            }
        }
        let edges = normals
            .into_iter()
            .filter_map(|(ends, normals)| Some(Ridge { ends, normals: normals.try_into().ok()? }));
        let ridges: Vec<_> =
            edges.filter(|Ridge { normals: [a, b], .. }| a.distance(*b) > FLAT).collect();

        let mut interiors = vec![Interior::default(); outline.vertices.len()];
        for &Ridge { ends: [a, b], normals } in &ridges {
            for ends in [[a, b], [b, a]] {
                let ([from, to], own) = (corners(&outline, ends), &mut interiors[ends[0] as usize]);
                own.edges.push((to - from).normalize_or_zero());
                own.inwards -= normals[0] + normals[1];
            }
        }
        interiors.iter_mut().for_each(|own| own.inwards = own.inwards.normalize_or_zero());
        Self { outline, interiors, ridges, part, whole }
    }

    /// Keeps only the edges that run around a prism's `axis`.
    pub(super) fn rims(mut self, axis: DVec3) -> Self {
        self.ridges.retain(|ridge| ridge.normals.iter().any(|own| own.dot(axis).abs() > 0.5));
        self
    }

    pub(super) fn features(self, has_faces: bool) -> RigidFeatures {
        let is_alone = self.whole.part_count() == 1;
        let edges = self.ridges.iter().filter(|ridge| is_alone || self.stands_out(ridge));
        let edges: Vec<_> = edges.map(|ridge| ridge.ends).collect();
        let mut points: Vec<_> = edges.as_flattened().iter().map(|&corner| [corner]).collect();
        points.sort_unstable();
        points.dedup();
        let faces = self.outline.triangles.iter().copied();
        let faces: Vec<_> =
            faces.filter(|&face| has_faces && (is_alone || self.is_exposed(face))).collect();
        let Outline { vertices, .. } = self.outline;
        RigidFeatures {
            patches: Patch::cover(&vertices, &points, &edges, &faces),
            corners: vertices
                .into_iter()
                .map(|start| Corner { start, velocity: DVec3::ZERO })
                .collect(),
            interiors: self.interiors,
            ..RigidFeatures::default()
        }
    }

    /// Whether no other part is nearer than this one to a probe, which is along `way` from its spot `from`.
    fn is_nearest(&self, from: DVec3, way: DVec3) -> bool {
        let probe = from + way.normalize_or_zero() * (HEIGHT * self.whole.inner_radius());
        let own = self.part.proximity(probe).distance;
        self.whole.proximity(probe).distance >= own - FLAT * own.abs()
    }

    /// Whether any of it is an edge of the whole solid, and not a seam or buried.
    fn stands_out(&self, &Ridge { ends, normals: [a, b] }: &Ridge) -> bool {
        let [from, to] = corners(&self.outline, ends);
        (0..PROBES).any(|probe| {
            let spot = from.lerp(to, (f64::from(probe) + 0.5) / f64::from(PROBES));
            [LEAN, 0.5, 1.0 - LEAN].into_iter().any(|share| self.is_nearest(spot, a.lerp(b, share)))
        })
    }

    fn is_exposed(&self, face: [u32; 3]) -> bool {
        let [a, b, c] = corners(&self.outline, face);
        let middle = (a + b + c) / 3.0;
        let spots = [a, b, c, middle].map(|corner| corner.lerp(middle, 0.1));
        spots.into_iter().any(|spot| self.is_nearest(spot, normal([a, b, c])))
    }
}

fn corners<const N: usize>(outline: &Outline, indices: [u32; N]) -> [DVec3; N] {
    indices.map(|index| outline.vertices[index as usize])
}

fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}
