//! Contacts between a sphere and an obstacle.
//!
//! Which triangles a sphere touches changes as it rolls, so they are chosen again in every
//! substep. An impulse passes to the new contact that faces the same way.

use glam::{DVec3, Vec3};
use phys_collide::{Proximity, Seams};
use phys_lanes::Vector;

use super::{
    direct::{Patch, Source},
    law::{self, Impulse, Strength},
    leap::Leap,
    surroundings::Surroundings,
    tally::{Norms, Order, Tally},
};
use crate::{
    Body,
    bodies::{BLOCK, Bodies},
    body::SPIN_RESPONSE,
    colliders::SubShape,
    pairs::{ReducedManifold, Row, SAME_WAY, WORLD, WallState},
    report::Reactions,
    scratch::reserve,
    solver_body::SolverBody,
};

/// A part of an obstacle that a body may touch in this collision step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WallPair {
    pub(crate) slot: u32,
    pub(crate) part: SubShape,
    /// Whether the body may have an impact with it.
    pub(crate) watched: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct WallContact {
    slot: u32,
    sub_shape: SubShape,
    /// From the obstacle towards the body.
    normal: Vector<f32>,
    gap: f32,
    /// For a plane that stands still: the gap and the lever at the body's origin. No more changes.
    at_origin: Option<(f32, Vec3)>,
    speculative_bias: f32,
    /// The body's place when it had that gap.
    start: Vec3,
    /// The velocity of the obstacle where it is touched.
    carrier: Vec3,
    /// Its spin, times the body's radius.
    carrier_rim: Vec3,
    /// From the obstacle's position to where it is touched.
    lever: Vec3,
    coefficient: f32,
    rolling_coefficient: f32,
    impulse: Impulse<f32>,
    /// The impulse against rolling.
    roll: Vector<f32>,
    strength: Strength<f32>,
    /// The impulse, and that against rolling, before the last leap.
    previous: (Impulse<f32>, Vector<f32>),
}

impl WallContact {
    /// The same contact on a plane, for a body that is `shift` from its origin.
    #[inline]
    fn moved_to(&self, shift: Vec3) -> Self {
        let ((gap, lever), normal) = (self.at_origin.unwrap_or_default(), Vec3::from(self.normal));
        Self {
            gap: gap + shift.dot(normal),
            lever: lever + shift.reject_from_normalized(normal),
            ..*self
        }
    }

    #[inline]
    fn apply(&self, body: &mut SolverBody, normal: f32, friction: Vector<f32>) {
        body.linear.set_vector(body.linear.vector() + Vec3::from(self.normal * normal + friction));
        body.angular
            .set_vector(body.angular.vector() + Vec3::from(law::twist(friction, self.normal)));
    }

    /// Its body's, in the block.
    #[inline(always)]
    fn place(&self) -> usize {
        self.slot as usize % BLOCK
    }

    /// At the end of a substep of `h`.
    #[inline]
    fn gap_after(&self, body: &SolverBody, h: f32) -> f32 {
        self.gap + (body.place.vector() - self.start - self.carrier * h).dot(self.normal.into())
    }

    /// One Gauss-Seidel update.
    #[inline]
    fn solve(&mut self, body: &mut SolverBody, leap: Leap, order: Order) -> Norms<f32> {
        let (impulse, roll) = &mut self.previous;
        leap.apply(&mut self.impulse.normal, &mut impulse.normal, order.factor);
        leap.apply(&mut self.impulse.friction, &mut impulse.friction, order.factor);
        leap.apply(&mut self.roll, roll, order.factor);

        let before = self.impulse;
        self.impulse = law::solve(
            before,
            self.normal,
            [self.speculative_bias, self.strength.limit * order.driven_mass, self.coefficient],
            (body.linear.vector() - self.carrier).into(),
            body.angular.vector().into(),
        );
        let change = self.impulse.since(before);
        self.apply(body, change.normal, change.friction);
        body.is_held |= before.normal != 0.0 || self.impulse.normal > 0.0;
        if self.rolling_coefficient > 0.0 || self.roll != Vector::default() {
            self.resist_rolling(body);
        }
        Norms::of_change(law::square(change), 1.0 / body.linear.scalar(), 1.0 / body.place.scalar())
    }

