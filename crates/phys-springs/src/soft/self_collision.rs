//! Self-collision, and contact between deformables: each point against each triangle or segment.

use glam::DVec3;
use phys_collide::{Ball, Grid};
use phys_core::tolerance::LEAST_SQUARE;
use rayon::prelude::*;

use super::member::Member;
use crate::{
    collider::{OPENING, Overlaps, TOUCHING, Terms, ease_speed, resolve},
    implicit::Contact,
    linear::vectors::spread,
    pattern::Kind,
};

/// The list of pairs lasts until a point has moved this share of the spacing past the others.
const MARGIN: f64 = 0.25;

/// Points that close by more spacings than this in a substep are past helping.
const FURTHEST: f64 = 2.0;

/// A point keeps at least this share of the spacing from a face, so that one contact does not push
/// another through. Between ropes it is more, or they would cross between their points.
const SHELL: f64 = 0.1;
const ROPE_SHELL: f64 = 0.6;

/// A point ignores its own faces that are, at rest, within this many times the distance kept.
const NEIGHBOURHOOD: f64 = 1.45;

/// In an implicit substep, a face that lies past this share of the way to a nearer one's plane is
/// hidden. Its edge would catch a point that slides over the nearer.
const HIDDEN: f64 = 0.5;

const CHUNK: usize = 256;

/// The points of one member, against the faces of another.
struct MemberPair {
    members: [usize; 2],
    friction: f64,
    pairs: Vec<Pair>,
}

struct Pair {
    slot: u32,
    face: [u32; 3],
    /// How much the two can close before they need a look.
    room: f32,
}

#[derive(Default)]
pub(super) struct SelfCollision {
    member_pairs: Vec<MemberPair>,
    room: f64,
}

impl SelfCollision {
    pub(super) fn allow(&mut self, [a, b]: [usize; 2], friction: f64) {
        let ways = [[a, b], [b, a]].into_iter().take(if a == b { 1 } else { 2 });
        self.member_pairs.extend(ways.map(|members| MemberPair {
            members,
            friction,
            pairs: Vec::new(),
        }));
    }

    /// Makes the next substep search afresh.
    pub(super) fn forget(&mut self) {
        self.member_pairs.iter_mut().for_each(|pair| pair.pairs.clear());
        self.room = -1.0;
    }

    pub(super) fn has_pairs(&self) -> bool {
        !self.member_pairs.is_empty()
    }

    /// Adds those between implicit members, whose `places` are their index and their first node.
    pub(super) fn add_contacts(
        &mut self,
        members: &[Member],
        places: &[[usize; 2]],
        margin: f64,
        contacts: &mut Vec<Contact>,
    ) {
        for pair in &mut self.member_pairs {
            let find =
                |member| places.iter().find(|place| place[0] == member).map(|place| place[1]);
            if let [Some(own), Some(other)] = pair.members.map(find) {
                pair.search(
                    members,
                    margin.min(FURTHEST * members[pair.members[1]].body.pattern.spacing),
                );
                pair.add_contacts(members, [own, other], contacts);
            }
        }
    }

    /// Counts the points that touch a face where they start.
    pub(super) fn overlaps(&mut self, members: &[Member]) -> Overlaps {
        let each = self.member_pairs.par_iter_mut().map(|pair| {
            let [own, other] = pair.members.map(|member| members[member].body);
            pair.search(members, TOUCHING * own.pattern.spacing);
            let thickness = 0.5 * (own.handling.thickness + other.handling.thickness);
            let nearest = pair.pairs.chunk_by(|a, b| a.slot == b.slot).map(|faces| &faces[0]);
            let distances = nearest.map(|face| Closest::of(face, pair.members, members).distance);
            distances
                .map(|own| Overlaps::one(thickness - own))
                .fold(Overlaps::default(), Overlaps::join)
        });
        each.reduce(Overlaps::default, Overlaps::join)
    }

    /// The face of another member that each point is on or about to meet, if the point or a corner
    /// `is_touched`. It goes by the lists of the last substep. Neither member is implicit.
    pub(super) fn pressing(
        &self,
        members: &[Member],
        is_touched: impl Fn(usize, usize) -> bool,
    ) -> Vec<(Closest, Terms)> {
        let mut found = Vec::new();
        for pair in &self.member_pairs {
            let [own, other] = pair.members;
            if own == other || members[own].is_implicit() || members[other].is_implicit() {
                continue;
            }
            let terms = pair.terms(members);
            let reach = terms.radius + SHELL * members[own].body.pattern.spacing;
            for faces in pair.pairs.chunk_by(|a, b| a.slot == b.slot) {
                let near = faces.iter().filter(|face| f64::from(face.room) < reach - terms.radius);
                let each = near.map(|face| Closest::of(face, pair.members, members));
                let nearest = each.min_by(|a, b| a.distance.total_cmp(&b.distance));
                let presses = |closest: &Closest| {
                    closest.distance < reach
                        && closest.points.iter().any(|&(member, slot)| is_touched(member, slot))
                };
                found.extend(nearest.filter(presses).map(|closest| (closest, terms)));
            }
        }
        found
    }

