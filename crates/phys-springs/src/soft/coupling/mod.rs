//! Bodies that give way, against the points that the elements have just moved.
//!
//! One solve takes those contacts, the pins that bodies bear, the bodies' own supports, and whatever
//! a touched point is pressed against.

mod rows;

use glam::{DMat3, DVec3};

use self::rows::{Law, Node, Row, Rows};
use super::{
    member::Member,
    rigids::Rigids,
    surface::{self, Holder, Surfaces, Touch},
    work::Work,
};
use crate::{
    collider::{ColliderState, Terms, is_hidden, resolve},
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
    Touch(surface::Key),
}

#[derive(Debug, Default)]
pub(super) struct Coupling {
    /// Its nodes are the rigid things, the world, and then the points.
    solver: Rows,
    /// That of each row. The supports come last.
    keys: Vec<Key>,
    /// The member and the slot of each point.
    points: Vec<[usize; 2]>,
    /// The node of each vertex of the surfaces. All are `None` between solves.
    nodes: Vec<Option<usize>>,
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
        surfaces: &mut Surfaces,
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
        self.add_touches(members, rigids, surfaces);
        if self.keys.is_empty() && !rigids.are_disturbed() {
            return self.forget();
        }
        self.add_walls(members, rigids);
        let first_support = self.keys.len();
        self.add_supports(rigids, h);
        for (row, key) in self.solver.rows.iter_mut().zip(&self.keys) {
            if let Ok(place) = self.guesses.binary_search_by_key(key, |guess| guess.0) {
                row.push = self.guesses[place].1 * (h * h);
            }
        }
        self.solver.solve(NOISE * load * h * h, h);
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

    fn add(
        &mut self,
        key: Key,
        nodes: [usize; 2],
        lever: DVec3,
        law: Law,
        motion: DVec3,
    ) -> &mut Row {
        let (given, push) = Default::default();
        self.keys.push(key);
        self.solver.rows.push_mut(Row {
            nodes,
            levers: [lever, DVec3::ZERO],
            face: None,
            law,
            motion,
            given,
            push,
        })
    }

    /// The rank of another row between the point and the collider of `pair`, which has no part.
    fn next_rank(&self, pair: Key) -> u32 {
        match self.keys.last() {
            Some(&Key::Point { member, slot, collider, part: Some(rank) })
                if pair == (Key::Point { member, slot, collider, part: None }) =>
            {
                rank + 1
            }
            _ => 0,
        }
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
            let (candidates, mut last) = (region.bodies(), None);
            for place in 0..candidates.len() {
                let near = &mut candidates[place];
                let (slot, number) = (near.slot as usize, near.collider as usize);
                let collider = &colliders[number];
                let is_pin = member.body.inverse_masses[slot] == 0.0;
                if is_pin && member.carrier == Some(number) {
                    continue;
                }
                let (start, end) = (starts.get(slot), positions.get(slot));
                let motion = end - start - collider.frame_carry(start);
                let travel = motion.abs().element_sum() + margin;
                near.room -= travel as f32;
                if near.room > 0.0 {
                    continue;
                }
                let Some(terms) = member.terms.get(number) else { continue };
                let proximity = collider.proximity(near.part, start);
                near.room = (proximity.distance - terms.radius - travel) as f32;
                let near = *near;
                if near.room > 0.0
                    || is_hidden(candidates, place, collider, start, &proximity, terms)
                {
                    continue;
                }
                let terms = &terms.on(near.part);
                if last.is_none_or(|(known, _)| known != slot) {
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
                let rank = self.next_rank(key(slot, number, None));
                self.add(
                    key(slot, number, Some(rank)),
                    [number, node],
                    start - collider.position,
                    law,
                    motion,
                );
                if is_pin {
                    continue;
                }
                if let Some(way_out) = resolve(proximity.normal, proximity.distance, motion, terms)
                {
                    positions.add(slot, way_out.lift);
                    starts.add(slot, way_out.lift);
                }
            }
        }
    }

