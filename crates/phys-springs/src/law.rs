//! Hooke's law, with a damper in parallel.

use glam::DVec3;
use phys_core::{InvalidValue, check, tolerance::LEAST_SQUARE};
use phys_lanes::Double;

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
        let square = offset.length_squared();
        offset
            * (elastic_pull(self.stiffness, self.rest_length, square)
                + damping_pull(self.damping, velocity.dot(offset), square))
    }

    /// The energy stored at `length`.
    #[inline]
    pub fn energy(&self, length: f64) -> f64 {
        elastic_energy(self.stiffness, self.rest_length, length)
    }
}

#[inline]
pub(crate) fn elastic_energy(stiffness: f64, rest_length: f64, length: f64) -> f64 {
    let stretch = length - rest_length;
    0.5 * stiffness * stretch * stretch
}

/// Hooke's force over the length, from the `square` of the length.
#[inline(always)]
pub(crate) fn elastic_pull<R: Double>(stiffness: R, rest_length: R, square: R) -> R {
    let pull = stiffness * (square.filled(1.0) - rest_length / square.root());
    square.filled(LEAST_SQUARE).if_below(square, pull, square.filled(0.0))
}

/// The damper's force over the length. `stretching` is the velocity dotted with the offset.
#[inline(always)]
pub(crate) fn damping_pull<R: Double>(damping: R, stretching: R, square: R) -> R {
    let pull = damping * stretching / square;
    square.filled(LEAST_SQUARE).if_below(square, pull, square.filled(0.0))
}
