//! Keeps the errors of integration from making a symmetric body lopsided.

use glam::{DMat3, DVec3};

use crate::shape::polyhedron::{Moments, principal_axes};

/// Bounds the error of the centroid and the products of inertia, as a share of the body's spread.
const NOISE: f64 = 2e-3;

/// Moments that differ by less than this share are equal but for rounding.
const EQUAL: f64 = 1e-9;

/// `union`, without the errors that break the symmetry of its parts.
///
/// The plain `sum` of the parts is exact and has all of their symmetries. So along its principal
/// axes, a shift of the centroid or a product of inertia that is within the noise is none, and
/// moments that are equal stay so.
pub(super) fn with_symmetry_of(sum: &Moments, union: &Moments) -> Moments {
    let axes = principal_axes(sum.spread());
    let spread = axes.transpose() * union.spread() * axes;
    let widths = DVec3::from_array([0, 1, 2].map(|axis| spread.col(axis)[axis].abs().sqrt()));
    let clear = |value: DVec3, scale: f64| {
        DVec3::select(value.abs().cmple(widths * (NOISE * scale)), DVec3::ZERO, value)
    };
    let shift = axes.transpose_mul_vec3(union.centroid() - sum.centroid());
    let origin = sum.centroid() + axes * clear(shift, union.volume.sqrt().recip());
    let mut columns = [0, 1, 2].map(|axis| clear(spread.col(axis), widths[axis]));
    let exact = axes.transpose() * sum.spread() * axes;
    for (axis, column) in columns.iter_mut().enumerate() {
        let is_near = |tensor: &DMat3, other: usize, share: f64| {
            (tensor.col(other)[other] / tensor.col(axis)[axis] - 1.0).abs() <= share
        };
        let twins = (0..3)
            .filter(|&other| is_near(&exact, other, EQUAL) && is_near(&spread, other, 2.0 * NOISE));
        let twins: Vec<_> = twins.map(|other| spread.col(other)[other]).collect();
        if twins.len() > 1 {
            column[axis] = twins.iter().sum::<f64>() / twins.len() as f64;
        }
    }
    let second = axes * DMat3::from_cols(columns[0], columns[1], columns[2]) * axes.transpose();
    Moments { origin, volume: union.volume, first: DVec3::ZERO, second }
}
