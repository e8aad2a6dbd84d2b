//! The store, and the ways to read one body in it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{DVec3, Vec3A};
use phys_collide::{Ball, Flight, Path, Periodic};
use phys_core::Rotor;
use phys_lanes::{LANES, dispatch, gather_doubles, prefetch, prelude::*};

use super::{
    block::{BLOCK, Block, Kind, Resting, Tag},
    home::{Home, Lattice},
    octet::Quantity::Position,
    pose_delta::PoseDelta,
};
use crate::{Body, Material, Materials, Outcome, SolidRef};

/// Two slots. A contact's normal runs from the first to the second.
pub(crate) type Pair = [u32; 2];

/// Bodies that stay from one step to the next, in lanes and in spatial order.
///
/// It is for an engine that keeps its own records, as `phys-world` does in hecs. Before a step,
/// compare each record with its [view](Self::view) and mend what differs. After it, read each
/// [outcome](Self::outcome). A body that comes or goes costs only its own share.
#[derive(Debug, Default)]
pub struct Bodies {
    pub(crate) blocks: Vec<Block>,
    /// How many slots are in use, vacant ones included.
    pub(crate) len: usize,
    /// How many hold a body.
    pub(super) count: usize,
    /// The slots from here on were filled after the last step.
    pub(super) stepped: usize,
    /// How many slots the last sort left.
    pub(crate) sorted: usize,
    /// The slot of each handle.
    pub(super) slots: Vec<AtomicU32>,
    /// The id and the slot of each body that has gone since the last step. It may yet come back.
    pub(super) reserved: Vec<(u32, u32)>,
    /// No body has had a higher id.
    pub(super) highest_id: Option<u32>,
    /// Whether the slots are out of the order of their ids, or any is vacant.
    pub(super) is_shuffled: bool,
    /// `None` until the bodies are sorted through space.
    pub(crate) lattice: Option<Lattice>,
    /// Counts the times that it was put in order of id, which outdates all that a rigid solver knows.
    pub(crate) generation: u64,
    /// Counts the edits that change which pairs can touch, or how.
    pub(crate) revision: u64,
    /// Counts the times that the caller has changed any body.
    pub(crate) edits: u64,
    /// Every body lies in this cell at the start of a collision step.
    pub(crate) periodic: Periodic,
    pub(crate) gravity: DVec3,
    /// One over the duration of the last step.
    pub(crate) steps_per_second: f64,
    /// By slot: the ball that a body should stay in for this collision step, about its start.
    pub(crate) swept_bounds: Vec<Ball>,
    /// Whether any body is a solid. It only saves asking each pair.
    pub(crate) has_solids: bool,
    /// If so, no point of a body has moved further than this in the collision step.
    pub(crate) furthest: f32,
}

impl Bodies {
    /// How many bodies it holds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The id of the body of `handle`.
    #[inline]
    pub fn id(&self, handle: u32) -> Option<u32> {
        self.slot(handle).map(|slot| self.tag(slot).id)
    }

    /// The centre of mass of the body of `handle`, in the frame of its shape. It is zero if there is none.
    #[inline(always)]
    pub fn centre(&self, handle: u32) -> DVec3 {
        self.slot(handle).map_or(DVec3::ZERO, |slot| self.solid(slot).centre())
    }

    /// Where the last step left the body of `handle`. After a step that failed, it means nothing.
    #[inline(always)]
    pub fn outcome(&self, handle: u32) -> Option<Outcome> {
        let (block, place) = self.locate(self.slot(handle)?);
        let Body { position, velocity, spin, .. } = block.body(place, DVec3::ZERO);
        let orientation = block.rotation(place).map(|rotation| rotation.orientation);
        let mean_spin = spin - block.lag(place).as_dvec3() * self.steps_per_second;
        Some(Outcome { position, velocity, spin, mean_spin, orientation })
    }

    /// Tells that the body of `handle`, if there is one, will soon be read.
    #[inline(always)]
    pub fn prefetch(&self, handle: u32) {
        self.prefetch_slot(self.slots.get(handle as usize).map_or(0, |slot| slot.load(Relaxed)));
    }

