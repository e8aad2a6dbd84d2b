//! A step, from the search for neighbours to the last substep.

use std::borrow::Cow;

use glam::DVec3;
use phys_collide::{Ball, NeighbourList, Periodic};
use phys_core::check;
use tracing::{field::Empty, info_span};

use crate::{
    Counts, Dynamics, Impact, MAX_SUBSTEPS, Outcome, Overlaps, Reaction, Recollection, Rules,
    Scenery, SolverError,
    bodies::{Bodies, Origin},
    impact::{Impacts, Stage},
    report::Reactions,
    solver::Contacts,
    timing::CollisionStep,
};

/// The neighbour list gets this skin once the crowd is calm. Among faster bodies a skin would
/// not last a collision step, and would only add pairs.
const SKIN: f64 = 0.15;

/// Moves bodies through a step, with their impacts and resting contacts.
///
/// It remembers the impulse on each contact from one step to the next, by the indices of the bodies.
/// It works in the rayon pool of its caller, and gives the same bits on any number of threads.
#[derive(Debug, Default)]
pub struct Solver {
    /// How impacts are resolved.
    pub rules: Rules,
    store: Bodies,
    /// The crowd of the previous collision step, in a step that has several.
    spare: Bodies,
    neighbours: NeighbourList,
    contacts: Contacts,
    impacts: Impacts,
    reactions: Reactions,
    /// The duration of the last step, if it finished.
    finished: Option<f64>,
}

impl Solver {
    /// Runs one step of `dt` seconds in equal `substeps`. Read the result with [`Self::outcome`].
    pub fn step(
        &mut self,
        dynamics: &mut impl Dynamics,
        scenery: &Scenery,
        dt: f64,
        substeps: u32,
    ) -> Result<Counts, SolverError> {
        self.finished = None;
        check::within("dt", dt, check::DURATION)?;
        check::within("substeps", f64::from(substeps), 1.0..=f64::from(MAX_SUBSTEPS))?;
        self.impacts.clear();
        self.reactions.clear();

        self.contacts.rods.update(&scenery.rods, dynamics.count())?;
        self.contacts.exact = self.rules.exact;
        self.neighbours.set_periodic(scenery.periodic);
        (self.store.periodic, self.spare.periodic) = (scenery.periodic, scenery.periodic);

        // Like the bodies, obstacles that move stand at the end of the last substep begun.
        let mut posed =
            if scenery.moves() { Cow::Owned(scenery.clone()) } else { Cow::Borrowed(scenery) };
        for interval in CollisionStep::all(dt, substeps) {
            self.gather(dynamics, interval)?;
            self.check_exact(scenery)?;
            self.contacts.find(&self.neighbours, &mut self.store, &posed, interval);
            self.run_substeps(dynamics, scenery, &mut posed, interval)
                .inspect_err(|_| self.contacts.abandon())?;
        }
        let rod_frequency = self.contacts.rods.take_frequency();
        if let Some(index) = self.contacts.rods.misfit() {
            self.contacts.rods = Default::default();
            return Err(SolverError::RodsMisfit { index });
        }
        self.finished = Some(dt);
        Ok(Counts { rod_frequency, ..self.impacts.counts() })
    }

    fn check_exact(&self, scenery: &Scenery) -> Result<(), SolverError> {
        let unsupported = [
            (self.store.makeup.has_solids, "boxes or capsules"),
            (!scenery.rods.is_empty(), "rods"),
            (scenery.moves(), "planes or meshes that move"),
        ];
        let found = unsupported.into_iter().find(|&(is_there, _)| is_there && self.rules.exact);
        found.map_or(Ok(()), |(_, what)| Err(SolverError::NotExact(what)))
    }

    fn run_substeps(
        &mut self,
        dynamics: &mut impl Dynamics,
        start: &Scenery,
        posed: &mut Cow<Scenery>,
        interval: CollisionStep,
    ) -> Result<(), SolverError> {
        let Self { store, contacts, impacts, reactions, .. } = self;
        let (neighbours, rules) = (&self.neighbours, self.rules);
        let mut unsettled = None;
        for substep in interval.substeps() {
            info_span!("forces").in_scope(|| {
                dynamics.prepare(|index| store.current(index, unsettled, interval.h), substep);
                store.advance(dynamics, neighbours.order(), unsettled, substep)
            })?;
            if let Cow::Owned(posed) = posed {
                posed.follow(start, substep.start + substep.duration);
            }
            let scenery = &**posed;
            impacts.resolve(
                store,
                contacts,
                reactions,
                Stage { neighbours, scenery, rules, substep },
            )?;
            contacts.solve(store, neighbours.order(), scenery, interval, substep);
            unsettled = Some(substep);
        }
        let _span = info_span!("settle").entered();
        unsettled.map_or(Ok(()), |substep| store.settle(neighbours.order(), substep))?;
        contacts.remember(store, neighbours.order(), start, reactions, interval);
        Ok(())
    }

