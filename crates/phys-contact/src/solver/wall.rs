//! Contacts between a sphere and an obstacle.
//!
//! Which triangles a sphere touches changes as it rolls, so they are chosen again in every
//! substep. An impulse passes to the new contact that faces the same way.

use glam::{DVec3, Vec3};
use phys_collide::Proximity;
use phys_lanes::{Vector, prefetch};

use super::law::{self, Impulse};
use crate::{
    Collider, Scenery,
    bodies::{Bodies, SolverBody},
    body::SPIN_RESPONSE,
    obstacle::SubShape,
    report::Reactions,
    timing::Softness,
};

/// The least cosine between an old normal and the new one that takes over its impulse.
const SAME_WAY: f32 = 0.9;

/// How many parts ahead of their use bodies are fetched.
const AHEAD: usize = 8;

/// A part of an obstacle that a body may touch in this collision step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WallPair {
    pub(crate) slot: u32,
    pub(crate) part: SubShape,
    /// Whether the body may have an impact with it.
    pub(crate) watched: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WallContact {
    pub(super) slot: u32,
    obstacle: u32,
    /// From the obstacle towards the body.
    pub(super) normal: Vector<f32>,
    gap: f32,
    speculative_bias: f32,
    /// The velocity of the obstacle where it is touched.
    carrier: Vec3,
    /// Its spin, times the body's radius.
    carrier_rim: Vec3,
    /// From the obstacle's position to where it is touched.
    lever: Vec3,
    coefficient: f32,
    rolling_coefficient: f32,
    pub(super) load: Impulse<f32>,
    /// The impulse against rolling.
    pub(super) roll: Vector<f32>,
}

impl WallContact {
    #[inline]
    fn apply(&self, solver_body: &mut SolverBody, normal: f32, friction: Vector<f32>) {
        solver_body
            .linear
            .set_vector(solver_body.linear.vector() + Vec3::from(self.normal * normal + friction));
        solver_body.angular.set_vector(
            solver_body.angular.vector() + Vec3::from(law::twist(friction, self.normal)),
        );
    }

    /// Resists the rolling that is left after friction.
    fn resist_rolling(&mut self, solver_body: &mut SolverBody) {
        let (rolling, before) =
            ((solver_body.angular.vector() - self.carrier_rim).into(), self.roll);
        let limit = self.rolling_coefficient * self.load.normal;
        self.roll = law::resist_rolling(before, self.normal, rolling, SPIN_RESPONSE as f32, limit);
        apply_roll(solver_body, self.roll - before);
    }

    /// The impulse on the obstacle, and its moment.
    #[inline]
    fn reaction(&self, solver_body: &SolverBody) -> [DVec3; 2] {
        let total = Vec3::from(self.normal * self.load.normal + self.load.friction);
        let moment = self.lever.cross(total) + Vec3::from(self.roll) * solver_body.place.scalar();
        [total, moment]
            .map(|part| part.as_dvec3() * (-1.0 / f64::from(solver_body.linear.scalar())))
    }
}

#[inline]
fn apply_roll(solver_body: &mut SolverBody, roll: Vector<f32>) {
    solver_body
        .angular
        .set_vector(solver_body.angular.vector() + Vec3::from(roll) * SPIN_RESPONSE as f32);
}

/// What a pass may read. The crowd's solver bodies are out on loan to the tiles.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) store: &'a Bodies,
    /// The index in each slot.
    pub(crate) order: &'a [u32],
    pub(crate) scenery: &'a Scenery,
    pub(crate) h: f64,
    /// From the start of the collision step to the start of the substep.
    pub(crate) time: f64,
}

/// The obstacle contacts of one tile. Both lists are sorted by slot.
#[derive(Debug, Default)]
pub(super) struct WallContacts {
    near: Vec<WallPair>,
    current: Vec<WallContact>,
    previous: Vec<WallContact>,
    proximities: Vec<Proximity>,
}

impl WallContacts {
    pub(super) fn clear(&mut self) {
        self.near.clear();
        self.current.clear();
    }

    pub(super) fn near(&self) -> &[WallPair] {
        &self.near
    }

    pub(super) fn current(&self) -> &[WallContact] {
        &self.current
    }

    pub(super) fn add_near(&mut self, near: WallPair) {
        self.near.push(near);
    }

    /// Restores a contact of the last collision step, to pass its impulse on at the next refresh.
    pub(super) fn recall(
        &mut self,
        slot: u32,
        normal: Vector<f32>,
        load: Impulse<f32>,
        roll: Vector<f32>,
    ) {
        self.current.push(WallContact { slot, normal, load, roll, ..WallContact::default() });
    }

    pub(super) fn admit(&mut self, parts: &[(u32, SubShape)]) {
        self.near.extend(parts.iter().map(|&(slot, part)| WallPair { slot, part, watched: false }));
        self.near.sort_unstable_by_key(|near| (near.slot, near.part, !near.watched));
        self.near.dedup_by_key(|near| (near.slot, near.part));
    }

    pub(super) fn warm_start(&self, window: &mut [SolverBody], first: usize) {
        for contact in &self.current {
            let solver_body = &mut window[contact.slot as usize - first];
            contact.apply(solver_body, contact.load.normal, contact.load.friction);
            apply_roll(solver_body, contact.roll);
        }
    }

