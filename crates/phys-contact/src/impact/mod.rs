//! Two-body impacts, each at its own time within a substep.
//!
//! They are resolved in rounds. A round fires each predicted impact that is the earliest for both
//! of its bodies, and then predicts afresh for the bodies that were struck. The exact model takes
//! them one by one instead.

mod linked;
mod manifold;
mod multi_point;
mod ordered;
mod predict;
mod resolve;
mod search;
mod swept;
mod threshold;
mod toi;

use std::collections::HashMap;

use glam::DVec3;
use phys_collide::NeighbourList;
use phys_lanes::prefetch;
use rayon::prelude::*;
use tracing::{field::Empty, info_span};

use self::{
    multi_point::MultiPointImpact, ordered::Queue, predict::Predictor, search::Findings,
    swept::Swept, toi::ToiQuery,
};
use crate::{
    Collider, Counts, Impact, Rules, Scenery, SolverError, Substep,
    bodies::Bodies,
    obstacle::SubShape,
    report::Reactions,
    solver::{Contacts, Rods},
};

/// After this many impacts in one substep a body stops bouncing, which ends an inelastic collapse.
const MAX_BOUNCES: u32 = 128;

/// After this many, the resting solver takes over.
const MAX_IMPACTS: u32 = MAX_BOUNCES + 16;

/// With so few bodies there is no work to share, and a round fires only the very earliest impacts.
const STRICTLY_ORDERED: usize = 256;

/// The most periods that a body may cross in a substep. Its path is tested against every image.
const MAX_PERIODS: f64 = 8.0;

/// How many events ahead of their use records are fetched.
const AHEAD: usize = 4;

/// Where and when impacts are sought.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub(crate) neighbours: &'a NeighbourList,
    pub(crate) scenery: &'a Scenery,
    pub(crate) rules: Rules,
    pub(crate) substep: Substep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Body(u32),
    SubShape(SubShape),
    /// Whatever parts the body touches at the time.
    Scenery,
}

/// An impact that will happen unless another comes first.
#[derive(Clone, Copy, Debug)]
struct Event {
    /// From the start of the substep.
    time: f64,
    slot: u32,
    target: Target,
    /// From the target towards a sphere. `None` if a manifold has to be found.
    normal: Option<DVec3>,
}

impl Event {
    fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        let other = if let Target::Body(other) = self.target { Some(other) } else { None };
        std::iter::once(self.slot).chain(other).map(|slot| slot as usize)
    }
}

/// A body's impacts in this substep.
#[derive(Clone, Copy, Debug, Default)]
struct Clock {
    /// The time of the last one. The body's path holds only from then on.
    time: f64,
    impacts: u32,
    /// Those that count towards [`MAX_BOUNCES`]. In the exact model, only those of a collapse do.
    spent: u32,
    claim: Claim,
}

/// What this round has done with a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    #[default]
    Free,
    /// It sits out the round, since its next partner has an earlier impact that may turn it.
    Waiting,
    Struck,
}

#[derive(Debug, Default)]
pub(crate) struct Impacts {
    /// By slot. All at rest between substeps.
    clocks: Vec<Clock>,
    /// The slots whose paths have changed in this substep.
    struck: Vec<u32>,
    /// Those of this round that must look for their next impact.
    seekers: Vec<u32>,
    /// The events that sit out this round.
    waiting: Vec<Event>,
    swept: Swept,
    found: Findings,
    queue: Queue,
    query: ToiQuery,
    multi_point: MultiPointImpact,
    log: Vec<Impact>,
    /// Where in the log this substep's pairs that do not bounce are.
    inelastic: HashMap<(usize, Collider, usize), usize>,
    damped: usize,
}

impl Impacts {
    pub(crate) fn clear(&mut self) {
        self.log.clear();
        self.damped = 0;
    }

    pub(crate) fn log(&self) -> &[Impact] {
        &self.log
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts { impacts: self.log.len(), damped_impacts: self.damped, rod_frequency: 0.0 }
    }

    pub(crate) fn resolve(
        &mut self,
        store: &mut Bodies,
        contacts: &mut Contacts,
        reactions: &mut Reactions,
        stage: Stage,
    ) -> Result<(), SolverError> {
        let span = info_span!("impacts", impacts = Empty).entered();
        let logged = self.log.len();
        self.begin(store.bodies.len());

        let predictor = Predictor { store, clocks: &self.clocks, stage };
        predictor.check_periods(&store.fast_bodies)?;
        self.found.predict(contacts, &predictor);
        self.swept.add(&store.fast_bodies, &predictor);
        self.found.search(&store.fast_bodies, &predictor, &self.swept)?;

        if stage.rules.exact {
            self.resolve_in_order(store, reactions, stage)?;
        }
        while !self.found.events.is_empty() {
            self.resolve_earliest(store, &mut contacts.rods, reactions, stage);
            self.seek(store, stage)?;
        }

        contacts.admit(
            &mut self.found.late_pairs,
            &mut self.found.late_parts,
            store,
            stage.scenery,
            stage.substep.duration,
        );
        span.record("impacts", self.log.len() - logged);
        Ok(())
    }

