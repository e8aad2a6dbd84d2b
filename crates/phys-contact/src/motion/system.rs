//! Bodies that go through the integrator's stages together, a column for each quantity.

use glam::{DQuat, DVec3, Vec3};
use phys_core::{
    Rotor,
    integrate::{Scratch, Stage, State},
};
use phys_lanes::LANES;
use rayon::prelude::*;

use crate::{
    bodies::{Block, Kind, put},
    body::Body,
    forces::{Field, Forces, States, Wrench},
    solid::Inertia,
    timing::Substep,
};

/// The fewest bodies that are worth a task. A block's own are never split.
const CHUNK: usize = 1024;

/// A body in the store, and the acceleration that contact last gave it.
pub(super) struct Member<'a> {
    pub(super) block: &'a Block,
    pub(super) place: usize,
    pub(super) support: Vec3,
}

/// A body's rotation. Its velocity is the angular momentum of a unit mass, or for a sphere the spin.
#[derive(Clone)]
struct Top {
    state: State<Rotor>,
    scratch: Scratch<Rotor>,
    /// What a unit torque adds to that in a second.
    mobility: f64,
    axes: DQuat,
}

impl Top {
    #[inline]
    fn new(Member { block, place, .. }: Member) -> Self {
        let (body, solid) = (block.body(place, DVec3::ZERO), block.solid(place));
        let mut top = Rotor::steady(solid.rotor().orientation);
        let mut mobility = solid.inertia.inverse_moments.x / body.mass;
        if body.is_solid && body.is_dynamic() {
            (top, mobility) = (solid.rotor(), body.inverse_mass());
        }
        let state = State { position: top, velocity: top.momentum(body.spin) };
        Self { scratch: Scratch::new(&state), state, mobility, axes: solid.inertia.axes }
    }
}

#[derive(Debug, Default)]
struct Columns {
    handles: Vec<u32>,
    ids: Vec<u32>,
    masses: Vec<f64>,
    positions: Vec<DVec3>,
    velocities: Vec<DVec3>,
    orientations: Vec<DQuat>,
    spins: Vec<DVec3>,
}

impl Columns {
    fn states(&self, time: f64, are_coupled: bool) -> States<'_> {
        let Self { handles, ids, masses, positions, velocities, orientations, spins } = self;
        States {
            time,
            are_coupled,
            handles,
            ids,
            masses,
            positions,
            velocities,
            orientations,
            spins,
        }
    }
}

#[derive(Default)]
pub(super) struct System {
    columns: Columns,
    inverse_masses: Vec<f64>,
    /// What stays the same through the stages: each body's own wrench, and its support.
    steady: Vec<Wrench>,
    /// Apart from gravity and drag.
    forces: Vec<DVec3>,
    torques: Vec<DVec3>,
    scratch: Vec<Scratch<DVec3>>,
    /// Empty unless some body's orientation is followed.
    tops: Vec<Top>,
}

