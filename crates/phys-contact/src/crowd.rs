//! The bodies of a step, in an order that keeps neighbours together.
//!
//! A body's place in that order is its *slot*. Its *index* is the caller's number for it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{DVec3, Vec3};
use phys_collide::Ball;
use phys_lanes::Quad;
use rayon::prelude::*;

use crate::{Body, Dynamics, Outcome, SolverError, Substep, timing::Leg};

const CHUNK: usize = 512;

/// Room in every envelope for pushes that a body's speed does not foretell, over its radius.
pub(crate) const MARGIN: f64 = 0.02;

/// The most room in an envelope, over the radius. Faster bodies stray from theirs and are
/// searched for one by one, so that they do not coarsen the grid for the rest.
const MAX_ROOM: f64 = 0.25;

/// A body as the resting solver sees it: one cache line of `f32`, with no absolute position.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Proxy {
    /// Velocity, and inverse mass. Between substeps the vector is what contact last added.
    pub(crate) linear: Quad,
    /// Spin times radius, in the same way, and the sum of this substep's contact loads.
    pub(crate) angular: Quad,
    /// Where a straight run through the substep starts, from the envelope's centre; and radius.
    pub(crate) place: Quad,
    /// How much less the body has turned than its present spin over the whole step would give.
    pub(crate) lag: Vec3,
    /// Whether contact pushed it in the last substep.
    pub(crate) held: bool,
    /// Whether it has left its envelope.
    pub(crate) stray: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Crowd {
    pub(crate) bodies: Vec<Body>,
    pub(crate) proxies: Vec<Proxy>,
    /// The space that each body is expected to stay in for this leg, about its starting centre.
    pub(crate) envelopes: Vec<Ball>,
    /// The slots of the bodies that have left their envelopes.
    pub(crate) strays: Vec<u32>,
    slots: Vec<AtomicU32>,
}

/// What a body brings to a leg.
pub(crate) struct Arrival {
    pub(crate) body: Body,
    pub(crate) lag: Vec3,
}

#[inline]
fn envelope(body: &Body, duration: f64) -> Ball {
    let travel = (body.velocity.length() + 0.5 * body.acceleration.length() * duration) * duration;
    Ball::new(
        body.position,
        body.radius + (travel + MARGIN * body.radius).min(MAX_ROOM * body.radius),
    )
}

impl Crowd {
    /// Fills `envelopes` by index, for the broad phase. Returns the greatest room over radius.
    pub(crate) fn bound(
        &mut self,
        count: usize,
        arrival: &(impl Fn(usize) -> Arrival + Sync),
        leg: Leg,
    ) -> f64 {
        self.envelopes.resize(count, Ball::default());
        let rooms =
            self.envelopes.par_iter_mut().enumerate().with_min_len(CHUNK).map(|(index, bound)| {
                let body = arrival(index).body;
                *bound = envelope(&body, leg.duration());
                bound.radius / body.radius - 1.0
            });
        rooms.reduce(|| 0.0, f64::max)
    }

    /// Copies the bodies into their slots.
    pub(crate) fn arrange(
        &mut self,
        order: &[u32],
        arrival: &(impl Fn(usize) -> Arrival + Sync),
        was_held: impl Fn(usize) -> bool + Sync,
        leg: Leg,
    ) {
        self.bodies.resize(order.len(), Body::default());
        self.proxies.resize(order.len(), Proxy::default());
        self.slots.resize_with(order.len(), AtomicU32::default);
        self.strays.clear();
        let records =
            (order, &mut self.bodies, &mut self.proxies, &mut self.envelopes).into_par_iter();
        records.enumerate().with_min_len(CHUNK).for_each(|(slot, (&index, body, proxy, bound))| {
            let arrived = arrival(index as usize);
            self.slots[index as usize].store(slot as u32, Relaxed);
            *body = arrived.body;
            *bound = envelope(body, leg.duration());
            *proxy = Proxy {
                linear: Quad::new(Vec3::ZERO, body.inverse_mass as f32),
                angular: Quad::default(),
                place: Quad::new(Vec3::ZERO, body.radius as f32),
                lag: arrived.lag,
                held: was_held(index as usize),
                stray: false,
            };
        });
    }

