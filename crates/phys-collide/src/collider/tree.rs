//! The broad phase of colliders, so that many bodies among many meshes are not all tried.

use glam::DVec3;
use phys_core::tolerance;

use crate::{
    aabb::Aabb,
    ball::Ball,
    bvh::{Bvh, Item},
    cast::Cast,
};

/// Up to this many colliders are quicker to try in turn.
const FEW: usize = 16;

/// Each box grows by this share of its size, for a rotation that is not quite of unit length.
const MARGIN: f64 = 1e-5;

/// Where a collider may be during a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweptBounds {
    /// A box that holds it. It may be endless.
    pub aabb: Aabb,
    /// Whether the box is likely to be another in the next step.
    pub moves: bool,
}

/// Finds the colliders near a ball or along a cast, in a time that is logarithmic in their number.
///
/// Those that stand still are in one tree of boxes and those that move are in another. Each tree is
/// kept until one of its boxes changes. Planes are always found, and so is everything if there are
/// only a few. The order of a search depends only on the bounds that were last given.
///
/// ```
/// use phys_collide::{Ball, Collider, ColliderTree, Geometry, Primitive, glam::DVec3};
///
/// let post = Collider::new(Geometry::Solid(Primitive::capsule(0.1, 1.0)?.into()));
/// let fence: Vec<_> =
///     (0..100).map(|x| Collider { position: DVec3::X * f64::from(x), ..post.clone() }).collect();
/// let mut tree = ColliderTree::default();
/// tree.update(fence.iter().map(|post| post.swept_bounds(0.01)));
///
/// let mut near = Vec::new();
/// tree.for_each_near(&Ball::new(DVec3::X * 41.8, 0.25), |post| near.push(post));
/// assert_eq!(near, [42]);
/// # Ok::<(), phys_collide::phys_core::InvalidValue>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ColliderTree {
    /// The colliders that every search finds.
    everywhere: Vec<u32>,
    still: Layer,
    moving: Layer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Leaf {
    collider: u32,
    aabb: Aabb,
}

/// One tree.
#[derive(Clone, Debug, Default)]
struct Layer {
    /// The leaves of the update under way.
    next: Vec<Leaf>,
    /// Those that the tree was built from.
    leaves: Vec<Leaf>,
    /// In the order of the tree. Each names a leaf.
    items: Vec<Item>,
    bvh: Bvh,
}

impl ColliderTree {
    /// Takes the bounds of every collider. They count from 0.
    pub fn update(&mut self, bounds: impl ExactSizeIterator<Item = SweptBounds>) {
        self.everywhere.clear();
        if bounds.len() <= FEW {
            self.everywhere.extend(0..bounds.len() as u32);
        } else {
            for (collider, SweptBounds { aabb, moves }) in (0..).zip(bounds) {
                if aabb.is_finite() {
                    let layer = if moves { &mut self.moving } else { &mut self.still };
                    layer.next.push(Leaf { collider, aabb });
                } else {
                    self.everywhere.push(collider);
                }
            }
        }
        self.still.finish_update();
        self.moving.finish_update();
    }

    /// Calls `found` once with each collider whose bounds `ball` reaches, and perhaps with others.
    #[inline]
    pub fn for_each_near(&self, ball: &Ball, found: impl FnMut(u32)) {
        self.search(|aabb| aabb.touches(ball), found);
    }

    /// Calls `found` once with each collider whose bounds overlap `bounds`, and perhaps with others.
    #[inline]
    pub fn for_each_overlapping(&self, bounds: &Aabb, found: impl FnMut(u32)) {
        self.search(|aabb| aabb.overlaps(bounds), found);
    }

    /// Calls `found` once with each collider whose bounds `cast` passes, and perhaps with others.
    pub fn for_each_along(&self, cast: &Cast, found: impl FnMut(u32)) {
        let passes = |aabb: &Aabb| {
            let Aabb { min, max } = aabb.grown(cast.rounding_error(aabb));
            cast.span(min, max).is_some()
        };
        self.search(passes, found);
    }

    #[inline]
    fn search(&self, enters: impl Fn(&Aabb) -> bool, mut found: impl FnMut(u32)) {
        self.everywhere.iter().copied().for_each(&mut found);
        for layer in [&self.still, &self.moving] {
            layer.bvh.search(&enters, |item| {
                let leaf = &layer.leaves[layer.items[item].index];
                if enters(&padded(&leaf.aabb)) {
                    found(leaf.collider);
                }
            });
        }
    }
}

impl Layer {
    fn finish_update(&mut self) {
        if self.next != self.leaves {
            self.leaves.clone_from(&self.next);
            let item = |(index, leaf): (usize, &Leaf)| Item { centre: leaf.aabb.centre(), index };
            self.items.clear();
            self.items.extend(self.leaves.iter().enumerate().map(item));
            self.bvh.rebuild(&mut self.items, |index| padded(&self.leaves[index].aabb));
        }
        self.next.clear();
    }
}

#[inline]
fn padded(aabb: &Aabb) -> Aabb {
    let size = (aabb.max - aabb.min).max_element();
    let furthest = DVec3::max(aabb.min.abs(), aabb.max.abs()).max_element();
    aabb.grown(MARGIN * size + tolerance::ROUNDING * furthest)
}