    /// Adds the touches of the bodies' corners and edges, and then those that press on a touched point.
    fn add_touches(&mut self, members: &[Member], rigids: &Rigids, surfaces: &mut Surfaces) {
        if surfaces.is_idle() {
            return;
        }
        surfaces.foresee(members, &rigids.colliders, surface::MARGIN);
        let world = rigids.len();
        self.nodes.resize(surfaces.len(), None);
        for (&[member, slot], node) in self.points.iter().zip(world + 1..) {
            self.nodes[surfaces.vertex(member, slot)] = Some(node);
        }
        let is_direct = |touch: &&Touch| {
            surfaces.spot(touch).is_some_and(|spot| rigids.colliders[spot.collider].is_dynamic())
        };
        let (direct, others): (Vec<_>, Vec<_>) = surfaces.touches().partition(is_direct);
        direct.into_iter().for_each(|touch| self.add_touch(touch, members, rigids, surfaces));
        let presses = |touch: &&Touch| {
            touch.vertices.iter().any(|&vertex| self.nodes[vertex as usize].is_some())
        };
        let pressing: Vec<_> = others.into_iter().filter(presses).collect();
        pressing.into_iter().for_each(|touch| self.add_touch(touch, members, rigids, surfaces));
        self.points
            .iter()
            .for_each(|&[member, slot]| self.nodes[surfaces.vertex(member, slot)] = None);
    }

    fn add_touch(
        &mut self,
        touch: &Touch,
        members: &[Member],
        rigids: &Rigids,
        surfaces: &Surfaces,
    ) {
        let (holders, world) = (surfaces.holders(touch), rigids.len());
        if holders.iter().any(
            |own| matches!(*own, Holder::Member { member, .. } if members[member].is_implicit()),
        ) {
            return;
        }
        let face = [0, 1, 2, 3].map(|corner| {
            let Holder::Member { member, slot } = holders[corner] else { return (world, 0.0) };
            let vertex = touch.vertices[corner] as usize;
            let node = self.nodes[vertex].unwrap_or_else(|| {
                self.add_point(member, slot, members[member].work.inverse_masses[slot])
            });
            self.nodes[vertex] = Some(node);
            (node, touch.weights[corner])
        });
        let (first, lever) = surfaces.spot(touch).map_or((world, DVec3::ZERO), |spot| {
            (spot.collider, spot.point - rigids.position(spot.collider))
        });
        let law = Law::Contact {
            normal: touch.normal,
            gap: touch.gap.max(0.0),
            friction: touch.friction,
        };
        self.add(Key::Touch(touch.key), [first, world], lever, law, touch.motion).face = Some(face);
    }

    /// Adds the walls that the points may be pressed against.
    fn add_walls(&mut self, members: &[Member], rigids: &Rigids) {
        // What pushes a point takes it about as far as the two would have closed.
        let mut pushed = vec![0.0_f64; self.solver.nodes.len()];
        for row in &self.solver.rows {
            for node in row.face.iter().flatten().map(|own| own.0).chain([row.nodes[1]]) {
                pushed[node] = pushed[node].max(row.motion.abs().element_sum());
            }
        }
        for point in 0..self.points.len() {
            let ([index, slot], node) = (self.points[point], rigids.len() + 1 + point);
            let Member { body, work, terms, .. } = &members[index];
            if body.inverse_masses[slot] == 0.0 {
                continue;
            }
            let start = work.starts.get(slot);
            let motion = work.positions.get(slot) - start;
            let (reach, mut rank) =
                (pushed[node] + motion.abs().element_sum() + MARGIN * body.pattern.spacing, 0);
            rigids.for_each_wall(start, 2.0 * reach, terms, |number, seen, carry, terms| {
                let wall = &rigids.colliders[number];
                let key = Key::Point {
                    member: index as u32,
                    slot: slot as u32,
                    collider: number as u32,
                    part: Some(rank),
                };
                let law = contact(seen.normal, seen.distance, terms);
                self.add(key, [number, node], start - wall.position, law, motion - carry);
                rank += 1;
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
