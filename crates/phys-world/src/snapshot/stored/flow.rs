//! The records of emitters, sinks and intervals.

use glam::DVec3;
use hecs::Entity;
use phys_core::{InvalidValue, check};
use serde::{Deserialize, Serialize};

use super::{bodies::StoredBodies, keys::Keys, shapes::Catalogue};
use crate::{
    Active, Materials, Removal, Shape, Sink,
    flow::{Drain, Feed, Flow, check_corners},
};

/// Its start, its end, and whether it is on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct StoredActive(f64, f64, bool);

impl From<Active> for StoredActive {
    fn from(Active { from, until, is_on }: Active) -> Self {
        Self(from, until, is_on)
    }
}

impl StoredActive {
    pub(super) fn build(self) -> Result<Active, InvalidValue> {
        Ok(Active { is_on: self.2, ..Active::new(self.0, self.1)? })
    }
}

pub(super) struct StoredFlow {
    pub(super) emitters: Vec<StoredEmitter>,
    pub(super) sinks: Vec<StoredSink>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredSink {
    corners: [DVec3; 2],
    active: StoredActive,
    removed: u64,
    /// Of all that it has removed.
    mass: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredEmitter {
    kinds: StoredBodies,
    shares: Vec<f64>,
    corners: [DVec3; 2],
    rate: f64,
    count: Option<u64>,
    random_velocity: DVec3,
    random_rotation: bool,
    seed: u64,
    active: StoredActive,
    emitted: u64,
}

impl StoredFlow {
    pub(super) fn of(flow: &Flow, catalogue: &mut Catalogue) -> Self {
        let emitter = |feed: &Feed| {
            let Feed {
                corners, rate, count, random_velocity, random_rotation, seed, emitted, ..
            } = *feed;
            let kinds: Vec<_> =
                feed.kinds.iter().map(|kind| (Entity::DANGLING, kind.clone())).collect();
            let (kinds, shares, active) = (
                StoredBodies::of(&kinds, &Keys::default(), catalogue),
                feed.shares.clone(),
                feed.active.into(),
            );
            StoredEmitter {
                kinds,
                shares,
                corners,
                rate,
                count,
                random_velocity,
                random_rotation,
                seed,
                active,
                emitted,
            }
        };
        let sink = |&Drain { sink, removal }: &Drain| StoredSink {
            corners: [sink.min, sink.max],
            active: sink.active.into(),
            removed: removal.removed,
            mass: removal.mass,
        };
        Self {
            emitters: flow.feeds.iter().map(emitter).collect(),
            sinks: flow.drains.iter().map(sink).collect(),
        }
    }

    pub(super) fn build(
        self,
        solids: &[Shape],
        materials: &Materials,
    ) -> Result<Flow, InvalidValue> {
        let bodies = |count: u64| {
            check::within("a number of bodies", count as f64, 0.0..=u32::MAX.into()).map(|_| count)
        };
        let feed = |stored: StoredEmitter| {
            let StoredEmitter {
                shares,
                corners,
                rate,
                count,
                random_velocity,
                random_rotation,
                seed,
                ..
            } = stored;
            let kinds = stored
                .kinds
                .build(solids, materials, u32::MAX)?
                .into_iter()
                .map(|(_, kind)| kind)
                .collect();
            let (active, emitted) = (stored.active.build()?, bodies(stored.emitted)?);
            Feed {
                kinds,
                shares,
                corners,
                rate,
                count,
                random_velocity,
                random_rotation,
                seed,
                active,
                emitted,
            }
            .checked()
        };
        let drain = |StoredSink { corners: [min, max], active, removed, mass }| {
            check_corners(min, max)?;
            Ok(Drain {
                sink: Sink { min, max, active: active.build()? },
                removal: Removal { removed: bodies(removed)?, mass },
            })
        };
        Ok(Flow {
            feeds: self.emitters.into_iter().map(feed).collect::<Result<_, _>>()?,
            drains: self.sinks.into_iter().map(drain).collect::<Result<_, InvalidValue>>()?,
        })
    }
}
