//! An impact that will happen unless another comes first.

use std::cmp::Ordering;

use glam::DVec3;

use crate::colliders::SubShape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Body(u32),
    SubShape(SubShape),
    /// Whatever sub-shapes the body touches at the time.
    Scenery,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    /// From the start of the substep.
    pub(super) time: f64,
    pub(super) slot: u32,
    pub(super) target: Target,
    /// From the target towards a sphere. `None` if a manifold has to be found.
    pub(super) normal: Option<DVec3>,
    /// Whether it may have restitution.
    pub(super) bounces: bool,
}

impl Event {
    #[inline]
    pub(super) fn slots(&self) -> impl Iterator<Item = u32> + use<> {
        let other = if let Target::Body(other) = self.target { Some(other) } else { None };
        std::iter::once(self.slot).chain(other)
    }

    /// By time. Two that are equal in this order are one event, found twice.
    #[inline]
    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.time
            .total_cmp(&other.time)
            .then_with(|| (self.slot, self.target).cmp(&(other.slot, other.target)))
    }
}
