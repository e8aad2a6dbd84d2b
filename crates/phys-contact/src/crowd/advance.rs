//! Moves the bodies: along their free paths, at an impact, and by what contact did.

use std::sync::atomic::Ordering::Relaxed;

use glam::DVec3;
use phys_collide::Ball;
use phys_lanes::prefetch;
use rayon::prelude::*;

use super::{AHEAD, CHUNK, CHUNKS_PER_TASK, Crowd, Proxy, Turning};
use crate::{Body, Dynamics, SolverError, Substep};

/// Whether a path that starts in `envelope` and ends at `body` stays in it. A parabola bulges.
#[inline(always)]
fn stays(envelope: &Ball, body: &Body, h: f64) -> bool {
    let bulge = body.acceleration.abs().element_sum() * (0.125 * h * h);
    envelope.contains(&Ball::new(body.position, body.radius + bulge))
}

impl Crowd {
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
            (substep.duration, self.turnings.len() - self.drifts.len().div_ceil(CHUNK));
        let none = (0..without).into_par_iter().map(|_| Default::default());
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.proxies.par_chunks_mut(CHUNK),
            self.envelopes.par_chunks(CHUNK),
            &mut self.turnings,
            self.drifts.par_chunks_mut(CHUNK).chain(none),
        );
        let straying = chunks.into_par_iter().with_max_len(CHUNKS_PER_TASK).enumerate().map(
            |(chunk, (bodies, proxies, bounds, turnings, drifts))| {
                let _span = tracing::trace_span!("advance", bodies = bodies.len()).entered();
                let (order, mut straying) = (&order[chunk * CHUNK..], 0);
                if let Some(substep) = unsettled {
                    settle_all(bodies, proxies, bounds, turnings, substep);
                }
                if turnings.is_empty() {
                    for ((body, proxy), &index) in bodies.iter_mut().zip(&*proxies).zip(order) {
                        dynamics.advance(index as usize, body, proxy.support(h), substep);
                    }
                }
                for (((body, proxy), turning), &index) in
                    bodies.iter_mut().zip(&mut *proxies).zip(&mut *turnings).zip(order)
                {
                    let (solid, spin) = (turning.solid, body.spin);
                    dynamics.advance(index as usize, body, proxy.support(h), substep);
                    if proxy.turns() {
                        let is_driven =
                            dynamics.turn(index as usize, body, &mut turning.solid, substep);
                        turning.follow(is_driven.then_some((&solid, spin)), body, proxy, h);
                    }
                }
                for (place, ((body, proxy), bound)) in
                    (0..).zip(bodies.iter().zip(proxies).zip(bounds))
                {
                    proxy.follow(body, bound.centre, h);
                    if !stays(bound, body, h) && !proxy.stray {
                        proxy.stray = true;
                        straying |= 1_u128 << place;
                    }
                }
                if !drifts.is_empty() {
                    let moves = drifts.iter_mut().zip(bodies).zip(bounds);
                    let distances = moves.map(|((drift, body), bound)| {
                        drift.follow(body, bound.centre, h).to_bits()
                    });
                    self.furthest.fetch_max(distances.fold(0, u32::max), Relaxed);
                    drifts
                        .iter_mut()
                        .zip(turnings)
                        .for_each(|(drift, turning)| drift.orient(turning));
                }
                straying
            },
        );
        straying.collect_into_vec(&mut self.straying);
        for (first, mut bits) in (0..).step_by(CHUNK).zip(self.straying.iter().copied()) {
            while bits != 0 {
                self.strays.push(first + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        let diverged = self.strays.iter().filter(|&&slot| !self.bodies[slot as usize].is_bounded());
        blame(diverged.map(|&slot| order[slot as usize]).min())
    }

    /// Changes a body's velocity and spin at `time` into the substep, and moves its end to match.
    pub(crate) fn deflect(
        &mut self,
        slot: usize,
        kick: DVec3,
        spin_change: DVec3,
        time: f64,
        substep: Substep,
    ) {
        let (body, proxy, left) =
            (&mut self.bodies[slot], &mut self.proxies[slot], substep.duration - time);
        let mut spin_gain = spin_change;
        if proxy.turns() {
            let Turning { solid, turn } = &mut self.turnings[slot / CHUNK][slot % CHUNK];
            let spin = solid.tumble(body.spin, -left) + spin_change;
            spin_gain = solid.tumble(spin, left) - body.spin;
            *turn += (spin_gain * left).as_vec3();
            proxy.lag -= (spin_gain * (time * body.radius)).as_vec3();
        } else {
            proxy.lag += (spin_change * (substep.start + time)).as_vec3();
        }
        body.position += kick * left;
        body.velocity += kick;
        body.spin += spin_gain;

        proxy.linear.set_vector(proxy.linear.vector() + kick.as_vec3());
        proxy.angular.set_vector(proxy.angular.vector() + (spin_gain * body.radius).as_vec3());
        proxy.place.set_vector(proxy.place.vector() - (kick * time).as_vec3());
        if let Some(drift) = self.drifts.get_mut(slot) {
            let distance = drift.follow(body, self.envelopes[slot].centre, left);
            self.furthest.fetch_max(distance.to_bits(), Relaxed);
            if proxy.turns() {
                drift.orient(&self.turnings[slot / CHUNK][slot % CHUNK]);
            }
        }
        if !proxy.stray && !stays(&self.envelopes[slot], body, left) {
            proxy.stray = true;
            self.strays.push(slot as u32);
        }
    }

    /// Settles the last substep of a leg.
    pub(crate) fn settle(&mut self, order: &[u32], substep: Substep) -> Result<(), SolverError> {
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.proxies.par_chunks_mut(CHUNK),
            self.envelopes.par_chunks(CHUNK),
            &mut self.turnings,
            order.par_chunks(CHUNK),
            self.holds.par_chunks_mut(CHUNK),
        );
        let diverged = chunks.into_par_iter().with_max_len(CHUNKS_PER_TASK).filter_map(
            |(bodies, proxies, bounds, turnings, order, holds)| {
                settle_all(bodies, proxies, bounds, turnings, substep);
                holds.iter_mut().zip(proxies).for_each(|(hold, proxy)| *hold = proxy.hold);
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
    proxies: &mut [Proxy],
    bounds: &[Ball],
    turnings: &mut [Turning],
    substep: Substep,
) {
    for index in 0..bodies.len() {
        prefetch(bodies, index + AHEAD);
        prefetch(proxies, index + AHEAD);
        prefetch(bounds, index + AHEAD);
        proxies[index].settle(&mut bodies[index], bounds[index].centre, substep);
    }
    for ((turning, body), proxy) in
        turnings.iter_mut().zip(bodies).zip(proxies).filter(|(_, proxy)| proxy.turns())
    {
        turning.settle(body, proxy);
    }
}
