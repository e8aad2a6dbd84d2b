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

use phys_collide::Periodic;
use phys_comm::Communicator;
use phys_core::check;
use rayon::prelude::*;
use tracing::{info_span, trace_span};

use self::{
    accumulator::Accumulators, halo::Halo, load::Setting, particle::Particle, skin::Skin,
    store::ParticleStore, tile::SLOTS,
};
pub use self::{
    halo::Traffic, history::GrainPast, inspect::GrainContact, law::GrainLaw, time_step::Pace,
};
use crate::{Dynamics, MAX_SUBSTEPS, Outcome, Reaction, Scenery, SolverError, Substep};

/// Moves spheres that overlap a little and push back, among walls and bodies of infinite mass.
///
/// It remembers each contact's tangential displacement by the [ids](Dynamics::id) of the bodies. It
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
    /// The duration and the cell of the step that `particles` has the end of.
    ended: Option<(f64, Periodic)>,
}

impl GrainSolver {
    /// Runs one step of `dt` seconds in equal `substeps`, as many as [`GrainLaw::pace`] advises. Read
    /// the result with [`Self::outcome`]. Returns the deepest overlap, as a share of the radius.
    pub fn step(
        &mut self,
        dynamics: &mut impl Dynamics,
        scenery: &Scenery,
        dt: f64,
        substeps: u32,
    ) -> Result<f64, SolverError> {
        self.collect_reactions();
        (self.ended, self.deepest) = Default::default();
        self.totals.clear();
        self.reactions.clear();
        check::within("dt", dt, check::DURATION)?;
        check::within("substeps", f64::from(substeps), 1.0..=f64::from(MAX_SUBSTEPS))?;
        let h = dt / f64::from(substeps);
        self.setting.h = h;

        let mut span = info_span!("contacts").entered();
        let mut is_stale = self.load(dynamics, scenery, dt, 0.5 * h)?;
        for index in 0..substeps {
            let substep = Substep { start: f64::from(index) * h, duration: h };
            is_stale |= self.setting.walls.pose(substep.start + 0.5 * h) | self.skin.is_too_thick();
            if is_stale || !self.comm.is_alone() {
                span.exit();
                self.update_neighbours(scenery, is_stale, index > 0, 0.5 * h)?;
                span = info_span!("contacts").entered();
            }
            is_stale = self.run_substep(dynamics, scenery, substep);
        }
        self.store.unload(&mut self.particles);
        span.exit();
        self.check_bounds()?;
        self.collect_reactions();
        self.reactions.extend(self.totals.iter().map(|&(on, ref sums)| {
            let [force, torque] = sums.totals().map(|sum| sum / f64::from(substeps));
            Reaction { on, force, torque }
        }));
        self.reactions.sort_unstable_by_key(|reaction| reaction.on);
        self.ended = Some((dt, scenery.periodic));
        let mut shallowest = [-f64::from(self.deepest)];
        self.comm.all_reduce_min(&mut shallowest);
        Ok(-shallowest[0])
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
        self.halo.refresh(
            &self.comm,
            &mut self.store.records[0],
            &self.store.slots,
            self.store.owned,
        );
        Ok(())
    }

    /// Tells whether the neighbour list is stale.
    fn run_substep(
        &mut self,
        dynamics: &mut impl Dynamics,
        scenery: &Scenery,
        substep: Substep,
    ) -> bool {
        let ([records, next], gravity) = (&mut self.store.records, dynamics.uniform_acceleration());
        let at = self.setting.surroundings(records, scenery, substep.duration);
        let tiles = self.store.tiles.par_iter_mut().zip(next.par_chunks_mut(SLOTS)).enumerate();
        let stale = tiles.with_max_len(1).map(|(number, (tile, next))| {
            let _span = trace_span!("forces", particles = tile.indices.len()).entered();
            tile.step(number * SLOTS, &at, gravity, substep, next)
        });
        let (is_stale, cell) = (stale.reduce(|| false, |a, b| a | b), at.cell);
        if gravity.is_none() {
            return self.drive(dynamics, &cell, substep);
        }
        std::mem::swap(records, next);
        is_stale
    }

    fn collect_reactions(&mut self) {
        for tile in &mut self.store.tiles {
            self.totals.take_from(&mut tile.reactions);
            self.deepest = self.deepest.max(std::mem::take(&mut tile.deepest));
        }
    }

    /// Where the last step left the body of `index`. `None` if there is no such body, if the step
    /// failed, or if contacts have been measured since.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> Option<Outcome> {
        let ((dt, periodic), &Particle { position, velocity, spin, lag, .. }) =
            (self.ended.as_ref()?, self.particles.get(index).filter(|_| index < self.owned)?);
        let mean_spin = spin - lag.as_dvec3() * (1.0 / dt);
        Some(Outcome {
            position: periodic.wrap(position),
            velocity,
            spin,
            mean_spin,
            orientation: None,
        })
    }

    /// What the last step did to each obstacle and each body of infinite mass that anything touched.
    pub fn reactions(&self) -> impl Iterator<Item = Reaction> {
        self.reactions.iter().copied()
    }
}

/// What checkpoints and other ranks need.
#[doc(hidden)]
impl GrainSolver {
    /// What it would bring to the next step, for the particles of these ascending ids.
    pub fn recollect(&self, ids: &[u32]) -> GrainPast {
        let particles =
            ids.par_iter().with_min_len(SLOTS).map(|&id| (id, self.store.history_of(id)));
        GrainPast {
            h: self.setting.h,
            particles: particles.filter(|particle| !particle.1.is_empty()).collect(),
        }
    }

    /// Takes on the past of particles that it has not had.
    pub fn welcome(&mut self, pasts: Vec<GrainPast>) {
        for past in pasts {
            self.setting.h = self.setting.h.max(past.h);
            self.store.history.migrants.extend(past.particles);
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
