//! Two-body impacts, each at its own time within a substep.
//!
//! They are resolved in rounds. A round fires each predicted impact that is the earliest for both
//! of its bodies, and then predicts afresh for the bodies that were struck. The exact model takes
//! them one by one instead.

mod blow;
mod linked;
mod meeting;
mod ordered;
mod predict;
mod search;
mod strike;
mod swept;
mod threshold;
mod together;

use std::collections::HashMap;

use glam::DVec3;
use phys_collide::NeighbourList;
use phys_lanes::prefetch;
use rayon::prelude::*;
use tracing::{field::Empty, info_span};

use self::{
    blow::Blow, meeting::Meeting, ordered::Queue, predict::Forecast, search::Findings, swept::Swept,
};
use crate::{
    Collider, Counts, Impact, Rules, Scenery, SolverError, Substep,
    crowd::Crowd,
    obstacle::Part,
    report::Reactions,
    resting::{Contacts, Rods},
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
    Part(Part),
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
    meeting: Meeting,
    blow: Blow,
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
        crowd: &mut Crowd,
        contacts: &mut Contacts,
        reactions: &mut Reactions,
        stage: Stage,
    ) -> Result<(), SolverError> {
        let span = info_span!("impacts", impacts = Empty).entered();
        let logged = self.log.len();
        self.begin(crowd.bodies.len());

        let forecast = Forecast { crowd, clocks: &self.clocks, stage };
        forecast.check_periods(&crowd.strays)?;
        self.found.predict(contacts, &forecast);
        self.swept.add(&crowd.strays, &forecast);
        self.found.search(&crowd.strays, &forecast, &self.swept)?;

        if stage.rules.exact {
            self.fire_in_order(crowd, reactions, stage)?;
        }
        while !self.found.events.is_empty() {
            self.fire_earliest(crowd, &mut contacts.rods, reactions, stage);
            self.seek(crowd, stage)?;
        }

        contacts.admit(
            &mut self.found.late_pairs,
            &mut self.found.late_parts,
            crowd,
            stage.scenery,
            stage.substep.duration,
        );
        span.record("impacts", self.log.len() - logged);
        Ok(())
    }

    /// Predicts afresh for the bodies that have just been struck.
    fn seek(&mut self, crowd: &Crowd, stage: Stage) -> Result<(), SolverError> {
        let forecast = Forecast { crowd, clocks: &self.clocks, stage };
        forecast.check_periods(&self.seekers)?;
        self.swept.add(&self.seekers, &forecast);
        self.found.search(&self.seekers, &forecast, &self.swept)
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
    fn fire_earliest(
        &mut self,
        crowd: &mut Crowd,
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
            if crowd.bodies.len() <= STRICTLY_ORDERED { events[0].time } else { f64::INFINITY };
        // When nothing bounces, the rods lose nothing by catching up later.
        let is_linked = !rods.is_empty() && stage.scenery.materials.any_bounce();
        self.waiting.clear();
        self.seekers.clear();
        for (index, &event) in events.iter().enumerate() {
            for slot in events.get(index + AHEAD).into_iter().flat_map(Event::slots) {
                prefetch(&crowd.bodies, slot);
                prefetch(&crowd.proxies, slot);
                prefetch(&crowd.envelopes, slot);
                prefetch(&self.clocks, slot);
                prefetch(stage.neighbours.order(), slot);
            }
            let claim = |slot: usize| self.clocks[slot].claim;
            if event.time <= horizon && event.slots().all(|slot| claim(slot) == Claim::Free) {
                if is_linked && event.slots().any(|slot| crowd.proxies[slot].is_tethered()) {
                    self.fire_linked(&event, crowd, rods, reactions, stage);
                } else {
                    self.fire(&event, crowd, reactions, stage);
                }
                continue;
            }
            // A body of infinite mass is never claimed, so it can take many blows in a round.
            for slot in event.slots().filter(|&slot| crowd.bodies[slot].is_dynamic()) {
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

impl Forecast<'_> {
    fn check_periods(&self, slots: &[u32]) -> Result<(), SolverError> {
        if !self.crowd.periodic.repeats() {
            return Ok(());
        }
        let h = self.stage.substep.duration;
        let is_too_fast = |slot: &&u32| {
            let body = &self.crowd.bodies[**slot as usize];
            let travel = (body.velocity.abs() + body.acceleration.abs() * h) * h;
            (0..3).any(|axis| {
                let range = self.crowd.periodic.range(axis);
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
