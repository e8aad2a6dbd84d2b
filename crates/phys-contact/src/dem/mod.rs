//! Soft spheres: the discrete element method (DEM) of granular flow.

mod accumulator;
mod block;
mod cell;
mod driven;
mod halo;
mod history;
mod inspect;
mod lanes;
mod law;
mod load;
mod pairings;
mod particle;
mod rows;
mod skin;
mod store;
mod surroundings;
mod tile;
mod time_step;
mod wall_contacts;
mod walls;

use glam::{DQuat, DVec3};
use phys_comm::Communicator;
use phys_core::{InvalidValue, rotate};
use phys_lanes::LANES;
use phys_tasks::prelude::*;
use tracing::info_span;

use self::{
    accumulator::Accumulators, halo::Halo, history::ContactHistory, inspect::by_handle,
    load::Setting, particle::Particle, skin::Skin, store::ParticleStore, tile::SLOTS,
};
pub use self::{
    halo::Traffic, history::GrainHistory, inspect::GrainContact, law::GrainLaw, time_step::Pace,
};
use crate::{
    Body, Course, Outcome, Reaction, Scenery, SolverError,
    bodies::{BLOCK, Bodies, column, put},
    motion::FreeMotion,
    slices::{Slices, UniformField},
    step::Step,
    timing::Substep,
};

/// Moves spheres that overlap a little and push back, among walls and bodies of infinite mass.
///
/// It remembers each contact's tangential displacement by the [ids](UniformField::with_ids) of the bodies. It
/// works in the rayon pool of its caller, and gives the same bits on any number of threads.
#[derive(Debug, Default)]
pub struct GrainSolver {
    /// It may change between steps.
    pub law: GrainLaw,
    /// The ranks that have the other particles. By default there are none.
    pub comm: Communicator,
    /// By index, and then the ghosts. Their motion is out of date during a run of substeps.
    particles: Vec<Particle>,
    /// How many are not ghosts.
    owned: usize,
    halo: Halo,
    searches: u64,
    store: ParticleStore,
    /// Whether the store was made for these particles and walls.
    is_current: bool,
    setting: Setting,
    skin: Skin,
    totals: Accumulators,
    /// The deepest overlap of the step, over the radius.
    deepest: f32,
    reactions: Vec<Reaction>,
    /// The slot of each solid, and its orientation at the start of the step.
    solids: Vec<(u32, DQuat)>,
    /// The contact history before this step.
    backup: ContactHistory,
    motion: FreeMotion,
    slices: Slices,
    has_finished: bool,
}

impl GrainSolver {
    /// Runs one step of `dt` seconds in equal `substeps`, as many as [`GrainLaw::pace`] advises. Read
    /// the result with [`Self::outcome`]. Returns the deepest overlap, as a share of the radius.
    pub fn step(
        &mut self,
        bodies: &mut UniformField,
        scenery: &Scenery,
        dt: f64,
        substeps: u32,
    ) -> Result<f64, SolverError> {
        self.has_finished = false;
        let step = bodies.step(scenery, dt, substeps);
        let store = self.slices.load(bodies, scenery)?;
        self.on_slices(store, |solver, store| {
            solver.advance(store, &step).inspect(|_| solver.slices.keep_outcomes(store))
        })
    }

    fn on_slices<T>(
        &mut self,
        mut store: Bodies,
        work: impl FnOnce(&mut Self, &mut Bodies) -> Result<T, SolverError>,
    ) -> Result<T, SolverError> {
        let result = work(self, &mut store);
        self.slices.store = store;
        result
    }

    /// [`Self::step`], for a store, which it keeps in order of id. Read the result with
    /// [`Bodies::outcome`]. An error leaves the contact history as it was.
    pub fn advance(&mut self, bodies: &mut Bodies, step: &Step) -> Result<f64, SolverError> {
        self.advance_along(bodies, step, &Course::default())
    }

