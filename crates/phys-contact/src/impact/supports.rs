//! Finds the bodies that strike several things at once, none of which gives way.
//!
//! A plank that lands on two rails has an event for each. Taken in turn they would spin it, so
//! whichever comes first is resolved as one impact on both.

use glam::DVec3;
use phys_core::tolerance;

use super::event::{Event, Target};
use crate::bodies::Bodies;

/// Something that does not give way, and the dynamic body that will strike it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    pub(super) slot: u32,
    pub(super) target: Target,
    time: f64,
    /// Towards a sphere.
    normal: Option<DVec3>,
}

impl Support {
    /// `None` if both sides of `event` are dynamic.
    #[inline]
    pub(super) fn of(event: &Event, store: &Bodies) -> Option<Self> {
        let Event { slot, target, time, normal, .. } = *event;
        match target {
            Target::Body(other) if !store.is_dynamic(slot) => {
                let normal = normal.map(|normal| -normal);
                Some(Self { slot: other, target: Target::Body(slot), time, normal })
            }
            Target::Body(other) if store.is_dynamic(other) => None,
            _ => Some(Self { slot, target, time, normal }),
        }
    }

    /// Its slot, if it is a body.
    pub(super) fn body(&self) -> Option<u32> {
        if let Target::Body(slot) = self.target { Some(slot) } else { None }
    }

    /// Whether it is so near as to strike together with the `first`.
    fn comes_with(&self, first: &Self, store: &Bodies) -> bool {
        let speeds = std::iter::once(self.slot).chain(self.body()).map(|slot| {
            let body = store.body(slot);
            body.velocity.length() + body.spin.length() * body.radius
        });
        let thickness = store.solid(self.slot).shape.inner_radius();
        (self.time - first.time) * speeds.sum::<f64>() <= tolerance::TOGETHER * thickness
    }

    /// A sphere that lands on a flat seam has an event for each triangle, but only one point.
    fn is_same_as(&self, other: &Self) -> bool {
        let is_parallel = |(a, b): (DVec3, DVec3)| a.distance_squared(b) <= tolerance::PARALLEL;
        self.target == other.target || self.normal.zip(other.normal).is_some_and(is_parallel)
    }
}

#[derive(Debug, Default)]
pub(super) struct Supports {
    all: Vec<Support>,
    /// Those that are struck together with another, in order of slot. Bodies come before scenery.
    pub(super) shared: Vec<Support>,
}

impl Supports {
    /// Finds the shared ones among the `events` that wait.
    pub(super) fn find(&mut self, events: &[Event], store: &Bodies) {
        self.all.clear();
        self.all.extend(events.iter().filter_map(|event| Support::of(event, store)));
        self.all.sort_unstable_by(|a, b| {
            a.slot.cmp(&b.slot).then(a.time.total_cmp(&b.time)).then(a.target.cmp(&b.target))
        });
        self.shared.clear();
        for own in self.all.chunk_by(|a, b| a.slot == b.slot).filter(|own| own.len() > 1) {
            let together = own.iter().filter(|support| support.comes_with(&own[0], store));
            if together.clone().any(|support| !support.is_same_as(&own[0])) {
                self.shared.extend(together);
            }
        }
        self.shared.sort_unstable_by_key(|support| (support.slot, support.target));
        self.shared.dedup_by_key(|support| (support.slot, support.target));
    }
}

/// Those among the `shared` that are struck in `event`, if it is on one of them.
#[inline]
pub(super) fn struck_in<'a>(
    event: &Event,
    shared: &'a [Support],
    store: &Bodies,
) -> Option<&'a [Support]> {
    if shared.is_empty() {
        return None;
    }
    let Support { slot, .. } = Support::of(event, store)?;
    let rest = &shared[shared.partition_point(|support| support.slot < slot)..];
    let own = &rest[..rest.partition_point(|support| support.slot == slot)];
    (!own.is_empty()).then_some(own)
}
