//! Contacts between a sphere and an obstacle.
//!
//! Which triangles a sphere touches changes as it rolls, so they are chosen again in every
//! substep. A load passes to the new contact that faces the same way.

use glam::{DVec3, Vec3};
use phys_collide::Proximity;
use phys_lanes::{Vector, prefetch};

use super::law::{self, Load};
use crate::{
    Collider, Scenery,
    body::SPIN_RESPONSE,
    crowd::{Crowd, Proxy},
    obstacle::Part,
    report::Reactions,
    timing::Softness,
};

/// The least cosine between an old normal and the new one that takes over its load.
const SAME_WAY: f32 = 0.9;

/// How many parts ahead of their use bodies are fetched.
const AHEAD: usize = 8;

/// A part of an obstacle that a body may touch in this leg.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Near {
    pub(crate) slot: u32,
    pub(crate) part: Part,
    /// Whether the body may have an impact with it.
    pub(crate) watched: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Touch {
    pub(super) slot: u32,
    obstacle: u32,
    /// From the obstacle towards the body.
    pub(super) normal: Vector<f32>,
    gap: f32,
    allowance: f32,
    /// The velocity of the obstacle where it is touched.
    carrier: Vec3,
    /// Its spin, times the body's radius.
    carrier_rim: Vec3,
    /// From the obstacle's position to where it is touched.
    lever: Vec3,
    coefficient: f32,
    rolling_coefficient: f32,
    pub(super) load: Load<f32>,
    /// The load against rolling.
    pub(super) roll: Vector<f32>,
}

impl Touch {
    #[inline]
    fn apply(&self, proxy: &mut Proxy, normal: f32, friction: Vector<f32>) {
        proxy
            .linear
            .set_vector(proxy.linear.vector() + Vec3::from(self.normal * normal + friction));
        proxy
            .angular
            .set_vector(proxy.angular.vector() + Vec3::from(law::twist(friction, self.normal)));
    }

    /// Resists the rolling that is left after friction.
    fn resist_rolling(&mut self, proxy: &mut Proxy) {
        let (rolling, before) = ((proxy.angular.vector() - self.carrier_rim).into(), self.roll);
        let limit = self.rolling_coefficient * self.load.normal;
        self.roll = law::resist_rolling(before, self.normal, rolling, SPIN_RESPONSE as f32, limit);
        apply_roll(proxy, self.roll - before);
    }

    /// The impulse on the obstacle, and its moment.
    #[inline]
    fn reaction(&self, proxy: &Proxy) -> [DVec3; 2] {
        let total = Vec3::from(self.normal * self.load.normal + self.load.friction);
        let moment = self.lever.cross(total) + Vec3::from(self.roll) * proxy.place.scalar();
        [total, moment].map(|part| part.as_dvec3() * (-1.0 / f64::from(proxy.linear.scalar())))
    }
}

#[inline]
fn apply_roll(proxy: &mut Proxy, roll: Vector<f32>) {
    proxy.angular.set_vector(proxy.angular.vector() + Vec3::from(roll) * SPIN_RESPONSE as f32);
}

/// What a pass may read. The crowd's proxies are out on loan to the tiles.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) crowd: &'a Crowd,
    /// The index in each slot.
    pub(crate) order: &'a [u32],
    pub(crate) scenery: &'a Scenery,
    pub(crate) h: f64,
    /// From the start of the leg to the start of the substep.
    pub(crate) time: f64,
}

/// The obstacle contacts of one tile. Both lists are sorted by slot.
#[derive(Debug, Default)]
pub(super) struct Touches {
    near: Vec<Near>,
    current: Vec<Touch>,
    previous: Vec<Touch>,
    proximities: Vec<Proximity>,
}

impl Touches {
    pub(super) fn clear(&mut self) {
        self.near.clear();
        self.current.clear();
    }

    pub(super) fn near(&self) -> &[Near] {
        &self.near
    }

    pub(super) fn current(&self) -> &[Touch] {
        &self.current
    }

    pub(super) fn add_near(&mut self, near: Near) {
        self.near.push(near);
    }

    /// Restores a contact of the last leg, to pass its load on at the next refresh.
    pub(super) fn recall(
        &mut self,
        slot: u32,
        normal: Vector<f32>,
        load: Load<f32>,
        roll: Vector<f32>,
    ) {
        self.current.push(Touch { slot, normal, load, roll, ..Touch::default() });
    }

    pub(super) fn admit(&mut self, parts: &[(u32, Part)]) {
        self.near.extend(parts.iter().map(|&(slot, part)| Near { slot, part, watched: false }));
        self.near.sort_unstable_by_key(|near| (near.slot, near.part, !near.watched));
        self.near.dedup_by_key(|near| (near.slot, near.part));
    }

    pub(super) fn warm_start(&self, window: &mut [Proxy], first: usize) {
        for touch in &self.current {
            let proxy = &mut window[touch.slot as usize - first];
            touch.apply(proxy, touch.load.normal, touch.load.friction);
            apply_roll(proxy, touch.roll);
        }
    }

