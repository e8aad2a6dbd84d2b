//! The explicit solver: the elements' forces, through the stages of an integrator.

use glam::DVec3;
use phys_core::{
    Integrator,
    integrate::{Scratch, State},
};
use phys_lanes::{Double, dispatch};
use rayon::prelude::*;

use super::member::{Member, Work};
use crate::{
    Deformable, Environment, SoftError,
    collider::Mover,
    fabric::{
        Visitor,
        columns::{Columns, EVEN, ODD, Window},
        laws::Law,
    },
};

/// The radians that the bound on the fastest mode turns through in a substep: at most, and by default.
const STABLE_ANGLE: f64 = 2.0;
const DEFAULT_ANGLE: f64 = 1.2;

/// The default for integrators in which every undamped mode grows.
const WARY_ANGLE: f64 = 0.15;

pub(super) fn substeps(
    index: usize,
    body: &Deformable,
    environment: &Environment,
    dt: f64,
) -> Result<u32, SoftError> {
    let decay = 0.5 * (body.handling.damping_time * body.pattern.fastest + environment.drag);
    let rate = decay + (decay * decay + body.pattern.fastest).sqrt();
    let is_steady = [Integrator::Verlet, Integrator::SymplecticEuler, Integrator::Rk4]
        .contains(&environment.integrator);
    let longest = if is_steady { DEFAULT_ANGLE } else { WARY_ANGLE } / rate;
    let count = environment.substeps(index, dt, longest)?;
    if rate * dt > STABLE_ANGLE * f64::from(count) {
        Err(SoftError::too_stiff(index, count, longest))
    } else {
        Ok(count)
    }
}

#[derive(Default)]
pub(super) struct Explicit {
    states: Vec<(State<DVec3>, Scratch<DVec3>)>,
    velocities: Columns,
    forces: Columns,
    /// Contact sees a point's mean velocity over a substep, and so stops only half of what a steady
    /// force adds. The point meets it with the other half in the next substep.
    pub(super) owed: Vec<DVec3>,
}

impl Explicit {
    pub(super) fn load(
        &mut self,
        positions: &[DVec3],
        velocity: impl Fn(usize) -> DVec3,
        owed: &[DVec3],
    ) {
        owed.clone_into(&mut self.owed);
        self.owed.resize(positions.len(), DVec3::ZERO);
        self.velocities.fill(positions.len(), &velocity);
        self.forces.fill(positions.len(), |_| DVec3::ZERO);
        self.states.clear();
        self.states.extend(positions.iter().enumerate().map(|(slot, &position)| {
            let state = State { position, velocity: velocity(slot) };
            (state, Scratch::new(&state))
        }));
    }

    /// A point that contact has moved takes the velocity of that move.
    pub(super) fn follow(&mut self, positions: &Columns, starts: &Columns, h: f64) {
        for (slot, (state, _)) in self.states.iter_mut().enumerate() {
            if positions.get(slot) != state.position {
                *state = State {
                    position: positions.get(slot),
                    velocity: (positions.get(slot) - starts.get(slot)) / h,
                };
                self.velocities.set(slot, state.velocity);
            } else {
                self.owed[slot] = DVec3::ZERO;
            }
        }
    }

    pub(super) fn velocity(&self, slot: usize) -> DVec3 {
        self.states[slot].0.velocity
    }
}

