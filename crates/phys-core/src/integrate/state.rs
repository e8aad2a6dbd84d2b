//! What an integrator needs to know about the values it advances.

use glam::{DQuat, DVec2, DVec3, DVec4};

use crate::rotate;

/// A value that can be added to and scaled.
pub trait Vector: Clone {
    /// `self += other * factor`.
    fn add_scaled(&mut self, other: &Self, factor: f64);
}

/// Where a system is: a point, an angle, an orientation, or a pair of such things.
pub trait Coordinates: Vector {
    /// The type of its velocity and acceleration.
    type Velocity: Vector;

    /// How fast these coordinates change at `velocity`.
    fn rate(&self, velocity: &Self::Velocity) -> Self;

    /// Moves at a steady `velocity` for `duration`.
    #[inline(always)]
    fn drift(&mut self, velocity: &Self::Velocity, duration: f64) {
        let rate = self.rate(velocity);
        self.add_scaled(&rate, duration);
    }

    /// Restores what sums of coordinates break, such as a quaternion's unit length.
    #[inline(always)]
    fn renormalize(&mut self) {}
}

/// A position and its velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State<P: Coordinates> {
    /// Where the system is.
    pub position: P,
    /// How fast it moves.
    pub velocity: P::Velocity,
}

macro_rules! flat_space {
    ($($type:ty),*) => {$(
        impl Vector for $type {
            #[inline(always)]
            fn add_scaled(&mut self, other: &Self, factor: f64) {
                *self += *other * factor;
            }
        }

        impl Coordinates for $type {
            type Velocity = Self;

            #[inline(always)]
            fn rate(&self, velocity: &Self) -> Self {
                *velocity
            }
        }
    )*};
}

flat_space!(f64, DVec2, DVec3, DVec4);

fn add_each<V: Vector>(values: &mut [V], others: &[V], factor: f64) {
    for (value, other) in values.iter_mut().zip(others) {
        value.add_scaled(other, factor);
    }
}

impl<V: Vector, const N: usize> Vector for [V; N] {
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        add_each(self, other, factor);
    }
}

impl<V: Vector> Vector for Vec<V> {
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        add_each(self, other, factor);
    }
}

impl<P: Coordinates, const N: usize> Coordinates for [P; N] {
    type Velocity = [P::Velocity; N];

    fn rate(&self, velocity: &Self::Velocity) -> Self {
        std::array::from_fn(|index| self[index].rate(&velocity[index]))
    }

    fn renormalize(&mut self) {
        self.iter_mut().for_each(P::renormalize);
    }
}

impl<P: Coordinates> Coordinates for Vec<P> {
    type Velocity = Vec<P::Velocity>;

    fn rate(&self, velocity: &Self::Velocity) -> Self {
        self.iter().zip(velocity).map(|(position, velocity)| position.rate(velocity)).collect()
    }

    fn renormalize(&mut self) {
        self.iter_mut().for_each(P::renormalize);
    }
}

impl Vector for DQuat {
    #[inline(always)]
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        *self += *other * factor;
    }
}

/// An orientation, whose velocity is a spin about the world's axes.
impl Coordinates for DQuat {
    type Velocity = DVec3;

    #[inline(always)]
    fn rate(&self, spin: &DVec3) -> Self {
        let half_spin = DQuat::from_vec4((*spin * 0.5).extend(0.0));
        half_spin * *self
    }

    #[inline(always)]
    fn drift(&mut self, spin: &DVec3, duration: f64) {
        *self = rotate(*self, *spin, duration);
    }

    #[inline(always)]
    fn renormalize(&mut self) {
        *self = self.normalize();
    }
}

impl<A: Vector, B: Vector> Vector for (A, B) {
    #[inline(always)]
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        self.0.add_scaled(&other.0, factor);
        self.1.add_scaled(&other.1, factor);
    }
}

/// Two parts that move together. `(DVec3, DQuat)` is a rigid body.
impl<A: Coordinates, B: Coordinates> Coordinates for (A, B) {
    type Velocity = (A::Velocity, B::Velocity);

    #[inline(always)]
    fn rate(&self, velocity: &Self::Velocity) -> Self {
        (self.0.rate(&velocity.0), self.1.rate(&velocity.1))
    }

    #[inline(always)]
    fn drift(&mut self, velocity: &Self::Velocity, duration: f64) {
        self.0.drift(&velocity.0, duration);
        self.1.drift(&velocity.1, duration);
    }

    #[inline(always)]
    fn renormalize(&mut self) {
        self.0.renormalize();
        self.1.renormalize();
    }
}
