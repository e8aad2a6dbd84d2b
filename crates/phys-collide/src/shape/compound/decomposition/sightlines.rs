//! Chooses where to cut a curved chunk.
//!
//! Two spots of the surface that face each other cannot lie in one convex piece. The best plane
//! parts most such pairs. Unlike the volume of the hulls, this rewards the first cut of a ring.

use glam::{DMat3, DVec3};

use super::chunk::{Chunk, Plane};
use crate::shape::{
    compound::rays::GOLDEN,
    hull::Hull,
    polyhedron::{outer, principal_axes},
};

/// How many spots are taken on the surface.
const SPOTS: usize = 160;

/// How many sightlines, and how many sharp edges, propose planes for one cut.
const PROPOSERS: usize = 24;

/// Favours the mean plane, which is the least noisy, and a side at a sharp edge, which cuts flush.
const MEAN_BONUS: f64 = 1.1;
const SIDE_BONUS: f64 = 1.3;

/// Two spots that face each other, each with its tangent plane.
struct Sightline {
    ends: [Plane; 2],
    /// The square of how far each is in front of the other, at least.
    weight: f64,
}

impl Sightline {
    fn middle(&self) -> DVec3 {
        self.ends[0].point.midpoint(self.ends[1].point)
    }

    /// The normal of the plane that mirrors one tangent plane in the other.
    fn turn(&self) -> DVec3 {
        (self.ends[0].normal - self.ends[1].normal).normalize_or_zero()
    }
}

pub(super) struct Sightlines(Vec<Sightline>);

impl Sightlines {
    pub(super) fn new(chunk: &Chunk, hull: &Hull, flat: f64) -> Self {
        let (spots, mut lines) = (spots(chunk, hull), Vec::new());
        for (index, a) in spots.iter().enumerate() {
            for b in &spots[..index] {
                let height = a.height(b.point).min(b.height(a.point));
                if height > flat {
                    lines.push(Sightline { ends: [*a, *b], weight: height * height });
                }
            }
        }
        Self(lines)
    }

    /// Points that are likely to lie deep in a hollow.
    pub(super) fn probes(&self) -> Vec<DVec3> {
        self.some(8).map(Sightline::middle).collect()
    }

    fn some(&self, count: usize) -> impl Iterator<Item = &Sightline> {
        let weights: Vec<_> = self.0.iter().map(|line| line.weight).collect();
        draw(&weights, count).into_iter().map(|index| &self.0[index])
    }

    /// The best first. `worst` is where the hull stands out most.
    pub(super) fn planes(&self, chunk: &Chunk, worst: DVec3, flat: f64) -> Vec<Plane> {
        let mut planes = Vec::new();
        let (mut total, mut shift, mut turns) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for line in &self.0 {
            total += line.weight;
            shift += (line.middle() - worst) * line.weight;
            turns += outer(line.turn()) * line.weight;
        }
        if total > 0.0 {
            let axes = principal_axes(turns);
            for normal in [axes.x_axis, axes.y_axis, axes.z_axis] {
                planes.push((MEAN_BONUS, Plane { normal, point: worst + shift / total }));
                planes.push((MEAN_BONUS, Plane { normal, point: worst }));
            }
        }
        let mirror = |line: &Sightline| (1.0, Plane { normal: line.turn(), point: line.middle() });
        planes.extend(self.some(PROPOSERS).map(mirror));
        let mut edges = chunk.reflex_edges(flat);
        edges.retain(|edge| edge.is_sharp());
        let lengths: Vec<_> =
            edges.iter().map(|edge| edge.ends[0].distance(edge.ends[1])).collect();
        for index in draw(&lengths, PROPOSERS / 2) {
            planes.extend(edges[index].planes.map(|plane| (SIDE_BONUS, plane)));
        }
        planes.iter_mut().for_each(|(score, plane)| *score *= self.parted_by(plane, flat));
        planes.sort_by(|a, b| b.0.total_cmp(&a.0));
        planes.into_iter().filter(|own| own.0 > 0.0).map(|(_, plane)| plane).collect()
    }

    fn parted_by(&self, plane: &Plane, flat: f64) -> f64 {
        // A spot in the plane goes with the material behind it.
        let is_above = |spot: &Plane| plane.height(spot.point - spot.normal * (2.0 * flat)) > 0.0;
        let parted =
            self.0.iter().filter(|line| is_above(&line.ends[0]) != is_above(&line.ends[1]));
        parted.map(|line| line.weight).sum()
    }
}

/// Spots on the mesh's own faces, and more of them where much of the hull is in front.
fn spots(chunk: &Chunk, hull: &Hull) -> Vec<Plane> {
    let patches = chunk.patches();
    // Such a face is convex: a fan from its centre to its edges.
    let blade = |index: usize| {
        let edge = &chunk.edges[index / 2];
        let face = edge.faces[index % 2] as usize;
        (face, patches[face].centre, chunk.ends(edge))
    };
    let ahead: Vec<_> = (chunk.faces.iter())
        .map(|face| {
            face.side.map_or(0.0, |_| face.plane.height(hull.support(face.plane.normal)).max(0.0))
        })
        .collect();
    let weight = |(face, centre, [from, to]): (usize, DVec3, [DVec3; 2])| {
        (from - centre).cross(to - centre).length() * ahead[face]
    };
    let weights: Vec<_> = (0..2 * chunk.edges.len()).map(blade).map(weight).collect();
    let spot = |(index, number): (usize, u32)| {
        let (face, centre, [from, to]) = blade(index);
        let [along, out] =
            [GOLDEN, std::f64::consts::SQRT_2].map(|step| (f64::from(number) * step).fract());
        Plane { point: centre.lerp(from.lerp(to, along), out.sqrt()), ..chunk.faces[face].plane }
    };
    draw(&weights, SPOTS).into_iter().zip(1..).map(spot).collect()
}

/// `count` indices, each as often as its weight deserves. None if all weights are zero.
fn draw(weights: &[f64], count: usize) -> Vec<usize> {
    let stride = weights.iter().sum::<f64>() / count as f64;
    let (mut drawn, mut sum) = (Vec::new(), 0.0);
    for (index, weight) in weights.iter().enumerate() {
        sum += weight;
        // An even stride could fall in step with the rows of a mesh.
        let next = |done: usize| stride * (done as f64 + ((done + 1) as f64 * GOLDEN).fract());
        while drawn.len() < count && next(drawn.len()) < sum {
            drawn.push(index);
        }
    }
    drawn
}
