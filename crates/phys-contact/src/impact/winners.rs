//! Chooses the events of a round that share no dynamic body.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use phys_tasks::prelude::*;

use super::{event::Event, predictor::Predictor};
use crate::{islands::Islands, solver::Rods};

const CHUNK: usize = 512;

/// Each event bids for its bodies, and an earlier one bids higher. The bids of a round are above all
/// those of the rounds before, so nothing needs clearing.
#[derive(Debug, Default)]
pub(super) struct Auction {
    /// The highest bid for each slot.
    bodies: Vec<AtomicU32>,
    /// For each linkage of rods: that of any event, and that of one which the rods pass on.
    linkages: Vec<[AtomicU32; 2]>,
    /// The time and the index of each event, in order.
    order: Vec<(u64, u32)>,
    /// By index.
    bids: Vec<AtomicU32>,
    /// The bid of this round's first event.
    top: u32,
}

impl Auction {
    /// Takes the bids of `events`. Of two at one time, the first in the list is the earlier.
    pub(super) fn hold(
        &mut self,
        events: &[Event],
        predictor: &Predictor,
        islands: &Islands,
        rods: &Rods,
    ) {
        let times = events.par_iter().enumerate().with_min_len(4 * CHUNK);
        times
            .map(|(index, event)| (event.time.abs().to_bits(), index as u32))
            .collect_into_vec(&mut self.order);
        self.order.par_sort_unstable();
        self.bids.resize_with(events.len(), AtomicU32::default);
        self.top = self.top.checked_add(events.len() as u32).unwrap_or_else(|| {
            self.bodies.clear();
            self.linkages.clear();
            events.len() as u32
        });
        self.bodies.resize_with(predictor.store.len, AtomicU32::default);
        self.linkages.resize_with(rods.count(), Default::default);
        self.order.par_iter().enumerate().with_min_len(16 * CHUNK).for_each(
            |(rank, &(_, index))| {
                self.bids[index as usize].store(self.top - rank as u32, Relaxed);
            },
        );
        events.par_iter().zip(&self.bids).with_min_len(CHUNK).for_each(|(event, bid)| {
            let bid = bid.load(Relaxed);
            // A body of infinite mass is never claimed, so it can take many impacts in a round.
            for slot in event.slots().filter(|&slot| predictor.store.is_dynamic(slot)) {
                self.bodies[slot as usize].fetch_max(bid, Relaxed);
            }
            for [any, linked] in self.linkages_of(event, predictor, rods) {
                any.fetch_max(bid, Relaxed);
                linked
                    .fetch_max(if predictor.is_linked(event, islands) { bid } else { 0 }, Relaxed);
            }
        });
    }

    /// Whether the event of this `index` is the earliest for all that it moves.
    #[inline]
    pub(super) fn is_won(
        &self,
        index: usize,
        event: &Event,
        predictor: &Predictor,
        islands: &Islands,
        rods: &Rods,
    ) -> bool {
        let bid = self.bids[index].load(Relaxed);
        let has_body = |slot: u32| self.bodies[slot as usize].load(Relaxed) <= bid;
        let has_linkage = |[any, linked]: &[AtomicU32; 2]| {
            let rival = if predictor.is_linked(event, islands) { any } else { linked };
            rival.load(Relaxed) <= bid
        };
        event.slots().all(has_body) && self.linkages_of(event, predictor, rods).all(has_linkage)
    }

    #[inline]
    fn linkages_of(
        &self,
        event: &Event,
        predictor: &Predictor,
        rods: &Rods,
    ) -> impl Iterator<Item = &[AtomicU32; 2]> {
        let jointed = event
            .slots()
            .filter(|&slot| !rods.is_empty() && predictor.solver_body(slot).is_jointed());
        jointed.filter_map(|slot| self.linkages.get(rods.linkage_of(slot, predictor.store)?))
    }
}
