//! Bodies that give way, against the points that the elements have just moved.
//!
//! One solve takes those contacts, the pins that bodies bear, the bodies' own supports, and whatever
//! a touched point is pressed against.

mod rows;

use std::collections::HashMap;

use glam::{DMat3, DVec3};

use self::rows::{Law, Node, Row, Rows};
use super::{member::Member, rigids::Rigids, self_collision::SelfCollision, work::Work};
use crate::{
    collider::{ColliderState, Terms, in_sight, resolve},
    linear::spatial::Spatial,
};

/// An error of this share of the fall in one substep does not matter.
const NOISE: f64 = 1e-3;

/// The solve may close a gap of this share of the spacing, besides what the point's own move does.
const MARGIN: f64 = 0.02;

/// What a row stands for. It is the same from one substep to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Support([u32; 3]),
    /// The part is a rank among those in sight, or none for a pin.
    Point {
        member: u32,
        slot: u32,
        collider: u32,
        part: Option<u32>,
    },
    /// The members of a point and a face, and the slots of the point and the corners.
    Face([u32; 2], [u32; 4]),
}

#[derive(Debug, Default)]
pub(super) struct Coupling {
    /// Its nodes are the rigid things, the world, and then the points.
    solver: Rows,
    /// That of each row. The supports come last.
    keys: Vec<Key>,
    /// The member and the slot of each point.
    points: Vec<[usize; 2]>,
    /// The forces of the last substep, in order.
    guesses: Vec<(Key, DVec3)>,
}

impl Coupling {
    pub(super) fn forget(&mut self) {
        self.guesses.clear();
    }

    /// Corrects the moves of the members that are not implicit. `load` is the acceleration of a fall.
    pub(super) fn solve(
        &mut self,
        members: &mut [Member],
        rigids: &mut Rigids,
        mutual: &SelfCollision,
        load: f64,
        h: f64,
    ) {
        self.solver.rows.clear();
        self.solver.nodes.clear();
        self.keys.clear();
        self.points.clear();
        self.solver
            .nodes
            .extend((0..rigids.len()).map(|number| Node::new(rigids.mobility(number))));
        self.solver.nodes.push(Node::new(Spatial::ZERO));
        for (index, member) in members.iter_mut().enumerate().filter(|own| !own.1.is_implicit()) {
            self.add_member(index, member, &rigids.colliders);
        }
        if self.keys.is_empty() && !rigids.are_disturbed() {
            return self.forget();
        }
        self.add_faces(members, mutual, rigids.len());
        let first_support = self.keys.len();
        self.add_supports(rigids, h);
        for (row, key) in self.solver.rows.iter_mut().zip(&self.keys) {
            if let Ok(place) = self.guesses.binary_search_by_key(key, |guess| guess.0) {
                row.push = self.guesses[place].1 * (h * h);
            }
        }
        self.solver.solve(NOISE * load * h * h);
        self.apply(members, rigids, h);
        for (bearing, row) in self.solver.rows[first_support..].iter().enumerate() {
            rigids.add_load(bearing, row.push / h, h);
        }
        let forces =
            self.keys.iter().zip(&self.solver.rows).map(|(&key, row)| (key, row.push / (h * h)));
        self.guesses.clear();
        self.guesses.extend(forces.filter(|guess| guess.1 != DVec3::ZERO));
        self.guesses.sort_by_key(|guess| guess.0);
    }

    fn add(&mut self, key: Key, nodes: [usize; 2], lever: DVec3, law: Law, motion: DVec3) {
        let (given, push) = Default::default();
        self.keys.push(key);
        self.solver.rows.push(Row {
            nodes,
            levers: [lever, DVec3::ZERO],
            face: None,
            law,
            motion,
            given,
            push,
        });
    }

    fn add_point(&mut self, member: usize, slot: usize, inverse_mass: f64) -> usize {
        self.points.push([member, slot]);
        self.solver.nodes.push(Node::new(Spatial::diagonal(inverse_mass, DMat3::ZERO)));
        self.solver.nodes.len() - 1
    }

