//! The triangles of a convex hull, by Quickhull (Barber, Dobkin and Huhdanpaa, 1996).
//!
//! Which side of a triangle a point is on is decided exactly, so the triangles always close.

use std::collections::{BinaryHeap, HashMap};

use glam::DVec3;

use crate::shape::error::ShapeError;

/// Points are flat if none is further than this share of their width from one plane.
const FLAT: f64 = 1e-5;

struct Facet {
    corners: [u32; 3],
    /// The points above it that no other facet has taken, each with its height.
    outside: Vec<(f64, u32)>,
    is_live: bool,
}

struct Builder<'a> {
    points: &'a [DVec3],
    /// A point that is no higher than this above every facet is left out.
    slack: f64,
    facets: Vec<Facet>,
    /// The facet to the left of each edge.
    owners: HashMap<[u32; 2], usize>,
    /// The bits of the greatest height above each facet. The highest point goes first.
    pending: BinaryHeap<(u64, usize)>,
}

/// `None` once it has more than `most_corners`. It leaves out points that stand out by no more than `slack`.
pub(super) fn triangles(
    points: &[DVec3],
    slack: f64,
    most_corners: usize,
) -> Result<Option<Vec<[u32; 3]>>, ShapeError> {
    let [a, b, c, d] = tetrahedron(points).ok_or(ShapeError::Flat)?;
    let (facets, owners, pending) = Default::default();
    let mut builder = Builder { points, slack, facets, owners, pending };
    builder.add(&[[a, b, c], [b, a, d], [c, b, d], [a, c, d]], 0..points.len() as u32);
    while let Some((_, facet)) = builder.pending.pop() {
        builder.expand(facet);
        // By Euler's formula, V = E / 3 + 2, and each edge has two owners.
        if builder.owners.len() / 6 + 2 > most_corners {
            return Ok(None);
        }
    }
    let live = builder.facets.iter().filter(|facet| facet.is_live);
    Ok(Some(live.map(|facet| facet.corners).collect()))
}

/// Four points that are far apart, with the last below the first three.
fn tetrahedron(points: &[DVec3]) -> Option<[u32; 4]> {
    let furthest = |distance: &dyn Fn(DVec3) -> f64| {
        let all = points.iter().zip(0..).map(|(&point, index)| (distance(point), index, point));
        all.max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let (_, a, first) = furthest(&|point| point.distance_squared(points[0]))?;
    let (width, b, second) = furthest(&|point| point.distance(first))?;
    let (_, c, third) = furthest(&|point| (point - first).cross(second - first).length_squared())?;
    let normal = (second - first).cross(third - first).try_normalize()?;
    let (height, d, apex) = furthest(&|point| (point - first).dot(normal).abs())?;
    let is_above = (apex - first).dot(normal) > 0.0;
    (height > FLAT * width).then_some(if is_above { [b, a, c, d] } else { [a, b, c, d] })
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

impl Builder<'_> {
    /// The height of a point above a triangle, times twice its area. The sign is exact.
    fn rise(&self, [a, b, c]: [u32; 3], point: u32) -> f64 {
        let [a, b, c, d] = [a, b, c, point].map(|index| {
            let DVec3 { x, y, z } = self.points[index as usize];
            robust::Coord3D { x, y, z }
        });
        -robust::orient3d(a, b, c, d)
    }

    /// Adds facets, and gives each of `points` to the first that it is above.
    fn add(&mut self, triangles: &[[u32; 3]], points: impl Iterator<Item = u32>) {
        let mut points: Vec<_> = points.collect();
        for &corners in triangles {
            let [a, b, c] = corners.map(|index| self.points[index as usize]);
            let (area, mut outside) = ((b - a).cross(c - a).length(), Vec::new());
            points.retain(|&point| {
                let height = self.rise(corners, point) / area;
                outside.extend((height > self.slack).then_some((height, point)));
                height <= self.slack
            });
            let index = self.facets.len();
            self.owners.extend(edges(corners).map(|edge| (edge, index)));
            self.pending.extend(outside.iter().map(|own| (own.0.to_bits(), index)).max());
            self.facets.push(Facet { corners, outside, is_live: true });
        }
    }

    /// Replaces the facets that the highest point above `first` sees by a cone to that point.
    fn expand(&mut self, first: usize) {
        let highest = self.facets[first].outside.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(_, apex)) = highest else { return };
        let (mut seen, mut cone, mut next) = (vec![first], Vec::new(), 0);
        self.facets[first].is_live = false;
        while let Some(&facet) = seen.get(next) {
            next += 1;
            for [from, to] in edges(self.facets[facet].corners) {
                let neighbour = self.owners[&[to, from]];
                if !self.facets[neighbour].is_live {
                    continue;
                }
                if self.rise(self.facets[neighbour].corners, apex) > 0.0 {
                    self.facets[neighbour].is_live = false;
                    seen.push(neighbour);
                } else {
                    cone.push([from, to, apex]);
                }
            }
        }
        let mut orphans = Vec::new();
        for facet in seen {
            edges(self.facets[facet].corners).iter().for_each(|edge| _ = self.owners.remove(edge));
            orphans.append(&mut std::mem::take(&mut self.facets[facet].outside));
        }
        self.add(&cone, orphans.into_iter().map(|orphan| orphan.1));
    }
}
