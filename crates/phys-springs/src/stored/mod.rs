//! Deformables and hair as checkpoints hold them. Internal: no stable API.
//!
//! The records' fields, in their order, are version 1 of the format. Files outlive releases, so a
//! change needs a new version and a migration.

mod deformable;
mod hair;

use phys_core::InvalidValue;

pub use self::{
    deformable::StoredDeformable,
    hair::{StoredHair, StoredHairExtras},
};

/// The number that stands for `value`: its place in a list that only ever grows at its end.
pub fn code<T: PartialEq>(list: &[T], value: T) -> u8 {
    list.iter().position(|known| *known == value).map_or(u8::MAX, |place| place as u8)
}

/// The inverse of [`code`]. `name` is for the error.
pub fn decode<T: Copy>(name: &'static str, list: &[T], code: u8) -> Result<T, InvalidValue> {
    let unknown = || InvalidValue::new(name, format!("a code below {}", list.len()), code);
    list.get(usize::from(code)).copied().ok_or_else(unknown)
}

/// Checked before building, so that a few bytes cannot ask for millions of points.
fn check_count(
    factors: &[usize],
    allowed: std::ops::RangeInclusive<usize>,
) -> Result<(), InvalidValue> {
    match factors.iter().try_fold(1_usize, |product, &factor| product.checked_mul(factor)) {
        Some(count) if allowed.contains(&count) => Ok(()),
        _ => Err(InvalidValue::new(
            "the number of points",
            format!("that of the {} stored", allowed.end()),
            factors,
        )),
    }
}
