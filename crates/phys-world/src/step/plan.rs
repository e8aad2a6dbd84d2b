//! The first stage of a step: takes in the world, and decides how the step will be taken.

use hecs::World;
use phys_contact::Filter;
use phys_core::check;
use tracing::{field::Empty, info_span};

use super::{Deforming, corners};
use crate::{
    Physics, StepError,
    solvers::Method,
    sync::{Borrows, Pushes, Survey, Tables},
};

#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub(crate) dt: f64,
    pub(crate) method: Method,
    /// Those that would serve every body. In the rigid solver most may take fewer.
    pub(crate) substeps: u32,
    pub(crate) soft_substeps: u32,
    /// For grains.
    pub(crate) advised_substep: Option<f64>,
}

impl Physics {
    /// The most substeps that any body would take in a step of `dt`, or the error that would stop it at its start.
    ///
    /// A deformable may take more while a load stretches it.
    pub fn substeps(&mut self, world: &World, dt: f64) -> Result<u32, StepError> {
        check::within("dt", dt, check::DURATION)?;
        let borrows = Borrows::of(world)?;
        self.deforming = Deforming::all(world, self.time(), dt)?;
        let plan = self.plan(world, &Tables(&borrows.tables()), dt);
        self.deforming.clear();
        let plan = plan?;
        let of_bodies = self.with_step(world, plan, |solvers, store, step| match plan.method {
            Method::Rigid => {
                solvers.rigid.most_substeps(store, step, &solvers.needs, &solvers.course)
            }
            _ => solvers.course.substeps(plan.substeps),
        });
        Ok(of_bodies.max(plan.soft_substeps))
    }

    pub(crate) fn plan(
        &mut self,
        world: &World,
        tables: &Tables,
        dt: f64,
    ) -> Result<Plan, StepError> {
        let span = info_span!("sync in", bodies = Empty).entered();
        check::within("dt", dt, check::DURATION)?;
        let survey = self.sync_in(world, tables)?;
        span.record("bodies", self.mirror.store.count());

        self.solvers.course = corners::course(world, &self.mirror, self.time(), dt)?;
        let pace = self.grain_pace(dt)?;
        let substeps = self.choose_substeps(world, &survey, pace, dt)?;
        if let Some(pace) = pace.filter(|pace| dt / f64::from(substeps) > pace.limit) {
            return Err(StepError::GrainsTooStiff { dt, substeps, advised_substep: pace.advised });
        }
        Ok(Plan {
            dt,
            method: self.method(),
            substeps,
            soft_substeps: self.soft_substeps(world, dt)?,
            advised_substep: pace.map(|pace| pace.advised),
        })
    }

    pub(crate) fn method(&self) -> Method {
        Method::of(&self.settings, !(self.rods.joined.is_empty() && self.softs.carriers.is_empty()))
    }

    /// Checks the world, and brings the store, the obstacles and the links up to date with it. It
    /// changes no later step.
    pub(crate) fn sync_in(&mut self, world: &World, tables: &Tables) -> Result<Survey, StepError> {
        let synced = self.sync_own(world, tables);
        self.agree(synced)
    }

    fn sync_own(&mut self, world: &World, tables: &Tables) -> Result<Survey, StepError> {
        self.settings.check()?;
        self.solvers.configure(&self.settings, &mut self.mirror.store);
        let survey = self.sync_bodies(world, tables)?;
        // Links are found among the bodies, and then tell which of those must be followed as they turn.
        if self.springs.update(world, &self.mirror)?
            | self.rods.update(world, &self.mirror, &mut self.scenery.rods)?
        {
            self.sync_bodies(world, tables)?;
        }
        self.scenery.periodic = self.settings.periodic;
        self.scenery.obstacles.clear();
        self.scenery.obstacles.extend(self.mirror.obstacles.iter().filter_map(|member| {
            let mut obstacle = tables.row(member).obstacle()?;
            if !tables.is_on(member) {
                obstacle.filter = Filter::new(0, 0);
            }
            Some(obstacle)
        }));
        self.check_support(world, tables, &survey)?;
        self.add_facets(tables);
        Ok(survey)
    }

    pub(crate) fn sync_bodies(
        &mut self,
        world: &World,
        tables: &Tables,
    ) -> Result<Survey, StepError> {
        self.find_carriers(world);
        let pushes = Pushes {
            on_all: !self.forces.is_empty(),
            turned: [self.springs.turned(), self.rods.turned(), &self.softs.carriers],
        };
        self.mirror.update(world, tables, &pushes, &self.settings, &self.scenery.materials)
    }
}
