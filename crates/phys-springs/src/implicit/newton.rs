//! Newton's method, with a line search that is not hasty.
//!
//! A step that turns stiff springs stretches them, and the energy leaps although the next step
//! undoes that. So a few whole steps are taken on trust. If they do not beat the best energy so far,
//! the search goes back to that point and shortens its step until it does. This is the watchdog of
//! Chamberlain, Powell, Lemaréchal and Pedersen (1982).

use glam::DVec3;
use phys_core::tolerance;
use tracing::{debug, debug_span, field::Empty};

use super::{Node, System, contact::FIRMNESS};
use crate::{
    Convergence, Effort,
    linear::{
        ConjugateGradients,
        sparse::Sparse,
        vectors::{dot, update},
    },
};

const MOST_SOLVES: u32 = 100;

/// The steps that are taken on trust.
const PATIENCE: u32 = 4;

/// Once trust has failed, this many steps get none.
const WARINESS: u32 = 4;

/// A shortened step must gain this share of what its slope promises.
const SUFFICIENT: f64 = 1e-4;
const MOST_TRIES: u32 = 30;

/// After this many rounds the contacts keep their loads, and their springs take up the rest.
const MOST_ROUNDS: u32 = 8;

/// A round ends once the residual is this share of what the contacts' springs bear.
const ROUND_SHARE: f64 = 0.3;

/// The first solve aims this far below the goal, so that a small motion is followed too.
const FIRST_SHARE: f64 = 1e-3;

/// The others aim this far below it.
const LATER_SHARE: f64 = 0.5;

/// Newton's method did not converge.
pub(crate) struct Stalled;

/// The point of least energy so far, and the step that was taken from it.
#[derive(Default)]
struct Best {
    moves: Vec<DVec3>,
    step: Vec<DVec3>,
    energy: f64,
    slope: f64,
    /// After the whole step.
    whole_energy: f64,
    /// The steps since.
    age: u32,
}

#[derive(Default)]
pub(crate) struct Newton {
    hessian: Sparse,
    linear: ConjugateGradients,
    residual: Vec<DVec3>,
    remainder: Vec<DVec3>,
    step: Vec<DVec3>,
    energy: f64,
    best: Best,
    /// The steps that are still to get no trust.
    wariness: u32,
}

impl Newton {
    /// Finds the system's moves, and its contacts' forces.
    pub(crate) fn solve(
        &mut self,
        system: &mut System,
        convergence: Convergence,
        effort: &mut Effort,
    ) -> Result<(), Stalled> {
        let span = debug_span!(
            "newton",
            nodes = system.nodes.len(),
            contacts = system.contacts.len(),
            solves = Empty
        )
        .entered();
        self.guess(system);
        self.linear.begin(convergence.preconditioner);
        self.wariness = 0;
        let (mut rounds_left, mut solves, mut noise) = (MOST_ROUNDS, 0, 0.0);
        loop {
            let (size, wanted) = (self.measure(system), convergence.tolerance * system.scale());
            let goal = if solves == 0 { FIRST_SHARE * wanted } else { wanted.max(noise) };
            let unsettled =
                if rounds_left > 0 { system.unsettled(&mut self.remainder) } else { 0.0 };
            if unsettled > FIRMNESS * goal && size <= ROUND_SHARE * unsettled {
                system.renew_contacts();
                self.restart(system);
                rounds_left -= 1;
                continue;
            }
            debug!(solves, residual = size, goal, energy = self.energy, rounds_left, unsettled);
            if size <= goal {
                span.record("solves", solves);
                system.balance(&self.residual);
                return Ok(());
            }
            if solves == MOST_SOLVES || !size.is_finite() {
                return Err(Stalled);
            }
            let target = (convergence.tolerance * size).max(LATER_SHARE * goal);
            self.find_step(system, target, effort)?;
            noise = system.noise(&self.hessian);
            self.take_step(system)?;
            solves += 1;
        }
    }

