//! Eight bodies in flight under gravity and drag.

use glam::DVec3;
use phys_core::{
    Integrator,
    integrate::{self, Coordinates, State},
};
use phys_lanes::{Simd, Vector, f64x8, mask64x8, prelude::*};

use crate::{
    bodies::{
        Octet,
        Quantity::{self, Position, Velocity},
        Rows,
    },
    forces::Field,
};

type Wide<S> = Vector<f64x8<S>>;

/// `value` in the lanes of dynamic bodies, and zero in the others.
#[inline(always)]
fn if_dynamic<S: Simd>(simd: S, octet: &Octet, value: Wide<S>) -> Wide<S> {
    let mass = f64x8::simd_from(simd, octet.mass);
    Vector::if_below(mass, f64x8::splat(simd, f64::INFINITY), value, spread(simd, DVec3::ZERO))
}

#[inline(always)]
fn spread<S: Simd>(simd: S, vector: DVec3) -> Wide<S> {
    Vector::spread(vector, f64x8::splat(simd, 0.0))
}

/// Stores `value` in the lanes that have no bit in `skipped`.
#[inline(always)]
fn store<S: Simd>(octet: &mut Octet, quantity: Quantity, value: Wide<S>, skipped: u8) {
    match skipped {
        0 => octet.store(quantity, value),
        _ => octet.replace(
            quantity,
            mask64x8::from_bitmask(value.0[0].simd, (!skipped).into()),
            value,
        ),
    }
}

/// What a block's `column` has for an octet, or else gravity.
#[inline(always)]
pub(crate) fn load_accelerations<S: Simd>(
    simd: S,
    octet: &Octet,
    column: Option<&Rows>,
    gravity: DVec3,
) -> Wide<S> {
    match column {
        Some(rows) => Vector::load_doubles(simd, rows),
        None => if_dynamic(simd, octet, spread(simd, gravity)),
    }
}

/// A substep of `h` with no drag. The integrators then differ only in how much of the kick comes
/// before the drift.
#[inline(always)]
pub(crate) fn fall<S: Simd>(simd: S, octet: &mut Octet, field: &Field, h: f64, skipped: u8) {
    let before = match field.integrator {
        Integrator::Euler => 0.0,
        Integrator::SymplecticEuler => 1.0,
        _ => 0.5,
    };
    let gravity = if_dynamic(simd, octet, spread(simd, field.gravity));
    let velocity = octet.load(simd, Velocity) + gravity * f64x8::splat(simd, before * h);
    let position = octet.load(simd, Position) + velocity * f64x8::splat(simd, h);
    store(octet, Position, position, skipped);
    store(octet, Velocity, velocity + gravity * f64x8::splat(simd, (1.0 - before) * h), skipped);
}

/// The same with drag. `support` is as in [`Supports`](super::block::Supports).
#[inline(always)]
pub(super) fn fall_with_drag<S: Simd>(
    octet: &mut Octet,
    accelerations: &mut Rows,
    support: Wide<S>,
    field: &Field,
    h: f64,
    skipped: u8,
) {
    let simd = support.0[0].simd;
    let start = octet.load(simd, Velocity);
    let mut state = State { position: Lanes(octet.load(simd, Position)), velocity: Lanes(start) };
    field.integrator.step(
        &mut state,
        0.0,
        h,
        #[inline(always)]
        |_, state| {
            let drag =
                (spread(simd, field.wind) - state.velocity.0) * f64x8::splat(simd, field.drag);
            Lanes(if_dynamic(simd, octet, spread(simd, field.gravity) + drag + support))
        },
    );
    let velocity = state.velocity.0 - support * f64x8::splat(simd, h);
    let position = state.position.0 - support * f64x8::splat(simd, 0.5 * h * h);
    store(octet, Position, position, skipped);
    store(octet, Velocity, velocity, skipped);
    let skipped = mask64x8::from_bitmask(simd, skipped.into());
    for (row, mean) in
        accelerations.iter_mut().zip(((velocity - start) * f64x8::splat(simd, 1.0 / h)).0)
    {
        *row = skipped.select(f64x8::simd_from(simd, *row), mean).into();
    }
}

/// Eight points, as an integrator takes them.
#[derive(Clone, Copy)]
struct Lanes<S: Simd>(Wide<S>);

impl<S: Simd> integrate::Vector for Lanes<S> {
    #[inline(always)]
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        self.0 = self.0 + other.0 * f64x8::splat(other.0.0[0].simd, factor);
    }
}

impl<S: Simd> Coordinates for Lanes<S> {
    type Velocity = Self;

    #[inline(always)]
    fn rate(&self, velocity: &Self) -> Self {
        *velocity
    }
}
