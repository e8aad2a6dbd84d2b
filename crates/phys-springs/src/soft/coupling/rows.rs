//! Solves contacts and joints among point masses and bodies, by projected Gauss-Seidel with the leaps
//! of nonsmooth conjugate gradients (Silcowitz-Hansen, Niebe and Erleben, 2010).
//!
//! It works in moves over one substep. A *push* is an impulse times the substep.

use glam::{DMat3, DVec3};
use phys_core::tolerance::LEAST_SQUARE;

use crate::linear::{blocks::swing, spatial::Spatial};

/// The passes go as the root of the ratio of masses. What they leave is taken up in the next substep.
const MOST_PASSES: usize = 1000;

/// With many rows, they stop after this many visits to one, but not before so many passes.
const MOST_VISITS: usize = 100_000;
const FEWEST_PASSES: usize = 32;

/// Substeps that are shorter than this many seconds share those visits. Each goes on from the last.
const SHORT_SUBSTEP: f64 = 5e-4;

/// They are done once no row changes by this share of the worst error without any pushes.
const REDUCTION: f64 = 1e-4;

/// A point, a body, or something that does not give way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// The inverse of its mass.
    mobility: Spatial,
    /// What the rows have added to its shift and its turn.
    pub(super) moves: [DVec3; 2],
    previous: [DVec3; 2],
}

impl Node {
    pub(super) fn new(mobility: Spatial) -> Self {
        Self { mobility, moves: Default::default(), previous: Default::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Law {
    /// The normal runs from the first node to the second.
    Contact { normal: DVec3, gap: f64, friction: f64 },
    /// It holds along this direction.
    Rod(DVec3),
    /// It holds in every direction.
    Joint,
}

/// Two nodes that act on each other at a point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub(super) nodes: [usize; 2],
    pub(super) levers: [DVec3; 2],
    /// Where faces or edges touch: their vertices, each with its weight. The second node is then the world.
    pub(super) face: Option<[(usize, f64); 4]>,
    pub(super) law: Law,
    /// How the second moves past the first before the solve.
    pub(super) motion: DVec3,
    /// The push on the second that this already includes.
    pub(super) given: DVec3,
    /// The push that is added: a guess, and then the answer.
    pub(super) push: DVec3,
}

/// What a row needs of its nodes' masses.
#[derive(Clone, Copy, Debug)]
struct Response {
    /// Each node's shift and turn, for a push on the second.
    moves: [[DMat3; 2]; 2],
    /// The motion for a push. A joint has the inverse.
    whole: DMat3,
    /// The push for a unit motion along the normal, and at most that across it.
    masses: [f64; 2],
    previous: DVec3,
}

#[derive(Debug, Default)]
pub(super) struct Rows {
    pub(super) nodes: Vec<Node>,
    pub(super) rows: Vec<Row>,
    responses: Vec<Response>,
}

impl Row {
    /// What the nodes' moves add to its motion.
    #[inline(always)]
    fn added(&self, nodes: &[Node]) -> DVec3 {
        let at = |end: usize| {
            let [shift, turn] = nodes[self.nodes[end]].moves;
            shift + turn.cross(self.levers[end])
        };
        let corners = self.face.iter().flatten();
        corners.fold(at(1) - at(0), |sum, &(node, weight)| sum + nodes[node].moves[0] * weight)
    }

    /// Its motion before the solve, plus the room that it has.
    fn slack(&self) -> DVec3 {
        match self.law {
            Law::Contact { normal, gap, .. } => self.motion + normal * gap,
            _ => self.motion,
        }
    }

    fn response(&self, nodes: &[Node]) -> Response {
        let (mut moves, mut whole) = ([[DMat3::ZERO; 2]; 2], DMat3::ZERO);
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            // This takes a turn to the move at the lever.
            let arm = swing(self.levers[end]);
            let own =
                nodes[self.nodes[end]].mobility.0.map(|row| row[0] + row[1] * arm.transpose());
            whole += own[0] + arm * own[1];
            moves[end] = own.map(|part| part * sign);
        }
        for &(node, weight) in self.face.iter().flatten() {
            whole += nodes[node].mobility.0[0][0] * (weight * weight);
        }
        let masses = match self.law {
            Law::Contact { normal, .. } | Law::Rod(normal) => {
                let (u, v) = normal.any_orthonormal_pair();
                let [along, uu, vv] = [normal, u, v].map(|way| way.dot(whole * way));
                let across = uu.max(vv) + u.dot(whole * v).abs();
                [along, across].map(|own| if own > 0.0 { 1.0 / own } else { 0.0 })
            }
            Law::Joint => {
                let mass = 3.0 / whole.diagonal().element_sum();
                whole = whole.inverse();
                [mass; 2]
            }
        };
        Response { moves, whole, masses, previous: DVec3::ZERO }
    }

    /// The change of push that would satisfy it, if it had this `slack`.
    #[inline(always)]
    fn change(&self, response: &Response, slack: DVec3) -> DVec3 {
        let [along, across] = response.masses;
        match self.law {
            Law::Joint => response.whole * -slack,
            Law::Rod(normal) => normal * (-slack.dot(normal) * along),
            Law::Contact { normal, friction, .. } => {
                let total = self.given + self.push;
                let load = (total.dot(normal) - slack.dot(normal) * along).max(0.0);
                let slip = slack + response.whole * normal * (load - total.dot(normal));
                let stuck = (total - slip * across).reject_from_normalized(normal);
                normal * load + stuck.clamp_length_max(friction * load) - total
            }
        }
    }

    #[inline(always)]
    fn apply(&self, response: &Response, push: DVec3, nodes: &mut [Node]) {
        for (&node, [shift, turn]) in self.nodes.iter().zip(&response.moves) {
            nodes[node].moves[0] += shift * push;
            nodes[node].moves[1] += turn * push;
        }
        for &(node, weight) in self.face.iter().flatten() {
            nodes[node].moves[0] += nodes[node].mobility.0[0][0] * (push * weight);
        }
    }
}

impl Rows {
    /// Finds the pushes of a substep of `h`. An error of `noise` in a motion does not matter.
    pub(super) fn solve(&mut self, noise: f64, h: f64) {
        self.responses.clear();
        self.responses.extend(self.rows.iter().map(|row| row.response(&self.nodes)));
        let cold = self.rows.iter().zip(&self.responses).map(|(row, response)| {
            let unloaded = Row { push: DVec3::ZERO, ..*row };
            unloaded.change(response, row.slack()).length() / (response.masses[0] + LEAST_SQUARE)
        });
        let enough = noise + REDUCTION * cold.fold(0.0, f64::max);
        self.warm_start();
        let visits = (MOST_VISITS as f64 * (h / SHORT_SUBSTEP).min(1.0)) as usize;
        let (most, mut last) = ((visits / self.rows.len()).clamp(FEWEST_PASSES, MOST_PASSES), 0.0);
        for pass in 1..=most {
            let (sum, worst) = self.pass();
            if worst <= enough * enough || pass == most {
                break;
            }
            self.leap(if sum <= last { sum / last } else { 0.0 });
            last = sum;
        }
    }

