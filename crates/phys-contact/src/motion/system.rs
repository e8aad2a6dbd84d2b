//! Coupled bodies, which go through the integrator's stages together, a column for each quantity.

use glam::{DQuat, DVec3, Vec3};
use phys_core::integrate::{Scratch, Stage, State};
use phys_tasks::prelude::*;

use super::pushed::{Top, unload};
use crate::{
    bodies::{Block, Bodies, Kind},
    forces::{BodyStage, Field, Forces, States},
    timing::Substep,
};

/// The fewest bodies that are worth a task.
const CHUNK: usize = 1024;

#[derive(Debug, Default)]
struct Columns {
    masses: Vec<f64>,
    positions: Vec<DVec3>,
    velocities: Vec<DVec3>,
    orientations: Vec<DQuat>,
    spins: Vec<DVec3>,
}

impl Columns {
    fn states(&self, time: f64) -> States<'_> {
        let Self { masses, positions, velocities, orientations, spins } = self;
        States { time, masses, positions, velocities, orientations, spins }
    }
}

#[derive(Default)]
pub(super) struct System {
    slots: Vec<u32>,
    columns: Columns,
    inverse_masses: Vec<f64>,
    /// The acceleration that contact last gave each.
    supports: Vec<Vec3>,
    /// Apart from gravity and drag.
    forces: Vec<DVec3>,
    torques: Vec<DVec3>,
    scratch: Vec<Scratch<DVec3>>,
    /// Empty unless some body is pushed, or has its orientation followed.
    tops: Vec<Top>,
}

fn column<T: Clone + Default>(column: &mut Vec<T>, count: usize) -> &mut [T] {
    column.resize(count, T::default());
    column
}

impl System {
    /// Takes up the bodies of `handles`, with the support of each slot. Tells whether each is where
    /// the one in its row was.
    pub(super) fn load(
        &mut self,
        store: &Bodies,
        handles: &[u32],
        support_of: impl Fn(u32) -> Vec3 + Sync,
    ) -> bool {
        let (own, count) = (&mut self.columns, handles.len());
        let (slots, supports) = (column(&mut self.slots, count), column(&mut self.supports, count));
        let masses = (column(&mut own.masses, count), column(&mut self.inverse_masses, count));
        let motions = (column(&mut own.positions, count), column(&mut own.velocities, count));
        let rows = (handles, slots, supports, masses, motions).into_par_iter().with_min_len(CHUNK);
        let each =
            rows.map(|(&handle, slot, support, (mass, inverse_mass), (position, velocity))| {
                *slot = store.slot(handle).unwrap_or_default();
                let body = store.body(*slot);
                let has_moved = *position != body.position;
                (*mass, *inverse_mass, *support) =
                    (body.mass, body.inverse_mass(), support_of(*slot));
                (*position, *velocity) = (body.position, body.velocity);
                [has_moved, store.kind(*slot).is(Kind::ORIENTED.with(Kind::PUSHED, true))]
            });
        let [has_moved, turns] = each.reduce(|| [false; 2], |a, b| [a[0] | b[0], a[1] | b[1]]);
        column(&mut self.forces, count);
        column(&mut self.torques, count);

        let turning = self.slots[..if turns { count } else { 0 }].par_iter().with_min_len(CHUNK);
        let top = |&slot: &u32| Top::new(store.locate(slot).0, store.locate(slot).1);
        turning.map(top).collect_into_vec(&mut self.tops);
        let rows =
            (&self.tops, column(&mut own.orientations, count), column(&mut own.spins, count));
        rows.into_par_iter().with_min_len(CHUNK).for_each(|(top, orientation, spin)| {
            (*orientation, *spin) = (top.orientation(), top.spin());
        });
        !has_moved
    }

