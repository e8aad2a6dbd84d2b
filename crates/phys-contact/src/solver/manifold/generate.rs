//! Finds the manifolds of one candidate, with the bodies where they now are.

use glam::{DVec3, Vec3};
use phys_collide::{Contact, Form, Manifold, Piece, PlacedSolid, Primitive, SolidShape};
use phys_core::tolerance;

use super::{
    batch::{Setting, Side},
    reduce::{NewManifold, Scale, reduce},
};
use crate::{
    Body, Collider, Material, SolidRef,
    bodies::{Bodies, Pair},
    colliders::SubShape,
    pairs::{ManifoldState, ReducedManifold, Row, WORLD, key},
    solid::rolling_radius,
    solver::surroundings::Surroundings,
};

/// The warm start of a page's manifolds.
#[derive(Clone, Copy)]
pub(in crate::solver) struct Recall<'a> {
    rows: &'a [Row<ManifoldState>],
    /// Those of the rows. They are far quicker to search.
    keys: &'a [u64],
    /// What the impulses are multiplied by.
    pub(super) scale: f32,
}

impl<'a> Recall<'a> {
    pub(in crate::solver) fn new(
        rows: &'a [Row<ManifoldState>],
        scale: f32,
        keys: &'a mut Vec<u64>,
    ) -> Self {
        keys.clear();
        keys.extend(rows.iter().map(|row| key(row.pair)));
        Self { rows, keys, scale }
    }

    /// What `pair` had in the last collision step.
    #[inline]
    pub(super) fn manifolds(&self, pair: Pair) -> impl Iterator<Item = &ReducedManifold> {
        let rows = self.rows[self.keys.partition_point(|&own| own < key(pair))..].iter();
        rows.take_while(move |row| row.pair == pair).map(|row| &row.state.manifold)
    }
}

/// Points are kept up to this share of the thickness away. A manifold serves until its bodies have
/// moved half of that.
pub(super) const REACH: f64 = 0.04;

/// The side of a manifold that does not give way.
#[derive(Clone, Copy, Debug)]
pub(in crate::solver) struct Anchor {
    pub(in crate::solver) collider: Collider,
    /// From its position to the body's centre.
    pub(in crate::solver) offset: DVec3,
}

#[derive(Debug, Default)]
pub(super) struct Generator {
    manifold: Manifold,
    pieces: Vec<Piece>,
    contacts: Vec<Contact>,
    /// The manifolds that wait for a lane, and for each its setting and any side that does not give way.
    pub(super) new_manifolds: Vec<NewManifold>,
    pub(super) settings: Vec<(Setting, Option<Anchor>)>,
}

impl Generator {
    /// Adds the manifolds between two bodies, of which the second is dynamic. Returns how far the
    /// bodies may move before they need another look.
    pub(super) fn between(&mut self, pair: Pair, at: &Surroundings, time: f64) -> f64 {
        let (store, [first, second]) = (at.store, pair);
        let solids = [store.solid(first), store.solid(second)];
        let (other, body) = (posed(first, at, time), posed(second, at, time));
        let thickness = solids[0].shape.inner_radius().min(solids[1].shape.inner_radius());
        self.pieces.clear();
        let image = store.periodic.beside(other.position, body.position);
        let parts = |[theirs, own]: [u32; 2]| {
            [solids[0].part(theirs, other.material), solids[1].part(own, body.material)]
        };
        let owner = |contact: &Contact| parts(contact.parts).map(|part| part.1);
        let slack = self.look(Some(solids[0].placed(image)), &solids[1], &body, thickness, owner);
        if self.new_manifolds.len() == self.settings.len() {
            return slack;
        }

        let offset = body.position - image;
        let share = 1.0 / (1.0 + body.mass / other.mass);
        let mut setting = setting(second, &body, &solids[1], share, thickness, at);
        let mut anchor = None;
        if other.is_dynamic() {
            let share = body.mass / (body.mass + other.mass);
            let ([shift, turn], offset) = (moved(first, &other, store), offset.as_vec3());
            (setting.pair[0], setting.offset) = (pair[0], offset);
            setting.sides[0] = Side::new(share, other.radius, &solids[0].rotor());
            setting.moved[0] -= shift + turn.cross(offset);
            setting.moved[1] -= turn;
        } else {
            setting.carry([other.velocity + chord(other.spin, offset, at.h()), other.spin], time);
            anchor =
                Some(Anchor { collider: Collider::Body(store.tag(first).handle as usize), offset });
        }
        for new_manifold in &self.new_manifolds[self.settings.len()..] {
            let [theirs, own] = parts(new_manifold.parts);
            setting.rub(at.materials.between(theirs.1, own.1), rolling_radius([theirs.0, own.0]));
            setting.is_disc = new_manifold.is_rim_of(theirs.0) || new_manifold.is_rim_of(own.0);
            self.settings.push((setting, anchor));
        }
        slack
    }

