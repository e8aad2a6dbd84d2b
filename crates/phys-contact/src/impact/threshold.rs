//! Which touches are impacts, and which are left to the resting solver.

use glam::DVec3;
use phys_collide::Path;
use phys_core::tolerance;

use super::{MAX_IMPACTS, predict::Forecast};
use crate::{Material, resting::GENTLE, timing::Softness};

/// One side of a meeting, at the moment that it happens.
#[derive(Clone, Copy, Default)]
pub(super) struct Side {
    pub(super) path: Path,
    /// Whether resting contacts push it.
    pub(super) held: bool,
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

impl Forecast<'_> {
    /// `None` once the body has had all the impacts that a substep allows.
    #[inline]
    pub(super) fn side(&self, slot: usize, time: f64, material: Material) -> Option<Side> {
        let body = &self.crowd.bodies[slot];
        let is_tireless = self.stage.rules.exact && material.restitution() == 1.0;
        (self.clocks[slot].spent < MAX_IMPACTS || is_tireless).then(|| Side {
            path: body.path().at(time - self.stage.substep.duration),
            held: self.crowd.proxies[slot].is_held() && body.is_dynamic(),
            piled: self.crowd.proxies[slot].is_piled() && body.is_dynamic(),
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
        let h = self.stage.substep.duration;
        let (pull_a, pull_b) = (a.path.acceleration.dot(normal), b.path.acceleration.dot(normal));
        let speed = a.speed() + b.speed();
        if a.held || b.held {
            // Only then is an overlap a sign of load, and not of impacts taken out of order.
            let squeezed = a.fixed || b.fixed || (a.piled && b.piled);
            let load = if squeezed { Softness::load_at(overlap.max(0.0), h) } else { 0.0 };
            return (pull_a.abs() + pull_b.abs()) * h + load + speed * tolerance::SOLVER_NOISE;
        }
        let (pull, lowest) = ((pull_a - pull_b).max(0.0), tolerance::LEAST_BOUNCE * radius);
        let mut gained = pull * h;
        if self.stage.rules.exact && overlap <= lowest {
            gained = gained.min((2.0 * pull * lowest).sqrt());
        }
        gained + speed * tolerance::CLOSING_NOISE
    }

    /// A closing speed that is no impact along any normal, for a box or a capsule in a pile.
    #[inline]
    pub(super) fn piled_speed(&self, [a, b]: [Side; 2], material: Material, thickness: f64) -> f64 {
        let h = self.stage.substep.duration;
        let bears = |one: Side, other: Side| one.piled && (other.held || other.fixed);
        if !(bears(a, b) || bears(b, a)) {
            return 0.0;
        }
        if material.restitution() == 0.0 {
            return GENTLE * thickness / h;
        }
        (a.path.acceleration.length() + b.path.acceleration.length()) * h
    }
}