    #[inline(always)]
    pub(crate) fn prefetch_slot(&self, slot: u32) {
        let place = slot as usize % BLOCK;
        if let Some(block) = self.blocks.get(slot as usize / BLOCK) {
            block.octets[place / LANES].prefetch(place);
            prefetch(&block.octets[place / LANES].mass, 0);
            prefetch(&block.tags, place);
            block.rotations.iter().for_each(|rotations| prefetch(&rotations[..], place));
            block
                .shapes
                .iter()
                .for_each(|shapes| prefetch(std::slice::from_ref(&shapes[place].0), 0));
        }
    }

    #[inline(always)]
    pub(crate) fn slot(&self, handle: u32) -> Option<u32> {
        let slot = self.slots.get(handle as usize)?.load(Relaxed);
        let (block, place) = (self.blocks.get(slot as usize / BLOCK)?, slot as usize % BLOCK);
        (block.kinds[place].is(Kind::LIVE) && block.tags[place].handle == handle).then_some(slot)
    }

    #[inline(always)]
    pub(crate) fn locate(&self, slot: u32) -> (&Block, usize) {
        (&self.blocks[slot as usize / BLOCK], slot as usize % BLOCK)
    }

    #[inline(always)]
    pub(crate) fn body(&self, slot: u32) -> Body {
        let (block, place) = self.locate(slot);
        block.body(place, self.gravity)
    }

    #[inline(always)]
    pub(crate) fn path(&self, slot: u32) -> Path {
        let (block, place) = self.locate(slot);
        block.path(place, self.gravity)
    }

    #[inline(always)]
    pub(crate) fn prefetch_path(&self, slot: u32) {
        let (block, place) = self.locate(slot);
        block.octets[place / LANES].prefetch(place);
        prefetch(&block.octets[place / LANES].radius, 0);
    }

    #[inline(always)]
    pub(crate) fn position(&self, slot: u32) -> DVec3 {
        let (block, place) = self.locate(slot);
        block.octets[place / LANES].get(Position, place)
    }

    #[inline(always)]
    pub(crate) fn radius(&self, slot: u32) -> f64 {
        let (block, place) = self.locate(slot);
        block.radius(place)
    }

    #[inline(always)]
    pub(crate) fn tag(&self, slot: u32) -> &Tag {
        let (block, place) = self.locate(slot);
        &block.tags[place]
    }

    #[inline(always)]
    pub(crate) fn kind(&self, slot: u32) -> Kind {
        let (block, place) = self.locate(slot);
        block.kinds[place]
    }

    #[inline(always)]
    pub(crate) fn is_dynamic(&self, slot: u32) -> bool {
        self.kind(slot).is(Kind::DYNAMIC)
    }

    #[inline(always)]
    pub(crate) fn home(&self, slot: u32) -> Home {
        let (block, place) = self.locate(slot);
        block.homes[place]
    }

    /// At the start of the collision step.
    #[inline(always)]
    pub(crate) fn resting(&self, slot: u32) -> Resting {
        let (block, place) = self.locate(slot);
        block.resting[place]
    }

