//! A patch in an island: where it is, and how it moves.

use std::{borrow::Cow, sync::OnceLock};

use glam::Vec3A;
use phys_collide::Aabb;

use super::vertices::Vertices;
use crate::patches::Patch;

/// A box of moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spread {
    min: Vec3A,
    max: Vec3A,
}

impl Spread {
    pub(super) fn centre(self) -> Vec3A {
        self.min.midpoint(self.max)
    }

    /// A bound on how much nearer a point with one of these moves comes to one with the `other`'s.
    #[inline(always)]
    pub(super) fn closing(self, other: Self) -> f32 {
        (self.max - other.min).max(other.max - self.min).length()
    }

    /// How far it strays from a `common` move, along any axis.
    #[inline(always)]
    pub(super) fn straying(self, common: Vec3A) -> f32 {
        (self.max - common).max(common - self.min).max_element()
    }
}

#[derive(Debug)]
pub(super) struct Placed<'a> {
    pub(super) patch: Cow<'a, Patch>,
    pub(super) owner: usize,
    /// Its owner's first vertex.
    pub(super) first: u32,
    /// Those of its vertices, over the substep.
    pub(super) moves: Spread,
    /// Those of their ends, once a search has needed them.
    bounds: OnceLock<Aabb>,
}

impl<'a> Placed<'a> {
    pub(super) fn new(patch: Cow<'a, Patch>, owner: usize, first: usize) -> Self {
        let (moves, bounds) = Default::default();
        Self { patch, owner, first: first as u32, moves, bounds }
    }

    #[inline(always)]
    pub(super) fn vertices(&self) -> impl ExactSizeIterator<Item = u32> {
        self.patch.vertices.iter().map(|vertex| self.first + vertex)
    }

    /// Follows ends that have moved, and returns their shifts. Those are its moves if a substep `begins`.
    #[inline]
    pub(super) fn follow(&mut self, vertices: &Vertices, begins: bool) -> Spread {
        let (mut min, mut max) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for shift in self.vertices().map(|vertex| vertices.shift(vertex)) {
            (min, max) = (min.min(shift), max.max(shift));
        }
        let before = if begins { Spread::default() } else { self.moves };
        self.moves = Spread { min: before.min + min, max: before.max + max };
        self.bounds.take();
        Spread { min, max }
    }

    #[inline]
    pub(super) fn bounds(&self, vertices: &Vertices) -> &Aabb {
        self.bounds.get_or_init(|| Aabb::of(self.vertices().map(|vertex| vertices.end(vertex))))
    }
}
