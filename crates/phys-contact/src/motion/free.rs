//! Moves a store along its free paths: the coupled bodies together, and the others block by block.

use std::{
    fmt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use glam::{DVec3, Vec3};
use phys_core::{Integrator, InvalidValue};
use phys_lanes::LANES;
use phys_tasks::prelude::*;

use super::{
    block::{self, Supports},
    system::System,
};
use crate::{
    bodies::{BLOCK, Block, Bodies, Kind, OCTETS, Quantity::Velocity, put},
    error::SolverError,
    forces::{Coupling, Field, Forces, States},
    step::Step,
    timing::Substep,
};

const NOT_COUPLED: u32 = u32::MAX;

/// Moves bodies that touch nothing, under their forces alone.
#[derive(Default)]
pub struct FreeMotion {
    coupled: System,
    /// The row of each handle in `coupled`, and the revision that they were made for.
    rows: Vec<u32>,
    revision: Option<u64>,
    /// Whether `coupled` still has the forces at its positions.
    has_forces: bool,
    /// The store's edits and the coupling's revision, if `coupled` has been loaded since the last step.
    loaded: Option<(u64, u64)>,
    /// By block.
    has_coupled: Vec<AtomicBool>,
}

impl FreeMotion {
    /// Takes a whole step with no contact and no rods. Read the result with [`Bodies::outcome`].
    pub fn advance(&mut self, bodies: &mut Bodies, step: &Step) -> Result<(), SolverError> {
        let _span = tracing::info_span!("integrate").entered();
        let loaded = self.loaded;
        self.begin(bodies, step)?;
        let Step { dt, substeps, field, forces, .. } = *step;
        let (h, coupling) = (dt / f64::from(substeps), forces.coupling());
        let each =
            || (0..substeps).map(|index| Substep { start: f64::from(index) * h, duration: h });

        if loaded != Some((bodies.edits, coupling.revision)) {
            self.has_forces &= self.coupled.load(bodies, coupling.bodies, |_| Vec3::ZERO);
        }
        let has_forces = std::mem::take(&mut self.has_forces);
        let is_verlet = field.integrator == Integrator::Verlet && field.drag == 0.0;
        if is_verlet && coupling.is_conservative && !self.coupled.turns() {
            self.coupled.leapfrog(&field, forces, has_forces, h, substeps);
            self.has_forces = true;
        } else if !coupling.bodies.is_empty() {
            each().for_each(|substep| self.coupled.substep(bodies, &field, forces, substep));
        }

        let periodic = bodies.periodic;
        let diverged = bodies.blocks.par_iter_mut().enumerate().filter_map(|(number, block)| {
            block.start_step();
            block.accelerations =
                block.accelerations.take().or_else(|| (field.drag != 0.0).then(Box::default));
            let coupled = self.unload_coupled(number, block, dt);
            if coupled.iter().map(|lanes| lanes.count_ones() as usize).sum::<usize>() < block.len {
                each().for_each(|substep| {
                    block::fly(block, coupled, &[Vec3::ZERO; BLOCK], step, substep)
                });
            }
            block.wrap(&periodic);
            block.first_unbounded()
        });
        SolverError::blame(diverged.min())
    }

    /// Makes the last step final, once nothing else can make it fail.
    pub fn commit(&mut self, bodies: &mut Bodies) {
        bodies.sort_by_id();
    }

    /// The bodies of a `coupling` as they stand, in columns.
    pub fn states(
        &mut self,
        bodies: &Bodies,
        coupling: &Coupling,
    ) -> Result<States<'_>, InvalidValue> {
        let handles = coupling.bodies;
        check(bodies, handles)?;
        self.has_forces &= self.coupled.load(bodies, handles, |_| Vec3::ZERO);
        self.loaded = Some((bodies.edits, coupling.revision));
        Ok(self.coupled.states())
    }

    /// The force on each coupled body as it stands, apart from gravity and drag.
    pub(crate) fn coupled_forces(
        &mut self,
        store: &Bodies,
        forces: &dyn Forces,
    ) -> Result<&[DVec3], InvalidValue> {
        let coupling = forces.coupling();
        if coupling.bodies.is_empty() {
            return Ok(&[]);
        }
        self.states(store, &coupling)?;
        self.has_forces = false;
        Ok(self.coupled.first_forces(store, forces))
    }

    /// Readies a step. Each block must then be [started](Self::start_block).
    pub(crate) fn begin(&mut self, store: &mut Bodies, step: &Step) -> Result<(), InvalidValue> {
        self.loaded = None;
        step.check()?;
        let coupling = step.forces.coupling();
        check(store, coupling.bodies)?;
        if self.revision.replace(coupling.revision) != Some(coupling.revision)
            || coupling.bodies.is_empty()
        {
            self.has_forces = false;
            self.rows.clear();
            self.rows.resize(
                coupling.bodies.iter().max().map_or(0, |&last| last as usize + 1),
                NOT_COUPLED,
            );
            (0..).zip(coupling.bodies).for_each(|(row, &handle)| self.rows[handle as usize] = row);
            self.revision = self.revision.filter(|_| !coupling.bodies.is_empty());
        }
        store.gravity = step.field.gravity;
        store.steps_per_second = 1.0 / step.dt;
        self.find_coupled(store, step);
        Ok(())
    }

    /// Notes which blocks have coupled bodies. Call it again after a sort.
    pub(crate) fn find_coupled(&mut self, store: &Bodies, step: &Step) {
        let handles = step.forces.coupling().bodies;
        self.has_coupled.clear();
        self.has_coupled.resize_with(
            if handles.is_empty() { 0 } else { store.blocks.len() },
            AtomicBool::default,
        );
        handles
            .par_iter()
            .with_min_len(16 * BLOCK)
            .filter_map(|&handle| store.slot(handle))
            .for_each(|slot| {
                let flag = &self.has_coupled[slot as usize / BLOCK];
                if !flag.load(Relaxed) {
                    flag.store(true, Relaxed);
                }
            });
    }

    #[inline]
    pub(crate) fn has_coupled(&self, block: usize) -> bool {
        self.has_coupled.get(block).is_some_and(|flag| flag.load(Relaxed))
    }

    /// Whether the bodies of a block only [fall](super::fall).
    #[inline]
    pub(crate) fn only_falls(&self, number: usize, block: &Block, field: &Field) -> bool {
        field.drag == 0.0
            && !block.any.is(Kind::ORIENTED.with(Kind::PUSHED, true))
            && !self.has_coupled(number)
    }

    /// Whether the body in `slot` follows any other path than an exact parabola.
    #[inline]
    pub(crate) fn drives(&self, store: &Bodies, slot: u32, field: &Field) -> bool {
        let is_coupled = || {
            self.rows.get(store.tag(slot).handle as usize).is_some_and(|&row| row != NOT_COUPLED)
        };
        !field.is_parabolic() || store.kind(slot).is(Kind::PUSHED) || is_coupled()
    }

    /// The same for any body of a block.
    pub(crate) fn drives_any(&self, number: usize, block: &Block, field: &Field) -> bool {
        !field.is_parabolic() || block.any.is(Kind::PUSHED) || self.has_coupled(number)
    }

    /// Sets a block's columns for the start of a step.
    pub(crate) fn start_block(&self, number: usize, block: &mut Block, field: &Field) {
        block.start_step();
        if field.drag == 0.0 && !block.any.is(Kind::PUSHED) && !self.has_coupled(number) {
            block.accelerations = None;
            return;
        }
        let accelerations = block.accelerations.get_or_insert_default();
        for place in 0..block.len {
            let velocity = block.octets[place / LANES].get(Velocity, place);
            let pull = block.kinds[place].is(Kind::DYNAMIC).then(|| field.acceleration(velocity));
            put(&mut accelerations[place / LANES], place, pull.unwrap_or_default());
        }
    }

    /// Takes the coupled bodies through a substep, before their blocks [fly](Self::fly).
    pub(crate) fn couple(
        &mut self,
        store: &Bodies,
        support: &(dyn Fn(u32) -> Vec3 + Sync),
        step: &Step,
        substep: Substep,
    ) {
        let handles = step.forces.coupling().bodies;
        if !handles.is_empty() {
            self.has_forces = false;
            self.coupled.load(store, handles, support);
            self.coupled.substep(store, &step.field, step.forces, substep);
        }
    }

    /// Moves the bodies of a block to the end of a substep, as if they touched nothing.
    pub(crate) fn fly(
        &self,
        number: usize,
        block: &mut Block,
        supports: Supports,
        step: &Step,
        substep: Substep,
    ) {
        let coupled = self.unload_coupled(number, block, substep.duration);
        block::fly(block, coupled, supports, step, substep);
    }

    /// Returns a bit for each of them.
    fn unload_coupled(&self, number: usize, block: &mut Block, h: f64) -> [u8; OCTETS] {
        let mut done = [0; OCTETS];
        for place in 0..if self.has_coupled(number) { block.len } else { 0 } {
            let row =
                self.rows.get(block.tags[place].handle as usize).filter(|&&row| row != NOT_COUPLED);
            if let Some(&row) = row.filter(|_| block.kinds[place].is(Kind::LIVE)) {
                self.coupled.unload(row as usize, block, place, h);
                done[place / LANES] |= 1 << (place % LANES);
            }
        }
        done
    }
}

fn check(store: &Bodies, handles: &[u32]) -> Result<(), InvalidValue> {
    match handles
        .par_iter()
        .with_min_len(16 * BLOCK)
        .find_first(|&&handle| store.slot(handle).is_none())
    {
        Some(handle) => Err(InvalidValue::new("a coupled body", "one of the step's", handle)),
        None => Ok(()),
    }
}

impl fmt::Debug for FreeMotion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FreeMotion").finish_non_exhaustive()
    }
}