    /// The shape, inertia and orientation of any body.
    #[inline(always)]
    pub(crate) fn solid(&self, slot: u32) -> SolidRef<'_> {
        let (block, place) = self.locate(slot);
        block.solid(place)
    }

    /// A body's motion, with time zero where the body now is. Its inertia is that of a unit mass.
    #[inline]
    pub(crate) fn flight(&self, slot: u32, solid: &SolidRef) -> Flight {
        let (body, rotor) = (self.body(slot), solid.rotor());
        let rotor = if body.is_dynamic() { rotor } else { Rotor::steady(rotor.orientation) };
        Flight::new(body.path(), rotor, body.spin)
    }

    /// Reads a body's pose delta. A block of spheres alone keeps none, so theirs are worked out.
    #[inline(always)]
    pub(crate) fn delta<T>(&self, slot: u32, read: impl FnOnce(&PoseDelta) -> T) -> T {
        let (block, place) = self.locate(slot);
        let of_sphere;
        read(match &block.deltas {
            Some(deltas) => &deltas[place],
            None => {
                of_sphere = self.sphere_delta(slot);
                &of_sphere
            }
        })
    }

    /// How far a body reached from its centre along each axis, at the start of the collision step.
    #[inline(always)]
    pub(crate) fn extents(&self, slot: u32) -> Vec3A {
        let (block, place) = self.locate(slot);
        match &block.deltas {
            Some(deltas) => deltas[place].extents.wide(),
            None => Vec3A::splat(block.radius(place) as f32),
        }
    }

    /// That of a solid.
    #[inline(always)]
    pub(crate) fn solid_delta(&self, slot: u32) -> &PoseDelta {
        let (block, place) = self.locate(slot);
        &block.deltas.as_ref().expect("a block with a solid keeps pose deltas")[place]
    }

    #[inline(never)]
    fn sphere_delta(&self, slot: u32) -> PoseDelta {
        let (block, place) = self.locate(slot);
        block.delta(place, self.origin(slot))
    }

    /// Whether two bodies meet, when they are near.
    #[inline(always)]
    pub(crate) fn can_hit(&self, [a, b]: Pair) -> bool {
        let (first, second) = (self.kind(a), self.kind(b));
        let either = first.with(second, true);
        first.is(Kind::LIVE)
            && second.is(Kind::LIVE)
            && either.is(Kind::DYNAMIC)
            && (!either.is(Kind::FILTERED) || self.body(a).filter.collides(self.body(b).filter))
    }

    /// What happens between two bodies.
    #[inline(always)]
    pub(crate) fn material(&self, materials: &Materials, [a, b]: Pair) -> Material {
        materials.between(self.tag(a).material, self.tag(b).material)
    }

    /// Whether a pair has a solid in it, and so needs a manifold.
    #[inline(always)]
    pub(crate) fn has_manifold(&self, [a, b]: Pair) -> bool {
        self.has_solids && self.kind(a).with(self.kind(b), true).is(Kind::SOLID)
    }

    /// Where a body started the collision step.
    #[inline(always)]
    pub(crate) fn origin(&self, slot: u32) -> DVec3 {
        self.swept_bounds[slot as usize].centre
    }

    /// Whether two bodies' swept bounds touch.
    #[inline(always)]
    pub(crate) fn are_near(&self, [a, b]: Pair) -> bool {
        self.periodic.touches(&self.swept_bounds[a as usize], &self.swept_bounds[b as usize])
    }

    /// Puts in `near` those of `pairs` that [are so](Self::are_near).
    pub(crate) fn find_near(&self, pairs: &[Pair], near: &mut Vec<Pair>) {
        let (octets, rest) =
            if self.periodic.repeats() { (&[][..], pairs) } else { pairs.as_chunks::<LANES>() };
        near.resize(near.len().max(pairs.len()), [0; 2]);
        let (mut count, room, bounds) = (0, &mut near[..], &self.swept_bounds[..]);
        let ball = |slot: u32| {
            bounds[slot as usize].centre.extend(bounds[slot as usize].radius).to_array()
        };
        dispatch!(phys_lanes::level(), simd => {
            for pairs in octets {
                let (centre_a, radius_a) = gather_doubles(simd, #[inline(always)] |lane| ball(pairs[lane][0]));
                let (centre_b, radius_b) = gather_doubles(simd, #[inline(always)] |lane| ball(pairs[lane][1]));
                let (offset, reach) = (centre_a - centre_b, radius_a + radius_b);
                let bits = offset.dot(offset).simd_le(reach * reach).to_bitmask();
                for (lane, &pair) in pairs.iter().enumerate() {
                    room[count] = pair;
                    count += (bits >> lane & 1) as usize;
                }
            }
        });
        near.truncate(count);
        near.extend(rest.iter().filter(|&&pair| self.are_near(pair)));
    }

    /// From the first body's origin to the second's, for the images that are now nearest.
    #[inline(always)]
    pub(crate) fn starting_offset(&self, [a, b]: Pair) -> DVec3 {
        let offset = self.origin(b) - self.origin(a);
        if self.periodic.repeats() { offset - self.periods_between([a, b]) } else { offset }
    }

    #[inline]
    pub(crate) fn periods_between(&self, [a, b]: Pair) -> DVec3 {
        self.periodic.whole_periods(self.position(b) - self.position(a))
    }
}
