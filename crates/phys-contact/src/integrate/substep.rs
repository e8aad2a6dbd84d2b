//! The passes over all the bodies that open and close a substep.

use std::sync::Mutex;

use glam::{DVec3, Vec3};
use phys_collide::Ball;
use phys_lanes::{LANES, dispatch};
use phys_tasks::prelude::*;
use smallvec::SmallVec;

use super::lanes::SolverLanes;
use crate::{
    bodies::{BLOCK, Block, Bodies, Kind, OCTETS, Quantity::Spin, Rotation, Rows, column, put},
    error::SolverError,
    motion::{FreeMotion, fall, load_accelerations},
    scratch::{lock, unlocked},
    solver_body::SolverBody,
    step::Step,
    timing::Substep,
};

/// The most blocks that go to one task. Left alone, rayon makes so few that threads finish far apart.
const BLOCKS_PER_TASK: usize = 4;

/// A block, and what the solver keeps beside it.
struct Part<'a> {
    number: usize,
    block: &'a mut Block,
    solver_bodies: &'a mut [SolverBody],
    bounds: &'a [Ball],
}

fn parts<'a>(
    store: &'a mut Bodies,
    solver_bodies: &'a mut [SolverBody],
) -> impl ParallelIterator<Item = Part<'a>> {
    let columns = (
        &mut store.blocks,
        solver_bodies.par_chunks_mut(BLOCK),
        store.swept_bounds.par_chunks(BLOCK),
    );
    let parts = columns.into_par_iter().enumerate().with_max_len(BLOCKS_PER_TASK);
    parts.map(|(number, (block, solver_bodies, bounds))| Part {
        number,
        block,
        solver_bodies,
        bounds,
    })
}

/// Settles the substep before, if there is one, and moves every body along its free path. Doing both
/// in one pass halves the traffic to memory. Adds those that leave their swept bounds to `fast`.
pub(crate) fn integrate(
    store: &mut Bodies,
    solver_bodies: &mut [SolverBody],
    motion: &mut FreeMotion,
    step: &Step,
    unsettled: Option<Substep>,
    substep: Substep,
    fast: &mut Vec<u32>,
) -> Result<(), SolverError> {
    if !step.forces.coupling().bodies.is_empty() {
        let coupled = parts(store, solver_bodies).filter(|part| motion.has_coupled(part.number));
        coupled.for_each(|mut part| part.settle(unsettled));
        let per_h = (1.0 / substep.duration) as f32;
        motion.couple(store, &|slot| solver_bodies[slot as usize].support(per_h), step, substep);
    }

    let (has_solids, known) = (store.has_solids, fast.len());
    let mut found = Mutex::new(fast);
    let each = parts(store, solver_bodies).map(|mut part| {
        let unsettled = unsettled.filter(|_| !motion.has_coupled(part.number));
        let (escaping, furthest) = part.advance(motion, step, unsettled, substep, has_solids);
        if escaping == [0; OCTETS] {
            return (furthest, None);
        }
        let octets = escaping.into_iter().enumerate().filter(|&(_, bits)| bits != 0);
        let places = octets.flat_map(|(octet, bits)| {
            (0..LANES)
                .filter(move |lane| bits >> lane & 1 != 0)
                .map(move |lane| octet * LANES + lane)
        });
        let places: SmallVec<[_; 64]> = places.collect();
        lock(&found).extend(places.iter().map(|place| (part.number * BLOCK + place) as u32));
        (furthest, part.block.first_unbounded_of(places.into_iter()))
    });
    let (furthest, diverged) =
        each.reduce(|| (0.0, None), |a, b| (a.0.max(b.0), a.1.into_iter().chain(b.1).min()));
    store.furthest = store.furthest.max(furthest);
    unlocked(&mut found)[known..].par_sort_unstable();
    SolverError::blame(diverged)
}

/// Settles the last substep of a collision step.
pub(crate) fn settle(
    store: &mut Bodies,
    solver_bodies: &mut [SolverBody],
    substep: Substep,
) -> Result<(), SolverError> {
    let periodic = store.periodic;
    let diverged = parts(store, solver_bodies).filter_map(|mut part| {
        part.settle(Some(substep));
        let rows = part.block.next_resting.iter_mut().zip(&*part.solver_bodies);
        rows.for_each(|(resting, body)| *resting = body.resting);
        let rotations = part.block.rotations.iter_mut().flat_map(|all| all.iter_mut());
        for (rotation, _) in rotations.zip(&*part.solver_bodies).filter(|(_, body)| body.turns()) {
            rotation.turn = Vec3::ZERO;
        }
        part.block.wrap(&periodic);
        part.block.first_unbounded()
    });
    SolverError::blame(diverged.min())
}

