//! Contacts between a sphere and an obstacle.
//!
//! Which triangles a sphere touches changes as it rolls, so they are chosen again in every
//! substep. An impulse passes to the new contact that faces the same way.

mod contact;
mod passes;

use phys_collide::{Proximity, Seams};

use self::contact::{WallContact, apply_roll};
use super::{law::Impulse, surroundings::Surroundings};
use crate::{
    Body,
    bodies::BLOCK,
    colliders::SubShape,
    pairs::{Row, SAME_WAY, WORLD, WallState},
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
