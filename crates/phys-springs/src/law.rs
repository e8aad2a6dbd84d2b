//! Hooke's law, with a damper in parallel.

use glam::DVec3;
use phys_core::{InvalidValue, check};

/// How a spring's force follows from its ends' separation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpringLaw {
    stiffness: f64,
    damping: f64,
    rest_length: f64,
}

impl SpringLaw {
    /// An undamped spring. `stiffness` is in N/m, and `rest_length` may be zero.
    pub fn new(stiffness: f64, rest_length: f64) -> Result<Self, InvalidValue> {
        Ok(Self {
            stiffness: check::non_negative("stiffness", stiffness)?,
            damping: 0.0,
            rest_length: check::within("rest_length", rest_length, 0.0..=check::COORDINATE)?,
        })
    }

    /// Adds a damper of `damping` N·s/m. It resists stretching and squeezing, but not turning.
    pub fn with_damping(self, damping: f64) -> Result<Self, InvalidValue> {
        Ok(Self { damping: check::non_negative("damping", damping)?, ..self })
    }

    /// In N/m.
    #[inline]
    pub fn stiffness(&self) -> f64 {
        self.stiffness
    }

    /// In N·s/m.
    #[inline]
    pub fn damping(&self) -> f64 {
        self.damping
    }

    /// In metres.
    #[inline]
    pub fn rest_length(&self) -> f64 {
        self.rest_length
    }

    /// The force on the first end; the second feels its opposite. `offset` and `velocity` are
    /// the second end's, less the first's. Ends that coincide have no direction, and no force.
    #[inline(always)]
    pub fn force(&self, offset: DVec3, velocity: DVec3) -> DVec3 {
        let per_length = inverse_length(offset);
        let stretching = velocity.dot(offset) * per_length;
        offset * (self.tension_per_length(per_length) + self.damping * stretching * per_length)
    }

    /// [`Self::force`] without the damper.
    #[inline(always)]
    pub(crate) fn elastic_force(&self, offset: DVec3) -> DVec3 {
        offset * self.tension_per_length(inverse_length(offset))
    }

    /// The energy stored at `length`.
    #[inline]
    pub fn energy(&self, length: f64) -> f64 {
        let stretch = length - self.rest_length;
        0.5 * self.stiffness * stretch * stretch
    }

    #[inline(always)]
    fn tension_per_length(&self, per_length: f64) -> f64 {
        self.stiffness * (1.0 - self.rest_length * per_length)
    }
}

/// Zero for ends that coincide.
#[inline(always)]
fn inverse_length(offset: DVec3) -> f64 {
    let square = offset.length_squared();
    if square > phys_core::tolerance::LEAST_SQUARE { 1.0 / square.sqrt() } else { 0.0 }
}