    /// Finds neighbours and puts the bodies in slots.
    fn gather(
        &mut self,
        dynamics: &impl Dynamics,
        interval: CollisionStep,
    ) -> Result<(), SolverError> {
        if interval.is_first() {
            return self.gather_from(dynamics, interval);
        }
        let previous = std::mem::replace(&mut self.store, std::mem::take(&mut self.spare));
        let gathered = self.gather_from(&previous, interval);
        self.spare = previous;
        gathered
    }

    fn gather_from(
        &mut self,
        origin: &impl Origin,
        interval: CollisionStep,
    ) -> Result<(), SolverError> {
        let span = info_span!("broad phase", pairs = Empty).entered();
        let skin = if self.store.bound(origin, interval) { SKIN } else { 0.0 };
        self.neighbours.update(&self.store.swept_bounds, skin)?;
        span.record(
            "pairs",
            self.neighbours.blocks().iter().map(|block| block.pairs().len()).sum::<usize>(),
        );
        span.exit();

        let _span = info_span!("arrange").entered();
        self.store.arrange(
            self.neighbours.order(),
            origin,
            &self.contacts.rods.tethers,
            |index| self.contacts.resting(index),
            interval,
        );
        // Within a step no body changes its kind, and the spare crowd is out of date.
        if interval.is_first() && !self.store.makeup.is_as_before {
            self.contacts.outdate();
        }
        Ok(())
    }

    /// Where the last step left the body of `index`. `None` if there is no such body, or if the
    /// step failed.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> Option<Outcome> {
        match self.finished {
            Some(dt) if index < self.store.bodies.len() => {
                Some(self.store.outcome(index, 1.0 / dt))
            }
            _ => None,
        }
    }

    /// Tells that [`Self::outcome`] will soon be asked for this index.
    #[doc(hidden)]
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        if index < self.store.count() {
            self.store.prefetch(index);
        }
    }

    /// The impacts of the last step, in order of time.
    pub fn impacts(&self) -> Vec<Impact> {
        let mut impacts = self.finished.map_or(Vec::new(), |_| self.impacts.log().to_vec());
        impacts.sort_by(|a, b| a.time.total_cmp(&b.time));
        impacts
    }

    /// What the last step did to each obstacle and each body of infinite mass that anything pushed.
    pub fn reactions(&self) -> impl Iterator<Item = Reaction> {
        self.finished.into_iter().flat_map(|dt| self.reactions.means(dt))
    }

    /// Measures the overlaps of the bodies as `dynamics` gives them. It changes no later step.
    pub fn overlaps(
        &mut self,
        dynamics: &impl Dynamics,
        scenery: &Scenery,
    ) -> Result<Overlaps, SolverError> {
        Ok(Overlaps::find(dynamics, scenery, &mut self.store.swept_bounds, &mut self.neighbours)?)
    }

    /// What it would bring to the next step.
    #[doc(hidden)]
    pub fn recollect(&self, periodic: Periodic) -> Recollection {
        let plain = |balls: &[Ball]| balls.iter().map(|ball| (ball.centre, ball.radius)).collect();
        Recollection {
            searched: self.neighbours.searched(periodic).map(plain),
            ..self.contacts.recollect()
        }
    }

    /// A solver with that past, or `None` if it cannot be the past of `count` bodies.
    #[doc(hidden)]
    pub fn recall(past: &Recollection, count: usize, periodic: Periodic) -> Option<Self> {
        let mut solver = Self { contacts: Contacts::recall(past, count)?, ..Self::default() };
        solver.neighbours.set_periodic(periodic);
        if let Some(searched) = &past.searched {
            let ball = |&(centre, radius): &(DVec3, f64)| {
                let sizes = *check::RADIUS.start()..=check::COORDINATE;
                (check::is_bounded(centre) && sizes.contains(&radius))
                    .then(|| Ball::new(centre, radius))
            };
            let balls: Vec<_> = searched.iter().map(ball).collect::<Option<_>>()?;
            solver.neighbours.update(&balls, SKIN).ok()?;
        }
        Some(solver)
    }

    /// Keeps the contacts' impulses when bodies come, go or change their indices. `previous` gives,
    /// for each index of the next step, the index that its body had in the last one.
    pub fn renumber(&mut self, previous: impl IntoIterator<Item = Option<usize>>) {
        self.contacts.renumber(previous.into_iter());
        self.neighbours.invalidate();
    }
}
