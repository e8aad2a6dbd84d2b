//! Moves the bodies: along their free paths, at an impact, and by what contact did.

use std::sync::atomic::Ordering::Relaxed;

use glam::DVec3;
use phys_collide::Ball;
use phys_lanes::prefetch;
use rayon::prelude::*;

use super::{AHEAD, Bodies, CHUNK, CHUNKS_PER_TASK, Rotation, SolverBody};
use crate::{Body, Dynamics, SolverError, Substep};

/// Whether a path that starts in `swept_bound` and ends at `body` stays in it. A parabola bulges.
#[inline(always)]
fn stays(swept_bound: &Ball, body: &Body, h: f64) -> bool {
    let bulge = body.acceleration.abs().element_sum() * (0.125 * h * h);
    swept_bound.contains(&Ball::new(body.position, body.radius + bulge))
}

impl Bodies {
    /// Settles the substep before, if there is one, and moves every body along its free path.
    /// Doing both in one pass halves the traffic to memory.
    pub(crate) fn advance(
        &mut self,
        dynamics: &impl Dynamics,
        order: &[u32],
        unsettled: Option<Substep>,
        substep: Substep,
    ) -> Result<(), SolverError> {
        let (h, without) =
            (substep.duration, self.rotations.len() - self.deltas.len().div_ceil(CHUNK));
        let none = (0..without).into_par_iter().map(|_| Default::default());
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.solver_bodies.par_chunks_mut(CHUNK),
            self.swept_bounds.par_chunks(CHUNK),
            &mut self.rotations,
            self.deltas.par_chunks_mut(CHUNK).chain(none),
        );
        let escaping = chunks.into_par_iter().with_max_len(CHUNKS_PER_TASK).enumerate().map(
            |(chunk, (bodies, solver_bodies, bounds, rotations, deltas))| {
                let _span = tracing::trace_span!("advance", bodies = bodies.len()).entered();
                let (order, mut escaping) = (&order[chunk * CHUNK..], 0);
                if let Some(substep) = unsettled {
                    settle_all(bodies, solver_bodies, bounds, rotations, substep);
                }
                if rotations.is_empty() {
                    for ((body, solver_body), &index) in
                        bodies.iter_mut().zip(&*solver_bodies).zip(order)
                    {
                        dynamics.advance(index as usize, body, solver_body.support(h), substep);
                    }
                }
                for (((body, solver_body), turning), &index) in
                    bodies.iter_mut().zip(&mut *solver_bodies).zip(&mut *rotations).zip(order)
                {
                    let (solid, spin) = (turning.solid, body.spin);
                    dynamics.advance(index as usize, body, solver_body.support(h), substep);
                    if solver_body.turns() {
                        let is_driven =
                            dynamics.turn(index as usize, body, &mut turning.solid, substep);
                        turning.follow(is_driven.then_some((&solid, spin)), body, solver_body, h);
                    }
                }
                for (place, ((body, solver_body), bound)) in
                    (0..).zip(bodies.iter().zip(solver_bodies).zip(bounds))
                {
                    solver_body.follow(body, bound.centre, h);
                    if !stays(bound, body, h) && !solver_body.is_fast {
                        solver_body.is_fast = true;
                        escaping |= 1_u128 << place;
                    }
                }
                if !deltas.is_empty() {
                    let moves = deltas.iter_mut().zip(bodies).zip(bounds);
                    let distances = moves.map(|((delta, body), bound)| {
                        delta.follow(body, bound.centre, h).to_bits()
                    });
                    self.furthest.fetch_max(distances.fold(0, u32::max), Relaxed);
                    deltas
                        .iter_mut()
                        .zip(rotations)
                        .for_each(|(delta, turning)| delta.orient(turning));
                }
                escaping
            },
        );
        escaping.collect_into_vec(&mut self.escaping);
        for (first, mut bits) in (0..).step_by(CHUNK).zip(self.escaping.iter().copied()) {
            while bits != 0 {
                self.fast_bodies.push(first + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        let diverged =
            self.fast_bodies.iter().filter(|&&slot| !self.bodies[slot as usize].is_bounded());
        blame(diverged.map(|&slot| order[slot as usize]).min())
    }

    /// Changes a body's velocity and spin at `time` into the substep, and moves its end to match.
    pub(crate) fn apply_impulse(
        &mut self,
        slot: usize,
        kick: DVec3,
        spin_change: DVec3,
        time: f64,
        substep: Substep,
    ) {
        let (body, solver_body, left) =
            (&mut self.bodies[slot], &mut self.solver_bodies[slot], substep.duration - time);
        let mut spin_gain = spin_change;
        if solver_body.turns() {
            let Rotation { solid, turn } = &mut self.rotations[slot / CHUNK][slot % CHUNK];
            let spin = solid.tumble(body.spin, -left) + spin_change;
            spin_gain = solid.tumble(spin, left) - body.spin;
            *turn += (spin_gain * left).as_vec3();
            solver_body.lag -= (spin_gain * (time * body.radius)).as_vec3();
        } else {
            solver_body.lag += (spin_change * (substep.start + time)).as_vec3();
        }
        body.position += kick * left;
        body.velocity += kick;
        body.spin += spin_gain;

        solver_body.linear.set_vector(solver_body.linear.vector() + kick.as_vec3());
        solver_body
            .angular
            .set_vector(solver_body.angular.vector() + (spin_gain * body.radius).as_vec3());
        solver_body.place.set_vector(solver_body.place.vector() - (kick * time).as_vec3());
        if let Some(delta) = self.deltas.get_mut(slot) {
            let distance = delta.follow(body, self.swept_bounds[slot].centre, left);
            self.furthest.fetch_max(distance.to_bits(), Relaxed);
            if solver_body.turns() {
                delta.orient(&self.rotations[slot / CHUNK][slot % CHUNK]);
            }
        }
        if !solver_body.is_fast && !stays(&self.swept_bounds[slot], body, left) {
            solver_body.is_fast = true;
            self.fast_bodies.push(slot as u32);
        }
    }

    /// Settles the last substep of a collision step.
    pub(crate) fn settle(&mut self, order: &[u32], substep: Substep) -> Result<(), SolverError> {
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.solver_bodies.par_chunks_mut(CHUNK),
            self.swept_bounds.par_chunks(CHUNK),
            &mut self.rotations,
            order.par_chunks(CHUNK),
            self.resting.par_chunks_mut(CHUNK),
        );
        let diverged = chunks.into_par_iter().with_max_len(CHUNKS_PER_TASK).filter_map(
            |(bodies, solver_bodies, bounds, rotations, order, resting)| {
                settle_all(bodies, solver_bodies, bounds, rotations, substep);
                resting
                    .iter_mut()
                    .zip(solver_bodies)
                    .for_each(|(resting, solver_body)| *resting = solver_body.resting);
                bodies
                    .iter()
                    .zip(order)
                    .filter(|(body, _)| !body.is_bounded())
                    .map(|(_, &index)| index)
                    .min()
            },
        );
        blame(diverged.min())
    }
}

fn blame(diverged: Option<u32>) -> Result<(), SolverError> {
    diverged.map_or(Ok(()), |index| Err(SolverError::Diverged { index: index as usize }))
}

fn settle_all(
    bodies: &mut [Body],
    solver_bodies: &mut [SolverBody],
    bounds: &[Ball],
    rotations: &mut [Rotation],
    substep: Substep,
) {
    for index in 0..bodies.len() {
        prefetch(bodies, index + AHEAD);
        prefetch(solver_bodies, index + AHEAD);
        prefetch(bounds, index + AHEAD);
        solver_bodies[index].settle(&mut bodies[index], bounds[index].centre, substep);
    }
    for ((turning, body), solver_body) in rotations
        .iter_mut()
        .zip(bodies)
        .zip(solver_bodies)
        .filter(|(_, solver_body)| solver_body.turns())
    {
        turning.settle(body, solver_body);
    }
}
