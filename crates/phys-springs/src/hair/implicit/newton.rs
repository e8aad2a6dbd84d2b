//! One step of Newton's method in the rotations of a strand's segments, in time linear in their number.
//!
//! It is the articulated-body recursion. From the tip to the root, all that lies beyond a joint is
//! reduced to a quadratic in the move `x` of the joint's point and the turn `θ` of the segment before.

use glam::{DMat3, DVec3};

use crate::linear::blocks::{outer, swing};

/// A segment has this inertia about its own axis, as a share of `m l²`. Limp hair has nothing else there.
const AXIAL_INERTIA: f64 = 1e-6;

/// A segment, the joint at its start and the point at its end, to second order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link {
    pub(super) segment: DVec3,
    /// The gradient and the Hessian of the energy in the point's position.
    pub(super) gradient: DVec3,
    pub(super) hessian: DMat3,
    /// The joint's moment, and its stiffness about any axis.
    pub(super) moment: DVec3,
    pub(super) stiffness: f64,
    /// The segment's tension over its length. It resists a turn.
    pub(super) tautness: f64,
    /// The solution: the segment's turn and the point's move.
    pub(super) turn: DVec3,
    pub(super) shift: DVec3,
    /// How the turn depends on the move of the point before, and on the turn of the segment before.
    by_shift: DMat3,
    by_turn: DMat3,
}

/// `½ xᵀ P x + xᵀ Q θ + ½ θᵀ R θ + force·x + moment·θ`.
struct Beyond {
    p: DMat3,
    q: DMat3,
    r: DMat3,
    force: DVec3,
    moment: DVec3,
}

/// Finds each link's `turn` and `shift`. The root and the head do not move.
pub(super) fn solve(links: &mut [Link]) {
    let (zero, none) = (DMat3::ZERO, DVec3::ZERO);
    let mut beyond = Beyond { p: zero, q: zero, r: zero, force: none, moment: none };
    for link in links.iter_mut().rev() {
        let Link { segment, stiffness, tautness, .. } = *link;
        let (p, force) = (beyond.p + link.hessian, beyond.force + link.gradient);
        // A turn θ moves the point by `arm θ`.
        let arm = swing(segment);
        let mixed = p * arm + beyond.q;
        let own = DMat3::IDENTITY * (stiffness + tautness * segment.length_squared())
            + outer(segment * (AXIAL_INERTIA - tautness), segment);
        let inertia = beyond.q.transpose() * arm - arm * mixed + beyond.r + own;
        let mobility = ((inertia + inertia.transpose()) * 0.5).inverse();
        let coupled = mixed * mobility;

        link.turn = -(mobility * (segment.cross(force) + beyond.moment + link.moment));
        link.by_shift = -coupled.transpose();
        link.by_turn = mobility * stiffness;
        let p = p - coupled * mixed.transpose();
        beyond = Beyond {
            p: (p + p.transpose()) * 0.5,
            q: coupled * stiffness,
            r: (DMat3::IDENTITY - link.by_turn) * stiffness,
            force: force + mixed * link.turn,
            moment: -link.moment - link.turn * stiffness,
        };
    }
    let (mut shift, mut turn) = (none, none);
    for link in links {
        turn = link.turn + link.by_shift * shift + link.by_turn * turn;
        shift += turn.cross(link.segment);
        (link.turn, link.shift) = (turn, shift);
    }
}
