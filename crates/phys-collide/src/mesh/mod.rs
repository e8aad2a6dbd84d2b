//! Triangle meshes.

mod cache;
mod ridges;
mod sweep;
mod twins;

use std::sync::OnceLock;

use glam::DVec3;
use phys_core::{InvalidValue, check};
use phys_tasks::prelude::*;

pub use self::{
    cache::PointCache,
    ridges::Ridges,
    sweep::{MeshAnchor, MeshSweep},
};
use crate::{
    Aabb, Ball, Triangle,
    bvh::{Bvh, Item},
};

/// Two-sided triangles in a bounding volume hierarchy. They need not be joined or closed.
#[derive(Clone, Debug)]
pub struct Mesh {
    triangles: Vec<Triangle>,
    dropped: usize,
    bvh: Bvh,
    ridges: OnceLock<Vec<Ridges>>,
}

/// Why vertices and triangles do not make a mesh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// A triangle names a vertex past the last one.
    #[error("triangle {triangle} names vertex {vertex}, but there are {count}, counted from 0")]
    #[non_exhaustive]
    NoSuchVertex {
        /// The triangle's index.
        triangle: usize,
        /// The vertex that it names.
        vertex: u32,
        /// How many vertices there are.
        count: usize,
    },
    /// A vertex is not finite.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    /// Nothing is left to collide with.
    #[error("the mesh has no triangle with an area")]
    Empty,
}

impl Mesh {
    /// Builds a mesh from three vertex indices per triangle. It drops those with no area, and those
    /// with the corners of an earlier one.
    pub fn new(vertices: &[DVec3], indices: &[[u32; 3]]) -> Result<Self, MeshError> {
        let mut triangles = Vec::with_capacity(indices.len());
        for (triangle, &[a, b, c]) in indices.iter().enumerate() {
            let corner = |vertex: u32| match vertices.get(vertex as usize) {
                Some(&position) => Ok(check::bounded("vertex", position)?),
                None => Err(MeshError::NoSuchVertex { triangle, vertex, count: vertices.len() }),
            };
            triangles.extend(Triangle::new([corner(a)?, corner(b)?, corner(c)?]));
        }
        if triangles.is_empty() {
            return Err(MeshError::Empty);
        }
        twins::remove(&mut triangles);
        let bvh = arrange(&mut triangles);
        Ok(Self { dropped: indices.len() - triangles.len(), ..Self::in_tree(triangles, bvh) })
    }

    /// The `triangles` are in the order of the tree's leaves.
    fn in_tree(triangles: Vec<Triangle>, bvh: Bvh) -> Self {
        Self { triangles, dropped: 0, bvh, ridges: OnceLock::new() }
    }

    /// The triangles, reordered so that near ones lie together.
    pub fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    /// Those of each triangle. They are found at the first call. Internal: no stable API.
    #[doc(hidden)]
    pub fn ridges(&self) -> &[Ridges] {
        self.ridges.get_or_init(|| ridges::find(&self.triangles))
    }

    /// How many triangles had no area, or were repeats.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// The total area.
    pub fn area(&self) -> f64 {
        self.triangles.iter().map(Triangle::area).sum()
    }

    /// The least and greatest coordinates.
    pub fn bounds(&self) -> (DVec3, DVec3) {
        let Aabb { min, max } = self.aabb();
        (min, max)
    }

    #[inline]
    pub(crate) fn aabb(&self) -> Aabb {
        self.bvh.bounds()
    }

    #[inline]
    pub(crate) fn bvh(&self) -> &Bvh {
        &self.bvh
    }

    /// Calls `found` with the index of each triangle that `ball` reaches, in ascending order.
    #[inline]
    pub fn for_each_touching(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        let reaches = |aabb: &Aabb| aabb.touches(ball);
        self.bvh.search(reaches, |index| {
            if self.triangles[index].touches(ball) {
                found(index);
            }
        });
    }
}

impl From<Triangle> for Mesh {
    fn from(triangle: Triangle) -> Self {
        let (mut bvh, bounds) = (Bvh::default(), Aabb::of(triangle.corners()));
        bvh.rebuild(&mut [Item { centre: bounds.centre(), index: 0 }], |_| bounds);
        Self::in_tree(vec![triangle], bvh)
    }
}

/// The tree of `count` boxes, and those in the order of its leaves.
fn tree_of(count: usize, bounds_of: impl Fn(usize) -> Aabb + Sync) -> (Bvh, Vec<Item>) {
    let item = |index| Item { centre: bounds_of(index).centre(), index };
    let mut items: Vec<_> = (0..count).into_par_iter().map(item).collect();
    let mut bvh = Bvh::default();
    bvh.rebuild(&mut items, bounds_of);
    (bvh, items)
}

/// Builds the tree, and puts `triangles` in the order of its leaves.
fn arrange(triangles: &mut Vec<Triangle>) -> Bvh {
    let (bvh, items) = tree_of(triangles.len(), |index| Aabb::of(triangles[index].corners()));
    *triangles = items.par_iter().map(|item| triangles[item.index]).collect();
    bvh
}
