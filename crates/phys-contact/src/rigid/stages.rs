//! One collision step, as a list of stages.

use phys_tasks::prelude::*;
use tracing::info_span;

use super::Solver;
use crate::{
    SolverError,
    bodies::Bodies,
    groups::find_throws,
    impact::Arena,
    integrate,
    solver::{Ending, Guest, Surroundings, enlist},
    step::Step,
    timing::{CollisionStep, Substep},
};

/// The broad phase gets this skin while all but one body in so many are calm. Among faster bodies a
/// skin would not last a collision step, and would only add pairs.
const SKIN: f64 = 0.15;
const BODIES_PER_RESTLESS: usize = 16;

impl Solver {
    pub(super) fn collision_step(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        interval: CollisionStep,
        mut guest: Option<Guest>,
    ) -> Result<(), SolverError> {
        if let Some(before) = self.uncommitted.replace(interval) {
            let _span = info_span!("islands").entered();
            self.back_up(store);
            self.store_impulses(store, step, before);
        }
        self.sort(store, step);
        let is_new = self.broad_phase(store, step, interval)?;
        let at = Surroundings::new(
            store,
            &self.colliders,
            &step.scenery.materials,
            self.rules,
            interval,
        );
        self.contacts.narrow_phase(
            &mut self.solver_bodies,
            (!is_new).then_some(&self.broad_phase),
            &at,
        );
        guest.iter().for_each(|guest| enlist(guest.companion, store, &mut self.solver_bodies));

        self.mesh_guard.begin(store, &self.colliders);
        let mut unsettled = None;
        let mut substeps = interval.substeps();
        while let Some(substep) = substeps.next() {
            self.integrate(store, step, unsettled.replace(substep), substep)?;
            self.resolve_impacts(store, step, interval, substep)?;
            self.mesh_guard.check_paths(
                store,
                &mut self.solver_bodies,
                &self.colliders,
                substep.duration,
                &|slot| self.impacts.last_time(slot),
            );
            let at = Surroundings::new(
                store,
                &self.colliders,
                &step.scenery.materials,
                self.rules,
                interval,
            );
            self.contacts.solve(
                &mut self.solver_bodies,
                &Surroundings { time: substep.start - interval.start(), ..at },
                &self.islands,
                (substeps.len() == 0)
                    .then_some(Ending { obstacle_ids: step.obstacle_ids, islands: &self.islands }),
                guest.as_mut(),
            );
            self.reactions.take_from(&mut self.contacts.sharing.reactions, 1.0);
            if let Some(throws) = &mut self.throws {
                find_throws(store, &self.solver_bodies, substep.duration, throws);
            }
            self.mesh_guard.check_pushes(store, &mut self.solver_bodies, &self.colliders);
        }
        let _span = info_span!("integrate").entered();
        unsettled
            .map_or(Ok(()), |substep| integrate::settle(store, &mut self.solver_bodies, substep))
    }

    /// Sorts the store if many bodies are out of place, and sees that each pair has its cell.
    pub(super) fn sort(&mut self, store: &mut Bodies, step: &Step) {
        let _span = info_span!("sort").entered();
        let needs_sorting =
            !self.has_lent && store.needs_sorting(step.dt / f64::from(step.substeps));
        if needs_sorting {
            self.back_up(store);
            let pages = self.contacts.unfile();
            // A sort copies the store. These make room, and each collision step fills them anew.
            (self.solver_bodies, store.swept_bounds) = Default::default();
            let new_slot = store.sort();
            pages.par_iter_mut().for_each(|page| page.renumber(&new_slot));
            self.motion.find_coupled(store, step);
        }
        let wanted = Some((store.revision, self.rules.without_contact));
        if needs_sorting || self.filed_for != wanted {
            self.back_up(store);
            self.contacts.file(store);
            self.broad_phase.invalidate();
            self.filed_for = wanted;
        }
        self.contacts.schedule.fit(store);
        self.islands.fit(store.len);
        if needs_sorting {
            self.split_islands(store, step);
        }
    }

    /// Posts the new pairs to their cells. Tells whether that took a new search.
    fn broad_phase(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        interval: CollisionStep,
    ) -> Result<bool, SolverError> {
        let _span = info_span!("broad phase").entered();
        self.fast.clear();
        let restless =
            integrate::begin(store, &mut self.solver_bodies, &self.motion, &step.field, interval);
        let unsupported = [
            (store.has_solids, "bodies that are not spheres"),
            (!step.scenery.rods.is_empty(), "rods"),
            (self.colliders.any_moves(), "planes or meshes that move"),
        ];
        if let Some((_, what)) =
            unsupported.into_iter().find(|&(is_there, _)| is_there && self.rules.exact)
        {
            return Err(SolverError::NotExact(what));
        }
        if self.rules.without_contact {
            return Ok(true);
        }
        let skin = if restless <= store.count() / BODIES_PER_RESTLESS { SKIN } else { 0.0 };
        let (bounds, schedule) = (&store.swept_bounds[..store.len], &mut self.contacts.schedule);
        let is_new = self.broad_phase.update(bounds, skin);
        if is_new {
            schedule.for_each_mut(&|cell, mail| cell.page.forget_near(mail));
        }
        self.broad_phase.find_pairs(bounds, &|pairs| schedule.post(store, pairs))?;
        Ok(is_new)
    }

    fn integrate(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        unsettled: Option<Substep>,
        substep: Substep,
    ) -> Result<(), SolverError> {
        let _span = info_span!("integrate").entered();
        // Like the bodies, colliders that move stand at the end of the last substep begun.
        self.colliders.pose(substep.start + substep.duration);
        integrate::integrate(
            store,
            &mut self.solver_bodies,
            &mut self.motion,
            step,
            unsettled,
            substep,
            &mut self.fast,
        )
    }

    fn resolve_impacts(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        interval: CollisionStep,
        substep: Substep,
    ) -> Result<(), SolverError> {
        if self.rules.without_contact {
            return Ok(());
        }
        self.impacts.resolve(&mut Arena {
            store,
            solver_bodies: &mut self.solver_bodies,
            fast: &mut self.fast,
            contacts: &mut self.contacts,
            reactions: &mut self.reactions,
            broad_phase: &self.broad_phase,
            colliders: &self.colliders,
            islands: &self.islands,
            materials: &step.scenery.materials,
            rules: self.rules,
            interval,
            substep,
        })
    }
}
