//! What resolving some impacts has found. It changes no body, so many resolvers can work at once.

use glam::DVec3;

use super::{
    clocks::MAX_BOUNCES,
    event::{Event, Target},
    multi_point::MultiPointImpact,
    predictor::Predictor,
    toi::ToiQuery,
};
use crate::{Body, Collider, Impact, report::Reactions};

/// What an event does to the body and to its target, in that order.
pub(super) struct Effect {
    /// The changes of velocity and spin.
    pub(super) gains: [[DVec3; 2]; 2],
    /// Whether it counts towards the cap on a body's bounces.
    pub(super) spends: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Logged {
    pub(super) impact: Impact,
    /// A row that does not bounce reaches its common speed by passing the impulse back and forth.
    /// Each pair's share of that is one impact, so such a pair has a key to be merged by.
    pub(super) pair: Option<(u32, Target)>,
}

#[derive(Debug, Default)]
pub(super) struct Resolver {
    pub(super) query: ToiQuery,
    pub(super) multi_point: MultiPointImpact,
    /// The greatest reduced radius among the points of the impact in hand.
    pub(super) rolling_radius: f64,
    pub(super) log: Vec<Logged>,
    pub(super) reactions: Reactions,
    /// How many were denied their bounce.
    pub(super) damped: usize,
}

impl Predictor<'_> {
    pub(super) fn is_exhausted(&self, event: &Event) -> bool {
        event.slots().any(|slot| self.clock(slot).spent >= MAX_BOUNCES)
    }

    /// What the caller knows a body by.
    #[inline]
    pub(super) fn handle(&self, slot: u32) -> usize {
        self.store.tag(slot).handle as usize
    }
}

/// Counts an impact on whichever of `bodies` does not give way. `impulse` is on the first, and
/// `moments` gives its angular impulse about the position of each.
#[inline]
pub(super) fn react(
    impact: &Impact,
    impulse: DVec3,
    bodies: [&Body; 2],
    moments: impl Fn() -> [DVec3; 2],
    reactions: &mut Reactions,
) {
    if !bodies[0].is_dynamic() {
        reactions.add(Collider::Body(impact.body), impulse, moments()[0]);
    }
    if !bodies[1].is_dynamic() {
        reactions.add(impact.other, -impulse, -moments()[1]);
    }
}
