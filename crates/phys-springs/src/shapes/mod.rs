//! Makes ropes, cloth and jelly from their dimensions.

mod cloth;
mod compliances;
mod draft;
mod filling;
mod jelly;
mod rope;
mod sewing;

use glam::DVec3;
use phys_collide::topology::{self, Welded};
use phys_core::{InvalidValue, check};

use self::draft::{Draft, Filling};

/// The most points that one rope, cloth, jelly or head of hair can have.
pub const MAX_POINTS: usize = 1 << 24;

/// Refuses counts along each axis that are too few or too many.
pub(crate) fn check_counts(
    name: &'static str,
    counts: &[usize],
    least: usize,
) -> Result<(), InvalidValue> {
    if counts.iter().any(|&count| count < least) {
        return Err(InvalidValue::new(name, format!("at least {least}"), counts));
    }
    let total = counts.iter().fold(1_usize, |total, &count| total.saturating_mul(count));
    if total > MAX_POINTS {
        return Err(InvalidValue::new(
            name,
            format!("few enough for the limit of {MAX_POINTS} points"),
            counts,
        ));
    }
    Ok(())
}

/// Refuses a mesh of too many vertices, and welds any other.
fn weld(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Welded, InvalidValue> {
    check_counts("vertices", &[vertices.len()], 0)?;
    topology::weld(vertices, triangles)
}

/// One over a stiffness that may be infinite.
fn compliance(stiffness: f64) -> Result<f64, InvalidValue> {
    if stiffness == f64::INFINITY {
        Ok(0.0)
    } else {
        Ok(1.0 / check::positive("stiffness", stiffness)?)
    }
}

/// The `x` between the ends at which `excess`, which rises with it, is zero.
pub(crate) fn root([mut low, mut high]: [f64; 2], excess: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..f64::MANTISSA_DIGITS + 8 {
        let middle = low.midpoint(high);
        *(if excess(middle) > 0.0 { &mut high } else { &mut low }) = middle;
    }
    high
}