    /// Corrects the moves of the pairs that the implicit solver has not.
    pub(super) fn solve(&mut self, members: &mut [Member]) {
        if !self.member_pairs.iter().any(|pair| pair.is_relaxed(members)) {
            return;
        }
        let closing = closing(members);
        self.room -= closing;
        if self.room < 0.0 {
            let spacings = members.iter().map(|member| member.body.pattern.spacing);
            let spacing = spacings.fold(f64::INFINITY, f64::min);
            self.room = 2.0 * MARGIN * spacing;
            let margin = self.room + closing.min(FURTHEST * spacing);
            let relaxed = self.member_pairs.par_iter_mut().filter(|pair| pair.is_relaxed(members));
            relaxed.for_each(|pair| pair.search(members, margin));
        }
        for pair in &mut self.member_pairs {
            if pair.is_relaxed(members) {
                pair.solve(members, closing);
            }
        }
    }
}

/// A bound on how far any two points have closed in this substep.
fn closing(members: &[Member]) -> f64 {
    spread(members.iter().flat_map(|Member { body, work, .. }| {
        body.pattern
            .skin
            .iter()
            .map(|&slot| work.positions.get(slot as usize) - work.starts.get(slot as usize))
    }))
}

/// How a pair lies at the start of a substep.
pub(super) struct Closest {
    /// The point and the face's corners, each as a member and a slot.
    pub(super) points: [(usize, usize); 4],
    pub(super) weights: [f64; 4],
    pub(super) normal: DVec3,
    pub(super) distance: f64,
}

impl Closest {
    #[inline(always)]
    fn of(pair: &Pair, [own, other]: [usize; 2], members: &[Member]) -> Self {
        let points =
            [(own, pair.slot), (other, pair.face[0]), (other, pair.face[1]), (other, pair.face[2])];
        let points = points.map(|(member, slot)| (member, slot as usize));
        let [start, a, b, c] = points.map(|(member, slot)| members[member].work.starts.get(slot));
        let (shares, offset) = nearest(start, [a, b, c]);
        let distance = offset.length();
        let normal = if distance * distance > LEAST_SQUARE {
            offset / distance
        } else {
            (b - a).cross(c - a).normalize_or(DVec3::Y)
        };
        Self { points, weights: [1.0, -shares.x, -shares.y, -shares.z], normal, distance }
    }
}

impl MemberPair {
    /// Whether it is outside the implicit solver.
    fn is_relaxed(&self, members: &[Member]) -> bool {
        !self.members.iter().all(|&member| members[member].is_implicit())
    }

    fn terms(&self, members: &[Member]) -> Terms {
        let [own, other] = self.members.map(|member| &*members[member].body);
        let are_ropes = own.pattern.kind == Kind::Rope && other.pattern.kind == Kind::Rope;
        let shell = if are_ropes { ROPE_SHELL } else { SHELL }
            * own.pattern.spacing.min(other.pattern.spacing);
        Terms {
            radius: (0.5 * (own.handling.thickness + other.handling.thickness)).max(shell),
            friction: self.friction,
            ease: ease_speed(own.pattern.length.max(other.pattern.length)) * members[0].h,
            ..Terms::default()
        }
    }

    fn search(&mut self, members: &[Member], margin: f64) {
        let ([own, other], radius) =
            (self.members.map(|member| &members[member]), self.terms(members).radius);
        let reach = radius + margin;
        let corners = |face: [u32; 3]| face.map(|slot| other.work.starts.get(slot as usize));
        let mut faces = other.body.pattern.faces.clone();
        faces.retain(|&face| bounds(corners(face)).touches(&own.reach));
        let balls: Vec<_> = faces.iter().map(|&face| bounds(corners(face))).collect();
        let (grid, rest) = (Grid::new(&balls), &own.body.pattern.rest);
        let is_neighbour = |slot: u32, face: [u32; 3]| {
            let at_rest =
                || nearest(rest[slot as usize], face.map(|slot| rest[slot as usize])).1.length();
            self.members[0] == self.members[1]
                && (face.contains(&slot) || at_rest() < NEIGHBOURHOOD * radius)
        };
        let found = own.body.pattern.skin.par_chunks(CHUNK).flat_map_iter(|slots| {
            let mut pairs = Vec::new();
            for &slot in slots {
                let point = own.work.starts.get(slot as usize);
                grid.for_each_near(&Ball::new(point, reach), |face| {
                    let distance = nearest(point, corners(faces[face])).1.length();
                    if distance <= reach && !is_neighbour(slot, faces[face]) {
                        pairs.push(Pair {
                            slot,
                            face: faces[face],
                            room: (distance - radius) as f32,
                        });
                    }
                });
            }
            pairs
        });
        let mut pairs: Vec<_> = found.collect();
        // The nearest face goes first, and mostly leaves nothing for its neighbours' edges to catch.
        pairs.par_sort_by(|a, b| a.slot.cmp(&b.slot).then(a.room.total_cmp(&b.room)));
        self.pairs = pairs;
    }

