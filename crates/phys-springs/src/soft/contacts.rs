//! Finds the contacts and the joints of an implicit substep.

use std::collections::BTreeMap;

use glam::DVec3;
use phys_collide::Ball;
use phys_tasks::prelude::*;

use super::{
    member::Member,
    rigids::Rigids,
    surface::{Holder, Key, LEAST_LEVERAGE, Spot, Surfaces, Touch, WIDEST_MARGIN},
};
use crate::{
    collider::{ColliderState, OPENING, Terms, for_each_in_sight, resolve},
    implicit::{Contact, System},
};

/// The search reaches this many times as far as anything is expected to move, and this share of
/// the spacing more.
const SURPRISE: f64 = 1.5;
const MARGIN: f64 = 0.25;

/// A contact's spring is at least this many times as stiff as the inertia that it may have to stop.
/// One that is squeezed grips with this many times its deformable's weight.
const HOLD: f64 = 4.0;

/// Touches that a solve has missed are added, and it is solved again, at most this many times.
const MOST_ROUNDS: usize = 4;

const CHUNK: usize = 256;

pub(super) struct ContactSearch<'a> {
    /// Each implicit member, and its first node.
    places: &'a [[usize; 2]],
    /// The first node of each rigid thing that gives way.
    bodies: &'a [Option<usize>],
    /// How far points may move past their colliders' flights, and miss nothing.
    room: f64,
    /// The contacts and joints of points with colliders.
    points: Vec<RigidContact>,
    /// The contacts of faces and edges, each with its collider and lever if it has one.
    touches: BTreeMap<Key, (Contact, Option<(usize, DVec3)>)>,
    rounds: usize,
}

type RigidContact = (Contact, (usize, DVec3));

impl<'a> ContactSearch<'a> {
    pub(super) fn new(places: &'a [[usize; 2]], bodies: &'a [Option<usize>]) -> Self {
        Self { places, bodies, room: -1.0, points: Vec::new(), touches: BTreeMap::new(), rounds: 0 }
    }

    /// Gives the system all that its points could touch, in free flight or else by the moves that it
    /// has been solved for. Returns whether there is anything new.
    pub(super) fn run(
        &mut self,
        system: &mut System,
        members: &[Member],
        rigids: &Rigids,
        surfaces: &mut Surfaces,
        is_solved: bool,
    ) -> bool {
        let h = members[0].h;
        let has_points = self.find_points(system, members, rigids, is_solved);
        let has_touches = self.find_touches(members, rigids, surfaces);
        if is_solved && !has_points && !has_touches {
            return false;
        }
        let hold = |mass: f64| HOLD * mass / (h * h);
        let least_stiffness = hold(rigids.masses().fold(0.0, f64::max));
        let mut contacts: Vec<_> =
            self.points.iter().map(|own| Contact { least_stiffness, ..own.0.clone() }).collect();
        contacts.extend(self.touches.values().map(|(contact, collider)| Contact {
            least_stiffness: collider.map_or(0.0, |_| least_stiffness.max(contact.least_stiffness)),
            ..contact.clone()
        }));
        let masses = self.places.iter().map(|&[member, _]| members[member].body.pattern.mass);
        let least_stiffness = hold(masses.chain(rigids.masses()).sum());
        contacts.extend(self.supports(rigids, h).map(|own| Contact { least_stiffness, ..own }));
        system.contacts = contacts;
        true
    }

    /// Leaves out the contacts of faces and edges from now on. Returns whether there were any.
    pub(super) fn forgo_touches(&mut self) -> bool {
        self.rounds += 1 + MOST_ROUNDS;
        !std::mem::take(&mut self.touches).is_empty()
    }

    /// Returns whether there are more than before.
    fn find_points(
        &mut self,
        system: &System,
        members: &[Member],
        rigids: &Rigids,
        is_solved: bool,
    ) -> bool {
        let colliders = &rigids.colliders;
        let travel = self.travel(system, colliders, is_solved);
        if travel <= self.room {
            return false;
        }
        let spacings = self.places.iter().map(|&[member, _]| members[member].body.pattern.spacing);
        self.room = SURPRISE * travel + MARGIN * spacings.fold(f64::INFINITY, f64::min);
        let mut found = Vec::new();
        for &[member, first] in self.places {
            self.add_joints(&members[member], first, colliders, &mut found);
            self.add_contacts(&members[member], first, rigids, &mut found);
        }
        std::mem::replace(&mut self.points, found).len() != self.points.len()
    }

