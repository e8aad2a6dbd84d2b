//! A step of rigid bodies, as a list of stages.

mod grouped;
mod memory;
mod on_slices;
mod side;

use phys_collide::BroadPhase;
use rayon::prelude::*;
use tracing::{field::Empty, info_span};

use self::grouped::Returned;
use crate::{
    Counts, Course, Impact, Overlaps, Reaction, RestingContact, Rules, Scenery, SolverError,
    bodies::Bodies,
    colliders::{ColliderRow, Colliders},
    groups::Partition,
    impact::{Arena, Impacts},
    integrate,
    islands::Islands,
    mesh_guard::MeshGuard,
    motion::FreeMotion,
    report::Reactions,
    slices::Slices,
    solver::{Contacts, Effort, Ending, Surroundings},
    solver_body::SolverBody,
    state::{SolverState, resting_contacts},
    step::Step,
    timing::{CollisionStep, Substep},
};

/// The broad phase gets this skin while all but one body in so many are calm. Among faster bodies a
/// skin would not last a collision step, and would only add pairs.
const SKIN: f64 = 0.15;
const BODIES_PER_RESTLESS: usize = 16;

/// Moves bodies through a step, with their impacts and resting contacts.
///
/// It remembers each contact's impulse from one step to the next. It works in the rayon pool of its
/// caller, and gives the same bits on any number of threads.
///
/// Give it either a slice of bodies in each [step](Self::step), or the same [`Bodies`] to
/// [advance](Self::advance) each time.
#[derive(Debug, Default)]
pub struct Solver {
    /// How impacts are resolved.
    pub rules: Rules,
    slices: Slices,
    motion: FreeMotion,
    colliders: Colliders,
    broad_phase: BroadPhase,
    contacts: Contacts,
    islands: Islands,
    impacts: Impacts,
    mesh_guard: MeshGuard,
    /// By slot.
    solver_bodies: Vec<SolverBody>,
    /// The bodies that have left their swept bounds in this collision step.
    fast: Vec<u32>,
    reactions: Reactions,
    /// Those of the step's groups, and of all its segments if it has several.
    earlier_impacts: Vec<Impact>,
    partition: Partition,
    /// Whether groups have bodies of the store, whose slots must wait for them.
    has_lent: bool,
    returned: Returned,
    /// The store's revision and the rules that the cells were made for.
    filed_for: Option<(u64, bool)>,
    /// The revisions of the store and of the coupling whose links are in the islands.
    linked_for: Option<[u64; 2]>,
    /// That of the store.
    generation: u64,
    /// The state before this step, once the step has changed any of it.
    backup: SolverState,
    has_backup: bool,
    /// The last collision step of a step that waits to be committed.
    uncommitted: Option<CollisionStep>,
    /// The duration of the last step, if it finished.
    finished: Option<f64>,
}

impl Solver {
    /// Moves `bodies` through a step. Read the result with [`Bodies::outcome`], and then either
    /// [commit](Self::commit) it or [roll it back](Self::roll_back). An error has rolled it back.
    pub fn advance(&mut self, bodies: &mut Bodies, step: &Step) -> Result<Counts, SolverError> {
        self.open(bodies, step)?;
        self.expect_rows(|_| false);
        let counts = self.run(bodies, step, &Course::default(), &mut |_| ());
        counts.inspect_err(|_| self.roll_back(bodies))
    }

    /// Takes each collision step of each segment, and then shows the store to `watch`.
    fn run(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        course: &Course,
        watch: &mut dyn FnMut(&Bodies),
    ) -> Result<Counts, SolverError> {
        let mut counts = Counts { substeps: course.substeps(step.substeps), ..Counts::default() };
        self.contacts.rods.update(&step.scenery.rods, store)?;
        course.follow(store, step, &mut |store, segment, start| {
            self.begin_segment(store, segment)?;
            for interval in CollisionStep::all(segment.dt, segment.substeps) {
                self.collision_step(store, segment, interval)?;
                watch(store);
            }
            counts = counts.join(self.impacts.counts());
            if !course.is_steady() {
                let log = self.impacts.log().map(|own| Impact { time: start + own.time, ..own });
                self.earlier_impacts.par_extend(log);
                self.impacts.clear();
            }
            Ok(())
        })?;
        if let Some(handle) = self.contacts.rods.misfit() {
            return Err(SolverError::RodsMisfit { index: handle as usize });
        }
        let Effort { passes, unconverged } = self.contacts.take_effort();
        Ok(Counts {
            rod_frequency: self.contacts.rods.frequency(),
            passes,
            unconverged: unconverged.map(|(_, handle)| handle as usize),
            ..counts
        })
    }