    pub(super) fn refresh(
        &mut self,
        window: &mut [SolverBody],
        first: usize,
        surroundings: &Surroundings,
    ) {
        std::mem::swap(&mut self.current, &mut self.previous);
        self.current.clear();
        let mut previous = self.previous.iter().peekable();
        let mut later = self.near.iter().skip(AHEAD);
        for near in self.near.chunk_by(|a, b| a.slot == b.slot) {
            if let Some(&WallPair { slot, .. }) = later.nth(near.len() - 1) {
                prefetch(&surroundings.store.bodies, slot as usize);
                prefetch(&surroundings.store.swept_bounds, slot as usize);
                prefetch(window, slot as usize - first);
            }
            let (slot, known) = (near[0].slot, self.current.len());
            let solver_body = &mut window[slot as usize - first];
            choose(near, solver_body, surroundings, &mut self.proximities, &mut self.current);
            while let Some(old) = previous.next_if(|old| old.slot == slot) {
                hand_over(old, &mut self.current[known..], solver_body);
            }
        }
    }

    pub(super) fn push(&mut self, window: &mut [SolverBody], first: usize, softness: Softness) {
        for contact in &mut self.current {
            let solver_body = &mut window[contact.slot as usize - first];
            let (velocity, normal) = (solver_body.linear.vector(), Vec3::from(contact.normal));
            let after = law::push(
                contact.load.normal,
                contact.gap,
                (velocity - contact.carrier).dot(normal),
                solver_body.place.scalar(),
                softness,
            );
            solver_body.linear.set_vector(velocity + normal * (after - contact.load.normal));
            contact.load.normal = after;
            contact.speculative_bias = law::speculative_bias(contact.gap, softness);
        }
    }

    pub(super) fn relax(
        &mut self,
        window: &mut [SolverBody],
        first: usize,
        reactions: &mut Reactions,
    ) {
        for contact in &mut self.current {
            let solver_body = &mut window[contact.slot as usize - first];
            let (velocity, rim_speed) = (
                (solver_body.linear.vector() - contact.carrier).into(),
                solver_body.angular.vector().into(),
            );
            let before = contact.load;
            let after = law::relax(
                before,
                contact.normal,
                contact.speculative_bias,
                contact.coefficient,
                velocity,
                rim_speed,
            );
            contact.apply(
                solver_body,
                after.normal - before.normal,
                after.friction - before.friction,
            );
            contact.load = after;
            solver_body.grounded |= before.normal + after.normal > 0.0;
            if contact.rolling_coefficient > 0.0 || contact.roll != Vector::default() {
                contact.resist_rolling(solver_body);
            }
            let [impulse, moment] = contact.reaction(solver_body);
            reactions.add(Collider::Obstacle(contact.obstacle as usize), impulse, moment);
        }
    }
}

/// Adds a contact for each of one body's `near` parts that no other hides.
#[inline]
fn choose(
    near: &[WallPair],
    solver_body: &SolverBody,
    surroundings: &Surroundings,
    proximities: &mut Vec<Proximity>,
    touches: &mut Vec<WallContact>,
) {
    let Surroundings { scenery, h, .. } = *surroundings;
    let slot = near[0].slot;
    let body = &surroundings.store.bodies[slot as usize];
    // Impacts have kept the free path on the right side of every triangle, but for its sag.
    let centre = body.position - body.acceleration * (0.5 * h * h);
    let to_start = surroundings.store.swept_bounds[slot as usize].centre - centre
        + solver_body.place.vector().as_dvec3();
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
        touches.push(WallContact {
            slot,
            carrier: carrier.as_vec3(),
            carrier_rim: (owner.spin * body.radius).as_vec3(),
            lever: (point - owner.position).as_vec3(),
            obstacle: near.part.collider,
            normal: proximity.normal.as_vec3().into(),
            gap: (proximity.distance - body.radius + (to_start + carrier * h).dot(proximity.normal))
                as f32,
            coefficient: material.friction() as f32,
            rolling_coefficient: material.rolling_friction() as f32,
            ..WallContact::default()
        });
    }
}

/// Moves the impulse of `old` to whichever of `heirs` faces most nearly its way.
#[inline]
fn hand_over(old: &WallContact, heirs: &mut [WallContact], solver_body: &mut SolverBody) {
    if old.load.normal <= 0.0 {
        return;
    }
    // Of two that face the same way, the nearer bears the impulse.
    let fit = |contact: &WallContact| {
        contact.normal.dot(old.normal) - contact.gap.max(0.0) / solver_body.place.scalar()
    };
    let best = heirs
        .iter_mut()
        .reduce(|best, contact| if fit(contact) > fit(best) { contact } else { best });
    let heir = best.filter(|contact| contact.normal.dot(old.normal) > SAME_WAY);
    if heir.as_ref().is_none_or(|heir| heir.normal != old.normal) {
        old.apply(solver_body, -old.load.normal, old.load.friction * -1.0);
        heir.iter().for_each(|heir| heir.apply(solver_body, old.load.normal, old.load.friction));
    }
    if let Some(heir) = heir {
        heir.load = Impulse {
            normal: heir.load.normal + old.load.normal,
            friction: heir.load.friction + old.load.friction,
        };
        heir.roll = heir.roll + old.roll;
    } else {
        apply_roll(solver_body, old.roll * -1.0);
    }
}
