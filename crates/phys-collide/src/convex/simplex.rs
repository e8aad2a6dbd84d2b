//! The point of a segment, a triangle or a tetrahedron that is nearest to the origin.

use glam::DVec3;

use super::difference::Vertex;

/// In a triangle with a smaller squared sine, the weights would be rounding error.
const SLIVER: f64 = 1e-20;

/// Up to four vertices. The newest is the last.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Simplex {
    vertices: [Vertex; 4],
    count: usize,
}

/// A point, and the weight that each vertex has in it.
#[derive(Clone, Copy)]
struct Spot {
    point: DVec3,
    weights: [f64; 4],
}

impl Spot {
    const NOWHERE: Self = Self { point: DVec3::INFINITY, weights: [0.0; 4] };

    #[inline]
    fn or_nearer(self, other: Self) -> Self {
        if other.point.length_squared() < self.point.length_squared() { other } else { self }
    }
}

impl Simplex {
    #[inline]
    pub(super) fn vertices(&self) -> &[Vertex] {
        &self.vertices[..self.count]
    }

    #[inline]
    pub(super) fn push(&mut self, vertex: Vertex) {
        self.vertices[self.count] = vertex;
        self.count += 1;
    }

    /// Returns its nearest point, and keeps only the vertices that this lies between. `None` if it holds the origin.
    #[inline]
    pub(super) fn reduce(&mut self) -> Option<Vertex> {
        let Spot { point, weights } = match self.count {
            1 => return Some(self.vertices[0]),
            2 => self.on_segment([0, 1]),
            3 => self.on_triangle([0, 1, 2]),
            _ => self.on_tetrahedron()?,
        };
        let mut on_first = DVec3::ZERO;
        for (index, weight) in (0..std::mem::take(&mut self.count)).zip(weights) {
            if weight > 0.0 {
                on_first += self.vertices[index].on_first * weight;
                self.push(self.vertices[index]);
            }
        }
        Some(Vertex { offset: point, on_first })
    }

    #[inline]
    fn on_segment(&self, [from, to]: [usize; 2]) -> Spot {
        let start = self.vertices[from].offset;
        let run = self.vertices[to].offset - start;
        let (along, square) = (-start.dot(run), run.length_squared());
        let share = if along <= 0.0 { 0.0 } else { (along / square).min(1.0) };
        let mut weights = [0.0; 4];
        (weights[from], weights[to]) = (1.0 - share, share);
        let mut point = start + run * share;
        if 0.0 < share && share < 1.0 {
            // Rounding has left a part along the segment, which would tilt the normal of a small gap.
            point -= run * (point.dot(run) / square);
        }
        Spot { point, weights }
    }

    #[inline]
    fn on_triangle(&self, corners @ [i, j, k]: [usize; 3]) -> Spot {
        let [a, b, c] = corners.map(|index| self.vertices[index].offset);
        let normal = (b - a).cross(c - a);
        let areas = [b.cross(c - b), c.cross(a - c), a.cross(b - a)].map(|own| own.dot(normal));
        let mut nearest = Spot::NOWHERE;
        let is_sliver =
            normal.length_squared() <= SLIVER * a.distance_squared(b) * a.distance_squared(c);
        if !is_sliver && areas.iter().all(|&area| area > 0.0) {
            let per_area = 1.0 / (areas[0] + areas[1] + areas[2]);
            [nearest.weights[i], nearest.weights[j], nearest.weights[k]] =
                areas.map(|area| area * per_area);
            nearest.point = normal * (normal.dot(a) / normal.length_squared());
        }
        for (area, edge) in areas.into_iter().zip([[j, k], [k, i], [i, j]]) {
            if area <= 0.0 || is_sliver {
                nearest = nearest.or_nearer(self.on_segment(edge));
            }
        }
        nearest
    }

    /// The origin is known to lie on the newest vertex's side of the other three.
    #[inline]
    fn on_tetrahedron(&self) -> Option<Spot> {
        let apex = self.vertices[3].offset;
        let edges = [0, 1, 2].map(|index| self.vertices[index].offset - apex);
        let volume = edges[0].cross(edges[1]).dot(edges[2]);
        let mut nearest = None;
        for [i, j] in [[0, 1], [1, 2], [2, 0]] {
            if edges[i].cross(edges[j]).dot(apex) * volume >= 0.0 {
                nearest =
                    Some(nearest.unwrap_or(Spot::NOWHERE).or_nearer(self.on_triangle([i, j, 3])));
            }
        }
        nearest
    }
}