    /// The same, in the segments of `course`.
    pub fn advance_along(
        &mut self,
        bodies: &mut Bodies,
        step: &Step,
        course: &Course,
    ) -> Result<f64, SolverError> {
        self.has_finished = false;
        self.collect_reactions();
        self.deepest = 0.0;
        self.reactions.clear();
        bodies.sort_by_id();
        step.check()?;

        let (last_substep, ParticleStore { tiles, ids, slots, owned, history, .. }) =
            (self.setting.h, &self.store);
        self.backup.copy(tiles, ids, &slots[..*owned]);
        self.backup.migrants.clone_from(&history.migrants);
        let mut deepest = 0.0;
        let advanced = course.follow(bodies, step, &mut |bodies, segment, _| {
            self.motion.begin(bodies, segment)?;
            self.totals.clear();
            deepest = self.run(bodies, segment)?;
            self.add_reactions(bodies, segment, segment.dt / step.dt);
            self.unload(bodies, segment);
            Ok(())
        });
        advanced.map_err(|error| {
            self.reactions.clear();
            self.store = ParticleStore::default();
            self.store.history = std::mem::take(&mut self.backup).into_migrants();
            (self.setting.h, self.is_current) = (last_substep, false);
            match error {
                SolverError::Diverged { index } => {
                    SolverError::Diverged { index: bodies.tag(index as u32).handle as usize }
                }
                other => other,
            }
        })?;
        self.has_finished = true;
        Ok(deepest)
    }

    /// The substeps that suit `bodies` and those that are `coming`, during a step in which they may
    /// speed up by `gain`. Every rank must call it.
    pub fn pace(
        &self,
        bodies: &Bodies,
        coming: &[Body],
        scenery: &Scenery,
        gain: f64,
    ) -> Result<Pace, InvalidValue> {
        let slots = (0..bodies.len as u32).into_par_iter();
        let all = slots.map(|slot| Some(bodies.body(slot)).filter(|body| !body.radius.is_nan()));
        // A part with a material of its own counts as one more body.
        let mut parts = Vec::new();
        for block in bodies.blocks.iter().filter(|block| block.shapes.is_some()) {
            for place in block.places() {
                let body = block.body(place, DVec3::ZERO);
                parts.extend(
                    block.solid(place).materials().map(|material| Body { material, ..body }),
                );
            }
        }
        self.law.pace_among(
            &self.comm,
            all.chain(coming.par_iter().chain(&parts).copied().map(Some)),
            scenery,
            gain,
        )
    }

    /// Shows `visit` the handle of each grain of the last step, with how many neighbours it was tried against.
    pub fn for_each_cost(&self, bodies: &Bodies, mut visit: impl FnMut(u32, f32)) {
        for tile in &self.store.tiles {
            for (indices, block) in tile.indices.chunks(LANES).zip(&tile.blocks) {
                let own =
                    indices.iter().filter(|&&index| (index as usize) < self.owned.min(bodies.len));
                own.for_each(|&slot| visit(bodies.tag(slot).handle, 1.0 + block.rows as f32));
            }
        }
    }

    fn run(&mut self, bodies: &mut Bodies, step: &Step) -> Result<f64, SolverError> {
        let Step { dt, substeps, scenery, field, .. } = *step;
        let blocks =
            bodies.blocks.par_iter_mut().enumerate().with_min_len(16).map(|(number, block)| {
                self.motion.start_block(number, block, &field);
                self.motion.drives_any(number, block, &field)
            });
        let drives_any = blocks.reduce(|| false, |a, b| a | b);
        let h = dt / f64::from(substeps);
        self.setting.h = h;

        let mut span = info_span!("dem").entered();
        let mut is_stale = self.load(bodies, scenery, dt, 0.5 * h)?;
        for index in 0..substeps {
            let substep = Substep { start: f64::from(index) * h, duration: h };
            is_stale |= self.setting.walls.pose(substep.start + 0.5 * h) | self.skin.is_too_thick();
            if is_stale || !self.comm.is_alone() {
                span.exit();
                self.update_neighbours(scenery, is_stale, index > 0, 0.5 * h)?;
                span = info_span!("dem").entered();
            }
            is_stale = self.run_substep(step, drives_any, substep);
            if drives_any {
                is_stale |=
                    self.store.drive(bodies, &self.particles, &mut self.motion, step, substep);
            }
        }
        self.store.unload(&mut self.particles);
        span.exit();
        self.check_bounds()?;
        self.collect_reactions();
        let mut shallowest = [-f64::from(self.deepest)];
        self.comm.all_reduce_min(&mut shallowest);
        Ok(-shallowest[0])
    }

    /// Adds the mean loads of a `segment` that is this `share` of the step.
    fn add_reactions(&mut self, bodies: &Bodies, segment: &Step, share: f64) {
        for &(on, ref sums) in self.totals.iter() {
            let [force, torque] =
                sums.totals().map(|sum| sum / f64::from(segment.substeps) * share);
            let on = by_handle(on, bodies);
            match self.reactions.binary_search_by_key(&on, |reaction| reaction.on) {
                Ok(place) => {
                    self.reactions[place].force += force;
                    self.reactions[place].torque += torque;
                }
                Err(place) => self.reactions.insert(place, Reaction { on, force, torque }),
            }
        }
    }

