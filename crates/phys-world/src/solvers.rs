//! The three ways to move the bodies of a store, behind one door.

use phys_contact::{
    Bodies, Companion, Course, FreeMotion, GrainSolver, Needs, Pace, Reaction, Rules, Solver,
    SolverError, SolverState, Step,
};

use crate::{BodyId, ContactModel, Demand, Settings, StepReport};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// No contact, and no rods or pins on bodies.
    Free,
    Rigid,
    Grains,
}

impl Method {
    pub(crate) fn of(settings: &Settings, has_joints: bool) -> Self {
        match settings.contact {
            ContactModel::Hertz | ContactModel::Hooke => Self::Grains,
            ContactModel::None if !has_joints => Self::Free,
            _ => Self::Rigid,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Solvers {
    pub(crate) free: FreeMotion,
    pub(crate) rigid: Solver,
    pub(crate) grains: GrainSolver,
    /// Those of the step in hand.
    pub(crate) needs: Needs,
    pub(crate) course: Course,
    /// Who asked for the substeps that every body takes, but for springs and grains.
    pub(crate) base: Option<Demand>,
    /// That of the grains, in a model that has them.
    pub(crate) pace: Option<Pace>,
    /// The rigid solver's state, from a change to a granular model until its first step. The change may
    /// yet be undone, and even a look at the grains reorders the store.
    pub(crate) parked: Option<SolverState>,
    has_stepped_grains: bool,
    /// The highest at which taut rods shook a body in the last step.
    pub(crate) rod_frequency: f64,
}

impl Solvers {
    pub(crate) fn configure(&mut self, settings: &Settings, store: &mut Bodies) {
        if settings.grain_law().is_none() {
            self.parked.take().into_iter().for_each(|state| self.rigid.restore(store, state));
        } else if self.parked.is_none() && !self.has_stepped_grains {
            self.parked = Some(self.rigid.save(store, &|_| true));
        }
        let mut rules = Rules::default();
        rules.exact = settings.contact == ContactModel::Exact;
        rules.angular_time = settings.angular_time;
        rules.without_contact = settings.contact == ContactModel::None;
        self.rigid.rules = rules;
        self.grains.law = settings.grain_law().unwrap_or_default();
    }

    /// Moves the bodies in `store`, and fills in what it knows of `report`. False if groups have met,
    /// and the step has been rolled back.
    pub(crate) fn advance(
        &mut self,
        method: Method,
        store: &mut Bodies,
        step: &Step,
        companion: &mut dyn Companion,
        report: &mut StepReport,
    ) -> Result<bool, SolverError> {
        self.rod_frequency = 0.0;
        report.substeps = self.course.substeps(step.substeps);
        match method {
            Method::Free => self
                .course
                .follow(store, step, &mut |store, segment, _| self.free.advance(store, segment))?,
            Method::Grains => {
                report.grain_overlap = self.grains.advance_along(store, step, &self.course)?;
            }
            Method::Rigid => {
                let counts = self.rigid.advance_groups(
                    store,
                    step,
                    &mut self.needs,
                    &self.course,
                    companion,
                )?;
                let Some(counts) = counts else { return Ok(false) };
                report.substeps = counts.substeps;
                report.impacts = counts.impacts;
                report.damped_impacts = counts.damped_impacts;
                report.contact_passes = counts.passes;
                report.unconverged =
                    counts.unconverged.and_then(|handle| store.id(handle as u32)).map(BodyId);
                self.rod_frequency = counts.rod_frequency;
            }
        }
        Ok(true)
    }

    /// A solver that sits out a step forgets its contacts.
    pub(crate) fn commit(&mut self, method: Method, store: &mut Bodies, step: &Step) {
        self.parked = None;
        self.has_stepped_grains = method == Method::Grains;
        if method != Method::Grains {
            let comm = std::mem::take(&mut self.grains).comm;
            self.grains.comm = comm;
        }
        if method == Method::Free {
            self.free.commit(store);
        }
        if method == Method::Rigid {
            self.rigid.commit(store, step);
        } else {
            self.rigid = Solver::default();
        }
    }

    /// What the last step did to each thing that does not give way.
    pub(crate) fn reactions(&self) -> impl Iterator<Item = Reaction> {
        self.rigid.reactions().chain(self.grains.reactions())
    }
}
