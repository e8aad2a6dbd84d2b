//! Searches along the paths that the narrow phase did not foresee: of fast bodies, and after an impact.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{
    Event,
    predict::Predictor,
    swept::{Swept, chain},
    toi::ToiQuery,
};
use crate::{
    SolverError,
    bodies::MARGIN,
    obstacle::SubShape,
    solver::{Contacts, Pair, is_contact},
};

const CHUNK: usize = 8;

/// The candidates that one substep may test. Past this, a step would seem to hang.
const CANDIDATES_PER_BODY: usize = 4096;
const SPARE_CANDIDATES: usize = 1 << 24;

#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) events: Vec<Event>,
    /// Pairs that end the substep touching, and that the resting solver does not have.
    pub(super) late_pairs: Vec<Pair>,
    pub(super) late_parts: Vec<(u32, SubShape)>,
    budget: usize,
    /// One for each tile or chunk of searchers, kept for their memory.
    workers: Vec<Worker>,
}

#[derive(Debug, Default)]
struct Worker {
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
    }

    /// Finds the impacts that the narrow phase foresaw.
    pub(super) fn predict(&mut self, contacts: &Contacts, predictor: &Predictor) {
        let tiles = contacts.par_tiles();
        let count = self.hire(tiles.len());
        tiles.zip(&mut self.workers).for_each(|(tile, worker)| {
            predictor.watched(tile, &mut worker.query, &mut worker.events);
        });
        self.workers[..count].iter_mut().for_each(|worker| self.events.append(&mut worker.events));
    }

    /// Sees that there are `count` workers, and returns that.
    fn hire(&mut self, count: usize) -> usize {
        self.workers.resize_with(self.workers.len().max(count), Worker::default);
        count
    }

    pub(super) fn search(
        &mut self,
        slots: &[u32],
        predictor: &Predictor,
        swept: &Swept,
    ) -> Result<(), SolverError> {
        let chunks = self.hire(slots.len().div_ceil(CHUNK));
        let (budget, spent) = (self.budget, AtomicUsize::new(0));
        let searched =
            self.workers.par_iter_mut().zip(slots.par_chunks(CHUNK)).with_max_len(2).try_for_each(
                |(worker, slots)| {
                    let tested =
                        slots.iter().map(|&slot| worker.search(slot, predictor, swept)).sum();
                    if spent.fetch_add(tested, Relaxed) + tested > budget {
                        Err(SolverError::TooFast)
                    } else {
                        Ok(())
                    }
                },
            );
        for worker in &mut self.workers[..chunks] {
            self.events.append(&mut worker.events);
            self.late_pairs.append(&mut worker.late_pairs);
            self.late_parts.append(&mut worker.late_parts);
        }
        self.budget = budget.saturating_sub(spent.into_inner());
        searched
    }
}

impl Worker {
    /// Returns how many bodies were tested.
    fn search(&mut self, slot: u32, predictor: &Predictor, swept: &Swept) -> usize {
        let (store, scenery) = (predictor.store, predictor.stage.scenery);
        let (body, is_fast) =
            (&store.bodies[slot as usize], store.solver_bodies[slot as usize].is_fast);
        self.bodies.clear();
        self.parts.clear();
        let mut links = 0;
        for ball in chain(slot, predictor) {
            predictor.stage.neighbours.for_each_slot_around(&ball, |other| self.bodies.push(other));
            swept.for_each_near(&ball, &store.periodic, |other| self.bodies.push(other));
            scenery.for_each_part(
                0..scenery.obstacles.len(),
                body,
                &ball,
                predictor.stage.substep.duration,
                |part| self.parts.push(part),
            );
            links += 1;
        }
        if links > 1 || store.periodic.repeats() {
            self.bodies.sort_unstable();
            self.bodies.dedup();
            self.parts.sort_unstable();
            self.parts.dedup();
        }

        let at_end = body.ball().grown(1.0 + MARGIN);
        for &other in self.bodies.iter().filter(|&&other| other != slot) {
            let other_body = &store.bodies[other as usize];
            if !body.can_hit(other_body) {
                continue;
            }
            let pair = [slot.min(other), slot.max(other)];
            self.events.extend(predictor.pair(pair[0], pair[1], &mut self.query));
            if store.periodic.touches(&at_end, &other_body.ball())
                && !is_contact(pair, store, predictor.stage.neighbours)
            {
                self.late_pairs.push(pair);
            }
        }
        let parts = self.parts.iter().copied();
        predictor.parts(slot, parts.clone(), parts, &mut self.query, &mut self.events);
        for &part in &self.parts {
            if is_fast && scenery.proximity(part, at_end.centre).distance <= at_end.radius {
                self.late_parts.push((slot, part));
            }
        }
        self.bodies.len()
    }
}
