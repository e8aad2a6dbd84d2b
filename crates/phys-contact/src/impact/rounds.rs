//! Resolves the impacts of a substep, round by round.

use phys_collide::BroadPhase;
use phys_tasks::prelude::*;
use tracing::{field::Empty, info_span};

use super::{
    clocks::Clocks,
    event::{Event, Target},
    kicks::{Pending, Targets, Worker},
    predictor::Predictor,
    queue::Queue,
    resolver::Logged,
    search::Findings,
    supports::Supports,
    swept::Swept,
    winners::Auction,
};
use crate::{
    Counts, Impact, Materials, Rules, SolverError,
    bodies::{BLOCK, Bodies},
    colliders::Colliders,
    islands::Islands,
    report::Reactions,
    solver::{Contacts, Surroundings},
    solver_body::SolverBody,
    timing::{CollisionStep, Substep},
};

/// With so few bodies there is no work to share, and a round takes only the very earliest impacts.
const STRICTLY_ORDERED: usize = 256;

/// An elastic body that is wedged between others would bounce for ever in no time.
const MAX_EXACT_IMPACTS: u32 = 1 << 22;

/// How many events one task resolves, and how many ahead of their use their bodies are fetched.
const CHUNK: usize = 64;
const AHEAD: usize = 3;

/// Where and when impacts are sought.
pub(crate) struct Arena<'a> {
    pub(crate) store: &'a mut Bodies,
    pub(crate) solver_bodies: &'a mut [SolverBody],
    /// The bodies that have left their swept bounds.
    pub(crate) fast: &'a mut Vec<u32>,
    pub(crate) contacts: &'a mut Contacts,
    pub(crate) reactions: &'a mut Reactions,
    pub(crate) broad_phase: &'a BroadPhase,
    pub(crate) colliders: &'a Colliders,
    pub(crate) islands: &'a Islands,
    pub(crate) materials: &'a Materials,
    pub(crate) rules: Rules,
    pub(crate) interval: CollisionStep,
    pub(crate) substep: Substep,
}

