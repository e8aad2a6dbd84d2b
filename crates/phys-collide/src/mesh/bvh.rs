//! A tree of boxes over triangles, laid out so that a search needs no stack.

use std::ops::Range;

use glam::DVec3;
use phys_core::bounds;
use rayon::prelude::*;

use crate::{Ball, Cast, Triangle};

const LEAF_TRIANGLES: usize = 2;

/// The fewest triangles that are worth two tasks.
const SHARED: usize = 4096;

#[derive(Clone, Debug, Default)]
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

/// The centre of a triangle's box, and its index.
type Entry = (DVec3, usize);

fn node_count(triangles: usize) -> usize {
    2 * triangles.div_ceil(LEAF_TRIANGLES) - 1
}

/// Fills `nodes`, a subtree that starts at this node and this triangle of the whole.
///
/// Ties go by index, so the order is the same on every compiler, and an arranged mesh keeps its own.
fn grow(nodes: &mut [Node], entries: &mut [Entry], starts: [usize; 2], all: &[Triangle]) {
    let ([node, first], skip) = (starts, starts[0] + nodes.len());
    if entries.len() <= LEAF_TRIANGLES {
        entries.sort_unstable_by_key(|entry| entry.1);
        let (min, max) = bounds(entries.iter().flat_map(|entry| all[entry.1].corners()));
        nodes[0] = Node { min, max, skip, triangles: first as u32..(first + entries.len()) as u32 };
        return;
    }
    let (low, high) = bounds(entries.iter().map(|entry| entry.0));
    let axis = (high - low).max_position();
    let half = (entries.len() / 2).next_multiple_of(LEAF_TRIANGLES);
    entries
        .select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));

    let ((lower, upper), count) = (entries.split_at_mut(half), node_count(half));
    let (left, right) = nodes[1..].split_at_mut(count);
    let mut halves = (
        || grow(left, lower, [node + 1, first], all),
        || grow(right, upper, [node + 1 + count, first + half], all),
    );
    if half < SHARED {
        (halves.0(), halves.1())
    } else {
        rayon::join(halves.0, halves.1)
    };
    let (min, max) = (left[0].min.min(right[0].min), left[0].max.max(right[0].max));
    nodes[0] = Node { min, max, skip, triangles: 0..0 };
}

impl Bvh {
    /// Builds the tree, and puts `triangles`, of which there are some, in the order of its leaves.
    pub(super) fn arrange(triangles: &mut Vec<Triangle>) -> Self {
        let mut entries: Vec<_> =
            triangles.par_iter().map(box_centre).zip(0..triangles.len()).collect();
        let mut nodes: Vec<_> =
            rayon::iter::repeat_n(Node::default(), node_count(entries.len())).collect();
        grow(&mut nodes, &mut entries, [0, 0], triangles);
        *triangles = entries.par_iter().map(|entry| triangles[entry.1]).collect();
        Self { nodes }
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
        let (mut next, margin) = (0, cast.rounding_error(self.bounds()));
        while let Some(node) = self.nodes.get(next) {
            if cast.span(node.min - margin, node.max + margin).is_some() {
                node.triangles.clone().for_each(|triangle| cast = visit(triangle as usize));
                next += 1;
            } else {
                next = node.skip;
            }
        }
    }
}

fn box_centre(triangle: &Triangle) -> DVec3 {
    let (min, max) = bounds(triangle.corners());
    min.midpoint(max)
}
