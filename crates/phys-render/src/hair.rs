//! Light on hair: highlights along the strand, and the shade of other strands.

use glam::DVec3;

use crate::{lens::Lens, stage::Strand};

/// The grid of shade has this many cells along its longest side.
const CELLS: f64 = 96.0;

/// Light scatters on through hair, so it fades more slowly than the strands' area would make it.
const ABSORPTION: f64 = 0.55;

/// The scales of a hair tilt its two highlights apart (Marschner and others, 2003).
const TILTS: [f64; 2] = [-0.08, 0.14];

/// The sharp highlight comes off the surface. The broad one has been inside, and has the hair's colour.
const GLINT: DVec3 = DVec3::new(0.3, 0.28, 0.24);
const GLOW: f64 = 1.35;

/// How much hair lies between the sun and each cell of a grid that faces it.
pub(crate) struct Shade {
    sun: Lens,
    origin: DVec3,
    cell: f64,
    counts: [usize; 3],
    depths: Vec<f32>,
}

impl Shade {
    pub(crate) fn new(strands: &[Strand], sun: &Lens) -> Self {
        let ends = strands.iter().flat_map(|strand| strand.ends);
        let (min, max) = phys_world::phys_core::bounds(ends.map(|end| sun.local(end)));
        let cell = (max - min).max_element() / CELLS;
        let counts = ((max - min) / cell)
            .to_array()
            .map(|count| if cell > 0.0 { count as usize + 5 } else { 0 });
        let mut shade = Self {
            sun: *sun,
            origin: min - 2.0 * cell,
            cell,
            counts,
            depths: vec![0.0; counts.iter().product()],
        };
        for &Strand { ends: [from, to], radius, .. } in strands.iter().filter(|_| cell > 0.0) {
            let (length, radius) = (from.distance(to) / sun.unit, radius / sun.unit);
            let pieces = (length / cell).ceil();
            for piece in 0..pieces as usize {
                for (index, weight) in
                    shade.corners(from.lerp(to, (piece as f64 + 0.5) / pieces), 0.0)
                {
                    shade.depths[index] +=
                        (weight * 2.0 * radius * length / (pieces * cell * cell)) as f32;
                }
            }
        }
        for column in shade.depths.chunks_mut(counts[2].max(1)) {
            (1..column.len()).for_each(|index| column[index] += column[index - 1]);
        }
        shade
    }

    /// The share of sunlight that reaches `point`.
    #[inline]
    pub(crate) fn light(&self, point: DVec3) -> f64 {
        if self.depths.is_empty() {
            return 1.0;
        }
        let depth: f64 = self
            .corners(point, 1.5)
            .map(|(index, weight)| weight * f64::from(self.depths[index]))
            .into_iter()
            .sum();
        (-ABSORPTION * depth).exp()
    }

    /// The cells round a point that has moved `lift` cells towards the sun, with their weights.
    #[inline]
    fn corners(&self, point: DVec3, lift: f64) -> [(usize, f64); 8] {
        let last = DVec3::from_array(self.counts.map(|count| count as f64 - 1.001));
        let place = ((self.sun.local(point) - self.origin) / self.cell - DVec3::Z * lift)
            .max(DVec3::ZERO)
            .min(last);
        let low = place.to_array().map(|coordinate| coordinate as u32);
        let beyond = place - DVec3::from_array(low.map(f64::from));
        let weights = [1.0 - beyond, beyond];
        std::array::from_fn(|corner| {
            let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2];
            let row = (low[0] as usize + x) * self.counts[1] + low[1] as usize + y;
            (row * self.counts[2] + low[2] as usize + z, weights[x].x * weights[y].y * weights[z].z)
        })
    }
}

/// Kajiya and Kay's model (1989). `light` is the share of sunlight that arrives.
pub(crate) fn colour(
    paint: DVec3,
    tangent: DVec3,
    tone: f64,
    [to_sun, to_eye]: [DVec3; 2],
    light: f64,
) -> DVec3 {
    let sine = |cosine: f64| (1.0 - cosine * cosine).max(0.0).sqrt();
    let along = tangent.dot((to_sun + to_eye).normalize_or_zero()) + 0.1 * (tone - 0.5);
    let shine =
        GLINT * sine(along + TILTS[0]).powi(220) + paint * (GLOW * sine(along + TILTS[1]).powi(36));
    let paint = paint * (0.55 + 0.9 * tone);
    paint * (0.12 + 0.25 * light.sqrt().sqrt() + 0.7 * light * sine(tangent.dot(to_sun)))
        + shine * light
}