    /// `firsts` are the first nodes of the two members.
    fn add_contacts(&self, members: &[Member], firsts: [usize; 2], contacts: &mut Vec<Contact>) {
        let terms = self.terms(members);
        let of_point = |pairs: &[Pair]| {
            let mut seen = Vec::<Closest>::new();
            for closest in pairs.iter().map(|pair| Closest::of(pair, self.members, members)) {
                let hides = |nearer: &Closest| {
                    closest.distance * closest.normal.dot(nearer.normal) >= HIDDEN * nearer.distance
                };
                let gives = |(&(member, slot), weight): (&(usize, usize), f64)| {
                    members[member].work.inverse_masses[slot] * weight != 0.0
                };
                if !seen.iter().any(hides) && closest.points.iter().zip(closest.weights).any(gives)
                {
                    seen.push(closest);
                }
            }
            seen.into_iter().map(|Closest { points, weights, normal, distance }| {
                let nodes = [0, 1, 2, 3]
                    .map(|place| (firsts[place.min(1)] + points[place].1, weights[place]));
                Contact { nodes, ..terms.contact(normal, distance) }
            })
        };
        contacts
            .par_extend(self.pairs.par_chunk_by(|a, b| a.slot == b.slot).flat_map_iter(of_point));
    }

    fn solve(&mut self, members: &mut [Member], closing: f64) {
        let terms = self.terms(members);
        for pair in &mut self.pairs {
            pair.room -= closing as f32;
            if pair.room > 0.0 {
                continue;
            }
            let Closest { points, weights, normal, distance } =
                Closest::of(pair, self.members, members);
            pair.room = (distance - terms.radius - closing) as f32;

            let (mut motion, mut response) = (DVec3::ZERO, 0.0);
            for ((member, slot), weight) in points.into_iter().zip(weights) {
                let Member { work, .. } = &members[member];
                motion += (work.positions.get(slot) - work.starts.get(slot)) * weight;
                response += weight * weight * work.inverse_masses[slot];
            }
            // An overlap opens by a real speed. A lift would report speed in a heap that lies still.
            let overlap = (terms.radius - distance).max(0.0);
            let opening = normal * (overlap * OPENING).min(terms.ease);
            let Some(correction) =
                resolve(normal, distance, motion - opening, &terms).filter(|_| response > 0.0)
            else {
                continue;
            };
            for ((member, slot), weight) in points.into_iter().zip(weights) {
                let Member { work, .. } = &mut members[member];
                let share = weight * work.inverse_masses[slot] / response;
                work.positions.add(slot, correction.push * share);
            }
        }
    }
}

fn bounds([a, b, c]: [DVec3; 3]) -> Ball {
    let centre = a.min(b).min(c).midpoint(a.max(b).max(c));
    Ball::new(
        centre,
        centre
            .distance_squared(a)
            .max(centre.distance_squared(b))
            .max(centre.distance_squared(c))
            .sqrt(),
    )
}

/// The barycentric coordinates of a triangle's nearest point, and the offset of `point` from that.
/// The triangle may have no area.
#[inline]
fn nearest(point: DVec3, [a, b, c]: [DVec3; 3]) -> (DVec3, DVec3) {
    let (u, v, offset) = (b - a, c - a, point - a);
    let normal = u.cross(v);
    let (area, s, t) =
        (normal.length_squared(), offset.cross(v).dot(normal), u.cross(offset).dot(normal));
    let with = |s: f64, t: f64| (DVec3::new(1.0 - s - t, s, t), offset - u * s - v * t);
    if s > 0.0 && t > 0.0 && s + t < area {
        return with(s / area, t / area);
    }
    let along = |from: DVec3, run: DVec3| {
        ((point - from).dot(run) / (run.length_squared() + LEAST_SQUARE)).clamp(0.0, 1.0)
    };
    let far = along(b, c - b);
    let closer = |best: (DVec3, DVec3), next: (DVec3, DVec3)| {
        if next.1.length_squared() < best.1.length_squared() { next } else { best }
    };
    closer(closer(with(along(a, u), 0.0), with(0.0, along(a, v))), with(1.0 - far, far))
}
