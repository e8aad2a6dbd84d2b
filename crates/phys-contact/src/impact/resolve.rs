//! Applies one impact.

use std::collections::hash_map::Entry;

use glam::DVec3;
use phys_core::{AngularTime, laws, tolerance};

use super::{Claim, Event, Impacts, MAX_BOUNCES, Stage, Target};
use crate::{Body, Collider, Impact, bodies::Bodies, body::SPIN_RESPONSE, report::Reactions};

/// A box or a capsule that has had this many dead impacts in a substep is as good as in a pile.
const RELAYS: u32 = 2;

/// What an event does to the body and to its target, in that order.
pub(super) struct Effect {
    /// The changes of velocity and spin.
    pub(super) gains: [[DVec3; 2]; 2],
    /// Whether it counts towards the cap on a body's bounces.
    pub(super) spends: bool,
}

impl Impacts {
    pub(super) fn resolve_event(
        &mut self,
        event: &Event,
        store: &mut Bodies,
        reactions: &mut Reactions,
        stage: Stage,
    ) {
        // When nothing bounces, an impact to a pile is best passed on by the resting solver.
        let is_relayed =
            |slot: usize| event.normal.is_none() && self.clocks[slot].impacts >= RELAYS;
        let absorbed = !stage.scenery.materials.any_bounce()
            && event.slots().any(|slot| store.solver_bodies[slot].is_piled() || is_relayed(slot));
        let Effect { gains, spends } = self.effect(event, store, reactions, stage, absorbed);
        for (slot, gain) in event.slots().zip(gains) {
            if !store.bodies[slot].is_dynamic() {
                continue;
            }
            self.apply_impulse(slot, gain, event.time, spends, store, stage);
            let is_swift = || {
                store.deltas.get(slot).is_some_and(|delta| delta.is_swift(stage.substep.duration))
            };
            if !absorbed || store.solver_bodies[slot].is_fast || is_swift() {
                self.seekers.push(slot as u32);
            }
        }
    }

    /// Works out an impact, and logs it.
    #[inline(always)]
    pub(super) fn effect(
        &mut self,
        event: &Event,
        store: &Bodies,
        reactions: &mut Reactions,
        stage: Stage,
        absorbed: bool,
    ) -> Effect {
        match event.normal {
            Some(normal) => self.at_point(event, normal, store, reactions, stage, absorbed),
            None => self.at_manifold(event, store, reactions, stage, absorbed),
        }
    }

    #[inline(always)]
    pub(super) fn apply_impulse(
        &mut self,
        slot: usize,
        [kick, spin_change]: [DVec3; 2],
        time: f64,
        spends: bool,
        store: &mut Bodies,
        stage: Stage,
    ) {
        store.apply_impulse(slot, kick, spin_change, time, stage.substep);
        let clock = &mut self.clocks[slot];
        if clock.impacts == 0 || !stage.rules.exact {
            self.struck.push(slot as u32);
        }
        (clock.time, clock.claim) = (time, Claim::Struck);
        (clock.impacts, clock.spent) = (clock.impacts + 1, clock.spent + u32::from(spends));
    }

    pub(super) fn is_exhausted(&self, event: &Event) -> bool {
        event.slots().any(|slot| self.clocks[slot].spent >= MAX_BOUNCES)
    }

