//! A bounding volume hierarchy (BVH), laid out so that a search needs no stack.

use std::ops::Range;

use glam::DVec3;
use phys_tasks::prelude::*;

use crate::aabb::Aabb;

const LEAF_ITEMS: usize = 2;

/// The fewest items that are worth two tasks.
const SHARED: usize = 4096;

#[derive(Clone, Debug, Default)]
struct Node {
    bounds: Aabb,
    /// The next node that is not below this one.
    skip: usize,
    /// Empty, except in a leaf.
    items: Range<u32>,
}

/// Nodes in depth-first order. It names an item by its place in the order of the leaves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bvh {
    nodes: Vec<Node>,
}

/// Something to put in a tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    /// The centre of its box.
    pub(crate) centre: DVec3,
    pub(crate) index: usize,
}

/// Where a subtree starts in the whole.
#[derive(Clone, Copy, Default)]
struct Start {
    node: usize,
    item: usize,
}

fn node_count(items: usize) -> usize {
    (2 * items.div_ceil(LEAF_ITEMS)).saturating_sub(1)
}

/// Fills `nodes` with the subtree of `items`.
///
/// Ties go by index, so the order is the same on every compiler, and an arranged mesh keeps its own.
fn grow(
    nodes: &mut [Node],
    items: &mut [Item],
    start: Start,
    bounds_of: &(impl Fn(usize) -> Aabb + Sync),
) {
    let skip = start.node + nodes.len();
    if items.len() <= LEAF_ITEMS {
        items.sort_unstable_by_key(|item| item.index);
        let boxes = items.iter().map(|item| bounds_of(item.index));
        let bounds = boxes.reduce(|a, b| a.union(&b)).unwrap_or_default();
        let items = start.item as u32..(start.item + items.len()) as u32;
        nodes[0] = Node { bounds, skip, items };
        return;
    }
    let centres = Aabb::of(items.iter().map(|item| item.centre));
    let axis = (centres.max - centres.min).max_position();
    let half = (items.len() / 2).next_multiple_of(LEAF_ITEMS);
    items.select_nth_unstable_by(half, |a, b| {
        a.centre[axis].total_cmp(&b.centre[axis]).then(a.index.cmp(&b.index))
    });

    let (lower, upper) = items.split_at_mut(half);
    let (left, right) = nodes[1..].split_at_mut(node_count(half));
    let left_start = Start { node: start.node + 1, ..start };
    let right_start = Start { node: left_start.node + left.len(), item: start.item + half };
    let mut grow_left = || grow(left, lower, left_start, bounds_of);
    let mut grow_right = || grow(right, upper, right_start, bounds_of);
    if half < SHARED {
        grow_left();
        grow_right();
    } else {
        phys_tasks::join(grow_left, grow_right);
    }
    nodes[0] = Node { bounds: left[0].bounds.union(&right[0].bounds), skip, items: 0..0 };
}

impl Bvh {
    /// Builds the tree, and puts `items` in the order of its leaves. `bounds_of` takes an index.
    pub(crate) fn rebuild(&mut self, items: &mut [Item], bounds_of: impl Fn(usize) -> Aabb + Sync) {
        let count = node_count(items.len());
        if items.len() < SHARED {
            self.nodes.resize(count, Node::default());
        } else {
            (0..count).into_par_iter().map(|_| Node::default()).collect_into_vec(&mut self.nodes);
        }
        if count > 0 {
            grow(&mut self.nodes, items, Start::default(), &bounds_of);
        }
    }

    /// The same tree about other boxes. `bounds_of` takes a place in the order of the leaves.
    pub(crate) fn refitted(&self, bounds_of: impl Fn(usize) -> Aabb) -> Self {
        let mut nodes = self.nodes.clone();
        for index in (0..nodes.len()).rev() {
            let boxes = nodes[index].items.clone().map(|item| bounds_of(item as usize));
            nodes[index].bounds = boxes.reduce(|a, b| a.union(&b)).unwrap_or_else(|| {
                let left = &nodes[index + 1];
                left.bounds.union(&nodes[left.skip].bounds)
            });
        }
        Self { nodes }
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::default(), |root| root.bounds)
    }

    /// Calls `found` with the items of each leaf whose box `enters` accepts, in ascending order.
    #[inline]
    pub(crate) fn search(&self, enters: impl Fn(&Aabb) -> bool, mut found: impl FnMut(usize)) {
        let mut next = 0;
        while let Some(node) = self.nodes.get(next) {
            if enters(&node.bounds) {
                node.items.clone().for_each(|item| found(item as usize));
                next += 1;
            } else {
                next = node.skip;
            }
        }
    }
}