    /// Resists the rolling that is left after friction.
    fn resist_rolling(&mut self, body: &mut SolverBody) {
        let (rolling, before) = ((body.angular.vector() - self.carrier_rim).into(), self.roll);
        let limit = self.rolling_coefficient * self.impulse.normal;
        self.roll = law::resist_rolling(before, self.normal, rolling, SPIN_RESPONSE as f32, limit);
        apply_roll(body, self.roll - before);
    }

    /// The impulse on the obstacle, and its moment.
    #[inline]
    fn reaction(&self, body: &SolverBody) -> [DVec3; 2] {
        let total = Vec3::from(self.normal * self.impulse.normal + self.impulse.friction);
        let moment = self.lever.cross(total) + Vec3::from(self.roll) * body.place.scalar();
        [total, moment].map(|part| part.as_dvec3() * (-1.0 / f64::from(body.linear.scalar())))
    }
}

#[inline]
fn apply_roll(body: &mut SolverBody, roll: Vector<f32>) {
    body.angular.set_vector(body.angular.vector() + Vec3::from(roll) * SPIN_RESPONSE as f32);
}

/// The obstacle contacts of one block. Both lists are sorted by slot.
#[derive(Debug, Default)]
pub(super) struct WallContacts {
    near: Vec<WallPair>,
    current: Vec<WallContact>,
}

/// Room for choosing them again.
#[derive(Debug, Default)]
pub(super) struct WallScratch {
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

    /// Adds the sub-shapes `near` a sphere, whose slot is the highest yet. The contacts of its `rows`
    /// pass their impulses on, times `scale`, at the next refresh.
    pub(super) fn add(
        &mut self,
        slot: u32,
        near: &[SubShape],
        rows: &[Row<WallState>],
        scale: f32,
        at: &Surroundings,
    ) {
        let body = at.store.body(slot);
        self.near.extend(near.iter().map(|&part| {
            let watched = at.is_exact
                || at.collider(part).moves()
                || at.material(part, &body).bounces()
                || is_heading_for(part, &body, at);
            WallPair { slot, part, watched }
        }));
        self.current.extend(rows.iter().map(|Row { state, .. }| WallContact {
            slot,
            normal: state.normal.into(),
            impulse: Impulse {
                normal: state.impulse.normal * scale,
                friction: (state.impulse.friction * scale).into(),
            },
            roll: (state.rolling * scale).into(),
            ..WallContact::default()
        }));
    }

    pub(super) fn admit(&mut self, parts: impl Iterator<Item = (u32, SubShape)>) {
        self.near.extend(parts.map(|(slot, part)| WallPair { slot, part, watched: false }));
        self.near.sort_unstable_by_key(|near| (near.slot, near.part, !near.watched));
        self.near.dedup_by_key(|near| (near.slot, near.part));
    }

    /// Fills `rows` with the contacts that bear an impulse. `name` gives a sub-shape's stable numbers.
    pub(super) fn store(
        &self,
        at: &Surroundings,
        name: impl Fn(SubShape) -> [u32; 2],
        rows: &mut Vec<Row<WallState>>,
    ) {
        rows.clear();
        rows.extend(self.current.iter().filter(|contact| contact.impulse.normal > 0.0).map(
            |contact| Row {
                pair: [WORLD, contact.slot],
                state: WallState {
                    sub_shape: name(contact.sub_shape),
                    bounces: at.materials.any_bounce()
                        && at.material(contact.sub_shape, &at.store.body(contact.slot)).bounces(),
                    normal: contact.normal.into(),
                    impulse: contact.impulse.into(),
                    rolling: contact.roll.into(),
                },
            },
        ));
    }

    pub(super) fn warm_start(&self, window: &mut [SolverBody]) {
        for contact in &self.current {
            let body = &mut window[contact.slot as usize % BLOCK];
            contact.apply(body, contact.impulse.normal, contact.impulse.friction);
            apply_roll(body, contact.roll);
        }
    }

    pub(super) fn refresh(
        &mut self,
        window: &mut [SolverBody],
        at: &Surroundings,
        room: &mut WallScratch,
    ) {
        room.previous.clear();
        room.previous.append(&mut self.current);
        reserve(&mut self.current, self.near.len());
        if at.time == 0.0 {
            self.near.iter().for_each(|near| at.store.prefetch_path(near.slot));
        }
        let mut rest = &room.previous[..];
        for near in self.near.chunk_by(|a, b| a.slot == b.slot) {
            let (slot, known) = (near[0].slot, self.current.len());
            let body = &mut window[slot as usize % BLOCK];
            let previous;
            (previous, rest) =
                rest.split_at(rest.iter().take_while(|old| old.slot == slot).count());
            if previous.len() == near.len() && previous.iter().all(|old| old.at_origin.is_some()) {
                self.current.extend(previous.iter().map(|old| old.moved_to(body.place.vector())));
                continue;
            }
            choose(near, body, at, &mut room.proximities, &mut self.current);
            previous.iter().for_each(|old| pass_on(old, &mut self.current[known..], body));
        }
    }

