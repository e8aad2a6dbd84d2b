//! One step, as a list of stages.

mod corners;
mod deform;
mod emit;
mod plan;
mod reach;
mod sinks;
mod steer;
mod substeps;
mod support;

use hecs::World;
use phys_contact::{Bodies, Companion, Step};
use phys_core::check;
use tracing::{field::Empty, info_span};

pub(crate) use self::{deform::Deforming, plan::Plan};
use self::{sinks::Sunk, steer::Steered};
use crate::{
    Active, Physics, StepError, StepReport,
    error::blame,
    solvers::{Method, Solvers},
    sources::Sources,
    sync::{self, Borrows, Tables},
};

/// Debug builds check the solver's invariants once in so many steps.
const STEPS_PER_CHECK: u64 = 16;

impl Physics {
    /// Advances `world` by `dt` seconds.
    ///
    /// Components may be edited, and entities spawned or despawned, between any two steps. On an
    /// error the world and the engine are left as they were.
    pub fn step(&mut self, world: &mut World, dt: f64) -> Result<StepReport, StepError> {
        // Inside the pool, workers stay awake from one stage to the next.
        phys_tasks::scope(|_| {
            let span = info_span!("step", step = self.steps().saturating_add(1), substeps = Empty)
                .entered();
            self.stages(world, dt).inspect(|report| _ = span.record("substeps", report.substeps))
        })
    }

    fn stages(&mut self, world: &mut World, dt: f64) -> Result<StepReport, StepError> {
        self.impacts.clear();
        check::within("dt", dt, check::DURATION)?;
        let clock = self.clock.after(dt);
        let deforming = Deforming::all(world, self.time(), dt)?;
        let switched = Active::switch_all(world, self.time() + 0.5 * dt)?;
        let steered =
            Steered::towards(world, clock.time, dt).inspect_err(|_| switched.undo(world))?;
        self.deforming = deforming;
        let simulated = self.simulate(world, dt);
        self.deforming.clear();
        let (mut report, sunk) = simulated.inspect_err(|_| {
            steered.undo(world);
            switched.undo(world);
        })?;
        // Nothing fails from here on, but for the talk between ranks.
        self.sync_out(world, dt);
        steered.arrive(world);
        Deforming::arrive(world, clock.time);
        self.clock = clock;
        report.removed = self.remove(world, &sunk);
        report.emitted = self.emit(world, dt);
        self.migrate(world)?;
        Ok(report)
    }

    /// The stages that leave the bodies' components as they are.
    fn simulate(&mut self, world: &World, dt: f64) -> Result<(StepReport, Vec<Sunk>), StepError> {
        let borrows = Borrows::of(world)?;
        let tables = Tables(&borrows.tables());
        let plan = self.plan(world, &tables, dt)?;
        self.softs.forces.clear();
        let report = if plan.soft_substeps > 0 {
            self.move_with_deformables(world, &tables, plan)?
        } else {
            self.move_bodies(world, &tables, plan, &mut ())?
        };
        self.commit(world, plan);
        Ok((report, self.find_sunk(&tables, dt)))
    }

    /// Broad phase, narrow phase, and then each substep's forces, impacts and contacts.
    pub(crate) fn move_bodies(
        &mut self,
        world: &World,
        tables: &Tables,
        plan: Plan,
        companion: &mut dyn Companion,
    ) -> Result<StepReport, StepError> {
        let blank = StepReport {
            advised_substep: plan.advised_substep,
            loose_springs: self.springs.loose(),
            loose_rods: self.rods.loose(),
            ..StepReport::default()
        };
        loop {
            let mut report = blank;
            while !self.advance(world, plan, companion, &mut report)? {
                self.sync_in(world, tables)?;
            }
            if !self.widen_reach(tables) {
                let substeps = report.substeps.max(plan.soft_substeps);
                return Ok(StepReport { substeps, ..report });
            }
            self.go_back(world, tables)?;
            self.limit_for_spin(plan.dt);
        }
    }

    fn advance(
        &mut self,
        world: &World,
        plan: Plan,
        companion: &mut dyn Companion,
        report: &mut StepReport,
    ) -> Result<bool, StepError> {
        let moved = self.with_step(world, plan, |solvers, store, step| {
            solvers.advance(plan.method, store, step, companion, report)
        });
        self.agree(moved.map_err(|error| blame(error, world, &self.mirror.entities)))
    }

    /// Writes the table of pairs and the islands, and keeps the impacts.
    fn commit(&mut self, world: &World, plan: Plan) {
        self.with_step(world, plan, |solvers, store, step| {
            solvers.commit(plan.method, store, step)
        });
        self.rods.note_frequency(self.solvers.rod_frequency);
        if cfg!(debug_assertions)
            && plan.method == Method::Rigid
            && self.steps().is_multiple_of(STEPS_PER_CHECK)
        {
            self.solvers.rigid.validate(&self.mirror.store);
        }
    }

    pub(crate) fn roll_back(&mut self) {
        self.solvers.rigid.roll_back(&mut self.mirror.store);
    }

    /// Readies another try at the step.
    pub(crate) fn go_back(&mut self, world: &World, tables: &Tables) -> Result<(), StepError> {
        self.roll_back();
        self.sync_in(world, tables).map(drop)
    }

    fn sync_out(&mut self, world: &World, dt: f64) {
        let _span = info_span!("sync out").entered();
        sync::write(world, &self.mirror.store, dt);
        self.collect_impacts();
        self.collect_reactions(world);
    }

    fn with_step<T>(
        &mut self,
        world: &World,
        plan: Plan,
        work: impl FnOnce(&mut Solvers, &mut Bodies, &Step) -> T,
    ) -> T {
        let (time, mirror) = (self.time(), &mut self.mirror);
        let step = Step {
            dt: plan.dt,
            substeps: plan.substeps,
            scenery: &self.scenery,
            obstacle_ids: &mirror.obstacle_ids,
            field: self.settings.field(),
            forces: &Sources {
                world,
                entities: &mirror.entities,
                forces: &self.forces,
                springs: &self.springs,
                time,
            },
        };
        work(&mut self.solvers, &mut mirror.store, &step)
    }
}