    /// Predicts afresh for the bodies that have just been struck.
    fn seek(&mut self, store: &Bodies, stage: Stage) -> Result<(), SolverError> {
        let predictor = Predictor { store, clocks: &self.clocks, stage };
        predictor.check_periods(&self.seekers)?;
        self.swept.add(&self.seekers, &predictor);
        self.found.search(&self.seekers, &predictor, &self.swept)
    }

    fn begin(&mut self, count: usize) {
        for slot in self.struck.drain(..) {
            self.clocks[slot as usize] = Clock::default();
        }
        self.clocks.resize(count, Clock::default());
        self.swept.clear();
        self.inelastic.clear();
        self.found.begin(count);
    }

    /// Leaves in the list the events that waited and whose bodies were not struck.
    fn resolve_earliest(
        &mut self,
        store: &mut Bodies,
        rods: &mut Rods,
        reactions: &mut Reactions,
        stage: Stage,
    ) {
        let mut events = std::mem::take(&mut self.found.events);
        events.par_sort_unstable_by(|a, b| {
            a.time.total_cmp(&b.time).then_with(|| (a.slot, a.target).cmp(&(b.slot, b.target)))
        });
        let known = self.struck.len();
        let horizon =
            if store.bodies.len() <= STRICTLY_ORDERED { events[0].time } else { f64::INFINITY };
        // When nothing bounces, the rods lose nothing by catching up later.
        let is_linked = !rods.is_empty() && stage.scenery.materials.any_bounce();
        self.waiting.clear();
        self.seekers.clear();
        for (index, &event) in events.iter().enumerate() {
            for slot in events.get(index + AHEAD).into_iter().flat_map(Event::slots) {
                prefetch(&store.bodies, slot);
                prefetch(&store.solver_bodies, slot);
                prefetch(&store.swept_bounds, slot);
                prefetch(&self.clocks, slot);
                prefetch(stage.neighbours.order(), slot);
            }
            let claim = |slot: usize| self.clocks[slot].claim;
            if event.time <= horizon && event.slots().all(|slot| claim(slot) == Claim::Free) {
                if is_linked && event.slots().any(|slot| store.solver_bodies[slot].is_tethered()) {
                    self.resolve_linked(&event, store, rods, reactions, stage);
                } else {
                    self.resolve_event(&event, store, reactions, stage);
                }
                continue;
            }
            // A body of infinite mass is never claimed, so it can take many impacts in a round.
            for slot in event.slots().filter(|&slot| store.bodies[slot].is_dynamic()) {
                self.clocks[slot].claim = self.clocks[slot].claim.max(Claim::Waiting);
            }
            self.waiting.push(event);
        }
        let stands =
            |event: &&Event| event.slots().all(|slot| self.clocks[slot].claim != Claim::Struck);
        events.clear();
        events.extend(self.waiting.iter().filter(stands));
        let struck = self.struck[known..].iter().map(|&slot| slot as usize);
        for slot in struck.chain(self.waiting.iter().flat_map(Event::slots)) {
            self.clocks[slot].claim = Claim::Free;
        }
        self.found.events = events;
        // In order of slot, one search finds in cache what the last one fetched.
        self.seekers.par_sort_unstable();
    }
}

impl Predictor<'_> {
    fn check_periods(&self, slots: &[u32]) -> Result<(), SolverError> {
        if !self.store.periodic.repeats() {
            return Ok(());
        }
        let h = self.stage.substep.duration;
        let is_too_fast = |slot: &&u32| {
            let body = &self.store.bodies[**slot as usize];
            let travel = (body.velocity.abs() + body.acceleration.abs() * h) * h;
            (0..3).any(|axis| {
                let range = self.store.periodic.range(axis);
                range.is_some_and(|range| travel[axis] > MAX_PERIODS * (range.end - range.start))
            })
        };
        let indices = slots
            .iter()
            .filter(is_too_fast)
            .map(|&slot| self.stage.neighbours.order()[slot as usize]);
        indices.min().map_or(Ok(()), |index| {
            Err(SolverError::TooManyPeriods { index: index as usize, limit: MAX_PERIODS })
        })
    }
}
