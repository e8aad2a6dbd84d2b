//! The solid that the pieces should fit, and how closely.

use crate::aabb::Aabb;
use crate::shape::{
    compound::field::{self, Field},
    outline::Outline,
    polyhedron::{Moments, principal_axes},
};

/// The tolerance, as shares of the size and of the mean thickness. The smaller counts.
const TOLERANCE: [f64; 2] = [0.01, 0.25];

/// The same for what counts as flat. It covers coordinates rounded to `f32` or to a few decimals.
const FLAT: [f64; 2] = [1e-4, 0.01];

pub(super) struct Target<'a> {
    pub(super) field: &'a Field,
    /// How far the pieces of a curved shape may stray, in metres.
    pub(super) tolerance: f64,
    /// A point that is no further than this from a plane lies in it.
    pub(super) flat: f64,
}

impl<'a> Target<'a> {
    pub(super) fn new(mesh: &Outline, field: &'a Field, moments: &Moments) -> Self {
        let axes = principal_axes(moments.spread());
        let turned =
            mesh.vertices.iter().map(|&vertex| axes.transpose_mul_vec3(vertex - moments.origin));
        let Aabb { min, max } = Aabb::of(turned);
        let (size, thickness) =
            ((max - min).max_element(), 2.0 * moments.volume / field::area(mesh));
        let least = |shares: [f64; 2]| (shares[0] * size).min(shares[1] * thickness);
        Self { field, tolerance: least(TOLERANCE), flat: least(FLAT) }
    }
}
