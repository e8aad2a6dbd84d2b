//! The vertices of an island's surfaces, in one list: the members' slots, and then rigid corners.

use std::{ops::Range, sync::Arc};

use glam::{DQuat, DVec3, Vec3A};
use phys_lanes::{LANES, Quad, Simd, Vector, f32x8, f64x8, gather_doubles, prelude::*};
use phys_tasks::prelude::*;

use super::features::{Corner, RigidFeatures};
use crate::{collider::ColliderState, soft::member::Member};

const CHUNK: usize = 2048;

/// What a vertex belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::soft) enum Holder {
    Member { member: usize, slot: usize },
    Collider(usize),
}

/// A member or a set of a collider's features, and its run of vertices.
#[derive(Debug, Default)]
pub(super) struct Owner {
    pub(super) first: usize,
    /// `None` for a member. Those come first, in their own order.
    pub(super) collider: Option<usize>,
    pub(super) features: Option<Arc<RigidFeatures>>,
    /// All the vertices of its collider, which may have several owners.
    pub(super) siblings: Range<u32>,
    /// How far its surface lies from its vertices, edges and faces.
    pub(super) radius: f64,
    /// A collider's, at the start of the substep.
    pub(super) orientation: DQuat,
    /// A collider's, in the substep. It moves the surface of a round one past its vertices.
    pub(super) turn: DVec3,
}

/// Each vertex goes straight from its start to its end, and starts the next substep right there.
/// So the paths that are checked have no gaps, whatever else moves a point or a body.
#[derive(Debug, Default)]
pub(super) struct Vertices {
    pub(super) owners: Vec<Owner>,
    /// The owner of each.
    owned_by: Vec<u32>,
    pub(super) starts: Vec<[f64; 4]>,
    pub(super) ends: Vec<[f64; 4]>,
    /// How far each end has moved since the pairs were last looked at.
    shifts: Vec<Quad>,
}

