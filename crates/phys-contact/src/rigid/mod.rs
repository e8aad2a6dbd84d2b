//! A step of rigid bodies: opening it, running it, and making it final.

mod grouped;
mod memory;
mod on_slices;
mod side;
mod stages;
mod workload;

use phys_collide::BroadPhase;
use phys_tasks::prelude::*;
use tracing::{field::Empty, info_span};

use self::grouped::Returned;
pub use self::workload::{Demand, Party};
use crate::{
    Companion, Counts, Course, Impact, Overlaps, Reaction, RestingContact, Rules, Scenery,
    SolverError,
    bodies::Bodies,
    colliders::{ColliderRow, Colliders},
    groups::{Partition, Throw},
    impact::Impacts,
    islands::Islands,
    mesh_guard::MeshGuard,
    motion::FreeMotion,
    report::Reactions,
    slices::Slices,
    solver::{Contacts, Effort, Guest},
    solver_body::SolverBody,
    state::{SolverState, resting_contacts},
    step::Step,
    timing::CollisionStep,
};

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
    /// `None` unless the step in hand may be taken again for them.
    throws: Option<Vec<Throw>>,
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
        let counts = self.run(bodies, step, &Course::default(), None, &mut |_| ());
        counts.inspect_err(|_| self.roll_back(bodies))
    }

    /// Takes each collision step of each segment, and then shows the store to `watch`.
    fn run(
        &mut self,
        store: &mut Bodies,
        step: &Step,
        course: &Course,
        mut companion: Option<&mut dyn Companion>,
        watch: &mut dyn FnMut(&Bodies),
    ) -> Result<Counts, SolverError> {
        companion.iter_mut().for_each(|own| own.restart());
        let mut counts = Counts { substeps: course.substeps(step.substeps), ..Counts::default() };
        self.contacts.rods.update(&step.scenery.rods, store)?;
        course.follow(store, step, &mut |store, segment, start| {
            self.begin_segment(store, segment)?;
            for interval in CollisionStep::all(segment.dt, segment.substeps, companion.is_some()) {
                let guest = companion.as_mut().map(|own| Guest { companion: *own, start });
                self.collision_step(store, segment, interval, guest)?;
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
        (self.finished, self.throws) = (None, None);
        self.impacts.clear();
        self.reactions.clear();
        self.earlier_impacts.clear();
        self.contacts.sharing.loads.clear();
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