impl Arena<'_> {
    fn predictor<'a>(&'a self, clocks: &'a [Clocks]) -> Predictor<'a> {
        let Self { colliders, materials, rules, interval, substep, .. } = *self;
        let at = Surroundings::new(self.store, colliders, materials, rules, interval);
        Predictor {
            at,
            store: self.store,
            solver_bodies: self.solver_bodies,
            clocks,
            supports: &[],
            rules,
            substep,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Impacts {
    /// By block.
    clocks: Vec<Clocks>,
    /// How many this substep has had.
    round: u32,
    auction: Auction,
    supports: Supports,
    /// One for each chunk of a round's events, kept for their memory.
    workers: Vec<Worker>,
    kicks: Vec<Pending>,
    /// The bodies of this round that must look for their next impact.
    seekers: Vec<u32>,
    swept: Swept,
    found: Findings,
    queue: Queue,
    log: Vec<Logged>,
    /// Room for the keys of the entries that are merged, and their places in the log.
    merging: Vec<((u32, Target), usize)>,
    damped: usize,
}

impl Impacts {
    pub(crate) fn clear(&mut self) {
        self.log.clear();
        self.damped = 0;
    }

    pub(crate) fn log(&self) -> impl IndexedParallelIterator<Item = Impact> {
        self.log.par_iter().map(|entry| entry.impact)
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts { impacts: self.log.len(), damped_impacts: self.damped, ..Counts::default() }
    }

    /// When a body was last struck in the substep that was resolved, or zero.
    pub(crate) fn last_time(&self, slot: u32) -> f64 {
        self.clocks[slot as usize / BLOCK].get(slot as usize % BLOCK).time
    }

    pub(crate) fn resolve(&mut self, arena: &mut Arena) -> Result<(), SolverError> {
        let span = info_span!("impacts", impacts = Empty).entered();
        let logged = self.log.len();
        self.begin(arena.store);
        self.found.predict(arena.contacts, &arena.predictor(&self.clocks));
        self.seekers.clone_from(arena.fast);
        self.swept.lone.sift(&mut self.seekers, &arena.predictor(&self.clocks), arena.broad_phase);
        self.seek(arena)?;
        if arena.rules.exact {
            self.resolve_in_order(arena)?;
        }
        while !self.found.events.is_empty() {
            self.resolve_earliest(arena);
            self.seek(arena)?;
        }
        self.merge(logged);
        span.record("impacts", self.log.len() - logged);

        let Arena { colliders, materials, rules, interval, .. } = *arena;
        let at = Surroundings::new(arena.store, colliders, materials, rules, interval);
        arena.contacts.admit(&mut self.found.late_pairs, &mut self.found.late_parts, &at);
        Ok(())
    }

    fn begin(&mut self, store: &Bodies) {
        if std::mem::take(&mut self.round) > 0 {
            self.clocks.iter_mut().for_each(Clocks::clear);
        }
        self.clocks.resize_with(store.blocks.len(), Clocks::default);
        self.swept.clear();
        self.found.begin(store.count());
    }

    /// Predicts afresh for the seekers.
    fn seek(&mut self, arena: &Arena) -> Result<(), SolverError> {
        if self.seekers.is_empty() {
            return Ok(());
        }
        let predictor = arena.predictor(&self.clocks);
        predictor.check_periods(&self.seekers)?;
        self.swept.add(&self.seekers, &predictor);
        self.found.search(&self.seekers, &predictor, arena.broad_phase, &self.swept)
    }

    fn resolve_in_order(&mut self, arena: &mut Arena) -> Result<(), SolverError> {
        self.queue.clear();
        self.workers.resize_with(self.workers.len().max(1), Worker::default);
        while let Some(event) =
            self.queue.next(&mut self.found.events, &arena.predictor(&self.clocks))
        {
            self.workers[0].resolve(
                &event,
                &arena.predictor(&self.clocks),
                arena.islands,
                &arena.contacts.rods,
            );
            self.apply(1, arena);
            let predictor = arena.predictor(&self.clocks);
            if let Some(slot) =
                event.slots().find(|&slot| predictor.clock(slot).impacts > MAX_EXACT_IMPACTS)
            {
                return Err(SolverError::TooManyImpacts {
                    index: predictor.handle(slot),
                    limit: MAX_EXACT_IMPACTS,
                });
            }
            self.seek(arena)?;
        }
        Ok(())
    }

    /// Leaves in the list the events that waited and whose bodies were not struck.
    fn resolve_earliest(&mut self, arena: &mut Arena) {
        let events = &mut self.found.events;
        self.supports.find(events, arena.store);
        let predictor =
            Predictor { supports: &self.supports.shared, ..arena.predictor(&self.clocks) };
        let (islands, rods) = (arena.islands, &arena.contacts.rods);
        let due = if arena.store.count() <= STRICTLY_ORDERED {
            events.sort_unstable_by(Event::order);
            &events[..events.partition_point(|event| event.time <= events[0].time).max(1)]
        } else {
            // In order of slot, a thread has the bodies that it has in every other stage.
            events.par_sort_unstable_by(|a, b| a.slot.cmp(&b.slot).then_with(|| a.order(b)));
            events
        };
        self.auction.hold(due, &predictor, islands, rods);

        let tasks = due.len().div_ceil(CHUNK);
        self.workers.resize_with(self.workers.len().max(tasks), Worker::default);
        let chunks = self.workers.par_iter_mut().zip(due.par_chunks(CHUNK)).enumerate();
        chunks.with_max_len(2).for_each(|(chunk, (worker, events))| {
            for (index, event) in events.iter().enumerate() {
                events.get(index + AHEAD).into_iter().for_each(|later| predictor.prefetch(later));
                if self.auction.is_won(chunk * CHUNK + index, event, &predictor, islands, rods) {
                    worker.resolve(event, &predictor, islands, rods);
                }
            }
        });
        self.apply(tasks, arena);

        // Every event moves a dynamic body, so this drops the winners too.
        let (predictor, events) = (arena.predictor(&self.clocks), &mut self.found.events);
        events.par_iter_mut().with_min_len(8 * CHUNK).for_each(|event| {
            if event.slots().any(|slot| predictor.clock(slot).round == self.round) {
                event.time = f64::NAN;
            }
        });
        events.retain(|event| !event.time.is_nan());
    }

    /// Does to the bodies what the first `tasks` workers have found, and lists the seekers.
    fn apply(&mut self, tasks: usize, arena: &mut Arena) {
        self.round += 1;
        self.kicks.clear();
        for Worker { resolver, kicks, .. } in &mut self.workers[..tasks] {
            self.kicks.append(kicks);
            self.log.append(&mut resolver.log);
            self.damped += std::mem::take(&mut resolver.damped);
            arena.reactions.take_from(&mut resolver.reactions, 1.0);
        }
        self.kicks.par_sort_unstable_by_key(|pending| pending.slot);
        let targets = Targets {
            first_block: 0,
            blocks: &mut arena.store.blocks,
            solver_bodies: arena.solver_bodies,
            clocks: &mut self.clocks,
            bounds: &arena.store.swept_bounds,
            gravity: arena.store.gravity,
            substep: arena.substep,
            round: self.round,
        };
        arena.store.furthest = arena.store.furthest.max(targets.apply(&mut self.kicks));
        self.seekers.clear();
        self.seekers
            .extend(self.kicks.iter().filter(|pending| pending.seeks).map(|pending| pending.slot));
        arena.fast.extend(
            self.kicks.iter().filter(|pending| pending.has_escaped).map(|pending| pending.slot),
        );
    }

    /// From `first` on, adds each entry of the log to the first that has its key.
    fn merge(&mut self, first: usize) {
        self.merging.clear();
        self.merging.extend(
            (first..self.log.len()).filter_map(|place| Some((self.log[place].pair.take()?, place))),
        );
        self.merging.par_sort_unstable();
        let mut repeats = 0;
        for same in self.merging.chunk_by(|a, b| a.0 == b.0) {
            for &(key, place) in &same[1..] {
                self.log[same[0].1].impact.impulse += self.log[place].impact.impulse;
                self.log[place].pair = Some(key);
                repeats += 1;
            }
        }
        if repeats > 0 {
            self.log.extract_if(first.., |entry| entry.pair.is_some()).for_each(drop);
        }
    }
}
