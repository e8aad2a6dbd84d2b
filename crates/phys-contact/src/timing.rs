//! How a step is cut up.

/// The most substeps that one step can have.
pub const MAX_SUBSTEPS: u32 = 1 << 20;

/// Contacts are found afresh after this many substeps, so a finer step is finer throughout.
const SUBSTEPS_PER_COLLISION_STEP: u32 = 4;

/// In a substep of this share of `sqrt(radius / acceleration)`, a body falls 0.035% of its radius from rest.
const SUBSTEP_OVER_FALL_TIME: f64 = 0.0265;

/// The longest substep that follows bodies of `radius` closely as they slide, bounce and settle under
/// `acceleration`. Contact is as firm with longer ones.
pub fn longest_substep(radius: f64, acceleration: f64) -> f64 {
    SUBSTEP_OVER_FALL_TIME * (radius / acceleration).sqrt()
}

/// One slice of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Substep {
    /// In seconds from the start of the step.
    pub(crate) start: f64,
    pub(crate) duration: f64,
}

/// A run of substeps that share one broad phase and one narrow phase.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CollisionStep {
    first: u32,
    count: u32,
    /// The duration of each substep.
    pub(crate) h: f64,
}

impl CollisionStep {
    /// Each substep that `is_shared` with a companion is one, since the warm start that passes from
    /// one substep to the next must be that of contact alone.
    pub(crate) fn all(dt: f64, substeps: u32, is_shared: bool) -> impl Iterator<Item = Self> {
        let longest = if is_shared { 1 } else { SUBSTEPS_PER_COLLISION_STEP };
        let intervals = u64::from(substeps.div_ceil(longest));
        let start = move |interval: u64| (interval * u64::from(substeps) / intervals) as u32;
        let h = dt / f64::from(substeps);
        (0..intervals).map(move |interval| Self {
            first: start(interval),
            count: start(interval + 1) - start(interval),
            h,
        })
    }

    pub(crate) fn is_first(&self) -> bool {
        self.first == 0
    }

    /// From the start of the step.
    pub(crate) fn start(&self) -> f64 {
        self.h * f64::from(self.first)
    }

    pub(crate) fn duration(&self) -> f64 {
        self.h * f64::from(self.count)
    }

    /// The share of it that one substep is.
    #[inline(always)]
    pub(crate) fn share(&self) -> f64 {
        1.0 / f64::from(self.count)
    }

    pub(crate) fn substeps(self) -> impl ExactSizeIterator<Item = Substep> {
        let indices = self.first..self.first + self.count;
        indices.map(move |index| Substep { start: f64::from(index) * self.h, duration: self.h })
    }
}
