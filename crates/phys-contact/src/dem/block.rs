//! The motion of eight particles, one in each lane.

use glam::{DVec3, Vec3};
use phys_lanes::{Double, LANES, Simd, Vector, f32x8, f64x8, narrow, prelude::*};

use super::{cell::Cell, lanes::WideRecord, particle::Particle};
use crate::timing::Substep;

type Doubles = [[f64; LANES]; 3];
type Singles = [[f32; LANES]; 3];

#[derive(Clone, Debug, Default)]
#[repr(align(32))]
pub(super) struct Block {
    position: Doubles,
    velocity: Doubles,
    spin: Doubles,
    inverse_mass: [f64; LANES],
    inverse_inertia: [f64; LANES],
    lag: Singles,
    /// Where each particle was when its neighbours were found, and the square of how far it may go.
    anchor: Doubles,
    skin_squared: [f32; LANES],
    /// How many rows of neighbours it has.
    pub(super) rows: u32,
    /// A bit for each lane whose sphere does not give way.
    pub(super) kinematic: u8,
}

/// The force and torque of contact on eight particles.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Loads {
    pub(super) force: Doubles,
    pub(super) torque: Singles,
}

fn lane_of<T: Copy>(rows: &[[T; LANES]; 3], lane: usize) -> [T; 3] {
    rows.each_ref().map(|row| row[lane])
}

fn set_lane<T: Copy>(rows: &mut [[T; LANES]; 3], lane: usize, vector: impl Into<[T; 3]>) {
    [rows[0][lane], rows[1][lane], rows[2][lane]] = vector.into();
}

impl Loads {
    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> (DVec3, Vec3) {
        (lane_of(&self.force, lane).into(), lane_of(&self.torque, lane).into())
    }

    #[inline(always)]
    pub(super) fn add(&mut self, lane: usize, force: Vec3, torque: Vec3) {
        let before = self.get(lane);
        set_lane(&mut self.force, lane, before.0 + force.as_dvec3());
        set_lane(&mut self.torque, lane, before.1 + torque);
    }
}

impl Block {
    #[inline]
    pub(super) fn set(&mut self, lane: usize, particle: &Particle) {
        set_lane(&mut self.position, lane, particle.position);
        set_lane(&mut self.velocity, lane, particle.velocity);
        set_lane(&mut self.spin, lane, particle.spin);
        set_lane(&mut self.lag, lane, particle.lag);
        self.inverse_mass[lane] = particle.inverse_mass;
        self.inverse_inertia[lane] = particle.inverse_inertia();
    }

    #[inline]
    pub(super) fn copy_motion(&self, lane: usize, particle: &mut Particle) {
        [particle.position, particle.velocity, particle.spin] =
            [&self.position, &self.velocity, &self.spin].map(|rows| lane_of(rows, lane).into());
        particle.lag = lane_of(&self.lag, lane).into();
    }

    #[inline]
    pub(super) fn set_skin(&mut self, lane: usize, anchor: DVec3, skin: f64) {
        set_lane(&mut self.anchor, lane, anchor);
        self.skin_squared[lane] = (skin * skin) as f32;
    }

    /// Whether a particle at `centre` may have neighbours that were not found.
    #[inline]
    pub(super) fn is_stale(&self, lane: usize, centre: DVec3, cell: &Cell) -> bool {
        let shift = cell.nearest(Vector::from(centre) - Vector(lane_of(&self.anchor, lane)));
        let is_near = shift.dot(shift) as f32 <= self.skin_squared[lane];
        !is_near
    }

    /// Takes a substep under `gravity` and contact, by position Verlet: the loads are those midway.
    /// Leaves the `records` for the next one, and tells whether the neighbour list is stale.
    #[inline(always)]
    pub(super) fn integrate<S: Simd>(
        &mut self,
        (force, torque): (Vector<f64x8<S>>, Vector<f32x8<S>>),
        gravity: DVec3,
        Substep { start, duration }: Substep,
        cell: &Cell,
        records: &mut WideRecord<S>,
    ) -> bool {
        let (simd, zero) = (records.radius.simd, records.radius.filled(0.0));
        let (inverse_mass, h, half) =
            (self.inverse_mass.simd_into(simd), zero.filled(duration), zero.filled(0.5 * duration));
        let falling =
            Vector::if_below(zero, inverse_mass, Vector::spread(gravity, zero), Vector([zero; 3]));

        let before = Vector::load_doubles(simd, &self.velocity);
        let velocity = before + (force * inverse_mass + falling) * h;
        let position =
            cell.wrap(Vector::load_doubles(simd, &self.position) + (before + velocity) * half);
        let spin_gain = torque.widen() * (f64x8::simd_from(simd, self.inverse_inertia) * h);
        let spin = Vector::load_doubles(simd, &self.spin) + spin_gain;
        let late = f32x8::splat(simd, (start + 0.5 * duration) as f32);
        self.lag = (Vector::load(simd, &self.lag) + spin_gain.narrow() * late).rows();
        (self.position, self.velocity, self.spin) =
            (position.doubles(), velocity.doubles(), spin.doubles());

        (records.centre, records.velocity, records.spin) =
            (cell.wrap(position + velocity * half), velocity.narrow(), spin.narrow());
        let shift = cell.nearest(records.centre - Vector::load_doubles(simd, &self.anchor));
        !narrow(shift.dot(shift)).simd_le(f32x8::simd_from(simd, self.skin_squared)).all_true()
    }
}
