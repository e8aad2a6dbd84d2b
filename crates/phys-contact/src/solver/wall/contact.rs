//! One contact between a sphere and an obstacle.

use glam::{DVec3, Vec3};
use phys_lanes::Vector;

use crate::{
    bodies::BLOCK,
    body::SPIN_RESPONSE,
    colliders::SubShape,
    solver::{
        law::{self, Impulse, Strength},
        leap::Leap,
        tally::{Norms, Order},
    },
    solver_body::SolverBody,
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WallContact {
    pub(super) slot: u32,
    pub(super) sub_shape: SubShape,
    /// From the obstacle towards the body.
    pub(super) normal: Vector<f32>,
    pub(super) gap: f32,
    /// For a plane that stands still: the gap and the lever at the body's origin. No more changes.
    pub(super) at_origin: Option<(f32, Vec3)>,
    pub(super) speculative_bias: f32,
    /// The body's place when it had that gap.
    pub(super) start: Vec3,
    /// The velocity of the obstacle where it is touched.
    pub(super) carrier: Vec3,
    /// Its spin, times the body's radius.
    pub(super) carrier_rim: Vec3,
    /// From the obstacle's position to where it is touched.
    pub(super) lever: Vec3,
    pub(super) coefficient: f32,
    pub(super) rolling_coefficient: f32,
    pub(super) impulse: Impulse<f32>,
    /// The impulse against rolling.
    pub(super) roll: Vector<f32>,
    pub(super) strength: Strength<f32>,
    /// The impulse, and that against rolling, before the last leap.
    pub(super) previous: (Impulse<f32>, Vector<f32>),
}

impl WallContact {
    /// The same contact on a plane, for a body that is `shift` from its origin.
    #[inline]
    pub(super) fn moved_to(&self, shift: Vec3) -> Self {
        let ((gap, lever), normal) = (self.at_origin.unwrap_or_default(), Vec3::from(self.normal));
        Self {
            gap: gap + shift.dot(normal),
            lever: lever + shift.reject_from_normalized(normal),
            ..*self
        }
    }

    #[inline]
    pub(super) fn apply(&self, body: &mut SolverBody, normal: f32, friction: Vector<f32>) {
        body.linear.set_vector(body.linear.vector() + Vec3::from(self.normal * normal + friction));
        body.angular
            .set_vector(body.angular.vector() + Vec3::from(law::twist(friction, self.normal)));
    }

    /// Its body's, in the block.
    #[inline(always)]
    pub(super) fn place(&self) -> usize {
        self.slot as usize % BLOCK
    }

    /// At the end of a substep of `h`.
    #[inline]
    pub(super) fn gap_after(&self, body: &SolverBody, h: f32) -> f32 {
        self.gap + (body.place.vector() - self.start - self.carrier * h).dot(self.normal.into())
    }

    /// One Gauss-Seidel update.
    #[inline]
    pub(super) fn solve(&mut self, body: &mut SolverBody, leap: Leap, order: Order) -> Norms<f32> {
        let (impulse, roll) = &mut self.previous;
        leap.apply(&mut self.impulse.normal, &mut impulse.normal, order.factor);
        leap.apply(&mut self.impulse.friction, &mut impulse.friction, order.factor);
        leap.apply(&mut self.roll, roll, order.factor);

        let before = self.impulse;
        self.impulse = law::solve(
            before,
            self.normal,
            [self.speculative_bias, self.strength.limit * order.driven_mass, self.coefficient],
            (body.linear.vector() - self.carrier).into(),
            body.angular.vector().into(),
        );
        let change = self.impulse.since(before);
        self.apply(body, change.normal, change.friction);
        body.is_held |= before.normal != 0.0 || self.impulse.normal > 0.0;
        if self.rolling_coefficient > 0.0 || self.roll != Vector::default() {
            self.resist_rolling(body);
        }
        Norms::of_change(law::square(change), 1.0 / body.linear.scalar(), 1.0 / body.place.scalar())
    }

    /// Resists the rolling that is left after friction.
    fn resist_rolling(&mut self, body: &mut SolverBody) {
        let (rolling, before) = ((body.angular.vector() - self.carrier_rim).into(), self.roll);
        let limit = self.rolling_coefficient * self.impulse.normal;
        self.roll = law::resist_rolling(before, self.normal, rolling, SPIN_RESPONSE as f32, limit);
        apply_roll(body, self.roll - before);
    }

    /// The impulse on the obstacle, and its moment.
    #[inline]
    pub(super) fn reaction(&self, body: &SolverBody) -> [DVec3; 2] {
        let total = Vec3::from(self.normal * self.impulse.normal + self.impulse.friction);
        let moment = self.lever.cross(total) + Vec3::from(self.roll) * body.place.scalar();
        [total, moment].map(|part| part.as_dvec3() * (-1.0 / f64::from(body.linear.scalar())))
    }
}

#[inline]
pub(super) fn apply_roll(body: &mut SolverBody, roll: Vector<f32>) {
    body.angular.set_vector(body.angular.vector() + Vec3::from(roll) * SPIN_RESPONSE as f32);
}
