//! A point against a surface, for one substep.
//!
//! The surface is taken as the plane nearest to where the point starts. So no speed carries a
//! point through it.

use glam::DVec3;
use phys_collide::{Proximity, Seams};
use phys_core::{
    laws::GRAVITY,
    tolerance::{self, LEAST_SQUARE},
};
use phys_lanes::{Double, Vector};

use super::{ColliderState, Terms};

/// A point inside something leaves at this share of the speed of a fall through its owner's length.
const EASE: f64 = 0.1;

/// Where an overlap opens by a real speed, this share of it does in a substep.
pub(crate) const OPENING: f64 = 0.4;

/// Within this share of its radius from a triangle, a point was put there and has no side yet.
const SIDELESS: f64 = 0.01;

/// The weight of a point's nearest way out, beside that of the common exit.
const OWN_WAY: f64 = 0.1;

/// A part of a solid that stands out from the next by this share of a point's radius is flush with it.
const FLUSH: f64 = 0.05;

pub(crate) fn ease_speed(length: f64) -> f64 {
    EASE * (2.0 * GRAVITY * length).sqrt()
}

/// A point and a part that it may touch. Those of one point and one collider lie together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) slot: u32,
    pub(crate) collider: u32,
    pub(crate) part: u32,
    /// How far the point can move before it needs a look.
    pub(crate) room: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Correction {
    /// What stops the point from going in, with friction. It changes the velocity too.
    pub(crate) push: DVec3,
    /// What eases it out. It gives no speed.
    pub(crate) lift: DVec3,
}

/// `motion` is that of the point past the surface, which it started at `distance` from.
#[inline(always)]
pub(crate) fn resolve(
    normal: DVec3,
    distance: f64,
    motion: DVec3,
    terms: &Terms,
) -> Option<Correction> {
    let reaches = distance - terms.radius + motion.dot(normal).min(0.0) < 0.0;
    reaches.then(|| {
        let [push, lift] = push_and_lift(normal.into(), distance, motion.into(), terms);
        Correction { push: push.into(), lift: lift.into() }
    })
}

/// [`resolve`], in lanes. Both are zero for a point that stays clear.
#[inline(always)]
pub(crate) fn push_and_lift<R: Double>(
    normal: Vector<R>,
    distance: R,
    motion: Vector<R>,
    terms: &Terms,
) -> [Vector<R>; 2] {
    let (zero, gap, parting) =
        (distance.filled(0.0), distance - distance.filled(terms.radius), motion.dot(normal));
    let (depth, slip) = ((-parting - gap.at_least(zero)).at_least(zero), motion - normal * parting);
    let (limit, needed) =
        (depth * zero.filled(terms.friction), (slip.dot(slip) + zero.filled(LEAST_SQUARE)).root());
    let lift = (-gap - parting.at_least(zero)).at_least(zero).at_most(zero.filled(terms.ease));
    let mut way = normal;
    if let Some(exit) = terms.exit {
        let exit = Vector::spread(exit, zero);
        let shared = exit + normal * zero.filled(OWN_WAY);
        way = Vector::if_below(
            normal.dot(exit),
            zero.filled(-0.5 * OWN_WAY),
            normal,
            shared * (zero.filled(1.0) / shared.dot(shared).root()),
        );
    }
    [normal * depth - slip * (limit / needed).at_most(zero.filled(1.0)), way * lift]
}

/// Where a part is from a `point`, which is given a side if it lies on a triangle.
#[inline(always)]
pub(crate) fn side(collider: &ColliderState, part: u32, point: DVec3, terms: &Terms) -> Proximity {
    let mut proximity = collider.proximity(part, point);
    if proximity.distance < SIDELESS * terms.radius && collider.is_mesh() {
        proximity.normal *= proximity.normal.dot(terms.outside - point).signum();
    }
    proximity
}

/// [`resolve`] for the part at `index` in `near`, and a point that goes from `start` to `end`.
#[inline(always)]
pub(crate) fn collide(
    near: &mut [Candidate],
    index: usize,
    collider: &ColliderState,
    [start, end]: [DVec3; 2],
    terms: &Terms,
) -> Option<Correction> {
    let (own, mut motion) = (near[index], end - start - collider.frame_carry(start));
    let part_travel = collider.part_travel(own.part);
    let travel = motion.abs().element_sum() + part_travel.unwrap_or(0.0);
    near[index].room -= travel as f32;
    if near[index].room > 0.0 {
        return None;
    }
    let proximity = side(collider, own.part, start, terms);
    near[index].room = (proximity.distance - terms.radius - travel) as f32;
    if part_travel.is_some() && near[index].room <= 0.0 {
        motion = end - start - collider.carry_by(own.part, start);
    }
    let correction = resolve(proximity.normal, proximity.distance, motion, &terms.on(own.part))?;
    (!is_hidden(near, index, collider, start, &proximity, terms)).then_some(correction)
}

/// Unlike the triangles of a mesh, parts share no corners, so they meet only as well as they were placed.
#[inline(always)]
fn seams(collider: &ColliderState, terms: &Terms) -> Seams {
    if collider.is_mesh() {
        Seams::TIGHT
    } else {
        Seams::within(FLUSH * terms.radius + tolerance::COPLANAR * collider.source.radius())
    }
}

/// Whether a nearer part hides that at `index` in `near`, which has this `proximity` to `point`.
#[inline(always)]
pub(crate) fn is_hidden(
    near: &[Candidate],
    index: usize,
    collider: &ColliderState,
    point: DVec3,
    proximity: &Proximity,
    terms: &Terms,
) -> bool {
    if !collider.has_seams() {
        return false;
    }
    let (own, is_solid) = (near[index], !collider.is_mesh());
    let is_sibling = |other: &&Candidate| (other.slot, other.collider) == (own.slot, own.collider);
    let (before, after) = (
        near[..index].iter().rev().take_while(is_sibling),
        near[index + 1..].iter().take_while(is_sibling),
    );
    // A solid may give way. Its contacts are then solved together, so no seam may count twice.
    let others = before.chain(after).filter(|other| is_solid || other.room <= 0.0);
    let others = others.map(|other| (other.part, collider.proximity(other.part, point)));
    seams(collider, terms).hider(proximity, others, |&other| is_solid && other < own.part).is_some()
}

/// Calls `found` with each part of a collider within `reach` of a point, but for those that nearer
/// ones hide.
#[inline]
pub(crate) fn for_each_in_sight(
    collider: &ColliderState,
    point: DVec3,
    reach: f64,
    terms: &Terms,
    mut found: impl FnMut(u32, Proximity),
) {
    if !collider.has_seams() {
        return collider
            .for_each_near(point, reach, |part, _| found(part, collider.proximity(part, point)));
    }
    let (mut near, mut seen) = (Vec::new(), Vec::<Proximity>::new());
    collider.for_each_near(point, reach, |part, _| {
        near.push((part, side(collider, part, point, terms)))
    });
    near.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    for (part, proximity) in near {
        if seams(collider, terms)
            .hider(&proximity, seen.iter().copied().enumerate(), |_| true)
            .is_none()
        {
            seen.push(proximity);
            found(part, proximity);
        }
    }
}