    fn add_member(&mut self, index: usize, member: &mut Member, colliders: &[ColliderState]) {
        let key = |slot: usize, collider: usize, part| Key::Point {
            member: index as u32,
            slot: slot as u32,
            collider: collider as u32,
            part,
        };
        let Work { positions, starts, inverse_masses, regions, pins, .. } = &mut *member.work;
        let first_pin = self.solver.nodes.len();
        if let Some(carrier) = member.carrier.filter(|_| member.is_borne) {
            let centre = colliders[carrier].ending().0;
            for (&slot, &pin) in member.tethers.pins.iter().zip(&*pins) {
                let slot = slot as usize;
                let nodes = [carrier, self.add_point(index, slot, inverse_masses[slot])];
                if inverse_masses[slot] > 0.0 {
                    let motion = positions.get(slot) - pin;
                    self.add(key(slot, carrier, None), nodes, pin - centre, Law::Joint, motion);
                }
            }
        }
        let margin = MARGIN * member.body.pattern.spacing;
        for region in &mut regions.list {
            let mut last = None;
            let (bodies, close) = region.bodies();
            for near in bodies {
                let (slot, number) = (near.slot as usize, near.collider as usize);
                let (Some(terms), collider) = (&member.terms[number], &colliders[number]) else {
                    continue;
                };
                let is_pin = member.body.inverse_masses[slot] == 0.0;
                if is_pin && member.carrier == Some(number) {
                    continue;
                }
                let (start, end) = (starts.get(slot), positions.get(slot));
                let motion = end - start - collider.carry(start);
                let travel = motion.abs().element_sum() + margin;
                near.room -= travel as f32;
                if near.room > 0.0 {
                    continue;
                }
                let proximity = collider.proximity(0, start);
                near.room = (proximity.distance - terms.radius - travel) as f32;
                if near.room > 0.0 {
                    continue;
                }
                let is_new = last.is_none_or(|(known, _)| known != slot);
                if is_new {
                    let pin = member
                        .tethers
                        .pins
                        .binary_search(&near.slot)
                        .ok()
                        .filter(|_| member.is_borne);
                    let node = pin.map_or_else(
                        || self.add_point(index, slot, inverse_masses[slot]),
                        |pin| first_pin + pin,
                    );
                    last = Some((slot, node));
                }
                let node = last.map_or(0, |last| last.1);
                let law = contact(proximity.normal, proximity.distance, terms);
                self.add(
                    key(slot, number, Some(0)),
                    [number, node],
                    start - collider.position,
                    law,
                    motion,
                );
                if is_pin {
                    continue;
                }
                for &(other, _) in close.iter().filter(|_| is_new) {
                    let (number, wall) = (other as usize, &colliders[other as usize]);
                    let Some(terms) = member.terms[number].as_ref().filter(|_| !wall.is_dynamic())
                    else {
                        continue;
                    };
                    let (motion, reach) =
                        (end - start - wall.carry(start), terms.radius + 2.0 * travel);
                    for (rank, seen) in (0..).zip(in_sight(wall, start, reach, terms)) {
                        let law = contact(seen.normal, seen.distance, terms);
                        self.add(
                            key(slot, number, Some(rank)),
                            [number, node],
                            start - wall.position,
                            law,
                            motion,
                        );
                    }
                }
                if let Some(way_out) = resolve(proximity.normal, proximity.distance, motion, terms)
                {
                    positions.add(slot, way_out.lift);
                    starts.add(slot, way_out.lift);
                }
            }
        }
    }

    /// Adds the contacts between deformables that have a point on a body. `world` is that node.
    fn add_faces(&mut self, members: &[Member], mutual: &SelfCollision, world: usize) {
        if members.len() < 2 {
            return;
        }
        let mut nodes: HashMap<_, _> = self.points.iter().copied().zip(world + 1..).collect();
        let is_touched = |member, slot| nodes.contains_key(&[member, slot]);
        for (closest, terms) in mutual.pressing(members, is_touched) {
            let mut motion = DVec3::ZERO;
            let [(point, _), face @ ..] = [0, 1, 2, 3].map(|place| {
                let ((member, slot), weight) = (closest.points[place], closest.weights[place]);
                let Work { positions, starts, inverse_masses, .. } = &*members[member].work;
                motion += (positions.get(slot) - starts.get(slot)) * weight;
                let add = || self.add_point(member, slot, inverse_masses[slot]);
                (*nodes.entry([member, slot]).or_insert_with(add), weight)
            });
            let owners = [0, 1].map(|place| closest.points[place].0 as u32);
            self.keys.push(Key::Face(owners, closest.points.map(|point| point.1 as u32)));
            self.solver.rows.push(Row {
                nodes: [world, point],
                levers: [DVec3::ZERO; 2],
                face: Some(face),
                law: contact(closest.normal, closest.distance, &terms),
                motion,
                given: DVec3::ZERO,
                push: DVec3::ZERO,
            });
        }
    }

    fn add_supports(&mut self, rigids: &Rigids, h: f64) {
        for bearing in &rigids.bearings {
            let (support, (motion, gap)) = (&bearing.support, rigids.motion(bearing, h));
            let normal = support.normal;
            self.keys.push(Key::Support(support.key));
            self.solver.rows.push(Row {
                nodes: support.bodies.map(|body| body.unwrap_or(rigids.len())),
                levers: support.levers,
                face: None,
                law: support.friction.map_or(Law::Rod(normal), |friction| Law::Contact {
                    normal,
                    gap,
                    friction,
                }),
                motion,
                given: bearing.load * (h * h),
                push: DVec3::ZERO,
            });
        }
    }

    fn apply(&self, members: &mut [Member], rigids: &mut Rigids, h: f64) {
        let count = rigids.len();
        for row in self.solver.rows.iter().filter(|row| row.push != DVec3::ZERO) {
            for (end, impulse) in [(0, row.push / -h), (1, row.push / h)] {
                if row.nodes[end] < count {
                    rigids.take(row.nodes[end], [impulse, row.levers[end].cross(impulse)], h);
                }
            }
        }
        for (&[member, slot], node) in self.points.iter().zip(&self.solver.nodes[count + 1..]) {
            members[member].work.positions.add(slot, node.moves[0]);
        }
    }
}

/// An overlap is left to be eased out, with no speed.
fn contact(normal: DVec3, distance: f64, terms: &Terms) -> Law {
    Law::Contact { normal, gap: (distance - terms.radius).max(0.0), friction: terms.friction }
}
