//! Applies one impact.

use std::collections::hash_map::Entry;

use glam::DVec3;

use phys_core::laws;

use super::{Claim, Event, Impacts, MAX_BOUNCES, Stage, Target};
use crate::{
    Body, Collider, Impact, Substep, body::SPIN_RESPONSE, crowd::Crowd, report::Reactions,
};

impl Impacts {
    /// A row that does not bounce reaches its common speed by passing the blow back and forth.
    /// Each pair's share of that is one impact.
    fn log_once(&mut self, impact: Impact) {
        match self.inelastic.entry((impact.body, impact.other, impact.part)) {
            Entry::Occupied(earlier) => self.log[*earlier.get()].impulse += impact.impulse,
            Entry::Vacant(place) => {
                place.insert(self.log.len());
                self.log.push(impact);
            }
        }
    }

    pub(super) fn fire(
        &mut self,
        event: &Event,
        crowd: &mut Crowd,
        reactions: &mut Reactions,
        stage: Stage,
    ) {
        let Stage { scenery, substep, grid } = stage;
        let index = |slot: u32| grid.order()[slot as usize] as usize;
        let (body, normal) = (&crowd.bodies[event.slot as usize], event.normal);
        let (other, collider, part, material) = match event.target {
            Target::Body(slot) => {
                let other = &crowd.bodies[slot as usize];
                (
                    other,
                    Collider::Body(index(slot)),
                    0,
                    scenery.materials.between(body.material, other.material),
                )
            }
            Target::Part(part) => (
                &Body::default(),
                Collider::Obstacle(part.obstacle as usize),
                part.index,
                scenery.material(part, body),
            ),
        };

        let exhausted = event.slots().any(|slot| self.clocks[slot].impacts >= MAX_BOUNCES);
        let restitution = if exhausted { 0.0 } else { material.restitution() };
        self.damped += usize::from(restitution != material.restitution());

        let path = body.path().at(event.time - substep.duration);
        let velocity = path.velocity - other.path().at(event.time - substep.duration).velocity;
        let inverse_mass = body.inverse_mass + other.inverse_mass;
        let pressing = laws::normal_impulse(-velocity.dot(normal), inverse_mass, restitution);
        let slip = velocity.reject_from_normalized(normal)
            - (body.spin * body.radius + other.spin * other.radius).cross(normal);
        let friction = laws::friction_impulse(
            slip,
            inverse_mass * (1.0 + SPIN_RESPONSE),
            material.friction(),
            pressing,
        );
        let (impulse, twist) = (normal * pressing + friction, friction.cross(normal));

        // When nothing bounces, a blow to a pile is best passed on by the resting solver.
        let absorbed = !scenery.materials.any_bounce()
            && event.slots().any(|slot| crowd.proxies[slot].is_piled());
        let impact = Impact {
            time: substep.start + event.time,
            body: index(event.slot),
            other: collider,
            part: part as usize,
            point: path.position - normal * body.radius,
            normal,
            impulse: pressing,
        };
        if material.restitution() == 0.0 && !absorbed {
            self.log_once(impact)
        } else {
            self.log.push(impact)
        }
        if let Target::Part(_) = event.target {
            reactions.add(collider, -impulse);
        }
        for (slot, impulse) in event.slots().zip([impulse, -impulse]) {
            if !crowd.bodies[slot].is_dynamic() {
                reactions.add(Collider::Body(index(slot as u32)), impulse);
                continue;
            }
            deflect(crowd, slot, impulse, twist, event.time, substep);
            if !crowd.envelopes[slot].contains(&crowd.bodies[slot].ball()) {
                crowd.mark_stray(slot);
            }
            let clock = &mut self.clocks[slot];
            (clock.time, clock.impacts, clock.claim) =
                (event.time, clock.impacts + 1, Claim::Struck);
            self.struck.push(slot as u32);
            if !absorbed || crowd.proxies[slot].stray {
                self.seekers.push(slot as u32);
            }
        }
    }
}

/// Bends a body's path at `time`. `twist` is the angular impulse over the radius.
fn deflect(
    crowd: &mut Crowd,
    slot: usize,
    impulse: DVec3,
    twist: DVec3,
    time: f64,
    substep: Substep,
) {
    let (body, proxy) = (&mut crowd.bodies[slot], &mut crowd.proxies[slot]);
    let (kick, rim_kick) =
        (impulse * body.inverse_mass, twist * (SPIN_RESPONSE * body.inverse_mass));
    let spin_change = rim_kick / body.radius;
    body.position += kick * (substep.duration - time);
    body.velocity += kick;
    body.spin += spin_change;

    proxy.linear.set_vector(proxy.linear.vector() + kick.as_vec3());
    proxy.angular.set_vector(proxy.angular.vector() + rim_kick.as_vec3());
    proxy.place.set_vector(proxy.place.vector() - (kick * time).as_vec3());
    proxy.lag += (spin_change * (substep.start + time)).as_vec3();
}