    /// Applies the share of the guesses that leaves the least energy, so that a blow is not dealt twice.
    fn warm_start(&mut self) {
        for (row, response) in self.rows.iter().zip(&self.responses) {
            row.apply(response, row.push, &mut self.nodes);
        }
        let work: f64 = self.rows.iter().map(|row| row.push.dot(row.slack())).sum();
        let energy: f64 = self.rows.iter().map(|row| row.push.dot(row.added(&self.nodes))).sum();
        let share = if energy > 0.0 { (-work / energy).clamp(0.0, 1.0) } else { 1.0 };
        self.rows.iter_mut().for_each(|row| row.push *= share);
        self.nodes.iter_mut().for_each(|node| node.moves = node.moves.map(|own| own * share));
    }

    /// Returns the energy of the changes, and the greatest squared change of a motion.
    fn pass(&mut self) -> (f64, f64) {
        let (mut sum, mut worst) = (0.0, 0.0_f64);
        for (row, response) in self.rows.iter_mut().zip(&self.responses) {
            let change = row.change(response, row.slack() + row.added(&self.nodes));
            if change != DVec3::ZERO {
                row.push += change;
                row.apply(response, change, &mut self.nodes);
                let (square, inverse_mass) = (change.length_squared(), 1.0 / response.masses[0]);
                sum += square * inverse_mass;
                worst = worst.max(square * inverse_mass * inverse_mass);
            }
        }
        (sum, worst)
    }

    /// Goes on by `factor` times the way from the end of the pass before to that of the last.
    fn leap(&mut self, factor: f64) {
        let leap = |own: &mut DVec3, previous: &mut DVec3| {
            *own += (*own - std::mem::replace(previous, *own)) * factor;
        };
        for (row, response) in self.rows.iter_mut().zip(&mut self.responses) {
            leap(&mut row.push, &mut response.previous);
        }
        for Node { moves, previous, .. } in &mut self.nodes {
            moves.iter_mut().zip(previous).for_each(|(own, previous)| leap(own, previous));
        }
    }
}
