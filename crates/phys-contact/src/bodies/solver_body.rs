//! Carries a body between its `f64` state and the resting solver.

use glam::{DVec3, Vec3};
use phys_core::tolerance;
use phys_lanes::Quad;
use serde::{Deserialize, Serialize};

use crate::{Body, Substep};

/// What resting contacts push a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Resting {
    #[default]
    Free,
    /// Only what does not move, or bodies that merely touch it.
    Light,
    /// Bodies that lean on it.
    Piled,
}

/// A body as the resting solver sees it: one cache line of `f32`, with no absolute position.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct SolverBody {
    /// Velocity, and inverse mass. Between substeps the vector is what contact last added.
    pub(crate) linear: Quad,
    /// Spin times radius, in the same way, and the sum of this substep's impulses from bodies.
    pub(crate) angular: Quad,
    /// Where a straight run through the substep starts, from the swept bound's centre; and radius.
    pub(crate) place: Quad,
    /// How much less the body has turned than its present spin over the whole step would give.
    /// For one that `turns`, it is instead like `place`: its turn in this collision step, times its radius.
    pub(crate) lag: Vec3,
    /// What pushed it in the last substep.
    pub(crate) resting: Resting,
    /// Whether an obstacle pushes it in this one.
    pub(crate) grounded: bool,
    /// Whether it has left its swept bound.
    pub(crate) is_fast: bool,
    /// Flags that hold for the whole collision step.
    pub(crate) role: Role,
}

/// What a body takes part in, as bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Role(u8);

impl Role {
    const TURNS: u8 = 1;
    const TETHERED: u8 = 2;

    #[inline(always)]
    pub(super) fn new(turns: bool, tethered: bool) -> Self {
        Self(u8::from(turns) * Self::TURNS + u8::from(tethered) * Self::TETHERED)
    }
}

impl SolverBody {
    /// Whether the solver follows its orientation.
    #[inline(always)]
    pub(crate) fn turns(&self) -> bool {
        self.role.0 & Role::TURNS != 0
    }

    /// The turn times the radius, or zero if the orientation is not followed.
    #[inline(always)]
    pub(crate) fn turn(&self) -> Vec3 {
        if self.turns() { self.lag } else { Vec3::ZERO }
    }

    /// Whether contact or a rod has a say in where it goes.
    #[inline(always)]
    pub(super) fn is_pushed(&self) -> bool {
        self.is_resting() | self.is_tethered()
    }

    #[inline(always)]
    pub(crate) fn is_tethered(&self) -> bool {
        self.role.0 & Role::TETHERED != 0
    }

    /// Runs through the substep at the velocity that it has now.
    #[inline(always)]
    pub(crate) fn run(&mut self, h: f32) {
        self.place.set_vector(self.place.vector() + self.linear.vector() * h);
    }

    /// The same for its spin.
    #[inline(always)]
    pub(crate) fn spin(&mut self, h: f32) {
        if self.turns() {
            self.lag += self.angular.vector() * h;
        }
    }

    #[inline(always)]
    pub(crate) fn is_resting(&self) -> bool {
        self.resting != Resting::Free
    }

    #[inline(always)]
    pub(crate) fn is_piled(&self) -> bool {
        self.resting == Resting::Piled
    }

    /// Between substeps: the acceleration that contact last gave.
    #[inline(always)]
    pub(super) fn support(&self, h: f64) -> DVec3 {
        self.linear.vector().as_dvec3() * (1.0 / h)
    }

    /// Adds the body's velocity to last substep's push, which is the guess at this one's.
    #[inline(always)]
    pub(super) fn follow(&mut self, body: &Body, origin: DVec3, h: f64) {
        self.linear.set_vector(self.linear.vector() + body.velocity.as_vec3());
        self.angular = Quad::new(self.angular.vector() + rim_speed(body), 0.0);
        self.grounded = false;
        // A held body starts where it is. A free one starts so as to end where its path does.
        if !self.is_resting() {
            self.place.set_vector((body.position - origin - body.velocity * h).as_vec3());
        }
    }

    /// Hands what contact did back to the body. One that nothing pushed keeps its free path, to
    /// the last bit.
    #[inline(always)]
    pub(super) fn settle(&mut self, body: &mut Body, origin: DVec3, substep: Substep) {
        let (load, scale) = (
            self.angular.scalar(),
            self.linear.vector().abs().element_sum()
                + self.place.scalar() / substep.duration as f32,
        );
        let otherwise = if self.grounded | (load > 0.0) { Resting::Light } else { Resting::Free };
        self.resting = if load > tolerance::LEANING * scale { Resting::Piled } else { otherwise };
        let (mut push, mut twist) = (Vec3::ZERO, Vec3::ZERO);
        if self.is_pushed() && body.is_dynamic() {
            push = self.linear.vector() - body.velocity.as_vec3();
            twist = self.angular.vector() - rim_speed(body);
            let spin_change = twist * (1.0 / self.place.scalar());
            body.position = origin + self.place.vector().as_dvec3();
            body.velocity += push.as_dvec3();
            body.spin += spin_change.as_dvec3();
            if !self.turns() {
                self.lag += spin_change * substep.start as f32;
            }
        }
        self.linear.set_vector(push);
        self.angular.set_vector(twist);
    }
}

#[inline(always)]
fn rim_speed(body: &Body) -> Vec3 {
    (body.spin * body.radius).as_vec3()
}
