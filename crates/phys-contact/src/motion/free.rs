//! Moves each body of a block along its free path, by the way that suits it.

use std::{
    fmt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use glam::Vec3;
use phys_core::{Integrator, InvalidValue, rotate};
use phys_lanes::{LANES, Quad, dispatch, gather};
use rayon::prelude::*;

use super::{
    lanes::{fall, fall_with_drag},
    system::{Member, System},
};
use crate::{
    bodies::{BLOCK, Block, Bodies, Kind, OCTETS, Rows, column, get, put},
    error::SolverError,
    forces::{Field, States},
    scratch::PerThread,
    step::Step,
    timing::Substep,
};

/// The acceleration that contact last gave the body in each place of a block.
///
/// Forces that depend on the state should see a resting body at rest. So they are integrated with
/// the support added, and it is then taken back out.
pub(crate) type Supports<'a> = &'a dyn Fn(usize) -> Vec3;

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
    /// By block.
    has_coupled: Vec<AtomicBool>,
    pushed: PerThread<(System, Vec<usize>)>,
}

impl FreeMotion {
    /// Takes a whole step with no contact and no rods. Read the result with [`Bodies::outcome`].
    pub fn advance(&mut self, bodies: &mut Bodies, step: &Step) -> Result<(), SolverError> {
        let _span = tracing::info_span!("integrate").entered();
        self.begin(bodies, step)?;
        let Step { dt, substeps, field, forces, .. } = *step;
        let (h, coupling) = (dt / f64::from(substeps), forces.coupling());
        let each =
            || (0..substeps).map(|index| Substep { start: f64::from(index) * h, duration: h });

        self.states(bodies, coupling.bodies)?;
        let has_forces = std::mem::take(&mut self.has_forces);
        let is_verlet = field.integrator == Integrator::Verlet && field.drag == 0.0;
        if is_verlet && coupling.is_conservative && !self.coupled.turns() {
            self.coupled.leapfrog(&field, forces, has_forces, h, substeps);
            self.has_forces = true;
        } else if !coupling.bodies.is_empty() {
            each().for_each(|substep| self.coupled.substep(&field, forces, true, substep));
        }

        let periodic = bodies.periodic;
        let diverged = bodies.blocks.par_iter_mut().enumerate().filter_map(|(number, block)| {
            self.start_block(number, block, &field);
            let coupled = self.unload_coupled(number, block, &|_| Vec3::ZERO, dt);
            if coupled.iter().map(|lanes| lanes.count_ones() as usize).sum::<usize>() < block.len {
                each().for_each(|substep| {
                    self.fly_rest(block, coupled, &|_| Vec3::ZERO, step, substep)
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

    /// The bodies of these `handles` as they stand, in columns.
    pub fn states(&mut self, bodies: &Bodies, handles: &[u32]) -> Result<States<'_>, InvalidValue> {
        check(bodies, handles)?;
        self.has_forces &= self.load(bodies, handles, &|_| Vec3::ZERO);
        Ok(self.coupled.states())
    }

    fn load(
        &mut self,
        store: &Bodies,
        handles: &[u32],
        support: &(dyn Fn(u32) -> Vec3 + Sync),
    ) -> bool {
        self.coupled.load(handles.len(), |row| {
            let slot = store.slot(handles[row]).unwrap_or_default();
            let (block, place) = store.locate(slot);
            Member { block, place, support: support(slot) }
        })
    }

    /// Readies a step. Each block must then be [started](Self::start_block).
    pub(crate) fn begin(&mut self, store: &mut Bodies, step: &Step) -> Result<(), InvalidValue> {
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
        self.pushed.fit();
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

    /// Whether the bodies of a block only [fall](fall).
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
        block.survey();
        block.lags[..block.len.div_ceil(LANES)].fill(Rows::default());
        if field.drag == 0.0 && !block.any.is(Kind::PUSHED) && !self.has_coupled(number) {
            block.accelerations = None;
            return;
        }
        let accelerations = block.accelerations.get_or_insert_default();
        for place in 0..block.len {
            let velocity = get(&block.octets[place / LANES].velocity, place);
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
            self.load(store, handles, support);
            self.coupled.substep(&step.field, step.forces, true, substep);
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
        let coupled = self.unload_coupled(number, block, supports, substep.duration);
        self.fly_rest(block, coupled, supports, step, substep);
    }

    /// Returns a bit for each of them.
    fn unload_coupled(
        &self,
        number: usize,
        block: &mut Block,
        supports: Supports,
        h: f64,
    ) -> [u8; OCTETS] {
        let mut done = [0; OCTETS];
        for place in 0..if self.has_coupled(number) { block.len } else { 0 } {
            let row =
                self.rows.get(block.tags[place].handle as usize).filter(|&&row| row != NOT_COUPLED);
            if let Some(&row) = row.filter(|_| block.kinds[place].is(Kind::LIVE)) {
                self.coupled.unload(row as usize, block, place, supports(place), h);
                done[place / LANES] |= 1 << (place % LANES);
            }
        }
        done
    }

    /// Moves the bodies that have no bit in `done`.
    fn fly_rest(
        &self,
        block: &mut Block,
        mut done: [u8; OCTETS],
        supports: Supports,
        step: &Step,
        substep: Substep,
    ) {
        let is_left =
            |done: &[u8; OCTETS], place: usize| done[place / LANES] >> (place % LANES) & 1 == 0;
        let (field, h) = (&step.field, substep.duration);
        if block.any.is(Kind::PUSHED) {
            self.pushed.with(|(system, places)| {
                places.clear();
                places.extend(
                    block.places().filter(|&place| {
                        block.kinds[place].is(Kind::PUSHED) && is_left(&done, place)
                    }),
                );
                let mut own = [Vec3::ZERO; BLOCK];
                places.iter().for_each(|&place| own[place] = supports(place));
                system.load(places.len(), |row| Member {
                    block,
                    place: places[row],
                    support: own[places[row]],
                });
                system.substep(field, step.forces, false, substep);
                for (row, &place) in places.iter().enumerate() {
                    system.unload(row, block, place, own[place], h);
                    done[place / LANES] |= 1 << (place % LANES);
                }
            });
        }
        dispatch!(phys_lanes::level(), simd => {
            for number in (0..block.len.div_ceil(LANES)).filter(|&number| done[number] != u8::MAX) {
                let octet = &mut block.octets[number];
                let Some(accelerations) = block.accelerations.as_mut().filter(|_| field.drag != 0.0) else {
                    fall(simd, octet, field, h, done[number]);
                    continue;
                };
                let own: [_; LANES] = std::array::from_fn(|lane| Quad::new(supports(number * LANES + lane), 0.0));
                let support = gather(simd, |lane| own[lane]).0.widen();
                fall_with_drag(octet, &mut accelerations[number], support, field, h, done[number]);
            }
        });
        for place in 0..if block.any.is(Kind::ORIENTED) { block.len } else { 0 } {
            if block.kinds[place].is(Kind::ORIENTED) && is_left(&done, place) {
                tumble(block, place, h);
            }
        }
    }
}

/// Turns a body with no torque.
#[inline]
fn tumble(block: &mut Block, place: usize, h: f64) {
    let mut solid = block.solid(place);
    let spins = &mut block.octets[place / LANES].spin;
    let spin = get(spins, place);
    if block.kinds[place].is(Kind::DYNAMIC) {
        put(spins, place, solid.tumble(spin, h));
    } else {
        solid.orientation = rotate(solid.orientation, spin, h);
    }
    let rotation = &mut column(&mut block.rotations)[place];
    rotation.orientation = solid.orientation;
    rotation.lead = Vec3::ZERO;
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
