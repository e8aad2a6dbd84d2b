//! Soft spheres: the discrete element method of granular flow.

mod bed;
mod driven;
mod grain;
mod halo;
mod inspect;
mod lanes;
mod law;
mod ledger;
mod load;
mod octet;
mod pace;
mod pairings;
mod rows;
mod skin;
mod tally;
mod tile;
mod touches;
mod walls;

use phys_collide::Periodic;
use phys_comm::Communicator;
use phys_core::check;
use rayon::prelude::*;
use tracing::{info_span, trace_span};

use self::{
    bed::Bed, grain::Grain, halo::Halo, load::Setting, skin::Skin, tally::Tallies, tile::SLOTS,
};
pub use self::{
    halo::Traffic, inspect::GrainContact, law::GrainLaw, ledger::GrainPast, pace::Pace,
};
use crate::{Dynamics, MAX_SUBSTEPS, Outcome, Reaction, Scenery, SolverError, Substep};

/// Moves spheres that overlap a little and push back, among walls and bodies of infinite mass.
///
/// It remembers each contact's tangential springs by the [ids](Dynamics::id) of the bodies. It
/// works in the rayon pool of its caller, and gives the same bits on any number of threads.
#[derive(Debug, Default)]
pub struct GrainSolver {
    /// It may change between steps.
    pub law: GrainLaw,
    /// The ranks that have the other grains.
    #[doc(hidden)]
    pub comm: Communicator,
    /// By index, and then the ghosts. Their motion is out of date during a run of substeps.
    grains: Vec<Grain>,
    /// How many are not ghosts.
    owned: usize,
    halo: Halo,
    searches: u64,
    bed: Bed,
    /// Whether the bed was made for these grains and walls.
    is_current: bool,
    setting: Setting,
    skin: Skin,
    tallies: Tallies,
    /// The deepest overlap of the step, over the radius.
    deepest: f32,
    reactions: Vec<Reaction>,
    /// The duration and the cell of the step that `grains` has the end of.
    ended: Option<(f64, Periodic)>,
}

impl GrainSolver {
    /// Runs one step of `dt` seconds in equal `substeps`, as many as [`GrainLaw::pace`] advises. Read
    /// the result with [`Self::outcome`]. Returns the deepest overlap, as a share of a grain's radius.
    pub fn step(
        &mut self,
        dynamics: &mut impl Dynamics,
        scenery: &Scenery,
        dt: f64,
        substeps: u32,
    ) -> Result<f64, SolverError> {
        self.collect_tallies();
        (self.ended, self.deepest) = Default::default();
        self.tallies.clear();
        self.reactions.clear();
        check::within("dt", dt, check::DURATION)?;
        check::within("substeps", f64::from(substeps), 1.0..=f64::from(MAX_SUBSTEPS))?;
        let h = dt / f64::from(substeps);
        self.setting.h = h;

        let mut span = info_span!("contacts").entered();
        let mut has_strayed = self.load(dynamics, scenery, 0.5 * h)?;
        for index in 0..substeps {
            let substep = Substep { start: f64::from(index) * h, duration: h };
            has_strayed |=
                self.setting.walls.pose(substep.start + 0.5 * h) | self.skin.outlives_its_use();
            if has_strayed || !self.comm.is_alone() {
                span.exit();
                self.update_neighbours(scenery, has_strayed, index > 0, 0.5 * h)?;
                span = info_span!("contacts").entered();
            }
            has_strayed = self.run_substep(dynamics, scenery, substep);
        }
        self.bed.unload(&mut self.grains);
        span.exit();
        self.check_bounds()?;
        self.collect_tallies();
        self.reactions.extend(self.tallies.iter().map(|&(on, ref tally)| {
            let [force, torque] = tally.totals().map(|sum| sum / f64::from(substeps));
            Reaction { on, force, torque }
        }));
        self.reactions.sort_unstable_by_key(|reaction| reaction.on);
        self.ended = Some((dt, scenery.periodic));
        let mut shallowest = [-f64::from(self.deepest)];
        self.comm.all_reduce_min(&mut shallowest);
        Ok(-shallowest[0])
    }

    /// Finds them again if a grain has strayed on any rank, and otherwise brings the ghosts up to date.
    fn update_neighbours(
        &mut self,
        scenery: &Scenery,
        has_strayed: bool,
        has_moved: bool,
        lead: f64,
    ) -> Result<(), SolverError> {
        // The first to finish its substep waits here, so this stage shows the imbalance.
        if self.comm.is_alone() || info_span!("waiting").in_scope(|| self.comm.any(has_strayed)) {
            if has_moved {
                self.bed.unload(&mut self.grains);
            }
            return self.search(scenery, lead);
        }
        let _span = info_span!("ghosts").entered();
        self.halo.refresh(&self.comm, &mut self.bed.cards[0], &self.bed.slots, self.bed.owned);
        Ok(())
    }

    /// Tells whether any grain has strayed.
    fn run_substep(
        &mut self,
        dynamics: &mut impl Dynamics,
        scenery: &Scenery,
        substep: Substep,
    ) -> bool {
        let ([cards, next], gravity) = (&mut self.bed.cards, dynamics.uniform_acceleration());
        let at = self.setting.surroundings(cards, scenery, substep.duration);
        let tiles = self.bed.tiles.par_iter_mut().zip(next.par_chunks_mut(SLOTS)).enumerate();
        let pressed = tiles.with_max_len(1).map(|(number, (tile, next))| {
            let _span = trace_span!("press", grains = tile.indices.len()).entered();
            tile.press(number * SLOTS, &at, gravity, substep, next)
        });
        let (has_strayed, cell) = (pressed.reduce(|| false, |a, b| a | b), at.cell);
        if gravity.is_none() {
            return self.drive(dynamics, &cell, substep);
        }
        std::mem::swap(cards, next);
        has_strayed
    }

    fn collect_tallies(&mut self) {
        for tile in &mut self.bed.tiles {
            self.tallies.take_from(&mut tile.tallies);
            self.deepest = self.deepest.max(std::mem::take(&mut tile.deepest));
        }
    }

    /// Where the last step left the body of `index`. `None` if there is no such body, if the step
    /// failed, or if contacts have been measured since.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> Option<Outcome> {
        let ((dt, periodic), &Grain { position, velocity, spin, lag, .. }) =
            (self.ended.as_ref()?, self.grains.get(index).filter(|_| index < self.owned)?);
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
    /// What it would bring to the next step, for the grains of these ascending ids.
    pub fn recollect(&self, ids: &[u32]) -> GrainPast {
        let grains = ids.par_iter().with_min_len(SLOTS).map(|&id| (id, self.bed.bonds_of(id)));
        GrainPast {
            h: self.setting.h,
            grains: grains.filter(|grain| !grain.1.is_empty()).collect(),
        }
    }

    /// Takes on the past of grains that it has not had.
    pub fn welcome(&mut self, pasts: Vec<GrainPast>) {
        for past in pasts {
            self.setting.h = self.setting.h.max(past.h);
            self.bed.ledger.guests.extend(past.grains);
        }
        self.bed.ledger.guests.par_sort_by_key(|guest| guest.0);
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
