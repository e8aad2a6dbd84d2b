//! Takes one group through a step, in a store and a solver of its own.

use super::Solver;
use crate::{
    Bodies, Companion, Counts, Course, Rod, Scenery, SolverError, Step,
    groups::Partition,
    pairs::{Touching, WORLD},
    share::Share,
    solver::Contacts,
};

/// A group at the end of its step. Nothing else has changed yet.
pub(super) struct Side {
    pub(super) store: Bodies,
    pub(super) solver: Solver,
    pub(super) counts: Counts,
    /// Each member's slot in the main store, and in this one.
    pub(super) members: Vec<[u32; 2]>,
}

/// The group of a rod's dynamic bodies.
fn group_of(rod: &Rod, store: &Bodies, partition: &Partition) -> Option<usize> {
    let slots = rod.bodies.into_iter().filter_map(|body| store.slot(body?.try_into().ok()?));
    slots.filter_map(|slot| partition.group_of(slot)).next()
}

/// The scenery with the rods of one group, or of none.
pub(super) fn scenery_of(
    group: Option<usize>,
    store: &Bodies,
    step: &Step,
    partition: &Partition,
) -> Scenery {
    let mut scenery = step.scenery.clone();
    scenery.rods.retain(|rod| group_of(rod, store, partition) == group);
    scenery
}

impl Solver {
    /// Runs the group of this `number`, and grows its bounds to fit. `None` if the forces cannot be
    /// divided.
    pub(super) fn run_side(
        &self,
        main: &Bodies,
        step: &Step,
        course: &Course,
        partition: &mut Partition,
        number: usize,
        companion: &mut dyn Companion,
    ) -> Result<Option<Side>, SolverError> {
        let group = &partition.groups[number];
        let _span = tracing::info_span!("group", number, bodies = group.members.len()).entered();
        let mut store = main.copy_of(group.members.iter().chain(&group.supports).copied());
        let Some(forces) = Share::among(step.forces, |handle| store.slot(handle).is_some()) else {
            return Ok(None);
        };
        let scenery = scenery_of(Some(number), main, step, partition);
        let step =
            Step { substeps: group.rate.substeps, scenery: &scenery, forces: &forces, ..*step };
        let own_slot = |store: &Bodies, slot: u32| store.slot(main.tag(slot).handle);

        let (h, mut rows) = (step.dt / f64::from(step.substeps), Touching::default());
        let is_member = |slot: u32| slot != WORLD && partition.group_of(slot) == Some(number);
        for page in self.contacts.pages() {
            rows.append_some(page, |[a, b]| is_member(b) || is_member(a));
        }
        rows.renumber(|slot| own_slot(&store, slot));
        rows.scale((h / self.contacts.h) as f32);
        let contacts = Contacts::with_rows(vec![rows], h);
        let mut solver = Self { rules: self.rules, contacts, ..Self::default() };
        solver.contacts.rods.misfits.clone_from(&self.contacts.rods.misfits);

        solver.open(&mut store, &step)?;
        solver.throws = self.throws.as_ref().map(|_| Vec::new());
        let course = if group.rate.is_cut { course } else { &Course::default() };
        let companion = group.rate.is_shared.then_some(companion as _);
        let counts = solver.run(&mut store, &step, course, companion, &mut |store| {
            for &slot in &group.members {
                let Some(body) = own_slot(store, slot).map(|own| store.body(own)) else { continue };
                partition.graph.bounds.follow(slot, body.radius, body.position);
            }
        })?;
        solver.commit(&mut store, &step);
        let members =
            group.members.iter().filter_map(|&slot| Some([slot, own_slot(&store, slot)?]));
        Ok(Some(Side { members: members.collect(), store, solver, counts }))
    }
}
