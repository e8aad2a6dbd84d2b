//! Triangles that show a shape.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::DVec3;

use super::primitive::{Form, Primitive};

/// Closed surfaces. The corners of each triangle run anticlockwise, seen from outside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// In the shape's own frame.
    pub vertices: Vec<DVec3>,
    /// Three indices of vertices for each.
    pub triangles: Vec<[u32; 3]>,
}

impl Outline {
    /// A circle gets at least this many `sides`.
    pub(super) fn of(shape: &Primitive, sides: u32) -> Self {
        let quarter = sides.div_ceil(4).max(1);
        let cap = |radius: f64, height: f64| {
            (0..quarter).map(move |ring| {
                let (rise, width) = libm::sincos(FRAC_PI_2 * f64::from(ring) / f64::from(quarter));
                (width * radius, height + rise * radius)
            })
        };
        let half = 0.5 * shape.size();
        let upper: Vec<_> = match shape.form() {
            Form::Cuboid { .. } => return Self::cuboid(half),
            Form::Sphere { radius } => cap(radius, 0.0).collect(),
            Form::Capsule { radius, length } => cap(radius, 0.5 * length).collect(),
            Form::Cylinder { radius, .. } => vec![(radius, half.y)],
        };
        let lower = upper.iter().rev().filter(|ring| ring.1 > 0.0).map(|ring| (ring.0, -ring.1));
        Self::lathe(&lower.chain(upper.iter().copied()).collect::<Vec<_>>(), half.y, 4 * quarter)
    }

    fn cuboid(half: DVec3) -> Self {
        let corner = |bits: usize| {
            DVec3::from_array([0, 1, 2].map(|axis| [-1.0, 1.0][bits >> axis & 1])) * half
        };
        let faces =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let halves = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        Self { vertices: (0..8).map(corner).collect(), triangles: halves.collect() }
    }

    /// `rings` about y, as radius and height from the lowest up, with a pole at each end.
    fn lathe(rings: &[(f64, f64)], pole_height: f64, sides: u32) -> Self {
        let mut outline = Self::default();
        for &(radius, height) in rings {
            outline.vertices.extend((0..sides).map(|side| {
                let (x, z) = libm::sincos(TAU * f64::from(side) / f64::from(sides));
                DVec3::new(x * radius, height, z * radius)
            }));
        }
        let (pole, top) = (outline.vertices.len() as u32, rings.len() as u32 - 1);
        outline.vertices.extend([DVec3::NEG_Y, DVec3::Y].map(|end| end * pole_height));
        for side in 0..sides {
            let edge = |ring: u32| [side, (side + 1) % sides].map(|side| ring * sides + side);
            for ([a, b], [c, d]) in (0..top).map(|ring| (edge(ring), edge(ring + 1))) {
                outline.triangles.extend([[a, b, d], [a, d, c]]);
            }
            let ([a, b], [c, d]) = (edge(0), edge(top));
            outline.triangles.extend([[pole, b, a], [pole + 1, c, d]]);
        }
        outline
    }

    /// Adds `other`, with each vertex where `place` puts it.
    pub fn append(&mut self, other: &Self, place: impl Fn(DVec3) -> DVec3) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(other.vertices.iter().map(|&vertex| place(vertex)));
        self.triangles.extend(other.triangles.iter().map(|face| face.map(|index| first + index)));
    }
}
