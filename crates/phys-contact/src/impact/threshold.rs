//! Which touches are impacts, and which are left to the resting solver.

use glam::DVec3;
use phys_collide::Path;
use phys_core::tolerance::{self, GENTLE};
use phys_lanes::Real;

use super::{clocks::MAX_IMPACTS, predictor::Predictor};
use crate::{Material, bodies::Pair, pairs::WORLD};

/// Bodies that are squeezed into each other may close by this many times their overlap in a substep.
const SQUEEZE: f64 = 4.0;

/// One side of an impact, at the moment that it happens.
#[derive(Clone, Copy, Default)]
pub(super) struct Side {
    pub(super) path: Path,
    /// Whether resting contacts push it.
    pub(super) is_resting: bool,
    /// Whether other bodies lean on it.
    pub(super) piled: bool,
    /// Whether it gives way to nothing.
    pub(super) fixed: bool,
}

impl Side {
    pub(super) fn wall() -> Self {
        Self { fixed: true, ..Self::default() }
    }

    /// A quick upper bound.
    pub(super) fn speed(&self) -> f64 {
        self.path.velocity.abs().element_sum()
    }
}

impl Predictor<'_> {
    /// `None` once the body has had all the impacts that a substep allows.
    #[inline]
    pub(super) fn side(&self, slot: u32, time: f64, material: Material) -> Option<Side> {
        let body = self.store.body(slot);
        let is_tireless = self.rules.exact && material.restitution() == 1.0;
        (self.clock(slot).spent < MAX_IMPACTS || is_tireless).then(|| Side {
            path: body.path().at(time - self.substep.duration),
            is_resting: self.solver_body(slot).is_resting() && body.is_dynamic(),
            piled: self.solver_body(slot).is_piled() && body.is_dynamic(),
            fixed: !body.is_dynamic(),
        })
    }

    /// The closing speed along `normal`, from `a` to `b`, above which a touch is an impact.
    ///
    /// A resting pair also closes, by the speed that its forces build in one substep. So there
    /// is no fixed threshold: where nothing presses two bodies together, the slowest touch bounces.
    #[inline]
    pub(super) fn resting_speed(
        &self,
        [a, b]: [Side; 2],
        normal: DVec3,
        overlap: f64,
        radius: f64,
    ) -> f64 {
        let h = self.substep.duration;
        let (pull_a, pull_b) = (a.path.acceleration.dot(normal), b.path.acceleration.dot(normal));
        let speed = a.speed() + b.speed();
        if a.is_resting || b.is_resting {
            // Only then is an overlap a sign of impulse, and not of impacts taken out of order.
            let squeezed = a.fixed || b.fixed || (a.piled && b.piled);
            let load = if squeezed { SQUEEZE * overlap.max(0.0) / h } else { 0.0 };
            return (pull_a.abs() + pull_b.abs()) * h + load + speed * tolerance::SOLVER_NOISE;
        }
        let (pull, lowest) = ((pull_a - pull_b).max(0.0), tolerance::LEAST_BOUNCE * radius);
        let mut gained = pull * h;
        if self.rules.exact && overlap <= lowest {
            gained = gained.min((2.0 * pull * lowest).sqrt());
        }
        gained + speed * tolerance::CLOSING_NOISE
    }

    /// A quick form of [`Self::piled_speed`], for a pair that does not bounce. The first may be
    /// scenery that stands still.
    #[inline(always)]
    pub(super) fn is_settling(&self, [a, b]: Pair) -> bool {
        let motion = |slot: u32| self.store.delta(slot, |delta| (delta.motion, delta.thickness()));
        let ((own, mut thickness), body) = (motion(b), self.solver_body(b));
        let (mut velocity, mut rim, mut bears) = (own.vector(), own.scalar(), body.is_piled());
        if a != WORLD {
            let ((motion, other_thickness), other) = (motion(a), self.solver_body(a));
            velocity -= motion.vector();
            rim += motion.scalar();
            thickness = thickness.at_most(other_thickness);
            bears = (bears & other.is_resting()) | (other.is_piled() & body.is_resting());
        }
        bears
            & ((velocity.length() + rim) * (self.substep.duration as f32)
                < GENTLE as f32 * thickness)
    }

    /// A closing speed that is no impact along any normal, for a solid in a pile.
    #[inline]
    pub(super) fn piled_speed(&self, [a, b]: [Side; 2], material: Material, thickness: f64) -> f64 {
        let h = self.substep.duration;
        let bears = |one: Side, other: Side| one.piled && (other.is_resting || other.fixed);
        if !(bears(a, b) || bears(b, a)) {
            return 0.0;
        }
        if material.restitution() == 0.0 {
            return GENTLE * thickness / h;
        }
        (a.path.acceleration.length() + b.path.acceleration.length()) * h
    }
}
