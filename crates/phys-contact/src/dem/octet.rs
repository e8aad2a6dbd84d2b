//! The motion of eight grains, one in each lane.

use glam::{DVec3, Vec3};
use phys_lanes::{Double, LANES, Simd, Vector, f32x8, f64x8, narrow, prelude::*};

use super::{
    grain::Grain,
    lanes::{Cell, Hand},
};
use crate::Substep;

type Doubles = [[f64; LANES]; 3];
type Singles = [[f32; LANES]; 3];

#[derive(Clone, Debug, Default)]
#[repr(align(32))]
pub(super) struct Octet {
    position: Doubles,
    velocity: Doubles,
    spin: Doubles,
    inverse_mass: [f64; LANES],
    inverse_inertia: [f64; LANES],
    lag: Singles,
    /// Where each grain was when its neighbours were found, and the square of how far it may go.
    anchor: Doubles,
    leeway: [f32; LANES],
    /// How many rows of partners it has.
    pub(super) rows: u32,
    /// A bit for each lane whose sphere does not give way.
    pub(super) anchored: u8,
}

/// The force and torque of contact on eight grains.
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

impl Octet {
    #[inline]
    pub(super) fn set(&mut self, lane: usize, grain: &Grain) {
        set_lane(&mut self.position, lane, grain.position);
        set_lane(&mut self.velocity, lane, grain.velocity);
        set_lane(&mut self.spin, lane, grain.spin);
        set_lane(&mut self.lag, lane, grain.lag);
        self.inverse_mass[lane] = grain.inverse_mass;
        self.inverse_inertia[lane] = grain.inverse_inertia();
    }

    #[inline]
    pub(super) fn copy_motion(&self, lane: usize, grain: &mut Grain) {
        [grain.position, grain.velocity, grain.spin] =
            [&self.position, &self.velocity, &self.spin].map(|rows| lane_of(rows, lane).into());
        grain.lag = lane_of(&self.lag, lane).into();
    }

    #[inline]
    pub(super) fn tether(&mut self, lane: usize, anchor: DVec3, leeway: f64) {
        set_lane(&mut self.anchor, lane, anchor);
        self.leeway[lane] = (leeway * leeway) as f32;
    }

    /// Whether a grain at `centre` may have neighbours that were not found.
    #[inline]
    pub(super) fn has_strayed(&self, lane: usize, centre: DVec3, cell: &Cell) -> bool {
        let shift = cell.nearest(Vector::from(centre) - Vector(lane_of(&self.anchor, lane)));
        let is_near = shift.dot(shift) as f32 <= self.leeway[lane];
        !is_near
    }

    /// Takes a substep under `gravity` and contact, by position Verlet: the loads are those midway.
    /// Leaves in `hand` the cards for the next one, and tells whether any grain has strayed.
    #[inline(always)]
    pub(super) fn fly<S: Simd>(
        &mut self,
        (force, torque): (Vector<f64x8<S>>, Vector<f32x8<S>>),
        gravity: DVec3,
        Substep { start, duration }: Substep,
        cell: &Cell,
        hand: &mut Hand<S>,
    ) -> bool {
        let (simd, zero) = (hand.radius.simd, hand.radius.filled(0.0));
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

        (hand.centre, hand.velocity, hand.spin) =
            (cell.wrap(position + velocity * half), velocity.narrow(), spin.narrow());
        let shift = cell.nearest(hand.centre - Vector::load_doubles(simd, &self.anchor));
        !narrow(shift.dot(shift)).simd_le(f32x8::simd_from(simd, self.leeway)).all_true()
    }
}
