//! Finds the contacts and the joints of an implicit substep.

use glam::DVec3;
use phys_collide::Ball;
use rayon::prelude::*;

use super::{member::Member, rigids::Rigids, self_collision::SelfCollision};
use crate::{
    collider::{ColliderState, OPENING, Terms, in_sight, resolve},
    implicit::{Contact, System},
    linear::vectors::spread,
};

/// The search reaches this many times as far as anything is expected to move, and this share of
/// the spacing more.
const SURPRISE: f64 = 1.5;
const MARGIN: f64 = 0.25;

/// A contact's spring is at least this many times as stiff as the inertia that it may have to stop.
const HOLD: f64 = 4.0;

const CHUNK: usize = 256;

pub(super) struct ContactSearch<'a> {
    /// Each implicit member, and its first node.
    places: &'a [[usize; 2]],
    /// The first node of each rigid thing that gives way.
    bodies: &'a [Option<usize>],
    /// How far points may move past their colliders' flights, and past each other, and miss nothing.
    room: [f64; 2],
    /// For the first of the system's contacts, the collider and the lever on it.
    levers: Vec<(usize, DVec3)>,
}

type RigidContact = (Contact, (usize, DVec3));

impl<'a> ContactSearch<'a> {
    pub(super) fn new(places: &'a [[usize; 2]], bodies: &'a [Option<usize>]) -> Self {
        Self { places, bodies, room: [-1.0; 2], levers: Vec::new() }
    }

    /// Gives the system all that its points could touch, in free flight or else by the moves that it
    /// has been solved for. Returns whether there is anything new.
    pub(super) fn run(
        &mut self,
        system: &mut System,
        members: &[Member],
        rigids: &Rigids,
        self_collision: &mut SelfCollision,
        is_solved: bool,
    ) -> bool {
        let (colliders, h) = (&rigids.colliders, members[0].h);
        let travel = self.travel(system, colliders, is_solved);
        if travel[0] <= self.room[0] && travel[1] <= self.room[1] {
            return false;
        }
        let spacings = self.places.iter().map(|&[member, _]| members[member].body.pattern.spacing);
        let margin = MARGIN * spacings.fold(f64::INFINITY, f64::min);
        self.room = [0, 1].map(|kind| self.room[kind].max(SURPRISE * travel[kind] + margin));

        let mut found = Vec::new();
        for &[member, first] in self.places {
            self.add_joints(&members[member], first, colliders, &mut found);
            self.add_contacts(&members[member], first, colliders, &mut found);
        }
        let (mut contacts, levers): (Vec<_>, _) = found.into_iter().unzip();
        let hold = |mass: f64| HOLD * mass / (h * h);
        let heaviest = rigids.masses().fold(0.0, f64::max);
        contacts.iter_mut().for_each(|own: &mut Contact| own.least_stiffness = hold(heaviest));
        let masses = self.places.iter().map(|&[member, _]| members[member].body.pattern.mass);
        let least_stiffness = hold(masses.chain(rigids.masses()).sum());
        contacts.extend(self.supports(rigids, h).map(|own| Contact { least_stiffness, ..own }));
        self_collision.add_contacts(members, self.places, self.room[1], &mut contacts);
        let is_news = !is_solved || contacts.len() != system.contacts.len();
        if is_news {
            (system.contacts, self.levers) = (contacts, levers);
        }
        is_news
    }

    fn travel(&self, system: &System, colliders: &[ColliderState], is_solved: bool) -> [f64; 2] {
        let of = |node: usize| if is_solved { system.moves[node] } else { system.nodes[node].aim };
        let points = || (0..system.nodes.len() - 2 * self.bodies.iter().flatten().count()).map(of);
        let deflection = |(collider, body): (&ColliderState, &Option<usize>)| {
            let radius = collider.source.primitive()?.outer_radius();
            body.map(|node| of(node).length() + of(node + 1).length() * radius)
        };
        let deflections = colliders.iter().zip(self.bodies).filter_map(deflection);
        let furthest = points().map(DVec3::length_squared).fold(0.0, f64::max).sqrt();
        [furthest + deflections.fold(0.0, f64::max), spread(points())]
    }

    /// A point's tie to a collider, at `lever` from its origin.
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
        colliders: &[ColliderState],
        found: &mut Vec<RigidContact>,
    ) {
        let (starts, count) = (&member.work.starts, member.body.positions.len());
        let near = colliders.iter().zip(&member.terms).enumerate().filter_map(
            |(index, (collider, terms))| {
                let terms = terms.as_ref()?;
                Some((
                    index,
                    collider,
                    terms,
                    terms.radius + self.room[0] + collider.travel(&member.reach, member.h),
                ))
            },
        );
        let near: Vec<_> = near.collect();
        let of_chunk = |chunk: usize| {
            let (slots, mut found) = (chunk * CHUNK..count.min((chunk + 1) * CHUNK), Vec::new());
            let width = spread(slots.clone().map(|slot| starts.get(slot)));
            for &(index, collider, terms, reach) in &near {
                if !collider.may_reach(&Ball::new(starts.get(slots.start), width + reach), 0.0) {
                    continue;
                }
                let meets_pins = collider.is_dynamic() && member.carrier != Some(index);
                for slot in slots
                    .clone()
                    .filter(|&slot| slot >= member.body.pattern.first_touching())
                    .filter(|&slot| meets_pins || member.body.inverse_masses[slot] > 0.0)
                {
                    let start = starts.get(slot);
                    found.extend(in_sight(collider, start, reach, terms).into_iter().map(
                        |proximity| {
                            let contact = Contact {
                                carry: collider.carry(start),
                                ..terms.contact(proximity.normal, proximity.distance)
                            };
                            self.tie(first + slot, index, start - collider.position, contact)
                        },
                    ));
                }
            }
            found
        };
        found.par_extend((0..count.div_ceil(CHUNK)).into_par_iter().flat_map_iter(of_chunk));
    }

    /// Hands the rigid things the forces that the solver has found.
    pub(super) fn strike(&self, system: &System, rigids: &mut Rigids, h: f64) {
        let (of_points, rest) = system.contacts.split_at(self.levers.len());
        for (contact, &(collider, lever)) in of_points.iter().zip(&self.levers) {
            let impulse = contact.force * -h;
            rigids.take(collider, [impulse, lever.cross(impulse)], h);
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
    pub(super) fn contact(&self, normal: DVec3, distance: f64) -> Contact {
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
