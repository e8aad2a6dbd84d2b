//! A patch in an island: how it moves, and the boxes of its points, edges and faces.

use std::{borrow::Cow, sync::OnceLock};

use glam::{DVec3, Vec3A};
use phys_collide::Aabb;
use phys_lanes::{LANES, Real, Simd, Vector, dispatch, f64x8, prelude::*};

use super::vertices::{Vertices, gather_corner, lanes_of};
use crate::patches::Patch;

/// A box of moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spread {
    min: Vec3A,
    max: Vec3A,
}

impl Spread {
    #[inline(always)]
    fn of(moves: impl Iterator<Item = Vec3A>) -> Self {
        let none = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };
        moves.fold(none, |own, next| Self { min: own.min.min(next), max: own.max.max(next) })
    }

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

/// The boxes of a lane's worth of points, edges or faces, with the vertices of each.
#[derive(Clone, Copy, Debug)]
pub(super) struct BoxLanes<const N: usize> {
    pub(super) min: [[f32; LANES]; 3],
    pub(super) max: [[f32; LANES]; 3],
    pub(super) vertices: [[u32; LANES]; N],
    /// A bit for each lane that is in use.
    pub(super) used: u32,
}

/// Where the ends of a patch lie.
#[derive(Debug)]
pub(super) struct Extent {
    pub(super) bounds: Aabb,
    /// Over the substep.
    pub(super) moves: Spread,
}

/// They are measured from the least corner of the patch's bounds.
#[derive(Debug)]
pub(super) struct Boxes {
    pub(super) points: Vec<BoxLanes<1>>,
    pub(super) edges: Vec<BoxLanes<2>>,
    pub(super) faces: Vec<BoxLanes<3>>,
}

#[derive(Debug)]
pub(super) struct Placed<'a> {
    patch: Cow<'a, Patch>,
    pub(super) owner: usize,
    /// Its number among its owner's.
    pub(super) number: u32,
    /// Its owner's first vertex.
    first: u32,
    /// These two are made when a search first needs them.
    extent: OnceLock<Extent>,
    boxes: OnceLock<Boxes>,
}

impl<'a> Placed<'a> {
    pub(super) fn new(patch: Cow<'a, Patch>, owner: usize, number: u32, first: usize) -> Self {
        let (extent, boxes) = Default::default();
        Self { patch, owner, number, first: first as u32, extent, boxes }
    }

    fn vertices(&self) -> impl Iterator<Item = u32> {
        self.patch.vertices.iter().map(|vertex| self.first + vertex)
    }

    /// Follows ends that have moved, and returns their shifts.
    #[inline]
    pub(super) fn follow(&mut self, vertices: &Vertices) -> Spread {
        self.extent.take();
        self.boxes.take();
        Spread::of(self.vertices().map(|vertex| vertices.shift(vertex)))
    }

    pub(super) fn extent(&self, vertices: &Vertices) -> &Extent {
        self.extent.get_or_init(|| Extent {
            bounds: Aabb::of(self.vertices().map(|vertex| vertices.end(vertex))),
            moves: Spread::of(self.vertices().map(|vertex| vertices.motion(vertex).as_vec3a())),
        })
    }

    pub(super) fn boxes(&self, vertices: &Vertices) -> &Boxes {
        let origin = self.extent(vertices).bounds.min;
        self.boxes.get_or_init(|| {
            dispatch!(phys_lanes::level(), simd => Boxes {
                points: self.box_lanes(simd, &self.patch.points, vertices, origin),
                edges: self.box_lanes(simd, &self.patch.edges, vertices, origin),
                faces: self.box_lanes(simd, &self.patch.faces, vertices, origin),
            })
        })
    }

    #[inline(always)]
    fn box_lanes<S: Simd, const N: usize>(
        &self,
        simd: S,
        elements: &[[u32; N]],
        vertices: &Vertices,
        origin: DVec3,
    ) -> Vec<BoxLanes<N>> {
        let origin = Vector::spread(origin, f64x8::splat(simd, 0.0));
        let mut list = Vec::with_capacity(elements.len().div_ceil(LANES));
        for elements in elements.chunks(LANES) {
            let lanes = lanes_of(elements, |element| element.map(|vertex| self.first + vertex));
            let mut min = (gather_corner(simd, &vertices.ends, &lanes, 0) - origin).narrow();
            let mut max = min;
            for corner in 1..N {
                let next = (gather_corner(simd, &vertices.ends, &lanes, corner) - origin).narrow();
                for axis in 0..3 {
                    min.0[axis] = min.0[axis].at_most(next.0[axis]);
                    max.0[axis] = max.0[axis].at_least(next.0[axis]);
                }
            }
            list.push(BoxLanes {
                min: min.rows(),
                max: max.rows(),
                vertices: std::array::from_fn(|corner| lanes.map(|lane| lane[corner])),
                used: (1 << elements.len()) - 1,
            });
        }
        list
    }
}
