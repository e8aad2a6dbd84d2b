//! The same pendulum under every integrator, beside the exact solution.

use std::collections::VecDeque;

use phys_core::{Integrator, Pendulum, integrate::State};

/// In seconds: how far back the plots go, and the least time between their samples.
const HISTORY: f64 = 20.0;
const SAMPLE_GAP: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Setup {
    pub(crate) degrees: f64,
    pub(crate) length: f64,
    pub(crate) dt: f64,
}

/// All the pendulums at one time. The lists are in the order of [`Integrator::ALL`].
pub(crate) struct Moment {
    pub(crate) time: f64,
    pub(crate) exact_angle: f64,
    pub(crate) angles: Vec<f64>,
    /// The energy gained, over that at the start.
    pub(crate) energy_errors: Vec<f64>,
}

pub(crate) struct Swings {
    /// A change takes effect at [`Self::restart`].
    pub(crate) setup: Setup,
    pub(crate) is_paused: bool,
    pub(crate) history: VecDeque<Moment>,
    pendulum: Pendulum,
    states: Vec<State<f64>>,
    steps: u64,
    /// Time that has passed, but is not yet a whole step.
    owed: f64,
}

impl Swings {
    pub(crate) fn new(is_paused: bool) -> Self {
        let setup = Setup { degrees: 60.0, length: 1.0, dt: 0.02 };
        Self::start(setup, is_paused).expect("the first setup is in range")
    }

    fn start(setup: Setup, is_paused: bool) -> Option<Self> {
        let pendulum = Pendulum::new(setup.degrees.to_radians(), setup.length).ok()?;
        let (states, history) = (vec![pendulum.start(); Integrator::ALL.len()], VecDeque::new());
        let mut swings = Self { setup, is_paused, history, pendulum, states, steps: 0, owed: 0.0 };
        swings.history.push_back(swings.now());
        Some(swings)
    }

    /// The sliders keep the setup in range.
    pub(crate) fn restart(&mut self) {
        if let Some(fresh) = Self::start(self.setup, self.is_paused) {
            *self = fresh;
        }
    }

    pub(crate) fn advance(&mut self, seconds: f64) {
        if !self.is_paused {
            self.owed += seconds;
            while self.owed >= self.setup.dt {
                self.owed -= self.setup.dt;
                self.step();
            }
        }
    }

    pub(crate) fn step(&mut self) {
        for (&method, state) in Integrator::ALL.iter().zip(&mut self.states) {
            self.pendulum.step(method, state, self.setup.dt);
        }
        self.steps += 1;
        if self.steps.is_multiple_of((SAMPLE_GAP / self.setup.dt).ceil() as u64) {
            let now = self.now();
            let stale = self.history.partition_point(|moment| moment.time < now.time - HISTORY);
            self.history.drain(..stale);
            self.history.push_back(now);
        }
    }

    pub(crate) fn now(&self) -> Moment {
        let (time, states) = (self.steps as f64 * self.setup.dt, self.states.iter());
        Moment {
            time,
            exact_angle: self.pendulum.angle(time),
            angles: states.clone().map(|state| state.position).collect(),
            energy_errors: states.map(|state| self.pendulum.energy_error(state)).collect(),
        }
    }
}
