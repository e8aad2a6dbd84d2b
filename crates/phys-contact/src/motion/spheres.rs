//! Eight spheres under forces of their own. The loops are plain, and the compiler makes them wide.

use glam::DQuat;
use phys_core::{
    Integrator,
    integrate::{Coordinates, State, Vector},
    rotate_each,
};
use phys_lanes::{LANES, Simd, mask64x8, prelude::*};

use crate::{
    Wrench,
    bodies::{
        Block,
        Quantity::{Position, Spin, Velocity},
        Rows, column, get, put,
    },
    body::SPIN_RESPONSE,
    forces::Stages,
    step::Step,
    timing::Substep,
};

#[derive(Clone, Copy, Default)]
struct Vectors(Rows);

#[derive(Clone, Copy, Default)]
struct Orientations([[f64; LANES]; 4]);

#[inline(always)]
fn add_scaled(values: &mut [f64], others: &[f64], factor: f64) {
    values.iter_mut().zip(others).for_each(|(value, other)| *value += other * factor);
}

impl Vector for Vectors {
    #[inline(always)]
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        add_scaled(self.0.as_flattened_mut(), other.0.as_flattened(), factor);
    }
}

impl Coordinates for Vectors {
    type Velocity = Self;

    #[inline(always)]
    fn rate(&self, velocity: &Self) -> Self {
        *velocity
    }
}

impl Orientations {
    #[inline(always)]
    fn of(each: impl Fn(usize) -> DQuat) -> Self {
        let mut all = Self::default();
        for lane in 0..LANES {
            [all.0[0][lane], all.0[1][lane], all.0[2][lane], all.0[3][lane]] =
                each(lane).to_array();
        }
        all
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> DQuat {
        DQuat::from_xyzw(self.0[0][lane], self.0[1][lane], self.0[2][lane], self.0[3][lane])
    }
}

impl Vector for Orientations {
    #[inline(always)]
    fn add_scaled(&mut self, other: &Self, factor: f64) {
        add_scaled(self.0.as_flattened_mut(), other.0.as_flattened(), factor);
    }
}

impl Coordinates for Orientations {
    type Velocity = Vectors;

    fn rate(&self, spins: &Vectors) -> Self {
        Self::of(|lane| self.get(lane).rate(&get(&spins.0, lane)))
    }

    #[inline(always)]
    fn drift(&mut self, spins: &Vectors, duration: f64) {
        rotate_each(&mut self.0, &spins.0, duration);
    }

    fn renormalize(&mut self) {
        *self = Self::of(|lane| self.get(lane).normalize());
    }
}

/// Moves the dynamic spheres of one octet that have a bit in `lanes` to the end of a substep.
/// `supports` are as in [`Supports`](super::block::Supports).
#[inline(always)]
pub(super) fn push_spheres<S: Simd>(
    simd: S,
    integrator: Integrator,
    (block, number): (&mut Block, usize),
    lanes: u8,
    supports: &Rows,
    step: &Step,
    Substep { start, duration: h }: Substep,
) {
    let (octet, first, field) = (&block.octets[number], number * LANES, &step.field);
    let load = |quantity| Vectors(octet.load(simd, quantity).doubles());
    let rotations = &column(&mut block.rotations).as_chunks::<LANES>().0[number];
    let (velocities, spins) = (load(Velocity), load(Spin));
    let mut state = State {
        position: (load(Position), Orientations::of(|lane| rotations[lane].orientation)),
        velocity: (velocities, spins),
    };
    let (mut inverse_masses, mut mobilities) = ([0.0; LANES], [0.0; LANES]);
    for lane in 0..LANES {
        inverse_masses[lane] = 1.0 / octet.mass[lane];
        mobilities[lane] = SPIN_RESPONSE / (octet.mass[lane] * octet.radius[lane].powi(2));
    }
    let mut wrenches = [Wrench::default(); LANES];
    integrator.step(
        &mut state,
        start,
        h,
        #[inline(always)]
        |time, state| {
            let (State { position, velocity }, tags) = (state, &block.tags.as_chunks().0[number]);
            let motion = [&position.0.0, &velocity.0.0, &velocity.1.0];
            let stages = Stages {
                lanes,
                time,
                tags,
                masses: &octet.mass,
                motion,
                orientations: &position.1.0,
            };
            step.forces.on_each(&stages, &mut wrenches);
            let (mut linear, mut angular) = (Vectors::default(), Vectors::default());
            for (lane, mut wrench) in wrenches.into_iter().enumerate() {
                block.wrenches.iter().for_each(|steady| wrench += steady[first + lane]);
                let pull = field.acceleration(get(&velocity.0.0, lane)) + get(supports, lane);
                put(&mut linear.0, lane, wrench.force * inverse_masses[lane] + pull);
                put(&mut angular.0, lane, wrench.torque * mobilities[lane]);
            }
            (linear, angular)
        },
    );

    let State { position: (mut positions, orientations), velocity: (mut ends, end_spins) } = state;
    positions.add_scaled(&Vectors(*supports), -0.5 * h * h);
    ends.add_scaled(&Vectors(*supports), -h);
    let mask = mask64x8::from_bitmask(simd, lanes.into());
    for (quantity, rows) in [(Position, positions), (Velocity, ends), (Spin, end_spins)] {
        block.octets[number].replace(
            quantity,
            mask,
            phys_lanes::Vector::load_doubles(simd, &rows.0),
        );
    }
    let accelerations = &mut block.accelerations.get_or_insert_default()[number];
    let rotations = &mut column(&mut block.rotations).as_chunks_mut::<LANES>().0[number];
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 != 0) {
        put(accelerations, lane, (get(&ends.0, lane) - get(&velocities.0, lane)) * (1.0 / h));
        rotations[lane].orientation = orientations.get(lane);
        rotations[lane].lead =
            ((get(&end_spins.0, lane) - get(&spins.0, lane)) * (-0.5 * h)).as_vec3();
    }
}
