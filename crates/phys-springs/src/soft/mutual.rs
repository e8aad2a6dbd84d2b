//! Contact between deformables, and within one: each point against each triangle or segment.

use glam::DVec3;
use phys_collide::{Ball, Grid};
use phys_core::tolerance::LEAST_SQUARE;
use rayon::prelude::*;

use super::member::Member;
use crate::{
    collider::{Terms, ease_speed, resolve},
    shapes::Kind,
};

/// The list of pairs lasts until a point has moved this share of the spacing past the others.
const MARGIN: f64 = 0.25;

/// A point keeps at least this share of the spacing from a face, so that one contact does not push
/// another through. Between ropes it is more, or they would cross between their points.
const SHELL: f64 = 0.1;
const ROPE_SHELL: f64 = 0.6;

/// A point ignores its own faces that are, at rest, within this many times the distance kept.
const NEIGHBOURHOOD: f64 = 1.45;

/// The share of an overlap that opens in a substep.
const OPENING: f64 = 0.4;

const CHUNK: usize = 256;

/// The points of one member, against the faces of another.
struct Meeting {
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
pub(super) struct Mutual {
    meetings: Vec<Meeting>,
    room: f64,
}

impl Mutual {
    pub(super) fn allow(&mut self, [a, b]: [usize; 2], friction: f64) {
        let ways = [[a, b], [b, a]].into_iter().take(if a == b { 1 } else { 2 });
        self.meetings.extend(ways.map(|members| Meeting { members, friction, pairs: Vec::new() }));
        self.room = -1.0;
    }

    pub(super) fn solve(&mut self, members: &mut [Member]) {
        if self.meetings.is_empty() {
            return;
        }
        let closing = closing(members);
        self.room -= closing;
        if self.room < 0.0 {
            let spacing = members
                .iter()
                .map(|member| member.body.pattern.spacing)
                .fold(f64::INFINITY, f64::min);
            self.room = 2.0 * MARGIN * spacing;
            // Points that cross more than their spacing in a substep are past helping.
            let margin = self.room + closing.min(2.0 * spacing);
            self.meetings.par_iter_mut().for_each(|meeting| meeting.search(members, margin));
        }
        self.meetings.iter_mut().for_each(|meeting| meeting.solve(members, closing));
    }
}

/// A bound on how far any two points have closed in this substep.
fn closing(members: &[Member]) -> f64 {
    let (mut min, mut max) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for member in members {
        for &slot in &member.body.pattern.skin {
            let motion =
                member.work.positions.get(slot as usize) - member.work.starts.get(slot as usize);
            (min, max) = (min.min(motion), max.max(motion));
        }
    }
    min.distance(max)
}

impl Meeting {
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

    fn solve(&mut self, members: &mut [Member], closing: f64) {
        let (terms, [own, other]) = (self.terms(members), self.members);
        for pair in &mut self.pairs {
            pair.room -= closing as f32;
            if pair.room > 0.0 {
                continue;
            }
            let points = [
                (own, pair.slot),
                (other, pair.face[0]),
                (other, pair.face[1]),
                (other, pair.face[2]),
            ];
            let points = points.map(|(member, slot)| (member, slot as usize));
            let [start, a, b, c] =
                points.map(|(member, slot)| members[member].work.starts.get(slot));
            let (shares, offset) = nearest(start, [a, b, c]);
            let (weights, distance) = ([1.0, -shares.x, -shares.y, -shares.z], offset.length());
            pair.room = (distance - terms.radius - closing) as f32;

            let (mut motion, mut response) = (DVec3::ZERO, 0.0);
            for ((member, slot), weight) in points.into_iter().zip(weights) {
                let Member { work, .. } = &members[member];
                motion += (work.positions.get(slot) - work.starts.get(slot)) * weight;
                response += weight * weight * work.inverse_masses[slot];
            }
            let normal = if distance * distance > LEAST_SQUARE {
                offset / distance
            } else {
                (b - a).cross(c - a).normalize_or(DVec3::Y)
            };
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