impl System {
    /// Takes up `count` bodies. Tells whether each is where the one in its row was.
    pub(super) fn load<'a>(
        &mut self,
        count: usize,
        member: impl Fn(usize) -> Member<'a> + Sync,
    ) -> bool {
        fn column<T: Clone + Default>(column: &mut Vec<T>, count: usize) -> &mut [T] {
            column.resize(count, T::default());
            column
        }
        let own = &mut self.columns;
        let rows = (
            (
                column(&mut own.handles, count),
                column(&mut own.ids, count),
                column(&mut own.masses, count),
            ),
            (column(&mut own.positions, count), column(&mut own.velocities, count)),
            (column(&mut own.orientations, count), column(&mut own.spins, count)),
            (column(&mut self.inverse_masses, count), column(&mut self.steady, count)),
        );
        let each = rows.into_par_iter().enumerate().with_min_len(CHUNK).map(|(index, row)| {
            let (
                (handle, id, mass),
                (position, velocity),
                (orientation, spin),
                (inverse_mass, steady),
            ) = row;
            let Member { block, place, support } = member(index);
            let body = block.body(place, DVec3::ZERO);
            let is_unmoved = *position == body.position;
            (*handle, *id) = (block.tags[place].handle, block.tags[place].id);
            (*mass, *inverse_mass) = (body.mass, body.inverse_mass());
            (*position, *velocity, *spin) = (body.position, body.velocity, body.spin);
            *orientation = block.rotation(place).map_or(DQuat::IDENTITY, |own| own.orientation);
            *steady = block.wrench(place);
            if body.is_dynamic() {
                steady.force += support.as_dvec3() * body.mass;
            }
            [is_unmoved, block.kinds[place].is(Kind::ORIENTED)]
        });
        let [is_unmoved, turns] = each.reduce(|| [true, false], |a, b| [a[0] & b[0], a[1] | b[1]]);
        column(&mut self.forces, count);
        column(&mut self.torques, count);
        let tops = (0..if turns { count } else { 0 }).into_par_iter().with_min_len(CHUNK);
        tops.map(|index| Top::new(member(index))).collect_into_vec(&mut self.tops);
        is_unmoved
    }

    pub(super) fn states(&self) -> States<'_> {
        self.columns.states(0.0, true)
    }

    /// Whether any body's orientation is followed.
    pub(super) fn turns(&self) -> bool {
        !self.tops.is_empty()
    }

    pub(super) fn substep(
        &mut self,
        field: &Field,
        forces: &dyn Forces,
        are_coupled: bool,
        substep: Substep,
    ) {
        for &stage in field.integrator.stages() {
            self.start_forces();
            let states =
                self.columns.states(substep.start + stage.time() * substep.duration, are_coupled);
            forces.accumulate(&states, &mut self.forces, &mut self.torques);
            self.translate(stage, field, substep.duration);
            self.rotate(stage, substep.duration);
        }
    }

    /// Verlet's method for conservative forces and no rotation. A substep closes at the positions
    /// that open the next, so one sum serves both. `has_forces` tells that the last step left the first.
    pub(super) fn leapfrog(
        &mut self,
        field: &Field,
        forces: &dyn Forces,
        has_forces: bool,
        h: f64,
        substeps: u32,
    ) {
        if !has_forces {
            self.start_forces();
            forces.accumulate(&self.columns.states(0.0, true), &mut self.forces, &mut self.torques);
        }
        for substep in 1..=substeps {
            self.kick_and_drift(substep > 1, true, h, field.gravity);
            let states = self.columns.states(f64::from(substep) * h, true);
            forces.accumulate(&states, &mut self.forces, &mut self.torques);
        }
        self.kick_and_drift(true, false, h, field.gravity);
    }

    /// The half kick that `closes` a substep, and the one that `opens` the next with its drift.
    fn kick_and_drift(&mut self, closes: bool, opens: bool, h: f64, gravity: DVec3) {
        let chunks = (
            self.columns.positions.par_chunks_mut(CHUNK),
            self.columns.velocities.par_chunks_mut(CHUNK),
            self.forces.par_chunks_mut(CHUNK),
            self.inverse_masses.par_chunks(CHUNK),
        );
        chunks.into_par_iter().for_each(|(positions, velocities, forces, inverse_masses)| {
            let rows = positions.iter_mut().zip(velocities).zip(forces).zip(inverse_masses);
            for (((position, stored), force), &inverse_mass) in rows {
                let acceleration =
                    if inverse_mass > 0.0 { *force * inverse_mass + gravity } else { DVec3::ZERO };
                let kick = acceleration * (0.5 * h);
                let mut velocity = *stored;
                if closes {
                    velocity += kick;
                }
                if opens {
                    velocity += kick;
                    *position += velocity * h;
                    *force = DVec3::ZERO;
                }
                *stored = velocity;
            }
        });
    }

    fn start_forces(&mut self) {
        let rows = (&mut self.forces, &mut self.torques, &self.steady).into_par_iter();
        rows.with_min_len(4 * CHUNK).for_each(|(force, torque, steady)| {
            *force = steady.force;
            *torque = steady.torque;
        });
    }

    fn translate(&mut self, stage: Stage, field: &Field, h: f64) {
        let Columns { positions, velocities, .. } = &mut self.columns;
        self.scratch.resize(positions.len(), Scratch::new(&State::default()));
        let rows = (positions, velocities, &mut self.scratch, &self.forces, &self.inverse_masses);
        rows.into_par_iter().with_min_len(CHUNK).for_each(
            |(position, velocity, scratch, &force, &inverse_mass)| {
                let mut state = State { position: *position, velocity: *velocity };
                let pull = force * inverse_mass + field.acceleration(state.velocity);
                stage.apply(
                    &mut state,
                    scratch,
                    &if inverse_mass > 0.0 { pull } else { DVec3::ZERO },
                    h,
                );
                (*position, *velocity) = (state.position, state.velocity);
            },
        );
    }

    fn rotate(&mut self, stage: Stage, h: f64) {
        let Columns { orientations, spins, .. } = &mut self.columns;
        let rows = (&mut self.tops, orientations, spins, &self.torques).into_par_iter();
        rows.with_min_len(CHUNK).for_each(|(top, orientation, spin, &torque)| {
            let acceleration = if top.mobility > 0.0 { torque * top.mobility } else { DVec3::ZERO };
            stage.apply(&mut top.state, &mut top.scratch, &acceleration, h);
            *orientation =
                Inertia { axes: top.axes, ..Inertia::default() }.orientation(&top.state.position);
            *spin = top.state.position.spin(top.state.velocity);
        });
    }

    /// Hands the body of row `index` back to its block after `h`, without what its `support` gave.
    #[inline]
    pub(super) fn unload(
        &self,
        index: usize,
        block: &mut Block,
        place: usize,
        support: Vec3,
        h: f64,
    ) {
        let (before, support) = (block.body(place, DVec3::ZERO), support.as_dvec3());
        let after = Body {
            position: self.columns.positions[index] - support * (0.5 * h * h),
            velocity: self.columns.velocities[index] - support * h,
            spin: self.columns.spins[index],
            ..before
        };
        block.set_motion(place, &after);
        if let Some(column) = &mut block.accelerations {
            put(&mut column[place / LANES], place, (after.velocity - before.velocity) * (1.0 / h));
        }
        if block.kinds[place].is(Kind::ORIENTED) {
            let mut free_spin = before.spin;
            if before.is_solid && before.is_dynamic() {
                free_spin = self.tops[index]
                    .state
                    .position
                    .spin(block.solid(place).rotor().momentum(before.spin));
            }
            let rotation = &mut crate::bodies::column(&mut block.rotations)[place];
            rotation.orientation = self.columns.orientations[index];
            rotation.lead = ((after.spin - free_spin) * (-0.5 * h)).as_vec3();
        }
    }
}