    /// Adds the touches of the members' moves as they stand, if one that is new is too close.
    fn find_touches(
        &mut self,
        members: &[Member],
        rigids: &Rigids,
        surfaces: &mut Surfaces,
    ) -> bool {
        self.rounds += 1;
        if self.rounds > 1 + MOST_ROUNDS {
            return false;
        }
        surfaces.foresee(members, &rigids.colliders, WIDEST_MARGIN);
        let mut firsts = vec![None; members.len()];
        self.places.iter().for_each(|&[member, first]| firsts[member] = Some(first));
        let fresh = surfaces.touches().filter(|touch| !self.touches.contains_key(&touch.key));
        let fresh = fresh.filter_map(|touch| {
            Some((touch, self.contact(touch, &firsts, members, rigids, surfaces)?))
        });
        let fresh: Vec<_> = fresh.collect();
        let is_news = self.rounds == 1 || fresh.iter().any(|own| own.0.is_breached());
        if is_news {
            self.touches.extend(fresh.into_iter().map(|(touch, contact)| (touch.key, contact)));
        }
        is_news
    }

    /// `None` if the touch has a member of another solver, or nothing that can give way.
    fn contact(
        &self,
        touch: &Touch,
        firsts: &[Option<usize>],
        members: &[Member],
        rigids: &Rigids,
        surfaces: &Surfaces,
    ) -> Option<(Contact, Option<(usize, DVec3)>)> {
        let Touch { weights, normal, gap, friction, .. } = *touch;
        // It was found in single precision. A stiff spring would leak into its friction.
        let normal = normal.normalize_or_zero();
        let mut contact = Contact { normal: Some(normal), gap, friction, ..Contact::default() };
        let mut free = 0.0;
        for (corner, holder) in surfaces.holders(touch).into_iter().enumerate() {
            if let Holder::Member { member, slot } = holder {
                contact.nodes[corner] = (firsts[member]? + slot, weights[corner]);
                if touch.is_squeezed() {
                    let Member { body, environment, .. } = members[member];
                    contact.grip = HOLD * body.pattern.mass * environment.load();
                    contact.least_stiffness = contact.grip / -gap;
                }
                free += weights[corner].abs()
                    * f64::from(members[member].work.inverse_masses[slot] > 0.0);
            }
        }
        contact.nodes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let Some(Spot { collider, point, carry }) = surfaces.spot(touch) else {
            return (free > LEAST_LEVERAGE).then_some((contact, None));
        };
        let lever = point - rigids.position(collider);
        contact.carry = carry;
        if let Some(body) = self.bodies[collider] {
            (contact.nodes[3], contact.turns[1], free) =
                ((body, -1.0), Some((body + 1, lever)), 1.0);
        }
        (free > LEAST_LEVERAGE).then_some((contact, Some((collider, lever))))
    }

    fn travel(&self, system: &System, colliders: &[ColliderState], is_solved: bool) -> f64 {
        let of = |node: usize| if is_solved { system.moves[node] } else { system.nodes[node].aim };
        let points = || (0..system.nodes.len() - 2 * self.bodies.iter().flatten().count()).map(of);
        let deflection = |(collider, body): (&ColliderState, &Option<usize>)| {
            body.map(|node| of(node).length() + of(node + 1).length() * collider.source.radius())
        };
        let deflections = colliders.iter().zip(self.bodies).filter_map(deflection);
        let furthest = points().map(DVec3::length_squared).fold(0.0, f64::max).sqrt();
        furthest + deflections.fold(0.0, f64::max)
    }

    /// A point's tie to a collider, at `lever` from its centre.
    fn tie(&self, node: usize, collider: usize, lever: DVec3, contact: Contact) -> RigidContact {
        let (body, mut nodes) = (self.bodies[collider], contact.nodes);
        (nodes[0], nodes[1]) = ((node, 1.0), body.map_or((0, 0.0), |body| (body, -1.0)));
        (
            Contact { nodes, turns: [None, body.map(|body| (body + 1, lever))], ..contact },
            (collider, lever),
        )
    }