impl Vertices {
    pub(super) fn add(&mut self, owner: Owner, positions: impl Iterator<Item = DVec3>) {
        self.ends.extend(positions.map(padded));
        self.starts.extend_from_slice(&self.ends[owner.first..]);
        self.shifts.resize(self.ends.len(), Quad::default());
        self.owned_by.resize(self.ends.len(), self.owners.len() as u32);
        self.owners.push(owner);
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub(super) fn start(&self, vertex: u32) -> DVec3 {
        DVec3::from_slice(&self.starts[vertex as usize])
    }

    #[inline(always)]
    pub(super) fn end(&self, vertex: u32) -> DVec3 {
        DVec3::from_slice(&self.ends[vertex as usize])
    }

    #[inline(always)]
    pub(super) fn motion(&self, vertex: u32) -> DVec3 {
        self.end(vertex) - self.start(vertex)
    }

    #[inline(always)]
    pub(super) fn shift(&self, vertex: u32) -> Vec3A {
        self.shifts[vertex as usize].wide()
    }

    #[inline]
    pub(super) fn owner(&self, vertex: u32) -> &Owner {
        &self.owners[self.owned_by[vertex as usize] as usize]
    }

    /// Whether `normal` points into a solid from its feature that has these `corners`.
    #[inline]
    pub(super) fn points_inwards(&self, corners: &[u32], normal: DVec3) -> bool {
        let Owner { first, features, orientation, .. } = self.owner(corners[0]);
        features.as_ref().filter(|own| !own.interiors.is_empty()).is_some_and(|features| {
            let own = [0, 1, 2].map(|place| corners[place % corners.len()] as usize - first);
            features.points_inwards(&own[..corners.len()], orientation.conjugate() * normal)
        })
    }

    /// All the corners of the collider that has this one.
    pub(super) fn siblings(&self, corner: u32) -> Range<u32> {
        self.owner(corner).siblings.clone()
    }

    #[inline]
    pub(super) fn holder(&self, vertex: u32) -> Holder {
        let member = self.owned_by[vertex as usize] as usize;
        let Owner { first, collider, .. } = self.owners[member];
        collider.map_or(Holder::Member { member, slot: vertex as usize - first }, Holder::Collider)
    }

    /// Takes the ends from the members and the colliders. The last ones become the starts if it `begins`.
    pub(super) fn load(&mut self, members: &[Member], colliders: &[ColliderState], begins: bool) {
        let Self { owners, owned_by, starts, ends, shifts } = self;
        if begins {
            std::mem::swap(starts, ends);
        }
        for owner in &mut owners[members.len()..] {
            if let Some(collider) = owner.collider {
                owner.orientation = colliders[collider].orientation;
                owner.turn = colliders[collider].turn;
            }
        }
        let chunks = (ends.par_chunks_mut(CHUNK), shifts.par_chunks_mut(CHUNK)).into_par_iter();
        chunks.enumerate().for_each(|(chunk, (ends, shifts))| {
            let (base, mut place) = (chunk * CHUNK, 0);
            while place < ends.len() {
                let index = owned_by[base + place] as usize;
                let owner = &owners[index];
                let next = owners.get(index + 1).map_or(usize::MAX, |next| next.first - base);
                let run = place..next.min(ends.len());
                place = run.end;
                let own = |place: usize| base + place - owner.first;
                let mut put = |place: usize, end: DVec3| {
                    let last = if begins { starts[base + place] } else { ends[place] };
                    shifts[place] = Quad::new((end - DVec3::from_slice(&last)).as_vec3(), 0.0);
                    ends[place] = padded(end);
                };
                if let (Some(collider), Some(features)) = (owner.collider, &owner.features) {
                    let (origin, orientation) = colliders[collider].final_frame();
                    let time = colliders[collider].end_time();
                    for place in run {
                        let Corner { start, velocity } = features.corners[own(place)];
                        put(place, origin + orientation * (start + velocity * time));
                    }
                } else {
                    let positions = &members[index].work.positions;
                    run.for_each(|place| put(place, positions.get(own(place))));
                }
            }
        });
    }

    /// Notes that the pairs have been looked at, before single ends are [moved](Self::move_end).
    pub(super) fn clear_shifts(&mut self) {
        self.shifts.fill(Quad::default());
    }

    /// Moves an end, and its member's point with it.
    pub(super) fn move_end(&mut self, vertex: u32, by: DVec3, members: &mut [Member]) {
        let end = self.end(vertex) + by;
        self.ends[vertex as usize] = padded(end);
        self.shifts[vertex as usize] = Quad::new(by.as_vec3(), 0.0);
        if let Holder::Member { member, slot } = self.holder(vertex) {
            members[member].work.positions.set(slot, end);
        }
    }
}

#[inline(always)]
fn padded(point: DVec3) -> [f64; 4] {
    point.extend(0.0).to_array()
}

/// The points at the `corner` of each lane's vertices.
#[inline(always)]
pub(super) fn gather_corner<S: Simd, const N: usize>(
    simd: S,
    points: &[[f64; 4]],
    lanes: &[[u32; N]; LANES],
    corner: usize,
) -> Vector<f64x8<S>> {
    gather_doubles(
        simd,
        #[inline(always)]
        |lane| points[lanes[lane][corner] as usize],
    )
    .0
}

/// The four vertices of each lane, measured from its first. Single precision is then enough anywhere.
#[inline(always)]
pub(super) fn gather_pairs<S: Simd>(
    simd: S,
    points: &[[f64; 4]],
    lanes: &[[u32; 4]; LANES],
) -> [Vector<f32x8<S>>; 4] {
    let origin = gather_corner(simd, points, lanes, 0);
    [
        Vector([f32x8::splat(simd, 0.0); 3]),
        (gather_corner(simd, points, lanes, 1) - origin).narrow(),
        (gather_corner(simd, points, lanes, 2) - origin).narrow(),
        (gather_corner(simd, points, lanes, 3) - origin).narrow(),
    ]
}

/// Fills the lanes that `items` leave with their last.
#[inline(always)]
pub(super) fn lanes_of<T, U>(items: &[T], of: impl Fn(&T) -> U) -> [U; LANES] {
    std::array::from_fn(|lane| of(&items[lane.min(items.len() - 1)]))
}
