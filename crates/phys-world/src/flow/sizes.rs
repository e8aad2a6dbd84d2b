//! A mixture of spheres of several sizes.

use phys_core::{InvalidValue, check, tolerance};

const MAX_SIZES: usize = 1024;

/// The radii of an [`Emitter`](crate::Emitter)'s spheres, and how common each is.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(
    /// Each radius, and its weight by count.
    pub(crate) Vec<(f64, f64)>,
);

impl Sizes {
    /// Takes each radius with its share of the number of spheres. The shares must add up to 1.
    pub fn by_count(sizes: &[(f64, f64)]) -> Result<Self, InvalidValue> {
        if !(1..=MAX_SIZES).contains(&sizes.len()) {
            let requirement = format!("from 1 to the limit of {MAX_SIZES}");
            return Err(InvalidValue::new("the number of sizes", requirement, sizes.len()));
        }
        for &(radius, share) in sizes {
            check::within("radius", radius, check::RADIUS)?;
            check::within("each share", share, 0.0..=1.0)?;
        }
        let sum: f64 = sizes.iter().map(|size| size.1).sum();
        if (sum - 1.0).abs() > tolerance::SHARES * (1.0 + tolerance::TOUCHING) {
            return Err(InvalidValue::new("the sum of the shares", "1", sum as f32));
        }
        Ok(Self(sizes.iter().copied().filter(|size| size.1 > 0.0).collect()))
    }

    /// The same with shares of the mass, as a sieve analysis gives them.
    pub fn by_mass(sizes: &[(f64, f64)]) -> Result<Self, InvalidValue> {
        let Self(sizes) = Self::by_count(sizes)?;
        Ok(Self(
            sizes.into_iter().map(|(radius, share)| (radius, share / radius.powi(3))).collect(),
        ))
    }
}
