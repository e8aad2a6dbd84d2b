//! Works out one impact of a sphere, at one point.

use glam::DVec3;
use phys_core::{AngularTime, laws, tolerance};

use super::{
    event::{Event, Target},
    predictor::Predictor,
    resolver::{Effect, Logged, Resolver, react},
    supports,
};
use crate::{Body, Collider, Impact, body::SPIN_RESPONSE};

impl Resolver {
    /// Works out an impact, and logs it. One that a pile has `absorbed` is finished by the resting solver.
    #[inline]
    pub(super) fn effect(
        &mut self,
        event: &Event,
        predictor: &Predictor,
        absorbed: bool,
    ) -> Effect {
        if !absorbed
            && let Some(all) = supports::struck_in(event, predictor.supports, predictor.store)
        {
            return self.on_supports(event, all, predictor);
        }
        let (Predictor { at, store, rules, substep, .. }, Some(normal)) = (predictor, event.normal)
        else {
            return self.at_manifold(event, &[], predictor, absorbed);
        };
        let body = &store.body(event.slot);
        let (other, collider, part, material) = match event.target {
            Target::Body(slot) => (
                &store.body(slot),
                Collider::Body(predictor.handle(slot)),
                0,
                store.material(at.materials, [slot, event.slot]),
            ),
            Target::SubShape(part) => (
                &Body::default(),
                at.colliders.get(part.collider).owner,
                part.part,
                at.material(part, body),
            ),
            Target::Scenery => return self.at_manifold(event, &[], predictor, absorbed),
        };
        let is_tireless = rules.exact && material.restitution() == 1.0;
        let restitution = if predictor.is_exhausted(event) && !is_tireless {
            0.0
        } else {
            material.restitution()
        };
        self.damped += usize::from(restitution != material.restitution());

        let path = body.path().at(event.time - substep.duration);
        let velocity = path.velocity - other.path().at(event.time - substep.duration).velocity;
        let (inverse_mass, closing) =
            (body.inverse_mass() + other.inverse_mass(), -velocity.dot(normal));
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
            body: predictor.handle(event.slot),
            other: collider,
            part: part as usize,
            point: path.position - normal * body.radius,
            normal,
            impulse: normal_impulse,
        };
        let moments = || {
            let lever = match event.target {
                Target::SubShape(part) => impact.point - at.collider(part).position,
                _ => normal * other.radius,
            };
            [twist * body.radius + couple, lever.cross(impulse) + couple]
        };
        react(&impact, impulse, [body, other], moments, &mut self.reactions);
        let merges = !material.bounces() && !absorbed;
        self.log.push(Logged { impact, pair: merges.then_some((event.slot, event.target)) });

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
                impulse * body.inverse_mass(),
                turning * (SPIN_RESPONSE * body.inverse_mass() * scale) / body.radius,
            ]
        };
        let is_collapse = || {
            let since = event
                .slots()
                .map(|slot| event.time - predictor.clock(slot).time)
                .fold(f64::INFINITY, f64::min);
            closing * since < tolerance::TOUCHING * body.radius
        };
        Effect {
            gains: [gain(body, impulse, couple), gain(other, -impulse, -couple)],
            spends: !rules.exact || !is_tireless && is_collapse(),
        }
    }
}

/// The angular impulse on the first sphere against the rolling that friction's `twist` leaves, up to
/// `limit` times the reduced radius. A wall is a sphere with no radius.
fn rolling_impulse(bodies: [&Body; 2], normal: DVec3, twist: DVec3, limit: f64) -> DVec3 {
    let curvatures = bodies.map(|body| if body.radius > 0.0 { 1.0 / body.radius } else { 0.0 });
    let gains = [0, 1].map(|side| SPIN_RESPONSE * bodies[side].inverse_mass() * curvatures[side]);
    let rolling = (bodies[0].spin - bodies[1].spin).reject_from_normalized(normal)
        + twist * (gains[0] - gains[1]);
    let response = gains[0] * curvatures[0] + gains[1] * curvatures[1];
    laws::friction_impulse(rolling, response, 1.0 / (curvatures[0] + curvatures[1]), limit)
}
