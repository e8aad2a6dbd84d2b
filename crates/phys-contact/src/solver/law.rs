//! One contact's answer to the velocities it sees, for one lane or for eight.
//!
//! Impulses are scaled as [the table](crate::pairs) has them.

use phys_lanes::{Real, Vector};

use crate::{body::SPIN_RESPONSE, pairs, timing::Softness};

/// Overlap past this share of the smaller radius pushes no harder, so bodies that start inside
/// each other part gently.
const DEEPEST: f32 = 0.5;

/// A warm-started pass acts on a tall stack like a spring of its own. Unless that is stiffer than
/// the contacts' springs, the slowest mode grows. Overshooting in the rigid pass stiffens it.
pub(super) const OVER_RELAXATION: f32 = 1.3;

/// The impulse that a contact gives its second body in each substep.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Impulse<R> {
    pub(super) normal: R,
    pub(super) friction: Vector<R>,
}

impl From<pairs::Impulse> for Impulse<f32> {
    #[inline(always)]
    fn from(stored: pairs::Impulse) -> Self {
        Self { normal: stored.normal, friction: stored.friction.into() }
    }
}

impl From<Impulse<f32>> for pairs::Impulse {
    #[inline(always)]
    fn from(impulse: Impulse<f32>) -> Self {
        Self { normal: impulse.normal, friction: impulse.friction.into() }
    }
}

/// The closing speed that a `gap` has room for.
#[inline(always)]
pub(super) fn speculative_bias<R: Real>(gap: R, softness: Softness) -> R {
    gap.at_least(gap.constant(0.0)) * gap.constant(softness.per_h)
}

/// The parting speed that the spring of an overlap asks for.
#[inline(always)]
pub(super) fn opening<R: Real>(gap: R, radius: R, softness: Softness) -> R {
    let depth = (-gap).at_least(gap.constant(0.0)).at_most(radius * gap.constant(DEEPEST));
    depth * gap.constant(softness.bias_rate)
}

/// The normal impulse that stops a gap from closing past zero, or that springs an overlap open.
#[inline(always)]
pub(super) fn push<R: Real>(impulse: R, gap: R, parting: R, radius: R, softness: Softness) -> R {
    let zero = gap.constant(0.0);
    let rigid = impulse - parting - gap * gap.constant(softness.per_h);
    let depth = (-gap).at_most(radius * gap.constant(DEEPEST));
    let soft = (impulse - parting + depth * gap.constant(softness.bias_rate))
        * gap.constant(softness.mass_scale);
    zero.if_below(gap, rigid, soft).at_least(zero)
}

/// The rigid impulse that leaves no speed from the push, with Coulomb friction.
///
/// `velocity` is the second centre's relative to the first. `rim_speed` sums spin times radius.
#[inline(always)]
pub(super) fn relax<R: Real>(
    impulse: Impulse<R>,
    normal: Vector<R>,
    speculative_bias: R,
    coefficient: R,
    velocity: Vector<R>,
    rim_speed: Vector<R>,
) -> Impulse<R> {
    let zero = speculative_bias.constant(0.0);
    let normal_impulse = (impulse.normal
        - (velocity.dot(normal) + speculative_bias) * zero.constant(OVER_RELAXATION))
    .at_least(zero);

    let slip = velocity - rim_speed.cross(normal);
    let sticking = impulse.friction - slip * zero.constant((1.0 / (1.0 + SPIN_RESPONSE)) as f32);
    Impulse {
        normal: normal_impulse,
        friction: limited(sticking.across(normal), coefficient * normal_impulse),
    }
}

/// The impulse against rolling that follows `impulse`, as a torque over the reduced radius.
///
/// `rolling` is the relative spin times that radius, and `response` what a unit impulse adds to it.
#[inline(always)]
pub(super) fn resist_rolling<R: Real>(
    impulse: Vector<R>,
    normal: Vector<R>,
    rolling: Vector<R>,
    response: R,
    limit: R,
) -> Vector<R> {
    limited((impulse - rolling * (response.constant(1.0) / response)).across(normal), limit)
}

#[inline(always)]
fn limited<R: Real>(impulse: Vector<R>, limit: R) -> Vector<R> {
    let (needed, zero) = (impulse.dot(impulse).root(), limit.constant(0.0));
    impulse
        * limit.if_below(needed, limit / needed, zero.if_below(limit, limit.constant(1.0), zero))
}

/// What friction on the second body adds to either body's spin times radius, before weighting.
#[inline(always)]
pub(super) fn twist<R: Real>(friction: Vector<R>, normal: Vector<R>) -> Vector<R> {
    friction.cross(normal) * normal.0[0].constant(SPIN_RESPONSE as f32)
}