    /// A sphere strikes a sphere, or a part that stands still.
    #[inline]
    fn at_point(
        &mut self,
        event: &Event,
        normal: DVec3,
        store: &Bodies,
        reactions: &mut Reactions,
        stage: Stage,
        absorbed: bool,
    ) -> Effect {
        let Stage { scenery, substep, neighbours, rules } = stage;
        let index = |slot: u32| neighbours.order()[slot as usize] as usize;
        let body = &store.bodies[event.slot as usize];
        let (other, collider, part, material) = match event.target {
            Target::Body(slot) => {
                let other = &store.bodies[slot as usize];
                (
                    other,
                    Collider::Body(index(slot)),
                    0,
                    scenery.materials.between(body.material, other.material),
                )
            }
            Target::SubShape(part) => (
                &Body::default(),
                Collider::Obstacle(part.collider as usize),
                part.part,
                scenery.material(part, body),
            ),
            Target::Scenery => return self.at_manifold(event, store, reactions, stage, absorbed),
        };
        let is_tireless = rules.exact && material.restitution() == 1.0;
        let restitution =
            if self.is_exhausted(event) && !is_tireless { 0.0 } else { material.restitution() };
        self.damped += usize::from(restitution != material.restitution());

        let path = body.path().at(event.time - substep.duration);
        let velocity = path.velocity - other.path().at(event.time - substep.duration).velocity;
        let (inverse_mass, closing) =
            (body.inverse_mass + other.inverse_mass, -velocity.dot(normal));
        let normal_impulse = laws::normal_impulse(closing, inverse_mass, restitution);
        let slip = velocity.reject_from_normalized(normal)
            - (body.spin * body.radius + other.spin * other.radius).cross(normal);
        let friction = laws::friction_impulse(
            slip,
            inverse_mass * (1.0 + SPIN_RESPONSE),
            material.friction(),
            normal_impulse,
        );
        let (impulse, twist) = (normal * normal_impulse + friction, friction.cross(normal));
        let couple = if material.rolling_friction() > 0.0 {
            rolling_impulse(
                [body, other],
                normal,
                twist,
                material.rolling_friction() * normal_impulse,
            )
        } else {
            DVec3::ZERO
        };

        let impact = Impact {
            time: substep.start + event.time,
            body: index(event.slot),
            other: collider,
            part: part as usize,
            point: path.position - normal * body.radius,
            normal,
            impulse: normal_impulse,
        };
        let moments = || {
            let lever = match event.target {
                Target::SubShape(part) => impact.point - scenery.owner(part).position,
                _ => normal * other.radius,
            };
            [twist * body.radius + couple, lever.cross(impulse) + couple]
        };
        react(&impact, impulse, [body, other], moments, reactions);
        self.record(impact, material.restitution() == 0.0 && !absorbed);

        let gain = |body: &Body, impulse: DVec3, couple: DVec3| {
            // Every frame is principal for a sphere, and in the contact's both forms agree.
            let form = if rules.angular_time == AngularTime::Off {
                AngularTime::Off
            } else {
                AngularTime::InverseSquare
            };
            let scale = form.coefficient(DVec3::ONE, normal * body.radius, impulse);
            let turning = if couple == DVec3::ZERO { twist } else { twist + couple / body.radius };
            [
                impulse * body.inverse_mass,
                turning * (SPIN_RESPONSE * body.inverse_mass * scale) / body.radius,
            ]
        };
        let is_collapse = || {
            let since = event
                .slots()
                .map(|slot| event.time - self.clocks[slot].time)
                .fold(f64::INFINITY, f64::min);
            closing * since < tolerance::TOUCHING * body.radius
        };
        Effect {
            gains: [gain(body, impulse, couple), gain(other, -impulse, -couple)],
            spends: !rules.exact || !is_tireless && is_collapse(),
        }
    }

    /// Logs an impact.
    ///
    /// A row that does not bounce reaches its common speed by passing the impact back and forth.
    /// With `merge`, each pair's share of that is one impact.
    #[inline]
    pub(super) fn record(&mut self, impact: Impact, merge: bool) {
        if merge {
            match self.inelastic.entry((impact.body, impact.other, impact.part)) {
                Entry::Occupied(earlier) => {
                    return self.log[*earlier.get()].impulse += impact.impulse;
                }
                Entry::Vacant(place) => place.insert(self.log.len()),
            };
        }
        self.log.push(impact);
    }
}

/// Counts an impact on whichever of `bodies` does not give way. `impulse` is on the first, and
/// `moments` gives its angular impulse about the position of each.
#[inline]
pub(super) fn react(
    impact: &Impact,
    impulse: DVec3,
    bodies: [&Body; 2],
    moments: impl Fn() -> [DVec3; 2],
    reactions: &mut Reactions,
) {
    if !bodies[0].is_dynamic() {
        reactions.add(Collider::Body(impact.body), impulse, moments()[0]);
    }
    if !bodies[1].is_dynamic() {
        reactions.add(impact.other, -impulse, -moments()[1]);
    }
}

/// The angular impulse on the first sphere against the rolling that friction's `twist` leaves, up to
/// `limit` times the reduced radius. A wall is a sphere with no radius.
fn rolling_impulse(bodies: [&Body; 2], normal: DVec3, twist: DVec3, limit: f64) -> DVec3 {
    let curvatures = bodies.map(|body| if body.radius > 0.0 { 1.0 / body.radius } else { 0.0 });
    let gains = [0, 1].map(|side| SPIN_RESPONSE * bodies[side].inverse_mass * curvatures[side]);
    let rolling = (bodies[0].spin - bodies[1].spin).reject_from_normalized(normal)
        + twist * (gains[0] - gains[1]);
    let response = gains[0] * curvatures[0] + gains[1] * curvatures[1];
    laws::friction_impulse(rolling, response, 1.0 / (curvatures[0] + curvatures[1]), limit)
}
