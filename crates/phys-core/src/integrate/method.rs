//! The choice of method, and whole steps with it.

use std::{fmt, marker::PhantomData, str::FromStr};

use super::{Coordinates, Scratch, Stage, State, Vector, stage};

/// A method of advancing a state by one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Integrator {
    /// Explicit Euler. First order; an oscillator gains energy.
    Euler,
    /// Velocity first, then position. First order; an oscillator's energy stays bounded.
    SymplecticEuler,
    /// The explicit midpoint rule. Second order.
    Midpoint,
    /// The explicit trapezoid rule, or Heun's method. Second order.
    Trapezoid,
    /// Classical Runge-Kutta. Fourth order.
    Rk4,
    /// Velocity Verlet. Second order; an oscillator's energy stays bounded.
    #[default]
    Verlet,
}

impl Integrator {
    /// Every method.
    pub const ALL: &[Self] = &[
        Self::Euler,
        Self::SymplecticEuler,
        Self::Midpoint,
        Self::Trapezoid,
        Self::Rk4,
        Self::Verlet,
    ];

    /// The name that scenes use, and that [`str::parse`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Euler => "euler",
            Self::SymplecticEuler => "symplectic-euler",
            Self::Midpoint => "midpoint",
            Self::Trapezoid => "trapezoid",
            Self::Rk4 => "rk4",
            Self::Verlet => "verlet",
        }
    }

    /// Halving the step divides the error by two to this power.
    pub fn order(self) -> u32 {
        match self {
            Self::Euler | Self::SymplecticEuler => 1,
            Self::Midpoint | Self::Trapezoid | Self::Verlet => 2,
            Self::Rk4 => 4,
        }
    }

    /// The stages of one step. Each takes one evaluation of the forces.
    #[inline(always)]
    pub fn stages(self) -> &'static [Stage] {
        match self {
            Self::Euler => &stage::EULER,
            Self::SymplecticEuler => &stage::SYMPLECTIC_EULER,
            Self::Midpoint => &stage::MIDPOINT,
            Self::Trapezoid => &stage::TRAPEZOID,
            Self::Rk4 => &stage::RK4,
            Self::Verlet => &stage::VERLET,
        }
    }

    /// Advances `state` from `time` by `dt`, under `acceleration(time, state)`.
    #[inline(always)]
    pub fn step<P: Coordinates>(
        self,
        state: &mut State<P>,
        time: f64,
        dt: f64,
        mut acceleration: impl FnMut(f64, &State<P>) -> P::Velocity,
    ) {
        let mut scratch = Scratch::new(state);
        for stage in self.stages() {
            let acceleration = acceleration(time + stage.time() * dt, state);
            stage.apply(state, &mut scratch, &acceleration, dt);
        }
    }

    /// Advances `value` from `time` by `dt`, where `value' = rate(time, value)`.
    ///
    /// With no position to treat apart, symplectic Euler is Euler and Verlet is the trapezoid rule.
    pub fn step_first_order<V: Vector>(
        self,
        value: &mut V,
        time: f64,
        dt: f64,
        mut rate: impl FnMut(f64, &V) -> V,
    ) {
        let mut state = State { position: Nowhere::<V>(PhantomData), velocity: value.clone() };
        self.step(&mut state, time, dt, |time, state| rate(time, &state.velocity));
        *value = state.velocity;
    }
}

/// The position of a system that is all velocity.
#[derive(Clone)]
struct Nowhere<V>(PhantomData<V>);

impl<V: Vector> Vector for Nowhere<V> {
    fn add_scaled(&mut self, _: &Self, _: f64) {}
}

impl<V: Vector> Coordinates for Nowhere<V> {
    type Velocity = V;

    fn rate(&self, _: &V) -> Self {
        self.clone()
    }
}

impl fmt::Display for Integrator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A name that no integrator has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown integrator {name:?}: choose from {}", names())]
pub struct UnknownIntegrator {
    name: String,
}

fn names() -> String {
    Integrator::ALL.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ")
}

impl FromStr for Integrator {
    type Err = UnknownIntegrator;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let wanted = if name == "heun" { Self::Trapezoid.name() } else { name };
        let found = Self::ALL.iter().find(|method| method.name() == wanted);
        found.copied().ok_or_else(|| UnknownIntegrator { name: name.to_owned() })
    }
}
