//! Searches along the paths that the narrow phase did not foresee: of fast bodies, and after an impact.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use phys_collide::BroadPhase;
use phys_tasks::prelude::*;

use super::{
    event::Event,
    predictor::Predictor,
    swept::{Swept, chain},
    toi::ToiQuery,
};
use crate::{
    SolverError,
    bodies::Pair,
    colliders::SubShape,
    integrate::MARGIN,
    scratch::PerThread,
    solver::{Ballistic, Contacts},
};

const CHUNK: usize = 16;

/// The candidates that one substep may test. Past this, a step would seem to hang.
const CANDIDATES_PER_BODY: usize = 4096;
const SPARE_CANDIDATES: usize = 1 << 24;

/// The most periods that a body may cross in a substep. Its path is tested against every image.
const MAX_PERIODS: f64 = 8.0;

/// None of its lists is in any set order.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) events: Vec<Event>,
    /// Pairs that end the substep touching, and that the resting solver does not have.
    pub(super) late_pairs: Vec<Pair>,
    pub(super) late_parts: Vec<(u32, SubShape)>,
    budget: usize,
    searchers: PerThread<Searcher>,
}

#[derive(Debug, Default)]
struct Searcher {
    events: Vec<Event>,
    late_pairs: Vec<Pair>,
    late_parts: Vec<(u32, SubShape)>,
    bodies: Vec<u32>,
    parts: Vec<SubShape>,
    query: ToiQuery,
}

impl Findings {
    pub(super) fn begin(&mut self, body_count: usize) {
        self.events.clear();
        self.late_pairs.clear();
        self.late_parts.clear();
        self.budget = CANDIDATES_PER_BODY * body_count + SPARE_CANDIDATES;
        self.searchers.fit();
    }

    /// Finds the impacts that the narrow phase foresaw.
    pub(super) fn predict(&mut self, contacts: &Contacts, predictor: &Predictor) {
        contacts.schedule.for_each(&|cell| {
            self.searchers.with(|own| {
                predictor.watched(cell, &mut own.query, &mut own.events, &mut own.late_pairs)
            });
        });
        self.collect();
    }

    pub(super) fn search(
        &mut self,
        slots: &[u32],
        predictor: &Predictor,
        broad_phase: &BroadPhase,
        swept: &Swept,
    ) -> Result<(), SolverError> {
        let spent = AtomicUsize::new(0);
        let searched = slots.par_chunks(CHUNK).with_max_len(2).try_for_each(|slots| {
            slots.iter().for_each(|&slot| predictor.store.prefetch_path(slot));
            let search = |own: &mut Searcher| {
                slots.iter().map(|&slot| own.search(slot, predictor, broad_phase, swept)).sum()
            };
            let tested = self.searchers.with(search);
            if spent.fetch_add(tested, Relaxed) + tested > self.budget {
                Err(SolverError::TooFast)
            } else {
                Ok(())
            }
        });
        self.collect();
        self.budget = self.budget.saturating_sub(spent.into_inner());
        searched
    }

    fn collect(&mut self) {
        for own in self.searchers.iter_mut() {
            self.events.append(&mut own.events);
            self.late_pairs.append(&mut own.late_pairs);
            self.late_parts.append(&mut own.late_parts);
        }
    }
}

impl Searcher {
    /// Returns how many bodies were tested.
    fn search(
        &mut self,
        slot: u32,
        predictor: &Predictor,
        broad_phase: &BroadPhase,
        swept: &Swept,
    ) -> usize {
        let (store, body) = (predictor.store, predictor.store.body(slot));
        self.bodies.clear();
        self.parts.clear();
        for ball in chain(slot, predictor) {
            // What else the broad phase offers depends on its fat bounds, which no result may.
            broad_phase.for_each_near(&ball, |other| {
                let is_near = other != slot
                    && store.periodic.touches(&ball, &store.swept_bounds[other as usize]);
                self.bodies.extend(is_near.then_some(other));
            });
            swept.for_each_near(&ball, &store.periodic, |other| {
                self.bodies.extend((other != slot).then_some(other))
            });
            predictor.at.find_sub_shapes(&body, &ball, predictor.substep.duration, &mut self.parts);
        }
        self.bodies.sort_unstable();
        self.bodies.dedup();
        self.parts.sort_unstable();
        self.parts.dedup();

        let at_end = body.ball().grown(1.0 + MARGIN);
        for &other in self.bodies.iter().filter(|&&other| store.can_hit([slot, other])) {
            let pair = [slot.min(other), slot.max(other)];
            self.events.extend(predictor.pair(pair, &mut self.query));
            let is_late = match store.are_near(pair) {
                true => Ballistic::of(pair, &predictor.at).is_some_and(|own| own.may_touch(store)),
                false => store.periodic.touches(&at_end, &store.body(other).ball()),
            };
            if is_late {
                self.late_pairs.push(pair);
            }
        }
        let parts = self.parts.iter().copied();
        predictor.parts(slot, parts.clone(), parts.clone(), &mut self.query, &mut self.events);
        if predictor.solver_body(slot).is_fast {
            let is_reached = |&part: &SubShape| {
                predictor.at.colliders.proximity(part, at_end.centre).distance <= at_end.radius
            };
            self.late_parts.extend(parts.filter(is_reached).map(|part| (slot, part)));
        }
        self.bodies.len()
    }
}

impl Predictor<'_> {
    pub(super) fn check_periods(&self, slots: &[u32]) -> Result<(), SolverError> {
        let (store, h) = (self.store, self.substep.duration);
        let is_too_fast = |&&slot: &&u32| {
            let path = store.path(slot);
            let travel = (path.velocity.abs() + path.acceleration.abs() * h) * h;
            let is_past = |axis| {
                store
                    .periodic
                    .range(axis)
                    .is_some_and(|range| travel[axis] > MAX_PERIODS * (range.end - range.start))
            };
            (0..3).any(is_past)
        };
        let slots = if store.periodic.repeats() { slots } else { &[] };
        match slots.iter().filter(is_too_fast).min_by_key(|&&slot| store.tag(slot).id) {
            Some(&slot) => Err(SolverError::TooManyPeriods {
                index: store.tag(slot).handle as usize,
                limit: MAX_PERIODS,
            }),
            None => Ok(()),
        }
    }
}