    fn supports(&self, rigids: &Rigids, h: f64) -> impl Iterator<Item = Contact> {
        rigids.bearings.iter().map(move |bearing| {
            let (support, (motion, gap)) = (&bearing.support, rigids.motion(bearing, h));
            let node = |end: usize| self.bodies[support.bodies[end]?];
            let shift = |end, weight| node(end).map_or((0, 0.0), |node| (node, weight));
            Contact {
                nodes: [shift(1, 1.0), shift(0, -1.0), (0, 0.0), (0, 0.0)],
                turns: [1, 0].map(|end| Some((node(end)? + 1, support.levers[end]))),
                carry: -motion,
                normal: Some(support.normal),
                gap,
                friction: support.friction.unwrap_or_default(),
                pulls: support.friction.is_none(),
                given: Some(bearing.load),
                ..Contact::default()
            }
        })
    }

    fn add_joints(
        &self,
        member: &Member,
        first: usize,
        colliders: &[ColliderState],
        found: &mut Vec<RigidContact>,
    ) {
        let Some(carrier) = member.carrier.filter(|_| member.is_borne) else { return };
        for (&slot, &pin) in member.tethers.pins.iter().zip(&member.work.pins) {
            let joint = Contact {
                carry: pin - member.work.starts.get(slot as usize),
                ..Contact::default()
            };
            found.push(self.tie(
                first + slot as usize,
                carrier,
                pin - colliders[carrier].ending().0,
                joint,
            ));
        }
    }

    fn add_contacts(
        &self,
        member: &Member,
        first: usize,
        rigids: &Rigids,
        found: &mut Vec<RigidContact>,
    ) {
        let slots = member.body.pattern.first_touching()..member.body.positions.len();
        let of_slot = |mut found: Vec<_>, slot: usize| {
            let (start, is_pin) =
                (member.work.starts.get(slot), member.body.inverse_masses[slot] == 0.0);
            let ball = Ball::new(start, self.room);
            rigids.for_each_near(&ball, &member.terms, |index, terms| {
                let collider = &rigids.colliders[index];
                if is_pin && (!collider.is_dynamic() || member.carrier == Some(index)) {
                    return;
                }
                let reach = terms.radius + self.room + collider.travel(&ball, member.h);
                for_each_in_sight(collider, start, reach, terms, |part, seen| {
                    let carry = collider.carry_by(part, start);
                    let contact =
                        Contact { carry, ..terms.on(part).contact(seen.normal, seen.distance) };
                    found.push(self.tie(first + slot, index, start - collider.position, contact));
                });
            });
            found
        };
        found.par_extend(
            slots.into_par_iter().with_min_len(CHUNK).fold(Vec::new, of_slot).flatten_iter(),
        );
    }

    /// Hands the rigid things the forces that the solver has found.
    pub(super) fn strike(&self, system: &System, rigids: &mut Rigids, h: f64) {
        let (of_points, rest) = system.contacts.split_at(self.points.len() + self.touches.len());
        let levers =
            self.points.iter().map(|own| Some(own.1)).chain(self.touches.values().map(|own| own.1));
        for (contact, lever) in of_points.iter().zip(levers) {
            if let Some((collider, lever)) = lever {
                let impulse = contact.force * -h;
                rigids.take(collider, [impulse, lever.cross(impulse)], h);
            }
        }
        for (bearing, contact) in rest[..rigids.bearings.len()].iter().enumerate() {
            let (support, impulse) = (rigids.bearings[bearing].support, contact.added() * h);
            for (end, impulse) in [(0, -impulse), (1, impulse)] {
                if let Some(body) = support.bodies[end] {
                    rigids.take(body, [impulse, support.levers[end].cross(impulse)], h);
                }
            }
            rigids.add_load(bearing, impulse, h);
        }
    }
}

impl Terms {
    /// A point that is inside is driven out by a real speed. A lift would strain a stiff body hugely.
    fn contact(&self, normal: DVec3, distance: f64) -> Contact {
        let lift = resolve(normal, distance, DVec3::ZERO, self)
            .map_or(DVec3::ZERO, |way_out| way_out.lift);
        let gap = distance - self.radius;
        Contact {
            normal: Some(lift.normalize_or(normal)),
            gap: gap.max(OPENING * gap).max(-self.ease),
            friction: self.friction,
            ..Contact::default()
        }
    }
}
