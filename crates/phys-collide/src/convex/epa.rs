//! The depth of two cores that overlap, by the expanding polytope algorithm (van den Bergen, 2001).
//!
//! Each step measures the true gap along some direction, and the best of those is the answer. So
//! rounding can make it a little too deep, but never wrong.

use glam::DVec3;

use super::{
    difference::{Difference, Nearest, Vertex},
    gjk::{self, Outcome},
    simplex::Simplex,
};

/// A shallow overlap of flat-sided shapes takes a handful. Two rims take the most.
const MAX_STEPS: usize = 128;
const MAX_ROUNDS: usize = 16;

/// As multiples of the rounding error: how far the deepest point may be from under the origin, and the
/// gap at which the nearest points are safe to search for.
const ASIDE: f64 = 1e5;
const PARTED: f64 = 1e6;

#[derive(Clone, Copy, Debug)]
struct Facet {
    corners: [u8; 3],
    /// Inwards, which is the way from the first shape to the second.
    normal: DVec3,
    /// Of its plane along that. It is negative while the origin is inside.
    height: f64,
}

/// A convex polytope within a [`Difference`]. Keep it for its memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Polytope {
    vertices: Vec<Vertex>,
    facets: Vec<Facet>,
    horizon: Vec<[u8; 2]>,
}

impl Polytope {
    /// Grows `simplex` on the side nearest to the origin, until that is a side of the difference.
    pub(super) fn expand(&mut self, difference: &Difference, mut simplex: Simplex) -> Nearest {
        if let Err(normal) = inflate(&mut simplex, difference) {
            let on_first = simplex.reduce().unwrap_or_default().on_first;
            return difference.nearest(
                on_first,
                normal,
                difference.lowest(normal).offset.dot(normal),
            );
        }
        self.start(&simplex);
        let (mut lower, mut best) = (f64::NEG_INFINITY, DVec3::Y);
        for _ in 0..MAX_STEPS {
            let higher = |a: Facet, b: Facet| if b.height > a.height { b } else { a };
            let Some(Facet { normal, height, .. }) = self.facets.iter().copied().reduce(higher)
            else {
                break;
            };
            let vertex = difference.lowest(normal);
            if vertex.offset.dot(normal) > lower {
                (lower, best) = (vertex.offset.dot(normal), normal);
            }
            if difference.is_within(lower, height) {
                let is_under = |own: &Vertex| {
                    own.offset.distance(normal * height) <= ASIDE * difference.settled
                };
                match self.witness(height - difference.settled).filter(is_under) {
                    Some(witness) => return difference.nearest(witness.on_first, best, lower),
                    None => break,
                }
            }
            self.add(vertex, 0.5 * difference.settled);
            // By Euler's formula, it is then no longer one closed surface.
            if self.facets.len() > 2 * self.vertices.len() - 4 {
                break;
            }
        }
        polish(difference, difference.nearest(simplex.vertices()[0].on_first, best, lower))
    }

    fn start(&mut self, simplex: &Simplex) {
        self.vertices.clear();
        self.vertices.extend(simplex.vertices());
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.vertices[index].offset);
        if (b - a).cross(c - a).dot(d - a) < 0.0 {
            self.vertices.swap(0, 1);
        }
        self.facets.clear();
        [[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]]
            .into_iter()
            .for_each(|own| self.add_facet(own));
    }

    /// One with no area faces nowhere, and is left out.
    #[inline]
    fn add_facet(&mut self, corners: [u8; 3]) {
        let [a, b, c] = corners.map(|index| self.vertices[usize::from(index)].offset);
        if let Some(normal) = (b - a).cross(c - a).try_normalize() {
            self.facets.push(Facet { corners, normal, height: normal.dot(a) });
        }
    }

    /// Replaces the facets that `vertex` is more than `slack` outside of by a cone to it.
    fn add(&mut self, vertex: Vertex, slack: f64) {
        let Self { facets, horizon, .. } = self;
        horizon.clear();
        facets.retain(|&Facet { corners: [a, b, c], normal, height }| {
            let is_seen = vertex.offset.dot(normal) < height - slack;
            if is_seen {
                for [from, to] in [[a, b], [b, c], [c, a]] {
                    match horizon.iter().position(|&edge| edge == [to, from]) {
                        Some(shared) => _ = horizon.swap_remove(shared),
                        None => horizon.push([from, to]),
                    }
                }
            }
            !is_seen
        });
        let apex = self.vertices.len() as u8;
        self.vertices.push(vertex);
        for edge in 0..self.horizon.len() {
            let [from, to] = self.horizon[edge];
            self.add_facet([from, to, apex]);
        }
    }

    /// The point of the facets above `floor` that is nearest to the origin.
    fn witness(&self, floor: f64) -> Option<Vertex> {
        let nearest =
            self.facets.iter().filter(|facet| facet.height >= floor).filter_map(|facet| {
                let mut triangle = Simplex::default();
                facet
                    .corners
                    .iter()
                    .for_each(|&index| triangle.push(self.vertices[usize::from(index)]));
                triangle.reduce()
            });
        let square = |vertex: &Vertex| vertex.offset.length_squared();
        nearest.min_by(|a, b| square(a).total_cmp(&square(b)))
    }
}

/// Where rounding has spoilt the polytope, as it can with the slivers along a rim: moves the cores just
/// apart and takes their nearest points. Each round finds a direction that is no worse than the last.
#[cold]
fn polish(difference: &Difference, mut found: Nearest) -> Nearest {
    for _ in 0..MAX_ROUNDS {
        let distance = PARTED * difference.settled - (found.gap + difference.rounding);
        let Outcome::Apart(parted) = gjk::search(&difference.parted(found.normal, distance)) else {
            break;
        };
        let gap = parted.gap - distance * found.normal.dot(parted.normal);
        let gain = gap - std::mem::replace(&mut found, Nearest { gap, ..parted }).gap;
        if gain <= difference.settled {
            break;
        }
    }
    found
}

/// Makes `simplex` a tetrahedron. The error is a direction in which the difference has no width.
fn inflate(simplex: &mut Simplex, difference: &Difference) -> Result<(), DVec3> {
    loop {
        let (origin, directions) = match *simplex.vertices() {
            [a] => (a.offset, [Some(DVec3::Y), Some(DVec3::X), Some(DVec3::Z)]),
            [a, b] => {
                let (u, v) = (b.offset - a.offset).normalize_or(DVec3::X).any_orthonormal_pair();
                (a.offset, [Some(u), Some(v), None])
            }
            [a, b, c] => {
                let normal = (b.offset - a.offset).cross(c.offset - a.offset);
                (a.offset, [Some(normal.normalize_or(DVec3::Y)), None, None])
            }
            _ => return Ok(()),
        };
        let tries = directions.into_iter().flatten().flat_map(|own| [own, -own]).map(|normal| {
            let vertex = difference.lowest(normal);
            ((origin - vertex.offset).dot(normal), vertex)
        });
        match tries.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((width, vertex)) if width > difference.settled => simplex.push(vertex),
            _ => return Err(directions[0].unwrap_or(DVec3::Y)),
        }
    }
}