    #[inline]
    pub(crate) fn slot(&self, index: usize) -> usize {
        self.slots[index].load(Relaxed) as usize
    }

    #[inline]
    pub(crate) fn arrival(&self, index: usize) -> Arrival {
        let slot = self.slot(index);
        Arrival { body: self.bodies[slot], lag: self.proxies[slot].lag }
    }

    #[inline]
    pub(crate) fn outcome(&self, index: usize, dt: f64) -> Outcome {
        let Arrival { body: Body { position, velocity, spin, .. }, lag } = self.arrival(index);
        Outcome { position, velocity, spin, mean_spin: spin - lag.as_dvec3() * (1.0 / dt) }
    }

    /// Moves every body along its free path, and shows the result to its proxy.
    pub(crate) fn advance(
        &mut self,
        dynamics: &impl Dynamics,
        order: &[u32],
        substep: Substep,
    ) -> Result<(), SolverError> {
        let chunks = (self.bodies.par_chunks_mut(CHUNK), self.proxies.par_chunks_mut(CHUNK));
        let leavers =
            chunks.into_par_iter().enumerate().flat_map_iter(|(chunk, (bodies, proxies))| {
                let _span = tracing::trace_span!("advance", bodies = bodies.len()).entered();
                let mut leavers = Vec::new();
                for (slot, (body, proxy)) in (chunk * CHUNK..).zip(bodies.iter_mut().zip(proxies)) {
                    dynamics.advance(order[slot] as usize, body, substep);
                    let bound = &self.envelopes[slot];
                    proxy.follow(body, bound.centre, substep.duration);
                    let inside = bound.contains(&Ball::new(body.position, body.radius));
                    if (!inside && !proxy.stray) || !body.is_bounded() {
                        proxy.stray = true;
                        leavers.push(slot as u32);
                    }
                }
                leavers
            });
        self.strays.par_extend(leavers);
        let diverged = self.strays.iter().filter(|&&slot| !self.bodies[slot as usize].is_bounded());
        match diverged.map(|&slot| order[slot as usize] as usize).min() {
            Some(index) => Err(SolverError::Diverged { index }),
            None => Ok(()),
        }
    }

    /// Hands what contact did to each proxy back to its body.
    pub(crate) fn settle(&mut self, substep: Substep) {
        let records = (&mut self.bodies, &mut self.proxies, &self.envelopes).into_par_iter();
        records
            .with_min_len(CHUNK)
            .for_each(|(body, proxy, bound)| proxy.settle(body, bound.centre, substep));
    }
}

impl Proxy {
    /// Adds the body's velocity to last substep's push, which is the guess at this one's.
    #[inline(always)]
    fn follow(&mut self, body: &Body, origin: DVec3, h: f64) {
        self.linear.set_vector(self.linear.vector() + body.velocity.as_vec3());
        self.angular = Quad::new(self.angular.vector() + rim_speed(body), 0.0);
        // A held body starts where it is. A free one starts so as to end where its path does.
        if !self.held {
            self.place.set_vector((body.position - origin - body.velocity * h).as_vec3());
        }
    }

    /// A body that nothing pushed keeps its free path, to the last bit.
    #[inline(always)]
    fn settle(&mut self, body: &mut Body, origin: DVec3, substep: Substep) {
        self.held = self.angular.scalar() > 0.0 && body.is_dynamic();
        let (mut push, mut twist) = (Vec3::ZERO, Vec3::ZERO);
        if self.held {
            push = self.linear.vector() - body.velocity.as_vec3();
            twist = self.angular.vector() - rim_speed(body);
            let spin_change = twist * (1.0 / self.place.scalar());
            body.position = origin + self.place.vector().as_dvec3();
            body.velocity += push.as_dvec3();
            body.spin += spin_change.as_dvec3();
            self.lag += spin_change * substep.start as f32;
        }
        self.linear.set_vector(push);
        self.angular.set_vector(twist);
    }
}

#[inline(always)]
fn rim_speed(body: &Body) -> Vec3 {
    (body.spin * body.radius).as_vec3()
}
