//! The pairs that may touch in this collision step, and when each needs another look.

use std::ops::Range;

use glam::Vec3A;
use phys_lanes::Real;

use crate::{
    bodies::{Bodies, Pair},
    pairs::WORLD,
};

/// A pair whose bounding boxes or balls are further apart than this share of the smaller's extent waits
/// until it has moved. It is above the reach of a manifold.
const CLEAR: f32 = 0.05;

/// One with this much more room is not even asked while no body has moved far.
const DISTANT: f32 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) pair: Pair,
    /// The second's shift from the first at the last look.
    shift: Vec3A,
    /// Their swings then, plus how far they may move.
    limit: f32,
    /// Its places in the list of lanes.
    pub(super) lanes: Range<u32>,
}

impl Candidate {
    fn new(pair: Pair, limit: f32) -> Self {
        Self { pair, shift: Vec3A::ZERO, limit, lanes: 0..0 }
    }

    #[inline(always)]
    fn delta(&self, store: &Bodies) -> (Vec3A, f32) {
        let travel = |slot: u32| store.delta(slot, |delta| delta.travel);
        let first = if self.pair[0] == WORLD { Default::default() } else { travel(self.pair[0]) };
        let second = travel(self.pair[1]);
        (second.wide() - first.wide(), second.scalar() + first.scalar())
    }

    #[inline(always)]
    pub(super) fn is_stale(&self, store: &Bodies) -> bool {
        let (shift, swing) = self.delta(store);
        let room = self.limit - swing;
        (room < 0.0) | (shift.distance_squared(self.shift) > room * room)
    }

    /// Notes a look that holds until the bodies have moved by `slack`.
    #[inline]
    pub(super) fn renew(&mut self, store: &Bodies, slack: f32) {
        let (shift, swing) = self.delta(store);
        (self.shift, self.limit) = (shift, if slack < 0.0 { -1.0 } else { swing + slack });
    }

    pub(super) fn expire(&mut self) {
        self.limit = -1.0;
    }
}

#[derive(Debug, Default)]
pub(super) struct Candidates {
    pub(super) near: Vec<Candidate>,
    /// Each with its limit.
    distant: Vec<(Pair, f32)>,
    /// The least room of the distant ones.
    room: f32,
}

impl Candidates {
    pub(super) fn clear(&mut self) {
        self.near.clear();
        self.distant.clear();
        self.room = f32::INFINITY;
    }

    #[inline(always)]
    pub(super) fn add_pair(&mut self, pair @ [first, second]: Pair, store: &Bodies) {
        let offset = store.starting_offset(pair).as_vec3a();
        let (a, b) = (store.extents(first), store.extents(second));
        let (gaps, least) = (offset.abs() - a - b, a.min(b).min_element());
        let between_balls = offset.length() - (store.radius(first) + store.radius(second)) as f32;
        let limit = gaps.max_element().at_least(between_balls) - CLEAR * least;
        if limit > DISTANT * least {
            self.room = self.room.at_most(limit);
            self.distant.push((pair, limit));
        } else {
            self.near.push(Candidate::new(pair, limit));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.near.is_empty() && self.distant.is_empty()
    }

    pub(super) fn add_scenery(&mut self, slot: u32) {
        self.near.push(Candidate::new([WORLD, slot], -1.0));
    }

    /// Moves the distant ones that need a look among the near ones.
    pub(super) fn gather(&mut self, store: &Bodies) {
        if self.may_have_neared(store) {
            self.distant.retain(|&(pair, limit)| {
                let candidate = Candidate::new(pair, limit);
                let is_stale = candidate.is_stale(store);
                self.near.extend(is_stale.then_some(candidate));
                !is_stale
            });
        }
    }

    /// Visits those that may touch in this substep.
    #[inline]
    pub(super) fn for_each_close(&self, store: &Bodies, mut visit: impl FnMut(Pair)) {
        for candidate in &self.near {
            if !candidate.lanes.is_empty() || candidate.is_stale(store) {
                visit(candidate.pair);
            }
        }
        for &(pair, limit) in if self.may_have_neared(store) { &self.distant[..] } else { &[] } {
            if Candidate::new(pair, limit).is_stale(store) {
                visit(pair);
            }
        }
    }

    fn may_have_neared(&self, store: &Bodies) -> bool {
        2.0 * store.furthest >= self.room
    }
}
