//! A tree of boxes over triangles, laid out so that a search needs no stack.

use std::ops::Range;

use glam::DVec3;

use crate::{Ball, Cast, Triangle};

const LEAF_TRIANGLES: usize = 2;

#[derive(Clone, Debug)]
struct Node {
    min: DVec3,
    max: DVec3,
    /// The next node that is not below this one.
    skip: usize,
    /// Empty, except in a leaf.
    triangles: Range<u32>,
}

/// Nodes in depth-first order.
#[derive(Clone, Debug)]
pub(super) struct Bvh {
    nodes: Vec<Node>,
}

impl Bvh {
    /// Builds the tree, and puts `triangles` in the order of its leaves.
    pub(super) fn arrange(triangles: &mut [Triangle]) -> Self {
        let mut bvh = Self { nodes: Vec::with_capacity(triangles.len()) };
        bvh.grow(triangles, 0);
        bvh
    }

    fn grow(&mut self, triangles: &mut [Triangle], first: u32) {
        let (min, max) = bounds(triangles.iter().flat_map(Triangle::corners));
        let node = self.nodes.len();
        self.nodes.push(Node { min, max, skip: 0, triangles: first..first });
        if triangles.len() <= LEAF_TRIANGLES {
            self.nodes[node].triangles.end += triangles.len() as u32;
        } else {
            let (low, high) = bounds(triangles.iter().map(box_centre));
            let axis = (high - low).max_position();
            let half = (triangles.len() / 2).next_multiple_of(LEAF_TRIANGLES);
            // A stable sort gives one order on every compiler, and so the same bits.
            triangles.sort_by(|a, b| box_centre(a)[axis].total_cmp(&box_centre(b)[axis]));
            let (lower, upper) = triangles.split_at_mut(half);
            self.grow(lower, first);
            self.grow(upper, first + half as u32);
        }
        self.nodes[node].skip = self.nodes.len();
    }

    pub(super) fn bounds(&self) -> (DVec3, DVec3) {
        (self.nodes[0].min, self.nodes[0].max)
    }

    /// Calls `found` with the triangles of each leaf whose box `ball` reaches.
    #[inline]
    pub(super) fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        let mut next = 0;
        while let Some(node) = self.nodes.get(next) {
            let nearest = ball.centre.max(node.min).min(node.max);
            if ball.centre.distance_squared(nearest) <= ball.radius * ball.radius {
                node.triangles.clone().for_each(|triangle| found(triangle as usize));
                next += 1;
            } else {
                next = node.skip;
            }
        }
    }

    /// Calls `visit` with the triangles of each leaf whose box `cast` passes. It returns the cast
    /// to go on with, which a hit has shortened.
    pub(super) fn for_each_along(&self, mut cast: Cast, mut visit: impl FnMut(usize) -> Cast) {
        let mut next = 0;
        while let Some(node) = self.nodes.get(next) {
            if cast.span(node.min, node.max).is_some() {
                node.triangles.clone().for_each(|triangle| cast = visit(triangle as usize));
                next += 1;
            } else {
                next = node.skip;
            }
        }
    }
}

fn box_centre(triangle: &Triangle) -> DVec3 {
    let (min, max) = bounds(triangle.corners().into_iter());
    min.midpoint(max)
}

fn bounds(points: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    points.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), point| {
        (min.min(point), max.max(point))
    })
}
