//! The bodies of a step, in an order that keeps neighbours together.
//!
//! A body's place in that order is its *slot*. Its *index* is the caller's number for it.

mod origin;
mod proxy;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{DVec3, Vec3};
use phys_collide::Ball;
use phys_lanes::{Quad, prefetch};
use rayon::prelude::*;

pub(crate) use self::{
    origin::Origin,
    proxy::{Hold, Proxy},
};
use crate::{Body, Dynamics, Filter, Outcome, SolverError, Substep, timing::Leg};

/// A chunk's records fit in the first-level cache, so a second loop over them is cheap.
const CHUNK: usize = 128;

/// How many bodies ahead of their use records are fetched.
const AHEAD: usize = 16;

/// A body is calm while its envelope has less room than this, over its radius.
const CALM_ROOM: f64 = 0.06;

/// Room in every envelope for pushes that a body's speed does not foretell, over its radius.
pub(crate) const MARGIN: f64 = 0.02;

/// The most room in an envelope, over the radius. Faster bodies stray from theirs and are
/// searched for one by one, so that they do not coarsen the grid for the rest.
const MAX_ROOM: f64 = 0.25;

#[derive(Debug, Default)]
pub(crate) struct Crowd {
    pub(crate) bodies: Vec<Body>,
    pub(crate) proxies: Vec<Proxy>,
    /// The space that each body is expected to stay in for this leg, about its starting centre.
    pub(crate) envelopes: Vec<Ball>,
    /// The slots of the bodies that have left their envelopes.
    pub(crate) strays: Vec<u32>,
    /// What pushed each body in the last substep of the leg.
    pub(crate) holds: Vec<Hold>,
    /// Whether every body is dynamic and can hit every other, which saves asking each pair.
    pub(crate) is_plain: bool,
    slots: Vec<AtomicU32>,
}

#[inline(always)]
fn envelope(body: &Body, duration: f64) -> Ball {
    let travel = (body.velocity.length() + 0.5 * body.acceleration.abs().element_sum() * duration)
        * duration;
    let (room, most) = (travel + MARGIN * body.radius, MAX_ROOM * body.radius);
    Ball::new(body.position, body.radius + if room < most { room } else { most })
}

impl Crowd {
    /// Fills `envelopes` by index, for the broad phase. Tells whether every body is calm.
    pub(crate) fn bound(&mut self, origin: &impl Origin, leg: Leg) -> bool {
        self.envelopes.resize(origin.count(), Ball::default());
        let chunks = self.envelopes.par_chunks_mut(CHUNK).enumerate().map(|(chunk, bounds)| {
            let mut calm = true;
            for (index, bound) in (chunk * CHUNK..).zip(bounds) {
                let body = origin.body(index);
                *bound = envelope(&body, leg.duration());
                calm &= bound.radius < body.radius * (1.0 + CALM_ROOM);
            }
            calm
        });
        chunks.reduce(|| true, |a, b| a & b)
    }

