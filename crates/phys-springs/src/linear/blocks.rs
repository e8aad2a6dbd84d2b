//! Single 3×3 blocks.

use glam::{DMat3, DVec3};
use phys_core::tolerance;

#[inline(always)]
pub(crate) fn outer(left: DVec3, right: DVec3) -> DMat3 {
    DMat3::from_cols(left * right.x, left * right.y, left * right.z)
}

/// Takes a small turn to the move that it gives the end of `lever`.
pub(crate) fn swing(lever: DVec3) -> DMat3 {
    let [x, y, z] = DVec3::AXES.map(|axis| axis.cross(lever));
    DMat3::from_cols(x, y, z)
}

/// The inverse of a symmetric block, in which a direction of no stiffness is given a little.
///
/// It goes by L D Lᵀ. Cofactors would lose the soft directions of a stiff spring.
pub(crate) fn inverse(block: DMat3) -> DMat3 {
    let least = tolerance::PIVOT * block.diagonal().element_sum();
    if least < f64::MIN_POSITIVE {
        return DMat3::ZERO;
    }
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = block;
    let first = x.x.max(least);
    let (yx, zx) = (x.y / first, x.z / first);
    let second = (y.y - yx * x.y).max(least);
    let zy = (y.z - zx * x.y) / second;
    let third = (z.z - zx * x.z - zy * zy * second).max(least);
    let (u, v) = (DVec3::new(-yx, 1.0, 0.0), DVec3::new(yx * zy - zx, -zy, 1.0));
    outer(DVec3::X, DVec3::X / first) + outer(u, u / second) + outer(v, v / third)
}
