//! The arithmetic of each method, cut at the points where forces are evaluated.

use super::{Coordinates, State, Vector};

/// What follows one evaluation of the forces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    time: f64,
    update: Update,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Update {
    DriftThenKick,
    KickThenDrift,
    VerletOpening,
    VerletClosing,
    /// A Runge-Kutta slope. It adds `weight` of itself to the result, and the next slope is
    /// taken `reach` of a step along it.
    Slope {
        first: bool,
        weight: f64,
        reach: Option<f64>,
    },
}

const fn slope(time: f64, weight: f64, reach: Option<f64>) -> Stage {
    Stage { time, update: Update::Slope { first: time == 0.0, weight, reach } }
}

pub(super) const EULER: [Stage; 1] = [Stage { time: 0.0, update: Update::DriftThenKick }];
pub(super) const SYMPLECTIC_EULER: [Stage; 1] =
    [Stage { time: 0.0, update: Update::KickThenDrift }];
pub(super) const MIDPOINT: [Stage; 2] = [slope(0.0, 0.0, Some(0.5)), slope(0.5, 1.0, None)];
pub(super) const TRAPEZOID: [Stage; 2] = [slope(0.0, 0.5, Some(1.0)), slope(1.0, 0.5, None)];
pub(super) const RK4: [Stage; 4] = [
    slope(0.0, 1.0 / 6.0, Some(0.5)),
    slope(0.5, 1.0 / 3.0, Some(0.5)),
    slope(0.5, 1.0 / 3.0, Some(1.0)),
    slope(1.0, 1.0 / 6.0, None),
];
pub(super) const VERLET: [Stage; 2] = [
    Stage { time: 0.0, update: Update::VerletOpening },
    Stage { time: 1.0, update: Update::VerletClosing },
];

/// What a method remembers about a state between the stages of one step.
#[derive(Clone)]
pub struct Scratch<P: Coordinates> {
    start: (P, P::Velocity),
    result: (P, P::Velocity),
}

impl<P: Coordinates> Scratch<P> {
    /// Room for states shaped like `state`. It serves for any number of steps.
    #[inline(always)]
    pub fn new(state: &State<P>) -> Self {
        let start = (state.position.clone(), state.velocity.clone());
        Self { result: start.clone(), start }
    }
}

impl Stage {
    /// When this stage's forces act, as a share of the step.
    #[inline(always)]
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Takes the `acceleration` found at `state`, and moves `state` to where the next stage
    /// needs forces. After the last stage, `state` is the end of the step.
    #[inline(always)]
    pub fn apply<P: Coordinates>(
        &self,
        state: &mut State<P>,
        scratch: &mut Scratch<P>,
        acceleration: &P::Velocity,
        dt: f64,
    ) {
        let State { position, velocity } = state;
        let Scratch { start, result } = scratch;
        match self.update {
            Update::DriftThenKick => {
                position.drift(velocity, dt);
                velocity.add_scaled(acceleration, dt);
            }
            Update::KickThenDrift => {
                velocity.add_scaled(acceleration, dt);
                position.drift(velocity, dt);
            }
            Update::VerletOpening => {
                velocity.add_scaled(acceleration, 0.5 * dt);
                position.drift(velocity, dt);
                result.1.clone_from(velocity);
                // Damping sees the velocity predicted for the end, which keeps the second order.
                velocity.add_scaled(acceleration, 0.5 * dt);
            }
            Update::VerletClosing => {
                velocity.clone_from(&result.1);
                velocity.add_scaled(acceleration, 0.5 * dt);
            }
            Update::Slope { first, weight, reach } => {
                if first {
                    *start = (position.clone(), velocity.clone());
                    result.clone_from(start);
                }
                let rate = position.rate(velocity);
                result.0.add_scaled(&rate, weight * dt);
                result.1.add_scaled(acceleration, weight * dt);
                let from = if reach.is_some() { start } else { result };
                position.clone_from(&from.0);
                velocity.clone_from(&from.1);
                if let Some(reach) = reach {
                    position.add_scaled(&rate, reach * dt);
                    velocity.add_scaled(acceleration, reach * dt);
                }
                position.renormalize();
            }
        }
    }
}