impl Part<'_> {
    fn settle(&mut self, substep: Option<Substep>) {
        let Some(substep) = substep else { return };
        let block = &mut *self.block;
        let rotations = block.rotations.iter_mut().flat_map(|all| all.iter_mut());
        for (rotation, body) in
            rotations.zip(&mut *self.solver_bodies).filter(|(_, body)| body.turns())
        {
            body.add_spin(-std::mem::take(&mut rotation.precession));
        }
        dispatch!(phys_lanes::level(), simd => {
            let rows = self.solver_bodies.as_chunks_mut().0.iter_mut().zip(self.bounds.as_chunks().0);
            for (octet, (bodies, bounds)) in block.octets.iter_mut().zip(rows) {
                let mut lanes = SolverLanes::read(simd, bodies, bounds);
                lanes.settle(bodies, octet, substep);
                lanes.write(bodies);
            }
        });
        if block.rotations.is_some() {
            for (number, bodies) in self.solver_bodies.as_chunks::<LANES>().0.iter().enumerate() {
                if bodies.iter().any(SolverBody::turns) {
                    settle_rotations(block, number, bodies);
                }
            }
        }
    }

    /// Returns a bit for each body that has just left its swept bound, and if `measures`, how far
    /// any point has come.
    fn advance(
        &mut self,
        motion: &FreeMotion,
        step: &Step,
        mut unsettled: Option<Substep>,
        substep: Substep,
        measures: bool,
    ) -> ([u8; OCTETS], f32) {
        let (field, h) = (&step.field, substep.duration);
        let only_falls = motion.only_falls(self.number, self.block, field);
        if !only_falls {
            self.settle(unsettled.take());
            let (mut supports, per_h) = ([Vec3::ZERO; BLOCK], (1.0 / h) as f32);
            supports
                .iter_mut()
                .zip(&*self.solver_bodies)
                .for_each(|(own, body)| *own = body.support(per_h));
            motion.fly(self.number, self.block, &supports, step, substep);
        }

        let (block, mut escaping, mut furthest) = (&mut *self.block, [0; OCTETS], 0.0_f32);
        dispatch!(phys_lanes::level(), simd => {
            let rows = self.solver_bodies.as_chunks_mut().0.iter_mut().zip(self.bounds.as_chunks().0);
            for (number, (octet, (bodies, bounds))) in block.octets.iter_mut().zip(rows).enumerate() {
                let mut lanes = SolverLanes::read(simd, bodies, bounds);
                if let Some(unsettled) = unsettled {
                    lanes.settle(bodies, octet, unsettled);
                }
                if only_falls {
                    fall(simd, octet, field, h, 0);
                }
                let column = block.accelerations.as_ref().map(|column| &column[number]);
                let acceleration = load_accelerations(simd, octet, column, field.gravity);
                escaping[number] = lanes.follow(bodies, octet, acceleration, h);
                if measures {
                    furthest = furthest.max(lanes.furthest(octet));
                }
                lanes.write(bodies);
            }
        });
        if block.any.is(Kind::ORIENTED) {
            furthest = furthest.max(self.follow_rotations(field.gravity, h));
        }
        (escaping, furthest)
    }

    /// Returns how far any point has come.
    fn follow_rotations(&mut self, gravity: DVec3, h: f64) -> f32 {
        let (block, mut furthest) = (&mut *self.block, 0.0_f32);
        for (place, solver_body) in self.solver_bodies.iter_mut().enumerate() {
            let rolls =
                solver_body.turns() && solver_body.is_resting() && !solver_body.is_jointed();
            let swing = if rolls { swing_of_axle(block, place, h) } else { Vec3::ZERO };
            if let Some(rotations) = block.rotations.as_mut().filter(|_| solver_body.turns()) {
                let rotation = &mut rotations[place];
                // As with its position, a resting body starts as it is, and a free one so as to end right.
                let lead = if solver_body.is_resting() { Vec3::ZERO } else { rotation.lead };
                solver_body.turn = (rotation.turn + lead) * solver_body.place.scalar();
                rotation.turn +=
                    (block.octets[place / LANES].get(Spin, place) * h).as_vec3() + rotation.lead;
                rotation.precession = if rolls { rotation.precession + swing } else { Vec3::ZERO };
                rotation.turn += rotation.precession * h as f32;
                solver_body.add_spin(rotation.precession);
            }
            let body = block.supported(place, gravity, h);
            furthest = furthest.max(block.follow_delta(place, &body, self.bounds[place].centre, h));
        }
        furthest
    }
}

/// What a wheel's mean spin gains when it is seen from where its axle ends the substep, as its contacts see it.
#[inline]
fn swing_of_axle(block: &Block, place: usize, h: f64) -> Vec3 {
    let spin = block.octets[place / LANES].get(Spin, place);
    let axle = block.solid(place).axle();
    axle.map_or(Vec3::ZERO, |axle| (spin.cross(axle) * (0.5 * h * spin.dot(axle))).as_vec3())
}

/// Turns the bodies of an octet by what contact has added to their free turns.
fn settle_rotations(block: &mut Block, number: usize, bodies: &[SolverBody; LANES]) {
    let (mut turns, mut momenta) = (Rows::default(), [None; LANES]);
    for (lane, body) in bodies.iter().enumerate() {
        if body.turns() && body.is_constrained() {
            let (place, turn) = (number * LANES + lane, body.turn * (1.0 / body.place.scalar()));
            let before = std::mem::replace(&mut column(&mut block.rotations)[place].turn, turn);
            put(&mut turns, lane, (turn - before).as_dvec3());
            // A body keeps its angular momentum, not its spin, as its inertia turns with it. Rods see to their own.
            let solid = block.solid(place);
            momenta[lane] = (!solid.inertia.is_even() && !body.is_jointed())
                .then(|| solid.rotor().momentum(block.octets[number].get(Spin, place)));
        }
    }
    Rotation::turn_each(&mut column(&mut block.rotations).as_chunks_mut().0[number], &turns, 1.0);
    for (place, momentum) in (number * LANES..).zip(momenta) {
        if let Some(momentum) = momentum {
            let spin = block.solid(place).rotor().spin(momentum);
            block.octets[number].set(Spin, place, spin);
        }
    }
}