    pub(super) fn refresh(
        &mut self,
        window: &mut [Proxy],
        first: usize,
        surroundings: &Surroundings,
    ) {
        std::mem::swap(&mut self.current, &mut self.previous);
        self.current.clear();
        let mut previous = self.previous.iter().peekable();
        let mut later = self.near.iter().skip(AHEAD);
        for near in self.near.chunk_by(|a, b| a.slot == b.slot) {
            if let Some(&Near { slot, .. }) = later.nth(near.len() - 1) {
                prefetch(&surroundings.crowd.bodies, slot as usize);
                prefetch(&surroundings.crowd.envelopes, slot as usize);
                prefetch(window, slot as usize - first);
            }
            let (slot, known) = (near[0].slot, self.current.len());
            let proxy = &mut window[slot as usize - first];
            choose(near, proxy, surroundings, &mut self.proximities, &mut self.current);
            while let Some(old) = previous.next_if(|old| old.slot == slot) {
                hand_over(old, &mut self.current[known..], proxy);
            }
        }
    }

    pub(super) fn push(&mut self, window: &mut [Proxy], first: usize, softness: Softness) {
        for touch in &mut self.current {
            let proxy = &mut window[touch.slot as usize - first];
            let (velocity, normal) = (proxy.linear.vector(), Vec3::from(touch.normal));
            let after = law::push(
                touch.load.normal,
                touch.gap,
                (velocity - touch.carrier).dot(normal),
                proxy.place.scalar(),
                softness,
            );
            proxy.linear.set_vector(velocity + normal * (after - touch.load.normal));
            touch.load.normal = after;
            touch.allowance = law::allowance(touch.gap, softness);
        }
    }

    pub(super) fn relax(&mut self, window: &mut [Proxy], first: usize, reactions: &mut Reactions) {
        for touch in &mut self.current {
            let proxy = &mut window[touch.slot as usize - first];
            let (velocity, rim_speed) =
                ((proxy.linear.vector() - touch.carrier).into(), proxy.angular.vector().into());
            let before = touch.load;
            let after = law::relax(
                before,
                touch.normal,
                touch.allowance,
                touch.coefficient,
                velocity,
                rim_speed,
            );
            touch.apply(proxy, after.normal - before.normal, after.friction - before.friction);
            touch.load = after;
            proxy.grounded |= before.normal + after.normal > 0.0;
            if touch.rolling_coefficient > 0.0 || touch.roll != Vector::default() {
                touch.resist_rolling(proxy);
            }
            let [impulse, moment] = touch.reaction(proxy);
            reactions.add(Collider::Obstacle(touch.obstacle as usize), impulse, moment);
        }
    }
}

/// Adds a contact for each of one body's `near` parts that no other hides.
#[inline]
fn choose(
    near: &[Near],
    proxy: &Proxy,
    surroundings: &Surroundings,
    proximities: &mut Vec<Proximity>,
    touches: &mut Vec<Touch>,
) {
    let Surroundings { scenery, h, .. } = *surroundings;
    let slot = near[0].slot;
    let body = &surroundings.crowd.bodies[slot as usize];
    // Impacts have kept the free path on the right side of every triangle, but for its sag.
    let centre = body.position - body.acceleration * (0.5 * h * h);
    let to_start = surroundings.crowd.envelopes[slot as usize].centre - centre
        + proxy.place.vector().as_dvec3();
    proximities.clear();
    proximities.extend(near.iter().map(|near| scenery.proximity(near.part, centre)));

    let nearest = (0..near.len()).fold(0, |best, index| {
        if proximities[index].distance < proximities[best].distance { index } else { best }
    });
    for (index, (near, proximity)) in near.iter().zip(proximities.iter()).enumerate() {
        let hides = |other: usize| {
            let earlier = proximities[other].distance < proximity.distance || other < index;
            earlier && proximities[other].hides(proximity)
        };
        // A plane is solid, so a sphere behind it must be pushed out whatever else is near.
        if index != nearest
            && scenery.is_triangle(near.part)
            && (hides(nearest) || (0..proximities.len()).any(hides))
        {
            continue;
        }
        let (owner, point) =
            (scenery.owner(near.part), centre - proximity.normal * proximity.distance);
        let (carrier, material) = (owner.velocity_at(point), scenery.material(near.part, body));
        touches.push(Touch {
            slot,
            carrier: carrier.as_vec3(),
            carrier_rim: (owner.spin * body.radius).as_vec3(),
            lever: (point - owner.position).as_vec3(),
            obstacle: near.part.obstacle,
            normal: proximity.normal.as_vec3().into(),
            gap: (proximity.distance - body.radius + (to_start + carrier * h).dot(proximity.normal))
                as f32,
            coefficient: material.friction() as f32,
            rolling_coefficient: material.rolling_friction() as f32,
            ..Touch::default()
        });
    }
}

/// Moves the load of `old` to whichever of `heirs` faces most nearly its way.
#[inline]
fn hand_over(old: &Touch, heirs: &mut [Touch], proxy: &mut Proxy) {
    if old.load.normal <= 0.0 {
        return;
    }
    // Of two that face the same way, the nearer bears the load.
    let fit =
        |touch: &Touch| touch.normal.dot(old.normal) - touch.gap.max(0.0) / proxy.place.scalar();
    let best =
        heirs.iter_mut().reduce(|best, touch| if fit(touch) > fit(best) { touch } else { best });
    let heir = best.filter(|touch| touch.normal.dot(old.normal) > SAME_WAY);
    if heir.as_ref().is_none_or(|heir| heir.normal != old.normal) {
        old.apply(proxy, -old.load.normal, old.load.friction * -1.0);
        heir.iter().for_each(|heir| heir.apply(proxy, old.load.normal, old.load.friction));
    }
    if let Some(heir) = heir {
        heir.load = Load {
            normal: heir.load.normal + old.load.normal,
            friction: heir.load.friction + old.load.friction,
        };
        heir.roll = heir.roll + old.roll;
    } else {
        apply_roll(proxy, old.roll * -1.0);
    }
}
