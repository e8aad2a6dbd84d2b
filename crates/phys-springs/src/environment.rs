//! What deformables move through, and what can be said of them.

use glam::DVec3;
use phys_core::{Integrator, InvalidValue, check, laws::GRAVITY};

/// That of a flat plate, and of a long cylinder, across the flow.
pub(crate) const DRAG_COEFFICIENT: f64 = 1.2;

/// The most substeps that a deformable takes unasked.
pub(crate) const MAX_DEFAULT_SUBSTEPS: u32 = 1 << 16;

/// The fewest. A loose sheet then falls as a stone does to 0.2% in a second.
const MIN_DEFAULT_SUBSTEPS: f64 = 8.0;

/// The forces from outside, and how finely a step is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// In m/s². The default is 9.81 down the y axis.
    pub gravity: DVec3,
    /// In 1/s. Each point accelerates by `-drag * (velocity - wind)`. Cloth feels only the part of
    /// the wind that is along its normal.
    pub drag: f64,
    /// The velocity of the air.
    pub wind: DVec3,
    /// In kg/m³. Air presses on cloth and hair as the square of its speed past them.
    pub air_density: f64,
    /// The method of [explicit](crate::Method::Explicit) deformables.
    pub integrator: Integrator,
    /// How many equal parts a step has. `None` takes as many as the stiffnesses need.
    pub substeps: Option<u32>,
}

impl Default for Environment {
    fn default() -> Self {
        let (drag, wind, air_density, integrator, substeps) = Default::default();
        Self { gravity: DVec3::NEG_Y * GRAVITY, drag, wind, air_density, integrator, substeps }
    }
}

impl Environment {
    pub(crate) fn check(&self, dt: f64) -> Result<(), InvalidValue> {
        check::within("dt", dt, check::DURATION)?;
        check::bounded("gravity", self.gravity)?;
        check::non_negative("drag", self.drag)?;
        check::bounded("wind", self.wind)?;
        check::non_negative("air_density", self.air_density)?;
        check::positive("substeps", self.substeps.map_or(1.0, f64::from)).map(drop)
    }

    /// The acceleration that loads are reckoned under. It is no less than the Earth's, so that cloth in
    /// space is firm too.
    pub(crate) fn load(&self) -> f64 {
        (self.gravity + self.wind * self.drag).length().max(GRAVITY)
    }

    /// The share of a velocity that drag leaves after `h`, and the move that an acceleration then
    /// adds. Both a point's weight at rest and its terminal speed come out exact.
    pub(crate) fn coasting(&self, h: f64) -> (f64, f64) {
        ((1.0 - self.drag * h).max(0.0), h * h / (self.drag * h).max(1.0))
    }

    /// The substeps for a deformable that is right with any up to `longest` seconds long.
    pub(crate) fn substeps(&self, index: usize, dt: f64, longest: f64) -> Result<u32, SoftError> {
        // A very short step is cut no finer than a frame would be.
        let wanted = (dt / longest).max(MIN_DEFAULT_SUBSTEPS * (60.0 * dt).min(1.0)).ceil();
        match self.substeps {
            Some(count) => Ok(count),
            None if wanted <= f64::from(MAX_DEFAULT_SUBSTEPS) => Ok(wanted as u32),
            None => Err(SoftError::too_stiff(index, MAX_DEFAULT_SUBSTEPS, longest)),
        }
    }
}

/// Why deformables were not stepped. They are as they were before.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SoftError {
    /// A setting is out of range.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    /// The substeps are too long for a stiffness.
    #[error(
        "it is too stiff for {substeps} substeps{}: use dt = {advised_dt:.2e} s or less, or more substeps",
        if *substeps == MAX_DEFAULT_SUBSTEPS { ", the limit by default" } else { "" }
    )]
    #[non_exhaustive]
    TooStiff {
        /// Which deformable.
        index: usize,
        /// The substeps that it had, or the limit on the default.
        substeps: u32,
        /// A step that would do with that many.
        advised_dt: f64,
    },
    /// The implicit solver failed, even in shorter substeps.
    #[error(
        "the implicit solver did not converge, even in {substeps} substeps: try a shorter dt or a looser tolerance"
    )]
    #[non_exhaustive]
    NotConverged {
        /// Which deformable.
        index: usize,
        /// The most that it tried.
        substeps: u32,
    },
    /// A deformable's state grew without bound.
    #[error(
        "its points are no longer finite, or are past the limit on coordinates: try a shorter dt, more substeps or another integrator"
    )]
    #[non_exhaustive]
    Diverged {
        /// Which deformable.
        index: usize,
    },
}

impl SoftError {
    pub(crate) fn too_stiff(index: usize, substeps: u32, longest: f64) -> Self {
        Self::TooStiff { index, substeps, advised_dt: 0.99 * f64::from(substeps) * longest }
    }

    /// The same, of the deformable `culprit`.
    pub(crate) fn of(mut self, culprit: usize) -> Self {
        if let Self::TooStiff { index, .. } = &mut self {
            *index = culprit;
        }
        self
    }

    /// The index of the deformable at fault, if there is one.
    pub fn index(&self) -> Option<usize> {
        match *self {
            Self::Invalid(_) => None,
            Self::TooStiff { index, .. }
            | Self::NotConverged { index, .. }
            | Self::Diverged { index } => Some(index),
        }
    }
}

/// Sums over the points that are free to move.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// In joules.
    pub kinetic_energy: f64,
    /// In joules. What cannot stretch stores none.
    pub elastic_energy: f64,
    /// Mass times position. Against gravity it gives the potential energy.
    pub moment: DVec3,
    /// Mass times velocity.
    pub momentum: DVec3,
    /// About the origin.
    pub angular_momentum: DVec3,
}

impl Totals {
    #[inline]
    pub(crate) fn add_point(&mut self, mass: f64, position: DVec3, velocity: DVec3) {
        self.kinetic_energy += 0.5 * mass * velocity.length_squared();
        self.moment += position * mass;
        self.momentum += velocity * mass;
        self.angular_momentum += position.cross(velocity * mass);
    }
}