    /// Rebuilds the neighbour list if it is stale on any rank, and otherwise updates the ghosts.
    fn update_neighbours(
        &mut self,
        scenery: &Scenery,
        is_stale: bool,
        has_moved: bool,
        lead: f64,
    ) -> Result<(), SolverError> {
        // The first to finish its substep waits here, so this stage shows the imbalance.
        if self.comm.is_alone() || info_span!("waiting").in_scope(|| self.comm.any(is_stale)) {
            if has_moved {
                self.store.unload(&mut self.particles);
            }
            return self.search(scenery, lead);
        }
        let _span = info_span!("ghosts").entered();
        self.refresh_ghosts();
        Ok(())
    }

    /// Tells whether the neighbour list is stale.
    fn run_substep(&mut self, step: &Step, keeps_loads: bool, substep: Substep) -> bool {
        let [records, next] = &mut self.store.records;
        let gravity = step.field.is_parabolic().then_some(step.field.gravity);
        let at = self.setting.surroundings(records, step.scenery, substep.duration);
        let tiles = self.store.tiles.par_iter_mut().zip(next.par_chunks_mut(SLOTS)).enumerate();
        let stale = tiles.with_max_len(1).map(|(number, (tile, next))| {
            tile.step(number * SLOTS, &at, gravity, keeps_loads, substep, next)
        });
        let is_stale = stale.reduce(|| false, |a, b| a | b);
        if gravity.is_some() {
            std::mem::swap(records, next);
        }
        is_stale
    }

    /// Hands the particles back to the store.
    fn unload(&self, bodies: &mut Bodies, step: &Step) {
        bodies.blocks.par_iter_mut().zip(self.particles[..self.owned].par_chunks(BLOCK)).for_each(
            |(block, particles)| {
                for (place, &Particle { position, velocity, spin, lag, .. }) in
                    particles.iter().enumerate()
                {
                    let position = step.scenery.periodic.wrap(position);
                    block.set_motion(place, &Body { position, velocity, spin, ..Body::default() });
                    put(&mut block.octets[place / LANES].lag, place, lag);
                }
            },
        );
        for &(slot, start) in &self.solids {
            let end = rotate(start, self.particles[slot as usize].spin, step.dt);
            column(&mut bodies.blocks[slot as usize / BLOCK].rotations)[slot as usize % BLOCK]
                .orientation = end;
        }
    }

    fn collect_reactions(&mut self) {
        for tile in &mut self.store.tiles {
            self.totals.take_from(&mut tile.reactions);
            self.deepest = self.deepest.max(std::mem::take(&mut tile.deepest));
        }
    }

    /// Where the last step left the body of `index`. `None` if there is no such body, or if the
    /// step failed.
    #[inline]
    pub fn outcome(&self, index: usize) -> Option<Outcome> {
        self.slices.outcome(index).filter(|_| self.has_finished)
    }

    /// What the last step did to each obstacle and each body of infinite mass that anything touched.
    pub fn reactions(&self) -> impl Iterator<Item = Reaction> {
        self.reactions.iter().copied()
    }
}

/// What checkpoints and other ranks need.
impl GrainSolver {
    /// What it would bring to the next step, for the particles of these ascending ids.
    pub fn save(&self, ids: &[u32]) -> GrainHistory {
        let particles =
            ids.par_iter().with_min_len(SLOTS).map(|&id| (id, self.store.history_of(id)));
        GrainHistory {
            h: self.setting.h,
            particles: particles.filter(|particle| !particle.1.is_empty()).collect(),
        }
    }

    /// Takes on the history of particles that it has not had.
    pub fn restore(&mut self, histories: Vec<GrainHistory>) {
        for history in histories {
            self.setting.h = self.setting.h.max(history.h);
            self.store.history.migrants.extend(history.particles);
        }
        self.store.history.migrants.par_sort_by_key(|migrant| migrant.0);
    }

    /// How often it has found neighbours.
    pub fn searches(&self) -> u64 {
        self.searches
    }

    /// What it has sent to other ranks.
    pub fn traffic(&self) -> Traffic {
        self.halo.traffic
    }
}
