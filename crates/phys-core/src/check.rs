//! The limits on input, and the error that names a value outside them.

use std::ops::RangeInclusive;

use glam::DVec3;

/// The smallest and largest radius, in metres. Squares of lengths must fit in an `f32`.
pub const RADIUS: RangeInclusive<f64> = 1e-9..=1e9;

/// The shortest and longest straight part of a capsule, in metres.
pub const LENGTH: RangeInclusive<f64> = 0.0..=1e9;

/// The smallest and largest mass, in kilograms. Inverse masses must fit in an `f32`.
pub const MASS: RangeInclusive<f64> = 1e-30..=1e35;

/// The shortest and longest step, in seconds.
pub const DURATION: RangeInclusive<f64> = 1e-18..=1e12;

/// The largest coordinate of a position, velocity, spin or acceleration, in SI units.
pub const COORDINATE: f64 = 1e15;

/// A number that the physics cannot use.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{name} must be {requirement}, but is {value}")]
pub struct InvalidValue {
    name: &'static str,
    requirement: String,
    value: String,
}

impl InvalidValue {
    /// Reads "`name` must be `requirement`, but is `value`".
    #[cold]
    pub fn new(
        name: &'static str,
        requirement: impl ToString,
        value: impl std::fmt::Debug,
    ) -> Self {
        Self { name, requirement: requirement.to_string(), value: format!("{value:?}") }
    }

    /// The quantity at fault, such as `"radius"`.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// Accepts a finite number above zero.
pub fn positive(name: &'static str, value: f64) -> Result<f64, InvalidValue> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(InvalidValue::new(name, "a finite number above 0", value))
}

/// Accepts zero or a finite number above it.
pub fn non_negative(name: &'static str, value: f64) -> Result<f64, InvalidValue> {
    if value >= 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(InvalidValue::new(name, "a finite number, 0 or more", value))
}

/// Accepts a number in `range`.
#[inline]
pub fn within(
    name: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<f64, InvalidValue> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(out_of_range(name, value, range))
}

#[cold]
fn out_of_range(name: &'static str, value: f64, range: RangeInclusive<f64>) -> InvalidValue {
    let (least, most) = range.into_inner();
    InvalidValue::new(name, format!("within the limits of {least:?} and {most:?}"), value)
}

/// Accepts a vector with no coordinate beyond [`COORDINATE`].
#[inline]
pub fn bounded(name: &'static str, value: DVec3) -> Result<DVec3, InvalidValue> {
    if is_bounded(value) {
        return Ok(value);
    }
    Err(out_of_bounds(name, value))
}

/// Whether [`bounded`] accepts `value`.
#[inline(always)]
pub fn is_bounded(value: DVec3) -> bool {
    (value.x.abs() <= COORDINATE) & (value.y.abs() <= COORDINATE) & (value.z.abs() <= COORDINATE)
}

#[cold]
fn out_of_bounds(name: &'static str, value: DVec3) -> InvalidValue {
    InvalidValue::new(
        name,
        format!("finite and within the limit of ±{COORDINATE:e}"),
        value.to_array(),
    )
}

/// Accepts the edges of a box, with half of each in the range of a [`RADIUS`].
pub fn size(size: DVec3) -> Result<DVec3, InvalidValue> {
    for edge in size.to_array() {
        within("each size of a box", edge, 2.0 * RADIUS.start()..=2.0 * RADIUS.end())?;
    }
    Ok(size)
}

/// Accepts the radius and the length of a cylinder, with half of that in the range of a [`RADIUS`].
pub fn cylinder(radius: f64, length: f64) -> Result<[f64; 2], InvalidValue> {
    let lengths = 2.0 * RADIUS.start()..=2.0 * RADIUS.end();
    Ok([within("radius", radius, RADIUS)?, within("length", length, lengths)?])
}

/// Accepts a vector that points somewhere, and scales it to length one.
pub fn direction(name: &'static str, value: DVec3) -> Result<DVec3, InvalidValue> {
    (value / value.abs().max_element())
        .try_normalize()
        .ok_or_else(|| InvalidValue::new(name, "a finite vector other than zero", value.to_array()))
}
