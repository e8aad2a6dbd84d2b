//! The closest points of a point and a face, or of two edges. It works in lanes and alone.

use glam::DVec3;
use phys_lanes::{Real, Vector};

/// Keeps a division by the square of no length finite, in single precision too.
const TINY: f32 = 1e-36;

/// How the four vertices of a feature pair make its two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sides {
    /// The first is a point. The face may have no area, as a rope's segment has none.
    PointFace,
    EdgeEdge,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Closest<R> {
    /// The shares of a face's last two corners, or of each edge's second end.
    pub(super) shares: [R; 2],
    /// From the second side to the first. It is zero if they meet.
    pub(super) normal: Vector<R>,
    pub(super) distance: R,
}

impl Sides {
    /// How many of the vertices are the first side's.
    #[inline(always)]
    pub(super) fn split(self) -> usize {
        match self {
            Self::PointFace => 1,
            Self::EdgeEdge => 2,
        }
    }

    #[inline(always)]
    pub(super) fn closest<R: Real>(self, vertices: &[Vector<R>; 4]) -> Closest<R> {
        let (shares, offset) = match self {
            Self::PointFace => point_face(vertices),
            Self::EdgeEdge => edge_edge(vertices),
        };
        let distance = offset.dot(offset).root();
        Closest { shares, normal: offset * over(distance.constant(1.0), distance), distance }
    }

    /// The gap between the two sides along a unit `axis`. They are at least that far apart.
    #[inline(always)]
    pub(super) fn separation<R: Real>(self, [a, b, c, d]: &[Vector<R>; 4], axis: Vector<R>) -> R {
        let (a, b, last) = (a.dot(axis), b.dot(axis), c.dot(axis).at_least(d.dot(axis)));
        match self {
            Self::PointFace => a - b.at_least(last),
            Self::EdgeEdge => a.at_most(b) - last,
        }
    }

    /// `then` if the closest points with these shares are the end of an edge, and `otherwise` if not.
    /// That end is a point, which meets faces by itself.
    #[inline(always)]
    pub(super) fn if_at_end<R: Real>(self, [s, t]: [R; 2], then: R, otherwise: R) -> R {
        let (zero, one) = (s.constant(0.0), s.constant(1.0));
        match self {
            Self::PointFace => otherwise,
            Self::EdgeEdge => {
                zero.if_below(s.at_most(t).at_most(one - s.at_least(t)), otherwise, then)
            }
        }
    }

    /// The weights whose sum of the vertices runs from the second side's point to the first's.
    #[inline(always)]
    pub(super) fn weights(self, [s, t]: [f64; 2]) -> [f64; 4] {
        match self {
            Self::PointFace => [1.0, s + t - 1.0, -s, -t],
            Self::EdgeEdge => [1.0 - s, s, t - 1.0, -t],
        }
    }

    /// [`Self::closest`] for one pair. It measures from the first vertex, to keep its digits.
    pub(super) fn closest_of(self, vertices: [DVec3; 4]) -> Closest<f64> {
        self.closest(&vertices.map(|vertex| (vertex - vertices[0]).into()))
    }
}

#[inline(always)]
fn over<R: Real>(value: R, square: R) -> R {
    value / square.at_least(square.constant(TINY))
}

/// `value / square`, kept between 0 and 1.
#[inline(always)]
fn share<R: Real>(value: R, square: R) -> R {
    over(value, square).at_least(value.constant(0.0)).at_most(value.constant(1.0))
}

#[inline(always)]
fn point_face<R: Real>(&[point, a, b, c]: &[Vector<R>; 4]) -> ([R; 2], Vector<R>) {
    let (u, v, w, from) = (b - a, c - a, c - b, point - a);
    let (zero, one) = (u.0[0].constant(0.0), u.0[0].constant(1.0));
    // The nearest point of each side, and then that of the plane if it is within them.
    let (mut s, mut t) = (share(from.dot(u), u.dot(u)), zero);
    let mut least = (from - u * s).dot(from - u * s);
    let far = share((point - b).dot(w), w.dot(w));
    for [next_s, next_t] in [[zero, share(from.dot(v), v.dot(v))], [one - far, far]] {
        let offset = from - u * next_s - v * next_t;
        let square = offset.dot(offset);
        (s, t) = (square.if_below(least, next_s, s), square.if_below(least, next_t, t));
        least = least.at_most(square);
    }
    let normal = u.cross(v);
    let per_area = over(one, normal.dot(normal));
    let (inner_s, inner_t) =
        (from.cross(v).dot(normal) * per_area, u.cross(from).dot(normal) * per_area);
    let inside = inner_s.at_most(inner_t).at_most(one - inner_s - inner_t);
    (s, t) = (zero.if_below(inside, inner_s, s), zero.if_below(inside, inner_t, t));
    ([s, t], from - u * s - v * t)
}

#[inline(always)]
fn edge_edge<R: Real>(&[a, b, c, d]: &[Vector<R>; 4]) -> ([R; 2], Vector<R>) {
    let (u, v, from) = (b - a, d - c, a - c);
    let (normal, along) = (u.cross(v), u.dot(v));
    let of_lines = share(v.cross(from).dot(normal), normal.dot(normal));
    let t = share(along * of_lines + v.dot(from), v.dot(v));
    let s = share(along * t - u.dot(from), u.dot(u));
    ([s, t], from + u * s - v * t)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of two convex sides, only the closest points give an axis that separates them by their distance.
    #[test]
    fn the_normal_separates_the_sides_by_the_distance() {
        let mut seed = 1.0_f64;
        let mut next = || {
            seed = (seed * 16807.0) % 2_147_483_647.0;
            (seed % 1000.0) / 500.0 - 1.0
        };
        for round in 0..4000 {
            let mut vertices = [(); 4].map(|()| DVec3::new(next(), next(), next()));
            match round % 5 {
                0 => vertices[3] = vertices[2],
                1 => vertices[3] = vertices[2] + (vertices[1] - vertices[0]) * 0.5,
                _ => {}
            }
            for sides in [Sides::PointFace, Sides::EdgeEdge] {
                let Closest { shares, normal, distance } = sides.closest_of(vertices);
                let weighted = vertices.into_iter().zip(sides.weights(shares));
                let offset: DVec3 = weighted.map(|(vertex, weight)| vertex * weight).sum();
                assert!(offset.abs_diff_eq(DVec3::from(normal) * distance, 1e-12));
                let separation = sides.separation(&vertices.map(Vector::from), normal);
                assert!((separation - distance).abs() < 1e-9, "{sides:?} {vertices:?}");
            }
        }
    }
}