    pub(super) fn states(&self) -> States<'_> {
        self.columns.states(0.0)
    }

    /// Whether any body is pushed, or has its orientation followed.
    pub(super) fn turns(&self) -> bool {
        !self.tops.is_empty()
    }

    /// The force on each at the start of the step, apart from gravity and drag.
    pub(super) fn first_forces(&mut self, store: &Bodies, forces: &dyn Forces) -> &[DVec3] {
        self.push(store, forces, 0.0);
        forces.accumulate(&self.columns.states(0.0), &mut self.forces, &mut self.torques);
        &self.forces
    }

    pub(super) fn substep(
        &mut self,
        store: &Bodies,
        field: &Field,
        forces: &dyn Forces,
        substep: Substep,
    ) {
        for &stage in field.integrator.stages() {
            let time = substep.start + stage.time() * substep.duration;
            self.push(store, forces, time);
            forces.accumulate(&self.columns.states(time), &mut self.forces, &mut self.torques);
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
            self.forces.par_chunks_mut(CHUNK).for_each(|forces| forces.fill(DVec3::ZERO));
            forces.accumulate(&self.columns.states(0.0), &mut self.forces, &mut self.torques);
        }
        for substep in 1..=substeps {
            self.kick_and_drift(substep > 1, true, h, field.gravity);
            let states = self.columns.states(f64::from(substep) * h);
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

    /// Starts each body's sum with the forces that are its own.
    fn push(&mut self, store: &Bodies, forces: &dyn Forces, time: f64) {
        let (own, turns) = (&self.columns, self.turns());
        let rows = (&self.slots, &mut self.forces, &mut self.torques).into_par_iter().enumerate();
        rows.with_min_len(CHUNK).for_each(|(row, (&slot, force, torque))| {
            (*force, *torque) = Default::default();
            let (block, place) = store.locate(slot);
            if turns && block.kinds[place].is(Kind::PUSHED) {
                let mut wrench = forces.on(&BodyStage {
                    handle: block.tags[place].handle,
                    id: block.tags[place].id,
                    time,
                    position: own.positions[row],
                    orientation: own.orientations[row],
                    velocity: own.velocities[row],
                    spin: own.spins[row],
                    mass: own.masses[row],
                });
                wrench += block.wrench(place);
                (*force, *torque) = (wrench.force, wrench.torque);
            }
        });
    }

    fn translate(&mut self, stage: Stage, field: &Field, h: f64) {
        let Columns { positions, velocities, .. } = &mut self.columns;
        self.scratch.resize(positions.len(), Scratch::new(&State::default()));
        let loads = (&self.forces, &self.inverse_masses, &self.supports);
        (positions, velocities, &mut self.scratch, loads)
            .into_par_iter()
            .with_min_len(CHUNK)
            .for_each(|(position, velocity, scratch, (&force, &inverse_mass, support))| {
                let mut state = State { position: *position, velocity: *velocity };
                let pull = field.acceleration(state.velocity) + support.as_dvec3();
                let acceleration =
                    if inverse_mass > 0.0 { force * inverse_mass + pull } else { DVec3::ZERO };
                stage.apply(&mut state, scratch, &acceleration, h);
                (*position, *velocity) = (state.position, state.velocity);
            });
    }

    fn rotate(&mut self, stage: Stage, h: f64) {
        let Columns { orientations, spins, .. } = &mut self.columns;
        let rows = (&mut self.tops, orientations, spins, &self.torques).into_par_iter();
        rows.with_min_len(CHUNK).for_each(|(top, orientation, spin, &torque)| {
            top.apply(stage, torque, h);
            (*orientation, *spin) = (top.orientation(), top.spin());
        });
    }

    /// Hands the body of `row` back to its block after `h`.
    #[inline]
    pub(super) fn unload(&self, row: usize, block: &mut Block, place: usize, h: f64) {
        let end =
            State { position: self.columns.positions[row], velocity: self.columns.velocities[row] };
        unload((block, place), end, self.tops.get(row), self.supports[row], h);
    }
}
