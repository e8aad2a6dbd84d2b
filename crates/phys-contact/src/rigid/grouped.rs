//! A step in which each group takes the substeps that it needs.

use super::{
    Solver,
    side::{Side, scenery_of},
};
use crate::{
    Bodies, Companion, Counts, Course, Needs, SolverError, Step,
    groups::{Partition, Problem},
    pairs::Touching,
    share::Share,
    solver::Misfit,
};

/// How often the groups are run, and found afresh because one has reached another, before all the
/// bodies are taken as one.
const ATTEMPTS: usize = 3;

/// What the groups of a step will add to the solver's memory, if that is committed.
#[derive(Debug, Default)]
pub(super) struct Returned {
    /// By the slots of the main store, and for its substep.
    rows: Touching,
    pub(super) misfits: Vec<Misfit>,
}

impl Solver {
    /// As [`Self::advance`], but each body takes the substeps that it `needs`, in place of those of
    /// `step`, and so do all that it may meet. Those near what the `course` drives take its segments.
    /// The bodies that are [shared](Needs::share) take all of their substeps with the `companion`.
    ///
    /// `None` means that the step has been rolled back and its `needs` revised, because groups have met
    /// after all, or a blow has thrown a body too far in one substep. Insert the bodies again, and
    /// repeat the call.
    pub fn advance_groups(
        &mut self,
        bodies: &mut Bodies,
        step: &Step,
        needs: &mut Needs,
        course: &Course,
        companion: &mut dyn Companion,
    ) -> Result<Option<Counts>, SolverError> {
        self.open(bodies, step)?;
        self.throws = (needs.repeats > 0 && !self.rules.exact).then(Vec::new);
        let mut partition = std::mem::take(&mut self.partition);
        let advanced = self.run_groups(bodies, step, needs, course, &mut partition, companion);
        let throws = self.throws.take().unwrap_or_default();
        let advanced = advanced.map(|counts| counts.filter(|_| throws.is_empty()));
        if !matches!(advanced, Ok(Some(_))) {
            needs.revise(&throws);
            self.roll_back(bodies);
        }
        self.partition = partition;
        advanced
    }

    /// The most substeps that any group would start that call with. It changes no later step.
    pub fn most_substeps(
        &mut self,
        bodies: &Bodies,
        step: &Step,
        needs: &Needs,
        course: &Course,
    ) -> u32 {
        let mut partition = std::mem::take(&mut self.partition);
        partition.find(&self.problem(bodies, step, needs, course));
        self.partition = partition;
        self.partition.most_substeps(course)
    }

    fn problem<'a>(
        &'a self,
        store: &'a Bodies,
        step: &'a Step,
        needs: &'a Needs,
        course: &'a Course,
    ) -> Problem<'a> {
        let islands = self.knows(store).then_some(&self.islands);
        Problem { store, step, needs, course, rules: self.rules, islands }
    }

    fn run_groups(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        needs: &Needs,
        course: &Course,
        partition: &mut Partition,
        companion: &mut dyn Companion,
    ) -> Result<Option<Counts>, SolverError> {
        if !(needs.are_even() && course.is_steady()) {
            // Groups name their bodies by slot, and search the store as a tree.
            self.sort(store, step);
        }
        tracing::info_span!("groups")
            .in_scope(|| partition.find(&self.problem(store, step, needs, course)));
        for _ in 0..ATTEMPTS {
            if partition.groups.is_empty() {
                break;
            }
            let is_main =
                |handle| store.slot(handle).and_then(|own| partition.group_of(own)).is_none();
            let Some(forces) = Share::among(step.forces, is_main) else { break };
            let sides = (0..partition.groups.len())
                .map(|number| self.run_side(store, step, course, partition, number, companion));
            let Some(sides) = sides.collect::<Result<Option<Vec<_>>, _>>()? else { break };
            if partition.holds(store) {
                let scenery = scenery_of(None, store, step, partition);
                let step = Step { scenery: &scenery, forces: &forces, ..*step };
                let counts = self.run_around(sides, store, &step, course, partition, companion)?;
                return Ok(partition.holds(store).then_some(counts));
            }
            partition.find_again(&self.problem(store, step, needs, course));
        }
        if !partition.groups.is_empty() {
            partition.join_all(needs, course);
        }
        self.run_base(store, step, course, partition, companion).map(Some)
    }

    /// Runs the bodies that are in none of `sides`, and then takes those back.
    fn run_around(
        &mut self,
        mut sides: Vec<Side>,
        store: &mut Bodies,
        step: &Step,
        course: &Course,
        partition: &mut Partition,
        companion: &mut dyn Companion,
    ) -> Result<Counts, SolverError> {
        partition.groups.iter().for_each(|group| store.lend(&group.members));
        self.has_lent = true;
        let counts = self.run_base(store, step, course, partition, companion);
        self.has_lent = false;
        sides.iter().rev().for_each(|side| store.take_back(&side.store, &side.members));
        let mut counts = counts?;

        let h = self.uncommitted.map_or(step.dt, |interval| interval.h);
        for Side { store: theirs, solver, counts: own, .. } in &mut sides {
            counts = counts.join(*own);
            self.throws.iter_mut().for_each(|all| all.extend(solver.throws.iter().flatten()));
            self.earlier_impacts.extend(solver.impacts());
            self.reactions.take_from(&mut solver.reactions, 1.0);
            self.contacts.sharing.loads.append(&mut solver.contacts.sharing.loads);
            self.returned.misfits.extend(&solver.contacts.rods.misfits);
            let mut rows = Touching::default();
            solver.contacts.pages().for_each(|page| rows.append(page));
            rows.renumber(|slot| store.slot(theirs.tag(slot).handle));
            rows.scale((h / solver.contacts.h) as f32);
            self.returned.rows.append(&rows);
        }
        Ok(counts)
    }

    fn run_base(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        course: &Course,
        partition: &mut Partition,
        companion: &mut dyn Companion,
    ) -> Result<Counts, SolverError> {
        self.expect_rows(|slot| partition.group_of(slot).is_some());
        let step = Step { substeps: partition.base.substeps, ..*step };
        let course = if partition.base.is_cut { course } else { &Course::default() };
        self.run(
            store,
            &step,
            course,
            partition.base.is_shared.then_some(companion as _),
            &mut |store| {
                if !partition.groups.is_empty() {
                    partition.graph.bounds.follow_all(store);
                }
            },
        )
    }

    /// The rows of the last step's groups are in no cell. Has them filed, unless each still has a
    /// body that `is_lent`.
    pub(super) fn expect_rows(&mut self, is_lent: impl Fn(u32) -> bool) {
        let mut pairs = self.contacts.unfiled.iter().flat_map(Touching::pairs);
        if pairs.any(|[a, b]| !(is_lent(a) || is_lent(b))) {
            self.filed_for = None;
        }
    }

    /// Puts the rows of this step's groups in the table, and their pairs in the islands.
    pub(super) fn adopt_rows(&mut self, store: &Bodies, step: &Step) {
        let mut rows = std::mem::take(&mut self.returned.rows);
        rows.sort();
        rows.for_each_edge(store, &step.scenery.materials, |pair, bounces| {
            self.islands.touch(store, pair, bounces);
        });
        self.contacts.unfiled.clear();
        self.contacts.unfiled.extend((rows.len() > 0).then_some(rows));
    }
}