impl Member<'_> {
    /// With the `centre` of a carrier that gives way, it also finds the pins' tug.
    pub(super) fn integrate(&mut self, movers: &[Mover], centre: Option<DVec3>) {
        let (Work { positions, starts, explicit, air, pins, regions }, h) =
            (&mut *self.work, self.h);
        let (Explicit { states, velocities, forces, owed }, body, environment) =
            (explicit, &*self.body, self.environment);
        let (fabric, inverse_masses) = (&body.pattern.fabric, &body.inverse_masses[..]);
        (0..3).for_each(|axis| starts.0[axis].copy_from_slice(&positions.0[axis]));
        for (&slot, &pin) in self.tethers.pins.iter().zip(&*pins) {
            let state = &mut states[slot as usize].0;
            state.velocity = (pin - state.position) / h;
            velocities.set(slot as usize, state.velocity);
        }

        for &stage in environment.integrator.stages() {
            forces.0.iter_mut().for_each(|column| column.fill(0.0));
            for parity in [EVEN, ODD] {
                fabric.windows(parity, [positions, forces], inverse_masses).for_each(|mut window| {
                    let (elements, start, damping_time) = (window.elements, window.start, body.handling.damping_time);
                    let velocities = Columns(velocities.0.each_ref().map(|column| &column[start..]));
                    dispatch!(phys_lanes::level(), simd => {
                        let rigid_compliance = body.rigid_compliance();
                        elements.visit(simd, start, &mut Pull { window: window.evened(), velocities, damping_time, rigid_compliance });
                    });
                });
            }
            for (slot, centre) in
                self.tethers.pins.iter().filter_map(|&slot| Some((slot as usize, centre?)))
            {
                let impulse = forces.get(slot) * (h / environment.integrator.stages().len() as f64);
                self.tug = [
                    self.tug[0] + impulse,
                    self.tug[1] + (positions.get(slot) - centre).cross(impulse),
                ];
            }
            let windows = fabric.windows(EVEN, [positions, velocities], inverse_masses);
            windows.zip(states.par_chunks_mut(2 * fabric.tile_size)).for_each(
                |(mut window, states)| {
                    for (place, (state, scratch)) in states.iter_mut().enumerate() {
                        let (slot, inverse_mass) =
                            (window.start + place, window.inverse_masses[place]);
                        let field = air.field(environment)
                            + air.pressure(slot, state.velocity, inverse_mass, environment, h);
                        let acceleration = forces.get(slot) * inverse_mass + field
                            - state.velocity * environment.drag;
                        stage.apply(
                            state,
                            scratch,
                            &if inverse_mass > 0.0 { acceleration } else { DVec3::ZERO },
                            h,
                        );
                        window.positions.set(place, state.position);
                        window.others.set(place, state.velocity);
                    }
                },
            );
        }
        for (slot, ((state, _), owed)) in states.iter_mut().zip(owed).enumerate() {
            if *owed != DVec3::ZERO && inverse_masses[slot] > 0.0 {
                (state.position, state.velocity) =
                    (state.position + *owed * h, state.velocity + *owed);
                positions.set(slot, state.position);
                velocities.set(slot, state.velocity);
            }
            *owed = state.velocity - (state.position - starts.get(slot)) * (1.0 / h);
        }
        let plan = regions.plan;
        fabric.windows(EVEN, [positions, starts], inverse_masses).zip(&mut regions.list).for_each(
            |(window, region)| {
                let moves = (0..window.inverse_masses.len()).map(|place| {
                    window.positions.get(place).distance_squared(window.others.get(place))
                });
                region.look_out(
                    &window,
                    moves.fold(0.0, f64::max).sqrt(),
                    plan,
                    movers,
                    &self.terms,
                );
            },
        );
    }
}

/// Adds each element's forces to the window's other columns.
struct Pull<'a> {
    window: Window<'a>,
    velocities: Columns<&'a [f64]>,
    damping_time: f64,
    rigid_compliance: f64,
}

impl Visitor for Pull<'_> {
    #[inline(always)]
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R) {
        let strain = law.strain(&self.window.positions.read_each(slots, lanes));
        let mut value = strain.value;
        if self.damping_time > 0.0 {
            for (gradient, slot) in strain.gradient.iter().zip(slots) {
                value = value
                    + gradient.dot(self.velocities.read(slot, lanes))
                        * lanes.filled(self.damping_time);
            }
        }
        let compliance =
            if law.compliance() > 0.0 { law.compliance() } else { self.rigid_compliance };
        let tension = value * lanes.filled(1.0 / compliance);
        for (&gradient, slot) in strain.gradient.iter().zip(slots) {
            self.window
                .others
                .write(slot, self.window.others.read(slot, lanes) - gradient * tension);
        }
    }
}