    /// The slot of each contact's sphere.
    pub(super) fn slots(&self) -> impl Iterator<Item = u32> {
        self.near.iter().map(|near| near.slot)
    }

    pub(super) fn prepare(&mut self, window: &[SolverBody], h: f32, tally: &mut Tally) {
        for contact in &mut self.current {
            let (place, gap) = (contact.place(), contact.gap);
            let (velocity, inverse_mass) =
                (window[place].linear.vector(), window[place].linear.scalar());
            let (radius, load) = (window[place].place.scalar(), contact.impulse.normal);
            let parting = (velocity - contact.carrier).dot(contact.normal.into());
            let (least, speed) = (gap.max(gap + parting * h), contact.carrier.length());
            contact.start = window[place].place.vector();
            contact.strength = Strength::new(least, radius, speed, inverse_mass, 1.0 / h);
            contact.speculative_bias = law::speculative_bias(gap, radius, 1.0 / h);
            let work = load * (parting + contact.speculative_bias) / inverse_mass;
            tally.add_one(place, Norms::new(work, load, -least / radius));

            tally.census([place as u32; 2]).note(contact.strength, load, contact.normal.into());
        }
    }

    pub(super) fn solve(&mut self, window: &mut [SolverBody], leap: Leap, tally: &mut Tally) {
        for contact in &mut self.current {
            let (place, order) = (contact.place(), tally.order(contact.place()));
            if order.is_active {
                tally.add_one(place, contact.solve(&mut window[place], leap, order));
            }
        }
    }

    /// Moves the spheres out of the obstacles, at the end of a substep of `h`.
    pub(super) fn separate(&self, window: &mut [SolverBody], h: f32, tally: &mut Tally) {
        for contact in &self.current {
            let (place, normal) = (contact.place(), Vec3::from(contact.normal));
            if contact.impulse.normal > contact.strength.crushing(tally.order(place).heaviest) {
                continue;
            }
            let body = &mut window[place];
            let radius = body.place.scalar();
            let gap = contact.gap_after(body, h);
            let push = law::separation(gap, radius, 0.0);
            if push > 0.0 {
                body.place.set_vector(body.place.vector() + normal * push);
                body.is_held = true;
                tally.add_one(place, Norms { share: -gap / radius, ..Norms::default() });
            }
        }
    }

    /// Replaces the biases by how far each sphere may close, at the end of a substep of `h`.
    pub(super) fn measure_room(&mut self, window: &[SolverBody], h: f32) {
        for contact in &mut self.current {
            let body = &window[contact.place()];
            contact.speculative_bias =
                -law::separation(contact.gap_after(body, h), body.place.scalar(), 0.0);
        }
    }

    /// Counts this substep's impulses on the obstacles.
    pub(super) fn react(
        &self,
        window: &[SolverBody],
        at: &Surroundings,
        reactions: &mut Reactions,
    ) {
        for contact in self.current.iter().filter(|contact| contact.impulse.normal > 0.0) {
            let [impulse, moment] = contact.reaction(&window[contact.place()]);
            reactions.add(at.colliders.get(contact.sub_shape.collider).owner, impulse, moment);
        }
    }

    /// Adds the contacts of the islands that are to be solved directly.
    pub(super) fn export(&self, store: &Bodies, tally: &Tally, patches: &mut Vec<Patch>) {
        for (index, contact) in (0..).zip(&self.current) {
            let Some(island) = tally.direct_island([contact.place() as u32; 2]) else { continue };
            let (radius, normal) = (store.radius(contact.slot) as f32, Vec3::from(contact.normal));
            let (point, spin) = (normal * -radius, contact.carrier_rim / radius);
            let load = ReducedManifold::at_point(
                normal,
                point,
                contact.impulse.into(),
                Vec3::from(contact.roll) * radius,
            );
            patches.push(Patch {
                carrier: [contact.carrier - spin.cross(point), spin],
                rolling: contact.rolling_coefficient * radius,
                strength: contact.strength,
                ..Patch::at_point(
                    island,
                    Source::Wall(index),
                    [WORLD, contact.slot],
                    load,
                    contact.speculative_bias,
                    contact.coefficient,
                )
            });
        }
    }

