//! A body as the contact solver sees it.

use glam::Vec3;
use phys_lanes::{LANES, Quad, Simd, f32x8};

use crate::bodies::Resting;

/// One cache line of `f32`, with no absolute position, which batches gather and scatter.
///
/// Its velocities are the free ones plus what contacts gave. Between substeps the free part is
/// taken out, and what stays is the warm start of the next.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct SolverBody {
    /// Velocity, and inverse mass.
    pub(crate) linear: Quad,
    /// Spin times radius, and the sum of this substep's impulses from bodies.
    pub(crate) angular: Quad,
    /// Where a straight run through the substep starts, from the swept bound's centre; and radius.
    pub(crate) place: Quad,
    /// Like `place`, for one that `turns`: its turn in this collision step, times its radius.
    pub(crate) turn: Vec3,
    /// What pushed it in the last substep.
    pub(crate) resting: Resting,
    /// Whether something that does not give way pushes it in this one, or an overlap has moved it.
    pub(crate) is_held: bool,
    /// Whether it has left its swept bound.
    pub(crate) is_fast: bool,
    pub(crate) role: Role,
}

/// What a body takes part in, for a whole collision step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Role(u8);

impl Role {
    /// Contact and rods change its orientation.
    pub(crate) const TURNS: Self = Self(1);
    /// A rod holds it.
    pub(crate) const JOINTED: Self = Self(2);
    /// It started slowly, and within a pile.
    pub(crate) const SETTLED: Self = Self(4);

    #[inline(always)]
    pub(crate) fn with(self, other: Self, is_so: bool) -> Self {
        Self(self.0 | (other.0 * u8::from(is_so)))
    }
}

impl SolverBody {
    /// `linear` and `angular`, in one register.
    #[inline(always)]
    pub(crate) fn motion<S: Simd>(&self, simd: S) -> f32x8<S> {
        self.linear.join(simd, self.angular)
    }

    #[inline(always)]
    pub(crate) fn set_motion<S: Simd>(&mut self, motion: f32x8<S>) {
        [self.linear, self.angular] = Quad::split(motion);
    }

    #[inline(always)]
    pub(crate) fn turns(&self) -> bool {
        self.role.0 & Role::TURNS.0 != 0
    }

    #[inline(always)]
    pub(crate) fn is_jointed(&self) -> bool {
        self.role.0 & Role::JOINTED.0 != 0
    }

    #[inline(always)]
    pub(crate) fn is_settled(&self) -> bool {
        self.role.0 & Role::SETTLED.0 != 0
    }

    #[inline(always)]
    pub(crate) fn is_dynamic(&self) -> bool {
        self.linear.scalar() > 0.0
    }

    #[inline(always)]
    pub(crate) fn is_resting(&self) -> bool {
        self.resting != Resting::Free
    }

    #[inline(always)]
    pub(crate) fn is_piled(&self) -> bool {
        self.resting == Resting::Piled
    }

    /// Whether contact or a rod has a say in where it goes.
    #[inline(always)]
    pub(crate) fn is_constrained(&self) -> bool {
        (self.is_resting() | self.is_jointed()) & self.is_dynamic()
    }

    /// Notes that contact has moved the pairs of a batch that have a bit in `lanes`.
    #[inline(always)]
    pub(crate) fn hold(window: &mut [Self], slots: &[[u32; LANES]; 2], mut lanes: u64) {
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % LANES;
            slots.iter().for_each(|side| window[side[lane] as usize].is_held = true);
            lanes &= lanes - 1;
        }
    }

    /// Runs through a substep of `h` at the velocities that it has now.
    #[inline(always)]
    pub(crate) fn run(&mut self, h: f32) {
        self.place.set_vector(self.place.vector() + self.linear.vector() * h);
        if self.turns() {
            self.turn += self.angular.vector() * h;
        }
    }

    /// Between substeps: the acceleration that contact last gave.
    #[inline(always)]
    pub(crate) fn support(&self, per_h: f32) -> Vec3 {
        self.linear.vector() * per_h
    }

    #[inline(always)]
    pub(crate) fn add_spin(&mut self, spin: Vec3) {
        self.angular.set_vector(self.angular.vector() + spin * self.place.scalar());
    }
}