    /// Starts from standing still, from coasting or from free flight, whichever has the least energy.
    fn guess(&mut self, system: &mut System) {
        let guesses: [fn(&Node) -> DVec3; 3] =
            [|_| DVec3::ZERO, |node| node.coast, |node| node.aim];
        if !system.contacts.is_empty() {
            system.moves = vec![DVec3::ZERO; system.nodes.len()];
            system.strain();
            system.guess_loads();
            system.renew_contacts();
        }
        let energies = guesses.map(|guess| {
            system.place(guess);
            system.strain()
        });
        let least = (0..3)
            .fold(0, |least, next| if energies[next] < energies[least] { next } else { least });
        system.place(guesses[least]);
        self.restart(system);
    }

    fn restart(&mut self, system: &mut System) {
        (self.energy, self.best.age) = (system.strain(), 0);
    }

    fn measure(&mut self, system: &System) -> f64 {
        system.residual(&mut self.residual);
        system.size(|node| self.residual[node])
    }

    /// Solves the linear system until its residual has the size `target`.
    fn find_step(
        &mut self,
        system: &System,
        target: f64,
        effort: &mut Effort,
    ) -> Result<(), Stalled> {
        system.assemble(&mut self.hessian);

        self.remainder.clone_from(&self.residual);
        let small_enough = |remainder: &[DVec3]| system.size(|node| remainder[node]) <= target;
        let outcome = self.linear.solve(
            (&mut self.hessian, || system.layout()),
            &mut self.remainder,
            &mut self.step,
            small_enough,
        );
        let (Ok(iterations) | Err(iterations)) = outcome;
        *effort += Effort { solves: 1, iterations: iterations.into(), cuts: 0 };
        outcome.map(drop).map_err(|_| Stalled)
    }

    fn take_step(&mut self, system: &mut System) -> Result<(), Stalled> {
        let best = &mut self.best;
        if best.age == 0 {
            best.moves.clone_from(&system.moves);
            best.step.clone_from(&self.step);
            (best.energy, best.slope) = (self.energy, -dot(&self.residual, &self.step));
        }
        system.expect(Some(&self.step));
        update(&mut system.moves, &self.step, |own, step| own + step);
        let last = std::mem::replace(&mut self.energy, system.strain());
        if best.age == 0 {
            best.whole_energy = self.energy;
        }
        best.age = if best.is_beaten(self.energy, 1.0) { 0 } else { best.age + 1 };
        let is_trusted =
            self.wariness == 0 && best.age <= PATIENCE && (best.age == 1 || self.energy < last);
        self.wariness = self.wariness.saturating_sub(1);
        if best.age == 0 || is_trusted && self.energy.is_finite() {
            return Ok(());
        }
        if best.age > 1 {
            self.wariness = WARINESS;
        }
        self.go_back(system)
    }

    /// Shortens the step from the best point, each time to the foot of a parabola.
    fn go_back(&mut self, system: &mut System) -> Result<(), Stalled> {
        let (best, mut length, mut energy) = (&self.best, 1.0, self.best.whole_energy);
        for _ in 0..MOST_TRIES {
            let fall = -best.slope * length;
            let foot = 0.5 * fall / (energy - best.energy + fall);
            length *= if foot > 0.2 { foot.min(0.5) } else { 0.2 };
            system.moves.clone_from(&best.moves);
            update(&mut system.moves, &best.step, |own, step| own + step * length);
            energy = system.strain();
            if best.is_beaten(energy, length) {
                system.expect(None);
                self.restart(system);
                return Ok(());
            }
        }
        Err(Stalled)
    }
}

impl Best {
    /// By the `energy` after this `length` of its step.
    fn is_beaten(&self, energy: f64, length: f64) -> bool {
        energy
            <= self.energy
                + self.energy.abs() * tolerance::ENERGY_NOISE
                + SUFFICIENT * length * self.slope
    }
}