    pub(super) fn import(&mut self, index: u32, patch: &Patch) {
        let contact = &mut self.current[index as usize];
        contact.impulse = patch.load.total().into();
        contact.roll = (patch.load.roll / patch.load.points[0].length()).into();
    }
}

/// Whether a sphere that does not bounce may yet have an impact with `part` in this collision step.
fn is_heading_for(part: SubShape, body: &Body, at: &Surroundings) -> bool {
    let (proximity, duration) =
        (at.colliders.proximity(part, body.position), at.interval.duration());
    let closing = -body.velocity.dot(proximity.normal);
    let pull = (-body.acceleration.dot(proximity.normal)).max(0.0);
    let gap = proximity.distance - body.radius;
    if gap <= 0.0 {
        return closing > pull * at.h();
    }
    (closing + 0.5 * pull * duration) * duration > gap
}

/// Adds a contact for each of one body's `near` parts that no other hides.
#[inline]
fn choose(
    near: &[WallPair],
    solver_body: &SolverBody,
    at: &Surroundings,
    proximities: &mut Vec<Proximity>,
    contacts: &mut Vec<WallContact>,
) {
    let (slot, h) = (near[0].slot, at.h());
    let body = at.store.body(slot);
    // Impacts have kept the free path on the right side of every triangle, but for its sag.
    let centre = body.position - body.acceleration * (0.5 * h * h);
    let to_start = at.store.origin(slot) - centre + solver_body.place.vector().as_dvec3();
    proximities.clear();
    proximities.extend(near.iter().map(|near| at.colliders.proximity(near.part, centre)));
    let nearest = (0..near.len()).fold(0, |best, index| {
        if proximities[index].distance < proximities[best].distance { index } else { best }
    });
    for (index, (near, proximity)) in near.iter().zip(proximities.iter()).enumerate() {
        // A plane is solid, so a sphere behind it must be pushed out whatever else is near.
        if index != nearest
            && at.colliders.is_triangle(near.part)
            && (proximities[nearest].hides(proximity) || Seams::TIGHT.is_hidden(proximities, index))
        {
            continue;
        }
        let (owner, material) = (at.collider(near.part), at.material(near.part, &body));
        let point = centre - proximity.normal * proximity.distance;
        let carrier = owner.velocity_at(point);
        let to_origin = at.store.origin(slot) - centre;
        let at_origin = (!(owner.is_mesh() || owner.moves())).then(|| {
            let lever = point - owner.position + to_origin.reject_from_normalized(proximity.normal);
            (
                (proximity.distance - body.radius + to_origin.dot(proximity.normal)) as f32,
                lever.as_vec3(),
            )
        });
        contacts.push(WallContact {
            at_origin,
            slot,
            sub_shape: near.part,
            carrier: carrier.as_vec3(),
            carrier_rim: (owner.spin * body.radius).as_vec3(),
            lever: (point - owner.position).as_vec3(),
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
fn pass_on(old: &WallContact, heirs: &mut [WallContact], body: &mut SolverBody) {
    if old.impulse.normal <= 0.0 {
        return;
    }
    // Of two that face the same way, the nearer bears the impulse.
    let fit = |contact: &WallContact| {
        contact.normal.dot(old.normal) - contact.gap.max(0.0) / body.place.scalar()
    };
    let best = heirs
        .iter_mut()
        .reduce(|best, contact| if fit(contact) > fit(best) { contact } else { best });
    let heir = best.filter(|contact| contact.normal.dot(old.normal) > SAME_WAY);
    if heir.as_ref().is_none_or(|heir| heir.normal != old.normal) {
        old.apply(body, -old.impulse.normal, old.impulse.friction * -1.0);
        heir.iter().for_each(|heir| heir.apply(body, old.impulse.normal, old.impulse.friction));
    }
    if let Some(heir) = heir {
        heir.impulse = Impulse {
            normal: heir.impulse.normal + old.impulse.normal,
            friction: heir.impulse.friction + old.impulse.friction,
        };
        heir.roll = heir.roll + old.roll;
    } else {
        apply_roll(body, old.roll * -1.0);
    }
}
