//! One contact's answer to the velocities it sees, for one lane or for eight.
//!
//! Impulses are scaled as [the table](crate::pairs) has them.

use phys_core::tolerance;
use phys_lanes::{LANES, Real, Simd, Vector, f32x8, prelude::*};

use crate::{body::SPIN_RESPONSE, pairs};

/// Shares of the thickness: see [`slop`].
const SLOP: f32 = 3e-4;
const LOADED_SLOP: f32 = 2e-3;

/// One pass moves a pair apart by at most this share of its thickness.
pub(super) const LONGEST_PUSH: f32 = 0.25;

/// A driven thing can give its island's heaviest body this many times its own speed, plus its
/// overlap per substep. Past that the contact yields, since the bodies may have nowhere to go.
const STRENGTH: f32 = 64.0;

/// A contact that bears this share of its preload is being crushed.
pub(super) const CRUSHED: f32 = 0.25;

/// Spread evenly over a square, an impulse lies this share of its corners' distance from the centre.
pub(super) const EVEN_PRESSURE: f32 = 0.541;

/// The same for a disc and its rim.
pub(super) const EVEN_ON_DISC: f32 = 2.0 / 3.0;

/// The impulse that a contact gives its second body in each substep.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Impulse<R> {
    pub(super) normal: R,
    pub(super) friction: Vector<R>,
}

impl<R: Real> Impulse<R> {
    #[inline(always)]
    pub(super) fn since(self, before: Self) -> Self {
        Self { normal: self.normal - before.normal, friction: self.friction - before.friction }
    }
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

/// The closing speed that a `gap` has room for. A gap of rounding error has none, so that the
/// points of a flat face agree.
#[inline(always)]
pub(super) fn speculative_bias<R: Real>(gap: R, thickness: R, per_h: f32) -> R {
    let noise = thickness * gap.constant(0.5 * tolerance::TOUCHING as f32);
    noise.if_below(gap, gap * gap.constant(per_h), gap.constant(0.0))
}

/// The overlap that a pair is left with, so that it stays in touch. Moving bodies has no friction and
/// would shake a pile down, so a `load` between two that both give way is disturbed less.
#[inline(always)]
pub(super) fn slop<R: Real>(thickness: R, load: R) -> R {
    thickness * load.constant(0.0).if_below(load, load.constant(LOADED_SLOP), load.constant(SLOP))
}

/// How much further apart a pair should be put. It is negative if there is room.
#[inline(always)]
pub(super) fn separation<R: Real>(gap: R, thickness: R, load: R) -> R {
    (-gap - slop(thickness, load)).at_most(thickness * gap.constant(LONGEST_PUSH))
}

/// What a contact with something that does not give way can bear, for each kilogram of its
/// island's [heaviest](super::tally::Order::heaviest).
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Strength<R> {
    /// Its impulse goes no higher. It is infinite unless that thing moves.
    pub(super) limit: R,
    /// What its overlap bears if nothing can remove that. It is zero for one that is slight.
    pub(super) preload: R,
}

impl<R: Real> Strength<R> {
    /// `speed` is that of the thing. An `inverse_mass` of zero is for a pair that has no such thing.
    #[inline(always)]
    pub(super) fn new(gap: R, thickness: R, speed: R, inverse_mass: R, per_h: f32) -> Self {
        let (zero, endless) = (gap.constant(0.0), gap.constant(f32::INFINITY));
        let (slight, stiffness) =
            (thickness * gap.constant(tolerance::OVERLAP), inverse_mass * gap.constant(STRENGTH));
        let depth = (-gap).at_least(zero);
        let limit = (speed + (depth + slight + slight) * gap.constant(per_h)) * stiffness;
        Self {
            limit: zero.if_below(speed.at_most(inverse_mass), limit, endless),
            preload: slight.if_below(depth, depth * gap.constant(per_h) * stiffness, zero),
        }
    }

    /// The impulse above which its overlap is one that nothing can remove.
    #[inline(always)]
    pub(super) fn crushing(self, heaviest: R) -> R {
        let zero = heaviest.constant(0.0);
        zero.if_below(
            self.preload,
            self.preload * heaviest * zero.constant(CRUSHED),
            zero.constant(f32::INFINITY),
        )
    }
}

impl<S: Simd> Strength<f32x8<S>> {
    #[inline(always)]
    pub(super) fn rows(self) -> Strength<[f32; LANES]> {
        Strength { limit: self.limit.into(), preload: self.preload.into() }
    }
}

impl Strength<[f32; LANES]> {
    pub(super) const ENDLESS: Self = Self { limit: [f32::INFINITY; LANES], preload: [0.0; LANES] };

    #[inline(always)]
    pub(super) fn wide<S: Simd>(&self, simd: S) -> Strength<f32x8<S>> {
        Strength { limit: self.limit.simd_into(simd), preload: self.preload.simd_into(simd) }
    }

    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> Strength<f32> {
        Strength { limit: self.limit[lane], preload: self.preload[lane] }
    }
}

/// The impulse that leaves a contact closing by no more than its bias, with Coulomb friction.
///
/// `velocity` is the second centre's relative to the first. `rim_speed` sums spin times radius.
#[inline(always)]
pub(super) fn solve<R: Real>(
    impulse: Impulse<R>,
    normal: Vector<R>,
    [speculative_bias, limit, coefficient]: [R; 3],
    velocity: Vector<R>,
    rim_speed: Vector<R>,
) -> Impulse<R> {
    let zero = speculative_bias.constant(0.0);
    let normal_impulse =
        (impulse.normal - (velocity.dot(normal) + speculative_bias)).at_least(zero).at_most(limit);

    let slip = velocity - rim_speed.cross(normal);
    let sticking = impulse.friction - slip * zero.constant((1.0 / (1.0 + SPIN_RESPONSE)) as f32);
    Impulse {
        normal: normal_impulse,
        friction: limited(sticking.across(normal), coefficient * normal_impulse),
    }
}

/// The square of the speed that a `change` of impulse makes, weighted as energy is.
#[inline(always)]
pub(super) fn square<R: Real>(change: Impulse<R>) -> R {
    let response = change.normal.constant((1.0 + SPIN_RESPONSE) as f32);
    change.normal * change.normal + change.friction.dot(change.friction) * response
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
