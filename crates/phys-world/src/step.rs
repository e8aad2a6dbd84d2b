//! One step: load the world, move everything, store the result.

use std::sync::Arc;

use hecs::World;
use phys_contact::{Counts, SolverError};
use phys_core::check;
use phys_springs::{Network, Rates};
use tracing::{field::Empty, info_span};

use crate::{
    ContactModel, Physics, StepError, StepReport,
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
        let plan = self.plan(world, &Borrows::of(world)?.tables(), dt)?;
        Ok(plan.substeps.max(plan.soft_substeps))
    }

    fn step_in_pool(&mut self, world: &World, dt: f64) -> Result<StepReport, StepError> {
        self.contact_since = None;
        self.softs.exchange.forces.clear();
        check::within("dt", dt, check::DURATION)?;
        let clock = self.clock.after(dt);
        let steered = Steered::towards(world, clock.time, dt)?;
        let report = match self.move_bodies(world, dt) {
            Ok(report) => report,
            Err(error) => {
                steered.undo(world);
                return Err(error);
            }
        };
        self.store(world, dt);
        self.softs.exchange.settle(world, dt);
        steered.arrive(world);

        self.contact_since = self.uses_solver().then_some(self.time());
        self.clock = clock;
        Ok(report)
    }

    fn move_bodies(&mut self, world: &World, dt: f64) -> Result<StepReport, StepError> {
        let borrows = Borrows::of(world)?;
        let tables = borrows.tables();
        let plan = self.plan(world, &tables, dt)?;
        let counts = self.advance(world, &tables, plan)?;
        self.rods.note_frequency(counts.rod_frequency);
        let (loose_attachments, taken) = self.move_softs(world, &tables, dt)?;
        Ok(StepReport {
            loose_attachments,
            substeps: plan.substeps.max(plan.soft_substeps).max(taken),
            impacts: counts.impacts,
            damped_impacts: counts.damped_impacts,
            loose_springs: self.springs.loose(),
            loose_rods: self.rods.loose(),
        })
    }

    /// The solver also holds the rods.
    pub(crate) fn uses_solver(&self) -> bool {
        self.has_contact() || !self.rods.joined.is_empty()
    }

    pub(crate) fn has_contact(&self) -> bool {
        self.settings.contact != ContactModel::None
    }

    /// Checks the world, and brings the roster, the obstacles and the links up to date with it.
    pub(crate) fn load(&mut self, world: &World, tables: &Tables) -> Result<Survey, StepError> {
        self.settings.check()?;
        self.update_roster(world, tables)?;
        let survey = Survey::of(tables, &self.settings, &self.scenery.materials)?;
        self.scenery.obstacles.clear();
        self.scenery.obstacles.extend(
            self.roster.obstacles.iter().filter_map(|member| tables.row(member).obstacle()),
        );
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
        let longest = self.longest_substep(tables, &survey, dt);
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
            self.coupled.load(&self.roster, tables);
        }
        let rates = network.map_or(Ok(Rates::default()), |network| {
            self.coupled.rates(network, &self.roster, tables)
        })?;
        Ok(Plan {
            dt,
            substeps: substeps::choose(&self.settings, dt, longest, rates)?,
            soft_substeps: self.soft_substeps(world, dt)?,
            tied,
        })
    }

    fn advance(&mut self, world: &World, tables: &Tables, plan: Plan) -> Result<Counts, StepError> {
        let (Plan { dt, substeps, tied, .. }, contact) = (plan, self.uses_solver());
        if contact {
            self.renumber();
            self.solver.rules.exact = self.settings.contact == ContactModel::Exact;
            self.solver.rules.angular_time = self.settings.angular_time;
        }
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
        let counts = match (contact, tied) {
            (true, false) => {
                self.solver.step(&mut Ballistic(&sources), &self.scenery, dt, substeps)
            }
            (true, true) => self.solver.step(&mut system, &self.scenery, dt, substeps),
            (false, _) => system.run_freely(dt, substeps),
        };
        system.finish()?;
        counts.map_err(|error| match error {
            SolverError::Diverged { index } => {
                StepError::Diverged { id: self.roster.bodies[index].id }
            }
            SolverError::TooManyImpacts { index, limit } => {
                StepError::TooManyImpacts { id: self.roster.bodies[index].id, limit }
            }
            SolverError::RodsMisfit { index } => {
                StepError::RodsMisfit { id: self.roster.bodies[index].id }
            }
            error => StepError::Contact(error),
        })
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
        let moved =
            Moved { system: &self.coupled, solver: self.uses_solver().then_some(&self.solver) };
        store::write(world, &self.roster, dt, &moved);
    }
}