    fn collision_step(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        interval: CollisionStep,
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
            );
            self.mesh_guard.check_pushes(store, &mut self.solver_bodies, &self.colliders);
        }
        let _span = info_span!("integrate").entered();
        unsettled
            .map_or(Ok(()), |substep| integrate::settle(store, &mut self.solver_bodies, substep))
    }

    /// Makes the step that was [advanced](Self::advance) final: its impulses go into the table of pairs,
    /// and the islands follow.
    pub fn commit(&mut self, bodies: &mut Bodies, step: &Step) {
        let Some(interval) = self.uncommitted.take() else { return };
        let span = info_span!("islands", touching = Empty).entered();
        self.adopt_rows(bodies, step);
        span.record("touching", self.store_impulses(bodies, step, interval));
        if self.islands.grow_older() {
            self.split_islands(bodies, step);
        }
        self.contacts.rods.commit(bodies);
        self.contacts.rods.misfits.append(&mut self.returned.misfits);
        self.contacts.rods.misfits.sort_unstable();
        bodies.close_step();
        self.has_backup = false;
        self.finished = Some(step.dt);
    }

    /// Forgets the step that was [advanced](Self::advance), as if it had never been tried. It empties
    /// `bodies`: insert them again as they were, and each gets its place and its contacts back.
    pub fn roll_back(&mut self, bodies: &mut Bodies) {
        if self.uncommitted.is_some() || self.has_backup {
            self.back_up(bodies);
            let state = std::mem::take(&mut self.backup);
            self.restore(bodies, state);
        }
    }

    /// Readies a step.
    fn open(&mut self, store: &mut Bodies, step: &Step) -> Result<(), SolverError> {
        self.roll_back(store);
        if !self.knows(store) {
            self.forget();
            self.generation = store.generation;
        }
        self.finished = None;
        self.impacts.clear();
        self.reactions.clear();
        self.earlier_impacts.clear();
        step.check()?;
        self.broad_phase.set_periodic(store.periodic);
        store.house_newcomers();
        Ok(())
    }

    fn begin_segment(&mut self, store: &mut Bodies, step: &Step) -> Result<(), SolverError> {
        self.motion.begin(store, step)?;
        let obstacles =
            step.scenery.obstacles.iter().enumerate().filter(|_| !self.rules.without_contact);
        self.colliders.update(
            obstacles.map(|(index, obstacle)| ColliderRow::of_obstacle(index, obstacle)),
            step.dt,
        );
        Ok(())
    }

    /// False if another solver has put the store in an order of its own since this one's last step.
    fn knows(&self, store: &Bodies) -> bool {
        self.generation == store.generation && self.islands.len() <= store.len
    }

    /// Sorts the store if many bodies are out of place, and sees that each pair has its cell.
    fn sort(&mut self, store: &mut Bodies, step: &Step) {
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
            (store.has_solids, "boxes or capsules"),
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

    /// Returns how many pairs touch.
    fn store_impulses(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        interval: CollisionStep,
    ) -> usize {
        let touching = self.contacts.commit(store, interval.h, &self.islands, &mut self.reactions);
        self.join_links(store, step);
        store
            .blocks
            .par_iter_mut()
            .with_min_len(256)
            .for_each(|block| block.resting = block.next_resting);
        touching
    }

    fn split_islands(&mut self, store: &Bodies, step: &Step) {
        self.islands.split(store.len);
        let touch = |pair, bounces| self.islands.touch(store, pair, bounces);
        self.contacts
            .for_each_page(&|rows| rows.for_each_edge(store, &step.scenery.materials, touch));
        self.linked_for = None;
        self.join_links(store, step);
    }

    /// Joins the islands that rods and springs tie together.
    fn join_links(&mut self, store: &Bodies, step: &Step) {
        let coupling = step.forces.coupling();
        let slots = |[a, b]: [u32; 2]| Some([store.slot(a)?, store.slot(b)?]);
        let rods = step.scenery.rods.par_iter().with_min_len(1024);
        rods.filter_map(|rod| slots(rod.handles()?))
            .for_each(|pair| self.islands.join(store, pair));
        let revisions = Some([store.revision, coupling.revision]);
        if std::mem::replace(&mut self.linked_for, revisions) != revisions {
            let links = coupling.links.par_iter().with_min_len(4096);
            let pairs = links.filter_map(|&link| slots(link));
            pairs.for_each(|pair| self.islands.join(store, pair));
        }
        self.islands.gather_bounces();
    }

    /// The impacts of the last step, in order of time.
    pub fn impacts(&self) -> Vec<Impact> {
        let mut impacts: Vec<_> = self.unsorted_impacts().collect();
        impacts.sort_by(|a, b| a.time.total_cmp(&b.time));
        impacts
    }

    /// The same, in an order that does not depend on the threads.
    pub fn unsorted_impacts(&self) -> impl IndexedParallelIterator<Item = Impact> {
        let all = self.earlier_impacts.par_iter().copied().chain(self.impacts.log());
        all.take(if self.finished.is_some() { usize::MAX } else { 0 })
    }

    /// What the last step did to each obstacle and each body of infinite mass that anything pushed.
    pub fn reactions(&self) -> impl Iterator<Item = Reaction> {
        self.finished.into_iter().flat_map(|dt| self.reactions.means(dt))
    }

    /// The contacts that bore a load at the end of the last step, among `bodies` as they now stand.
    /// They are in order of id.
    pub fn resting_contacts(&self, bodies: &Bodies) -> Vec<RestingContact> {
        if self.knows(bodies) { resting_contacts(bodies, &self.contacts) } else { Vec::new() }
    }

    /// Measures the overlaps of `bodies` as they stand. It changes no later step.
    pub fn overlaps_in(
        &mut self,
        bodies: &mut Bodies,
        scenery: &Scenery,
    ) -> Result<Overlaps, SolverError> {
        Ok(Overlaps::find(bodies, scenery, &mut self.broad_phase)?)
    }
}
