//! How a step is cut up, and the contact stiffness that its substeps can carry.

use std::f64::consts::TAU;

/// The most substeps that one step can have.
pub const MAX_SUBSTEPS: u32 = 1 << 20;

/// Contacts are found afresh after this many substeps, so a finer step is finer throughout.
const SUBSTEPS_PER_COLLISION_STEP: u32 = 4;

/// A substep of this share of `sqrt(radius / acceleration)` lets a resting sphere sink by about
/// 0.016% of its radius for each weight like its own that it bears.
const SUBSTEP_OVER_FALL_TIME: f64 = 0.0265;

/// A resting contact is a stiff, overdamped spring (Erin Catto, "Solver2D", 2024).
const CYCLES_PER_SUBSTEP: f64 = 1.0 / 3.0;

/// With less, a heavy ball rings on a light one. With more, overlaps are slow to open.
const DAMPING_RATIO: f64 = 25.0;

/// The same two for boxes and capsules. A wall of them needs the softer spring to stop swaying.
const MANIFOLD_CYCLES_PER_SUBSTEP: f64 = 0.307;
const MANIFOLD_DAMPING_RATIO: f64 = 6.25;

/// The longest substep that keeps a pile of spheres firm under `acceleration`.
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
    pub(crate) fn all(dt: f64, substeps: u32) -> impl Iterator<Item = Self> {
        let intervals = u64::from(substeps.div_ceil(SUBSTEPS_PER_COLLISION_STEP));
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

/// The contact spring, as the weights of an implicit step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Softness {
    pub(crate) h: f32,
    pub(crate) per_h: f32,
    /// The parting speed asked for by each metre of overlap.
    pub(crate) bias_rate: f32,
    /// The share of the rigid answer that the spring keeps.
    pub(crate) mass_scale: f32,
}

impl Softness {
    pub(crate) fn new(h: f64) -> Self {
        Self::of(h, CYCLES_PER_SUBSTEP, DAMPING_RATIO)
    }

    pub(crate) fn of_manifolds(h: f64) -> Self {
        Self::of(h, MANIFOLD_CYCLES_PER_SUBSTEP, MANIFOLD_DAMPING_RATIO)
    }

    fn of(h: f64, cycles: f64, damping_ratio: f64) -> Self {
        let angle = TAU * cycles;
        let drag = 2.0 * damping_ratio + angle;
        Self {
            h: h as f32,
            per_h: (1.0 / h) as f32,
            bias_rate: (angle / (drag * h)) as f32,
            mass_scale: (angle * drag / (1.0 + angle * drag)) as f32,
        }
    }

    /// The speed that a contact squeezed by `overlap` cancels in each substep.
    #[inline]
    pub(crate) fn impulse_at(overlap: f64, h: f64) -> f64 {
        (TAU * CYCLES_PER_SUBSTEP).powi(2) * overlap / h
    }
}