    /// Copies the bodies into their slots.
    pub(crate) fn arrange(&mut self, order: &[u32], origin: &impl Origin, leg: Leg) {
        self.bodies.resize(order.len(), Body::default());
        self.proxies.resize(order.len(), Proxy::default());
        self.slots.resize_with(order.len(), AtomicU32::default);
        self.holds.resize(order.len(), Hold::Free);
        self.strays.clear();
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.proxies.par_chunks_mut(CHUNK),
            self.envelopes.par_chunks_mut(CHUNK),
        );
        let plain = chunks.into_par_iter().enumerate().map(|(chunk, (bodies, proxies, bounds))| {
            let (first, order) = (chunk * CHUNK, &order[chunk * CHUNK..]);
            // A loop that only copies keeps many cache misses in flight.
            for (slot, (body, &index)) in (first..).zip(bodies.iter_mut().zip(order)) {
                if let Some(&later) = order.get(slot - first + AHEAD) {
                    origin.prefetch(later as usize);
                }
                *body = origin.body(index as usize);
                self.slots[index as usize].store(slot as u32, Relaxed);
            }
            for (((body, proxy), bound), &index) in
                bodies.iter().zip(proxies).zip(bounds).zip(order)
            {
                *bound = envelope(body, leg.duration());
                *proxy = Proxy {
                    linear: Quad::new(Vec3::ZERO, body.inverse_mass as f32),
                    place: Quad::new(Vec3::ZERO, body.radius as f32),
                    lag: origin.lag(index as usize),
                    ..Proxy::default()
                };
            }
            bodies.iter().all(|body| body.is_dynamic() & (body.filter == Filter::default()))
        });
        self.is_plain = plain.reduce(|| true, |a, b| a & b);
    }

    #[inline(always)]
    pub(crate) fn slot(&self, index: usize) -> usize {
        self.slots[index].load(Relaxed) as usize
    }

    /// Makes a body search along its own path for the rest of the leg.
    pub(crate) fn mark_stray(&mut self, slot: usize) {
        if !std::mem::replace(&mut self.proxies[slot].stray, true) {
            self.strays.push(slot as u32);
        }
    }

    /// A body as `unsettled`, the substep that has just been solved, will leave it; and its support.
    #[inline]
    pub(crate) fn current(
        &self,
        index: usize,
        unsettled: Option<Substep>,
        h: f64,
    ) -> (Body, DVec3) {
        let slot = self.slot(index);
        let (mut body, mut proxy) = (self.bodies[slot], self.proxies[slot]);
        if let Some(substep) = unsettled {
            proxy.settle(&mut body, self.envelopes[slot].centre, substep);
        }
        (body, proxy.support(h))
    }

    #[inline(always)]
    pub(crate) fn outcome(&self, index: usize, per_dt: f64) -> Outcome {
        let Body { position, velocity, spin, .. } = self.body(index);
        Outcome { position, velocity, spin, mean_spin: spin - self.lag(index).as_dvec3() * per_dt }
    }

    /// Settles the substep before, if there is one, and moves every body along its free path.
    /// Doing both in one pass halves the traffic to memory.
    pub(crate) fn advance(
        &mut self,
        dynamics: &impl Dynamics,
        order: &[u32],
        unsettled: Option<Substep>,
        substep: Substep,
    ) -> Result<(), SolverError> {
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.proxies.par_chunks_mut(CHUNK),
            self.envelopes.par_chunks(CHUNK),
        );
        let leavers = chunks.into_par_iter().enumerate().flat_map_iter(
            |(chunk, (bodies, proxies, bounds))| {
                let _span = tracing::trace_span!("advance", bodies = bodies.len()).entered();
                let (first, mut leavers) = (chunk * CHUNK, Vec::new());
                if let Some(substep) = unsettled {
                    settle_all(bodies, proxies, bounds, substep);
                }
                for ((body, proxy), &index) in bodies.iter_mut().zip(&*proxies).zip(&order[first..])
                {
                    dynamics.advance(
                        index as usize,
                        body,
                        proxy.support(substep.duration),
                        substep,
                    );
                }
                for (slot, ((body, proxy), bound)) in
                    (first..).zip(bodies.iter().zip(proxies).zip(bounds))
                {
                    proxy.follow(body, bound.centre, substep.duration);
                    if !bound.contains(&body.ball()) && !proxy.stray {
                        proxy.stray = true;
                        leavers.push(slot as u32);
                    }
                }
                leavers
            },
        );
        self.strays.par_extend(leavers);
        let diverged = self.strays.iter().filter(|&&slot| !self.bodies[slot as usize].is_bounded());
        blame(diverged.map(|&slot| order[slot as usize]).min())
    }

    /// Settles the last substep of a leg.
    pub(crate) fn settle(&mut self, order: &[u32], substep: Substep) -> Result<(), SolverError> {
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.proxies.par_chunks_mut(CHUNK),
            self.envelopes.par_chunks(CHUNK),
            order.par_chunks(CHUNK),
            self.holds.par_chunks_mut(CHUNK),
        );
        let diverged =
            chunks.into_par_iter().filter_map(|(bodies, proxies, bounds, order, holds)| {
                settle_all(bodies, proxies, bounds, substep);
                holds.iter_mut().zip(proxies).for_each(|(hold, proxy)| *hold = proxy.hold);
                bodies
                    .iter()
                    .zip(order)
                    .filter(|(body, _)| !body.is_bounded())
                    .map(|(_, &index)| index)
                    .min()
            });
        blame(diverged.min())
    }
}

fn blame(diverged: Option<u32>) -> Result<(), SolverError> {
    diverged.map_or(Ok(()), |index| Err(SolverError::Diverged { index: index as usize }))
}

fn settle_all(bodies: &mut [Body], proxies: &mut [Proxy], bounds: &[Ball], substep: Substep) {
    for index in 0..bodies.len() {
        prefetch(bodies, index + AHEAD);
        prefetch(proxies, index + AHEAD);
        prefetch(bounds, index + AHEAD);
        proxies[index].settle(&mut bodies[index], bounds[index].centre, substep);
    }
}
