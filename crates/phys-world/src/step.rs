//! One step: load the world, move everything, store the result.

use std::sync::Arc;

use hecs::World;
use phys_contact::{Counts, Filter};
use phys_core::check;
use phys_springs::{Network, Rates};
use tracing::{field::Empty, info_span};

use crate::{
    Active, ContactModel, Physics, StepError, StepReport,
    error::blame,
    flow::Sunk,
    keyframes::Steered,
    motion::{Ballistic, Moved, Sources, Tied},
    storage::{Borrows, Roster, Survey, Tables, store},
    substeps,
};

/// How a step will be taken.
#[derive(Clone, Copy)]
struct Plan {
    dt: f64,
    substeps: u32,
    soft_substeps: u32,
    /// For grains.
    advised_substep: Option<f64>,
    /// Whether the bodies are integrated as one system. If only gravity and drag act, each is
    /// integrated alone while the solver has it in cache.
    tied: bool,
}

impl Physics {
    /// Advances `world` by `dt` seconds.
    ///
    /// Components may be edited, and entities spawned or despawned, between any two steps. On an
    /// error the world is left as it was.
    pub fn step(&mut self, world: &mut World, dt: f64) -> Result<StepReport, StepError> {
        let span = info_span!("step");
        // Inside the pool, workers stay awake from one stage to the next.
        rayon::scope(|_| span.in_scope(|| self.step_in_pool(world, dt)))
    }

    /// How many substeps a step of `dt` would have, or the error that would stop it at its start.
    ///
    /// A deformable may take more once it finds a dynamic body near it.
    pub fn substeps(&mut self, world: &World, dt: f64) -> Result<u32, StepError> {
        let plan = self.plan(world, &Tables(&Borrows::of(world)?.tables()), dt)?;
        Ok(plan.substeps.max(plan.soft_substeps))
    }

    fn step_in_pool(&mut self, world: &mut World, dt: f64) -> Result<StepReport, StepError> {
        self.contact_since = None;
        self.reactions.clear();
        check::within("dt", dt, check::DURATION)?;
        let clock = self.clock.after(dt);
        Active::judge_all(world, self.time() + 0.5 * dt)?;
        let steered = Steered::towards(world, clock.time, dt)?;
        let (report, sunk) = match self.move_bodies(world, dt) {
            Ok(moved) => moved,
            Err(error) => {
                steered.undo(world);
                return Err(error);
            }
        };
        self.store(world, dt);
        self.softs.exchange.settle(world, dt);
        steered.arrive(world);

        self.contact_since = self.uses_solver().then_some(self.time());
        self.collect_reactions(world);
        self.clock = clock;
        let (removed, emitted) = (self.remove(world, &sunk), self.emit(world, dt));
        self.migrate(world)?;
        Ok(StepReport { removed, emitted, ..report })
    }

    fn move_bodies(
        &mut self,
        world: &World,
        dt: f64,
    ) -> Result<(StepReport, Vec<Sunk>), StepError> {
        let borrows = Borrows::of(world)?;
        let tables = Tables(&borrows.tables());
        let plan = self.plan(world, &tables, dt)?;
        let (counts, grain_overlap) = {
            let advanced = self.advance(world, &tables, plan);
            self.agree(advanced)?
        };
        self.rods.note_frequency(counts.rod_frequency);
        let (loose_attachments, taken) = self.move_softs(world, &tables, dt)?;
        let report = StepReport {
            loose_attachments,
            grain_overlap,
            advised_substep: plan.advised_substep,
            substeps: plan.substeps.max(plan.soft_substeps).max(taken),
            impacts: counts.impacts,
            damped_impacts: counts.damped_impacts,
            loose_springs: self.springs.loose(),
            loose_rods: self.rods.loose(),
            ..StepReport::default()
        };
        Ok((report, self.find_sunk(&tables, dt)))
    }

    /// Whether the solver of impulses runs. It also holds the rods.
    pub(crate) fn uses_solver(&self) -> bool {
        self.settings.grain_law().is_none() && (self.has_contact() || !self.rods.joined.is_empty())
    }

    pub(crate) fn has_contact(&self) -> bool {
        self.settings.contact != ContactModel::None
    }

    /// Checks the world, and brings the roster, the obstacles and the links up to date with it.
    pub(crate) fn load(&mut self, world: &World, tables: &Tables) -> Result<Survey, StepError> {
        let loaded = self.load_own(world, tables);
        self.agree(loaded)
    }

    fn load_own(&mut self, world: &World, tables: &Tables) -> Result<Survey, StepError> {
        self.settings.check()?;
        self.update_roster(world, tables)?;
        let survey = Survey::of(tables, &self.settings, &self.scenery.materials)?;
        self.scenery.obstacles.clear();
        self.scenery.obstacles.extend(self.roster.obstacles.iter().filter_map(|member| {
            let mut obstacle = tables.row(member).obstacle()?;
            if !tables.is_on(member) {
                obstacle.filter = Filter::new(0, 0);
            }
            Some(obstacle)
        }));
        self.scenery.periodic = self.settings.periodic;
        self.grains.law = self.settings.grain_law().unwrap_or_default();
        self.springs.update(world, &self.roster)?;
        self.rods.update(world, &self.roster, &mut self.scenery.rods)?;
        self.check_support(world, tables, &survey)?;
        Ok(survey)
    }