    /// The same for a body and the `parts` near it.
    pub(super) fn on_scenery(
        &mut self,
        slot: u32,
        parts: &[(u32, SubShape)],
        at: &Surroundings,
        time: f64,
    ) -> f64 {
        let body = posed(slot, at, time);
        let solid = at.store.solid(slot);
        let thickness = solid.shape.inner_radius();
        self.pieces.clear();
        self.pieces.extend(parts.iter().filter_map(|&(_, part)| {
            Some(
                at.colliders
                    .piece(part)?
                    .at(at.collider(part).position, at.collider(part).orientation),
            )
        }));
        let owner = |contact: &Contact| {
            (parts[contact.piece].1.collider, solid.part(contact.parts[1], body.material).1)
        };
        let slack = self.look(None, &solid, &body, thickness, owner);
        for new_manifold in &self.new_manifolds[self.settings.len()..] {
            let (part, owner) =
                (parts[new_manifold.piece].1, at.collider(parts[new_manifold.piece].1));
            let (shape, material) = solid.part(new_manifold.parts[1], body.material);
            let (mut setting, offset) =
                (setting(slot, &body, &solid, 1.0, thickness, at), body.position - owner.position);
            setting.rub(at.material(part, &Body { material, ..body }), rolling_radius([shape]));
            setting.is_disc = new_manifold.is_rim_of(shape);
            setting.carry([owner.velocity + chord(owner.spin, offset, at.h()), owner.spin], time);
            let collider = at.colliders.get(part.collider).owner;
            self.settings.push((setting, Some(Anchor { collider, offset })));
        }
        if parts.iter().any(|&(_, part)| at.collider(part).moves()) { -1.0 } else { slack }
    }

    /// The body meets the pieces, or the `other`.
    #[inline]
    fn look<Owner: PartialEq>(
        &mut self,
        other: Option<PlacedSolid>,
        solid: &SolidRef,
        body: &Body,
        thickness: f64,
        owner: impl Fn(&Contact) -> Owner,
    ) -> f64 {
        let (reach, slop) = (REACH * thickness, tolerance::SLOP * thickness);
        self.manifold.lean(body.acceleration);
        self.manifold.find_solid(&self.pieces, other, &solid.placed(body.position), reach, slop);
        if let [only] = self.manifold.contacts() {
            self.new_manifolds.push(NewManifold::of(
                only,
                std::slice::from_ref(only),
                body.position,
            ));
        } else if !self.manifold.contacts().is_empty() {
            self.contacts.extend(self.manifold.contacts());
            let is_plain =
                is_plain(&solid.shape) && other.is_none_or(|other| is_plain(other.shape()));
            let (level, lean) =
                if is_plain { (f64::INFINITY, DVec3::ZERO) } else { (slop, body.acceleration) };
            let scale = Scale { centre: body.position, radius: body.radius, level, lean };
            reduce(&mut self.contacts, &scale, owner, &mut self.new_manifolds);
        }
        self.manifold.clearance().max(reach) - 0.5 * reach
    }
}

/// A sphere, a box or a capsule has one face at a contact, so its outermost points are also those that bear it.
#[inline]
fn is_plain(shape: &SolidShape) -> bool {
    shape
        .primitive()
        .map(Primitive::form)
        .is_some_and(|form| !matches!(form, Form::Cylinder { .. }))
}

/// Puts a pair in the order that its manifolds have in every collision step: the second is dynamic, and if both
/// are it is the smaller.
#[inline]
pub(super) fn in_order([a, b]: Pair, store: &Bodies) -> Pair {
    if a == WORLD {
        return [a, b];
    }
    let rank = |slot: u32| (store.is_dynamic(slot), -store.radius(slot), store.tag(slot).id);
    if rank(a) < rank(b) { [a, b] } else { [b, a] }
}

/// The mean velocity of a point that has turned to `lever` in `h`. A body moves in straight lines,
/// so with the velocity along the tangent it would creep towards the axis.
#[inline]
fn chord(spin: DVec3, lever: DVec3, h: f64) -> DVec3 {
    spin.cross(lever - spin.cross(lever) * (0.5 * h))
}

/// A body as manifolds see it, at the start of the collision step or at the end of a substep.
#[inline]
fn posed(slot: u32, at: &Surroundings, time: f64) -> Body {
    let (block, place) = at.store.locate(slot);
    block.supported(place, at.store.gravity, time.min(at.h()))
}

/// The shift and the turn of such a body in this collision step.
#[inline]
fn moved(slot: u32, body: &Body, store: &Bodies) -> [Vec3; 2] {
    let (block, place) = store.locate(slot);
    let turn = block.rotation(place).map_or(Vec3::ZERO, |rotation| rotation.turn);
    [(body.position - store.origin(slot)).as_vec3(), turn]
}

/// A body on something that stands still. Its slots are not yet within the window.
#[inline]
fn setting(
    slot: u32,
    body: &Body,
    solid: &SolidRef,
    share: f64,
    thickness: f64,
    at: &Surroundings,
) -> Setting {
    let side = Side::new(share, body.radius, &solid.rotor());
    Setting {
        pair: [slot; 2],
        sides: [Side::default(), side],
        moved: moved(slot, body, at.store),
        thickness: thickness as f32,
        ..Setting::default()
    }
}

impl Setting {
    /// Gives it the frictions of a pair of materials, between shapes with this reduced `radius`.
    #[inline]
    fn rub(&mut self, material: Material, radius: f64) {
        self.coefficient = material.friction() as f32;
        self.rolling = (material.rolling_friction() * radius) as f32;
    }

    /// Gives the first side a motion that it has had for `time`.
    #[inline]
    fn carry(&mut self, motion: [DVec3; 2], time: f64) {
        self.carrier = motion.map(|part| part.as_vec3());
        self.moved = [0, 1].map(|part| self.moved[part] - (motion[part] * time).as_vec3());
    }
}
