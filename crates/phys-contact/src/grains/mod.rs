//! Soft spheres: the discrete element method of granular flow.

mod bed;
mod driven;
mod grain;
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
use phys_core::check;
use rayon::prelude::*;
use tracing::{info_span, trace_span};

use self::{
    bed::Bed, grain::Grain, ledger::Ledger, load::Setting, skin::Skin, tally::Tallies, tile::SLOTS,
};
pub use self::{inspect::GrainContact, law::GrainLaw, ledger::GrainPast, pace::Pace};
use crate::{Dynamics, MAX_SUBSTEPS, Outcome, Reaction, Scenery, SolverError, Substep};

/// Moves spheres that overlap a little and push back, among walls and bodies of infinite mass.
///
/// It remembers each contact's tangential springs by the [ids](Dynamics::id) of the bodies. It
/// works in the rayon pool of its caller, and gives the same bits on any number of threads.
#[derive(Debug, Default)]
pub struct GrainSolver {
    /// It may change between steps.
    pub law: GrainLaw,
    /// By index. Their motion is out of date during a run of substeps.
    grains: Vec<Grain>,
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
        (self.ended, self.tallies, self.deepest) = Default::default();
        self.reactions.clear();
        check::within("dt", dt, check::DURATION)?;
        check::within("substeps", f64::from(substeps), 1.0..=f64::from(MAX_SUBSTEPS))?;
        let h = dt / f64::from(substeps);
        self.setting.h = h;

        let mut span = info_span!("contacts").entered();
        let mut has_strayed = self.load(dynamics, scenery, 0.5 * h)?;
        for index in 0..substeps {
            let substep = Substep { start: f64::from(index) * h, duration: h };
            if has_strayed
                | self.setting.walls.pose(substep.start + 0.5 * h)
                | self.skin.outlives_its_use()
            {
                if index > 0 {
                    self.bed.unload(&mut self.grains);
                }
                span.exit();
                self.search(scenery, 0.5 * h)?;
                span = info_span!("contacts").entered();
            }
            has_strayed = self.run_substep(dynamics, scenery, substep);
        }
        self.bed.unload(&mut self.grains);
        self.check_bounds()?;
        self.collect_tallies();
        self.reactions.extend(self.tallies.0.iter().map(|(&on, tally)| {
            let [force, torque] = tally.totals().map(|sum| sum / f64::from(substeps));
            Reaction { on, force, torque }
        }));
        self.ended = Some((dt, scenery.periodic));
        Ok(self.deepest.into())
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
        let pressed = tiles.map(|(number, (tile, next))| {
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
            (self.ended.as_ref()?, self.grains.get(index)?);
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

    /// What it would bring to the next step.
    #[doc(hidden)]
    pub fn recollect(&self) -> GrainPast {
        let mut ledger = Ledger::default();
        ledger.copy(&self.bed.tiles, &self.bed.ids, &self.bed.slots);
        let mut past = ledger.gather(&self.bed.ledger.guests);
        past.h = self.setting.h;
        past
    }

    /// A solver with that past.
    #[doc(hidden)]
    pub fn recall(past: &GrainPast) -> Self {
        let mut solver = Self::default();
        (solver.setting.h, solver.bed.ledger.guests) = (past.h, past.clone());
        solver
    }
}