    pub(crate) fn update_roster(
        &mut self,
        world: &World,
        tables: &Tables,
    ) -> Result<(), StepError> {
        if !self.roster.matches(tables) {
            self.roster = Arc::new(Roster::of(world, tables)?);
        }
        Ok(())
    }

    fn plan(&mut self, world: &World, tables: &Tables, dt: f64) -> Result<Plan, StepError> {
        let span = info_span!("load", bodies = Empty).entered();
        check::within("dt", dt, check::DURATION)?;
        let survey = self.load(world, tables)?;
        let pace = self.grain_pace(tables, dt)?;
        let longest =
            pace.map_or_else(|| self.longest_substep(tables, &survey, dt), |pace| pace.advised);
        span.record("bodies", self.roster.bodies.len());

        let network = self.springs.network();
        let is_pushed =
            tables.any_pushed() || self.softs.exchange.is_pushing() || !self.forces.is_empty();
        let tied = is_pushed || network.is_some() || !self.has_contact();
        self.coupled.turns = tied
            && (is_pushed
                || survey.first_solid.is_some()
                || network.is_some_and(Network::turns_bodies)
                || self.rods.turn_bodies());
        if tied {
            self.coupled.load(&self.roster, tables, &self.springs);
        }
        let rates = network.map_or(Ok(Rates::default()), |network| {
            self.coupled.rates(network, &self.roster, tables)
        })?;
        let substeps = substeps::choose(&self.settings, dt, longest, rates)?;
        if let Some(pace) = pace.filter(|pace| dt / f64::from(substeps) > pace.limit) {
            return Err(StepError::GrainsTooStiff { dt, substeps, advised_substep: pace.advised });
        }
        let (soft_substeps, advised_substep) =
            (self.soft_substeps(world, dt)?, pace.map(|pace| pace.advised));
        Ok(Plan { dt, substeps, soft_substeps, advised_substep, tied })
    }

    /// Also returns the deepest overlap of grains.
    fn advance(
        &mut self,
        world: &World,
        tables: &Tables,
        plan: Plan,
    ) -> Result<(Counts, f64), StepError> {
        let (Plan { dt, substeps, tied, .. }, contact) = (plan, self.uses_solver());
        let has_grains = self.settings.grain_law().is_some();
        self.ready_solvers();
        let sources = Sources {
            world,
            roster: &self.roster,
            tables,
            settings: self.settings,
            time: self.time(),
        };
        let mut system = Tied::new(
            &mut self.coupled,
            &sources,
            self.springs.network(),
            &self.forces,
            &self.softs.exchange,
        );
        let (ballistic, scenery) = (&mut Ballistic(&sources), &self.scenery);
        let (of_grains, of_impulses) =
            (|overlap| (Counts::default(), overlap), |counts| (counts, 0.0));
        let counts = match (has_grains, contact, tied) {
            (true, _, false) => self.grains.step(ballistic, scenery, dt, substeps).map(of_grains),
            (true, _, true) => self.grains.step(&mut system, scenery, dt, substeps).map(of_grains),
            (_, true, false) => self.solver.step(ballistic, scenery, dt, substeps).map(of_impulses),
            (_, true, true) => {
                self.solver.step(&mut system, scenery, dt, substeps).map(of_impulses)
            }
            (_, false, _) => Ok(system.run_freely(dt, substeps).map(|()| Default::default())?),
        };
        system.finish()?;
        counts.map_err(|error| blame(error, &self.roster, tables))
    }

    /// A solver that sits out a step forgets its contacts.
    fn ready_solvers(&mut self) {
        if self.settings.grain_law().is_some() {
            (self.solver, self.solved) = (Default::default(), Arc::clone(&self.roster));
            return;
        }
        self.grains = Default::default();
        if self.uses_solver() {
            self.renumber();
            self.solver.rules.exact = self.settings.contact == ContactModel::Exact;
            self.solver.rules.angular_time = self.settings.angular_time;
        }
    }

    /// Tells the solver about bodies that have come or gone since it last ran.
    fn renumber(&mut self) {
        let (solved, roster) = (&self.solved, &self.roster);
        if !Arc::ptr_eq(solved, roster) && !solved.has_same_bodies(roster) {
            self.solver.renumber(roster.bodies.iter().map(|member| solved.index_of(member.id)));
        }
        self.solved = Arc::clone(roster);
    }

    fn store(&self, world: &World, dt: f64) {
        let _span = info_span!("store").entered();
        store::write(world, &self.roster, dt, &self.moved());
    }

    /// Where the step has left the bodies.
    pub(crate) fn moved(&self) -> Moved<'_> {
        Moved {
            system: &self.coupled,
            solver: self.uses_solver().then_some(&self.solver),
            grains: self.settings.grain_law().map(|_| &self.grains),
            periodic: self.settings.periodic,
        }
    }
}
