//! Contact, friction and joints within an implicit step, by augmented Lagrangians.
//!
//! Each pushes with its *load*, plus a stiff spring's force for what that fails to stop. Between
//! rounds of Newton's method the load takes over that force, and friction's limit follows it. Within
//! a round the limit stands still, which keeps the energy convex.

use glam::{DMat3, DVec3};
use phys_core::tolerance::LEAST_SQUARE;

use crate::linear::blocks::{outer, swing};

/// The spring, over the stiffness of what it ties. Each round leaves one part in this of the error.
/// A firmer one takes fewer rounds, but more iterations in each.
pub(super) const FIRMNESS: f64 = 10.0;

/// A point's motion past something.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contact {
    /// Nodes and their weights. The first is the point, and a weight of zero is no node.
    pub(crate) nodes: [(usize, f64); 4],
    /// The nodes that turn bodies, and their levers. The second's counts against the motion.
    pub(crate) turns: [Option<(usize, DVec3)>; 2],
    /// The part of the other side's move that is known beforehand.
    pub(crate) carry: DVec3,
    /// Towards the point. `None` for a joint, which holds in every direction.
    pub(crate) normal: Option<DVec3>,
    /// How far the two may close.
    pub(crate) gap: f64,
    pub(crate) friction: f64,
    /// Whether it pulls along its normal too, as a rod does.
    pub(crate) pulls: bool,
    /// The force that the nodes' aims already include. It starts from that, if there is one.
    pub(crate) given: Option<DVec3>,
    /// Its spring is no softer than this, since it may have to stop something heavier than it ties.
    pub(crate) least_stiffness: f64,
    /// A load that it starts with. Two that press against each other would never be given one.
    pub(crate) grip: f64,
    /// On the point.
    pub(crate) force: DVec3,
    pub(crate) hold: Hold,
}

/// What the solver keeps of a [`Contact`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Hold {
    stiffness: f64,
    load: DVec3,
    /// The force that the load and the spring would give, if it could pull and never slipped.
    trial: DVec3,
    /// The friction that the last Newton step led to expect. Linearised about its own direction, a
    /// slip would have no stiffness along itself and would shoot past sticking.
    expected: DVec3,
}

impl Contact {
    /// Each node, with the motion that its move gives.
    pub(super) fn jacobians(&self) -> impl Iterator<Item = (usize, DMat3)> {
        let shifts = self.nodes.into_iter().filter(|node| node.1 != 0.0);
        let turns = self.turns.into_iter().zip([1.0, -1.0]);
        let turns =
            turns.filter_map(|(turn, sign)| turn.map(|(node, lever)| (node, swing(lever) * sign)));
        shifts.map(|(node, weight)| (node, DMat3::IDENTITY * weight)).chain(turns)
    }

    fn motion(&self, moves: &[DVec3]) -> DVec3 {
        let [own, other] = self
            .turns
            .map(|turn| turn.map_or(DVec3::ZERO, |(node, lever)| moves[node].cross(lever)));
        self.nodes.iter().map(|&(node, weight)| moves[node] * weight).sum::<DVec3>() + own - other
    }

    /// The force that it adds to what was given.
    pub(crate) fn added(&self) -> DVec3 {
        self.force - self.given.unwrap_or_default()
    }

    /// Guesses the load from what is `unbalanced` on the point at rest, and takes that from it.
    pub(super) fn bear(&mut self, unbalanced: &mut DVec3) {
        self.force = *unbalanced;
        if let Some(normal) = self.normal {
            let pressure = self.force.dot(normal).max(0.0);
            self.force = normal * pressure
                + self
                    .force
                    .reject_from_normalized(normal)
                    .clamp_length_max(self.friction * pressure);
        }
        *unbalanced -= self.force;
    }

    /// Starts a round. `diagonal` is a free node's own block of the Hessian, without contacts.
    pub(super) fn renew(&mut self, diagonal: impl Fn(usize) -> Option<DMat3>) {
        let give = |way: DVec3| {
            let of_node = |(node, jacobian): (usize, DMat3)| {
                let push = jacobian.transpose_mul_vec3(way);
                Some(
                    push.length_squared().powi(2)
                        / (push.dot(diagonal(node)? * push) + LEAST_SQUARE),
                )
            };
            self.jacobians().filter_map(of_node).sum::<f64>()
        };
        let give = self
            .normal
            .map_or_else(|| DVec3::AXES.map(give).into_iter().fold(f64::INFINITY, f64::min), give);
        let (stiffness, load) =
            ((FIRMNESS / give.max(LEAST_SQUARE)).max(self.least_stiffness), self.force);
        self.hold = Hold { stiffness, load, trial: load, expected: load };
    }

    /// The part of the force that the spring bears.
    pub(super) fn unsettled(&self) -> DVec3 {
        self.force - self.hold.load
    }

    fn limit(&self, normal: DVec3) -> f64 {
        self.friction * self.hold.load.dot(normal).max(0.0)
    }

    /// Finds the force, and returns the energy.
    pub(super) fn strain(&mut self, moves: &[DVec3]) -> f64 {
        let Hold { stiffness, load, .. } = self.hold;
        let motion = self.motion(moves);
        let closing = self.carry - motion - self.normal.unwrap_or_default() * self.gap;
        let trial = load + closing * stiffness;
        self.hold.trial = trial;
        self.force = self.normal.map_or(trial, |normal| {
            normal * trial.dot(normal).max(if self.pulls { f64::NEG_INFINITY } else { 0.0 })
                + trial.reject_from_normalized(normal).clamp_length_max(self.limit(normal))
        });
        self.force.dot(trial - 0.5 * self.force) / stiffness
            + self.given.unwrap_or_default().dot(motion)
    }

    /// How the force falls with the motion. `None` if it does not.
    pub(super) fn tangent(&self) -> Option<DMat3> {
        let Hold { stiffness, trial, expected, .. } = self.hold;
        let Some(normal) = self.normal else { return Some(DMat3::IDENTITY * stiffness) };
        let (limit, presses) = (self.limit(normal), self.pulls || trial.dot(normal) >= 0.0);
        let along = outer(normal, normal);
        if limit == 0.0 {
            return presses.then(|| along * stiffness);
        }
        let (pull, mut across) = (trial.reject_from_normalized(normal), DMat3::IDENTITY - along);
        if pull.length() > limit {
            let (way, lean) = (
                pull.normalize(),
                expected.reject_from_normalized(normal).clamp_length_max(limit) / limit,
            );
            across =
                (across - (outer(way, lean) + outer(lean, way)) * 0.5) * (limit / pull.length());
        }
        Some((across + along * f64::from(presses)) * stiffness)
    }

    /// Expects the force that `step` gives to first order, or with none the last one.
    pub(super) fn expect(&mut self, step: Option<&[DVec3]>) {
        let fall = step.zip(self.tangent()).map(|(step, tangent)| tangent * self.motion(step));
        self.hold.expected = self.force - fall.unwrap_or_default();
    }
}
