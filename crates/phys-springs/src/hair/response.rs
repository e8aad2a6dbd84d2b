//! How a batch's last substep would have gone if dynamic bodies had moved a little differently.
//!
//! Each [`Coupling`] adds its share to a body's added mass, and later gives the hair just the
//! momentum that it promised. Levers are those at the start of the substep.

use glam::DVec3;
use phys_lanes::LANES;

use super::{
    Knot, Rows, column,
    nearby::Nearby,
    plan::Plan,
    pull::{Coupling, Pull},
};

/// A point that a dynamic body pushed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    /// Counts along the points, then the lanes.
    pub(super) slot: usize,
    /// The body's index among the colliders.
    pub(super) collider: usize,
    pub(super) coupling: Coupling,
}

/// How one strand is held by a dynamic head.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Anchor {
    /// Along the first segment, through the lengths of all.
    pub(super) lengths: Coupling,
    /// Across it, through its tension and the joint at the root. It moves the first point.
    pub(super) swing: Coupling,
    /// Through the next joint. It moves the first point twice as much, and the second one back.
    pub(super) kink: Coupling,
}

/// What a batch keeps from one shared substep to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Response {
    pub(super) nearby: Nearby,
    pub(super) touches: Vec<Touch>,
    pub(super) anchors: [Anchor; LANES],
    /// The move of each point but the root, for a unit move of the root along the first segment.
    pub(super) profile: Vec<Rows<f32>>,
}

impl Anchor {
    pub(super) fn add_to(&self, pull: &mut Pull) {
        [self.lengths, self.swing, self.kink].iter().for_each(|coupling| pull.couple(coupling));
    }
}

impl Response {
    /// Answers the `gains` of the colliders over a substep of `h`. They close no gap by more than
    /// `travel`.
    pub(super) fn follow(
        &mut self,
        plan: &Plan,
        knots: &mut [Knot],
        gains: &[[DVec3; 2]],
        h: f64,
        travel: f64,
    ) {
        // A point that might be carried through a mesh takes only the velocity.
        self.nearby.spend(travel);
        let at_risk = self.nearby.candidates.iter().filter(|candidate| {
            candidate.room < 0.0 && plan.neighbours[candidate.collider as usize].is_mesh
        });
        let held: Vec<_> = at_risk
            .map(|candidate| candidate.slot as usize)
            .map(|slot| (slot, knots[slot / LANES].point(slot).0))
            .collect();

        for Touch { slot, collider, coupling } in &self.touches {
            kick(&mut knots[slot / LANES], *slot, coupling.response(gains[*collider]), h);
        }
        if plan.is_head_dynamic {
            self.follow_head(knots, gains[plan.head], h);
        }
        for (slot, position) in held {
            let knot = &mut knots[slot / LANES];
            knot.set(slot, position, knot.point(slot).1);
        }
    }

    fn follow_head(&self, knots: &mut [Knot], gains: [DVec3; 2], h: f64) {
        for (lane, Anchor { lengths, swing, kink }) in self.anchors.iter().enumerate() {
            let (root, bend) = (gains[0] + gains[1].cross(lengths.lever), kink.response(gains));
            kick(&mut knots[0], lane, root, h);
            let own = [swing.response(gains) + 2.0 * bend, -bend];
            for (index, (knot, profile)) in knots[1..].iter_mut().zip(&self.profile).enumerate() {
                let pulled = column(profile, lane) * root.dot(lengths.normal);
                kick(knot, lane, pulled + own.get(index).unwrap_or(&DVec3::ZERO), h);
            }
        }
    }
}

/// Adds a velocity that a point has had through the substep.
#[inline]
fn kick(knot: &mut Knot, lane: usize, gain: DVec3, h: f64) {
    let (position, velocity) = knot.point(lane);
    knot.set(lane, position + gain * h, velocity + gain);
}
