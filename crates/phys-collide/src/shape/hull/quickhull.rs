//! The triangles of a convex hull, by Quickhull (Barber, Dobkin and Huhdanpaa, 1996).
//!
//! Which side of a triangle a point is on is decided exactly, so the triangles always close.

use std::collections::BinaryHeap;

use glam::DVec3;

use crate::shape::error::ShapeError;

/// Points are flat if none is further than this share of their width from one plane.
const FLAT: f64 = 1e-5;

struct Facet {
    corners: [u32; 3],
    /// The facet beyond the edge that starts at each corner.
    neighbours: [usize; 3],
    /// The points above it that no other facet has taken, each with its height.
    outside: Vec<(f64, u32)>,
    is_live: bool,
}

/// A hull that grows by one corner at a time, the highest first.
pub(in crate::shape) struct Quickhull<'a> {
    points: &'a [DVec3],
    /// A point that is no higher than this above every facet is left out.
    slack: f64,
    facets: Vec<Facet>,
    live_count: usize,
    /// For each point on the horizon, the new facet whose base starts there.
    cone_at: Vec<usize>,
    /// The bits of the greatest height above each facet.
    pending: BinaryHeap<(u64, usize)>,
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

impl<'a> Quickhull<'a> {
    /// The first tetrahedron. It will leave out points that stand out by no more than `slack`.
    pub(in crate::shape) fn new(points: &'a [DVec3], slack: f64) -> Result<Self, ShapeError> {
        let [a, b, c, d] = tetrahedron(points).ok_or(ShapeError::Flat)?;
        let (facets, pending) = Default::default();
        let cone_at = vec![0; points.len()];
        let mut hull = Self { points, slack, facets, live_count: 0, cone_at, pending };
        let mut orphans = (0..points.len() as u32).collect();
        hull.add([a, b, c], [1, 2, 3], &mut orphans);
        hull.add([b, a, d], [0, 3, 2], &mut orphans);
        hull.add([c, b, d], [0, 1, 3], &mut orphans);
        hull.add([a, c, d], [0, 2, 1], &mut orphans);
        Ok(hull)
    }

    /// By Euler's formula.
    pub(in crate::shape) fn corner_count(&self) -> usize {
        self.live_count / 2 + 2
    }

    /// Adds corners until no point is left, or `is_enough` accepts their count and the next one's height.
    pub(in crate::shape) fn grow(&mut self, is_enough: impl Fn(usize, f64) -> bool) {
        while let Some(&(height, facet)) = self.pending.peek() {
            if self.facets[facet].is_live && is_enough(self.corner_count(), f64::from_bits(height))
            {
                return;
            }
            self.pending.pop();
            self.expand(facet);
        }
    }

    /// As indices of the points.
    pub(in crate::shape) fn triangles(&self) -> Vec<[u32; 3]> {
        self.facets.iter().filter(|facet| facet.is_live).map(|facet| facet.corners).collect()
    }

    /// The points that are still outside it.
    pub(in crate::shape) fn outside(&self) -> impl Iterator<Item = u32> {
        self.facets.iter().flat_map(|facet| &facet.outside).map(|own| own.1)
    }

    /// The height of a point above a triangle, times twice its area. The sign is exact.
    fn rise(&self, [a, b, c]: [u32; 3], point: u32) -> f64 {
        let [a, b, c, d] = [a, b, c, point].map(|index| {
            let DVec3 { x, y, z } = self.points[index as usize];
            robust::Coord3D { x, y, z }
        });
        -robust::orient3d(a, b, c, d)
    }

    /// Adds a facet, which takes the `orphans` that are above it.
    fn add(&mut self, corners: [u32; 3], neighbours: [usize; 3], orphans: &mut Vec<u32>) {
        let [a, b, c] = corners.map(|index| self.points[index as usize]);
        let (area, mut outside) = ((b - a).cross(c - a).length(), Vec::new());
        orphans.retain(|&point| {
            let height = self.rise(corners, point) / area;
            let is_above = height > self.slack;
            outside.extend(is_above.then_some((height, point)));
            !is_above
        });
        let index = self.facets.len();
        self.pending.extend(outside.iter().map(|own| (own.0.to_bits(), index)).max());
        self.facets.push(Facet { corners, neighbours, outside, is_live: true });
        self.live_count += 1;
    }

    /// Replaces the facets that the highest point above `first` sees by a cone to that point.
    fn expand(&mut self, first: usize) {
        let highest = self.facets[first].outside.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(_, apex)) = highest else { return };
        let (mut seen, mut horizon, mut orphans) = (vec![first], Vec::new(), Vec::new());
        self.facets[first].is_live = false;
        while let Some(facet) = seen.pop() {
            self.live_count -= 1;
            let outside = std::mem::take(&mut self.facets[facet].outside);
            orphans.extend(outside.iter().map(|own| own.1).filter(|&point| point != apex));
            let Facet { corners, neighbours, .. } = self.facets[facet];
            for (edge, neighbour) in edges(corners).into_iter().zip(neighbours) {
                if !self.facets[neighbour].is_live {
                    continue;
                }
                if self.rise(self.facets[neighbour].corners, apex) > 0.0 {
                    self.facets[neighbour].is_live = false;
                    seen.push(neighbour);
                } else {
                    horizon.push((edge, neighbour));
                }
            }
        }
        let start = self.facets.len();
        for ([from, to], beyond) in horizon {
            let index = self.facets.len();
            self.cone_at[from as usize] = index;
            let Facet { corners, neighbours, .. } = &mut self.facets[beyond];
            neighbours[corners.iter().position(|&corner| corner == to).unwrap_or(0)] = index;
            self.add([from, to, apex], [beyond; 3], &mut orphans);
        }
        for index in start..self.facets.len() {
            let next = self.cone_at[self.facets[index].corners[1] as usize];
            self.facets[index].neighbours[1] = next;
            self.facets[next].neighbours[2] = index;
        }
    }
}
