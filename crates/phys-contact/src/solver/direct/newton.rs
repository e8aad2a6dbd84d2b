//! Solves one island by the method of multipliers, with Newton's method and an exact line search inside.
//!
//! The unknowns are the changes in the bodies' velocities. Neither the masses nor the length of a
//! stack slow it down, since each step factorises the whole island.

use glam::DMat3;
use phys_core::skyline::Skyline;

use super::{contact::Contact, spatial::Spatial};

/// The greatest penalty, over the island's mass. Each round leaves about its inverse of the error, times the
/// square of any leverage.
const PENALTY: f64 = 2e3;

/// Contacts may give by this share of the island's speeds.
const GIVE: f64 = 1e-4;

/// Friction may be off its limit by at most this share of them.
const GREATEST_MISS: f64 = 0.05;

/// The first round allows a give of this many times the error, and each later one this share of the last's.
const FIRST_GIVE: f64 = 3.0;
const TIGHTENING: f64 = 0.1;

/// A solve that is not finished is of use once it has cut the error to this share.
const WORTH_KEEPING: f64 = 0.01;

const MAX_ROUNDS: usize = 24;
const MAX_SEARCH: usize = 40;

/// A line search ends at this share of the slope that it started with.
const FLAT: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub(super) mass: f64,
    pub(super) inertia: DMat3,
    pub(super) inverse_inertia: DMat3,
    pub(super) radius: f64,
}

impl Node {
    #[inline(always)]
    fn momentum(&self, motion: Spatial) -> Spatial {
        Spatial(motion.0 * self.mass, self.inertia * motion.1)
    }

    #[inline(always)]
    pub(super) fn response(&self, wrench: Spatial) -> Spatial {
        Spatial(wrench.0 / self.mass, self.inverse_inertia * wrench.1)
    }
}

#[derive(Debug, Default)]
pub(super) struct Newton {
    pub(super) nodes: Vec<Node>,
    pub(super) contacts: Vec<Contact>,
    /// By node: the change in its motion so far, and the impulse on it that is not yet balanced.
    changes: Vec<Spatial>,
    residuals: Vec<Spatial>,
    /// The step, by node and by contact.
    step: Vec<[f64; 6]>,
    strides: Vec<Spatial>,
    matrix: Skyline,
}

/// Adds `wrench` to the second body of a contact, and its reaction to the first.
#[inline(always)]
pub(super) fn spread(contact: &Contact, wrench: Spatial, totals: &mut [Spatial]) {
    for (node, own) in contact.nodes.into_iter().zip([contact.reaction(wrench), wrench]) {
        node.into_iter().for_each(|node| totals[node] = totals[node] + own);
    }
}

impl Newton {
    /// Iterates until no contact gives by more than `GIVE` times the island's speeds, and tells whether it
    /// got there. It calls `keep` with the contacts whenever they have better estimates.
    ///
    /// `firsts` is each node's lowest neighbour. `error` is about the speed by which contacts are wrong, and
    /// `speed` about what they must give the bodies.
    pub(super) fn solve(
        &mut self,
        firsts: &[u32],
        [error, speed]: [f64; 2],
        max_steps: usize,
        mut keep: impl FnMut(&[Contact]),
    ) -> bool {
        let masses = || self.nodes.iter().map(|node| node.mass);
        let greatest = PENALTY * masses().sum::<f64>();
        let least_load = masses().fold(0.0, f64::max) * speed;
        let enough = GIVE * speed;
        let (mut give, mut margin, mut allowed_miss) = (FIRST_GIVE * error, error, enough);
        let mut steps = 0..max_steps;
        self.changes.clear();
        self.changes.resize(self.nodes.len(), Spatial::default());
        for _ in 0..MAX_ROUNDS {
            // Were the penalties so great that the error outweighed the loads, each step would get
            // only as far as the next contact that opens or sticks.
            for contact in &mut self.contacts {
                contact.penalty = ((contact.load() + least_load) / give).min(greatest);
            }
            self.balance();
            let imbalance = loop {
                if steps.next().is_none() || !self.find_step(firsts, margin) {
                    return false;
                }
                self.take_step(std::mem::take(&mut margin));
                let imbalance = self.balance();
                if imbalance <= enough.max(0.5 * give) {
                    break imbalance;
                }
            };
            let worst = self.contacts.iter_mut().map(Contact::accept).fold(imbalance, f64::max);
            if worst <= enough.max(WORTH_KEEPING * error) {
                keep(&self.contacts);
            }
            let miss = self.contacts.iter_mut().map(Contact::follow).fold(0.0, f64::max);
            if worst <= enough && miss <= allowed_miss {
                return true;
            }
            give = (give * TIGHTENING).max(0.01 * enough);
            // Coulomb's law need not have a solution that the rounds can settle on.
            allowed_miss = (2.0 * allowed_miss).min(GREATEST_MISS * speed);
        }
        false
    }

    /// Finds the residuals. Returns the greatest speed that one would give a point of its body.
    fn balance(&mut self) -> f64 {
        self.residuals.clear();
        self.residuals.extend(
            self.nodes
                .iter()
                .zip(&self.changes)
                .map(|(node, &change)| node.momentum(change) * -1.0),
        );
        for contact in &self.contacts {
            spread(contact, contact.wrench(contact.motion) - contact.applied, &mut self.residuals);
        }
        let speed = |(node, &residual): (&Node, &Spatial)| {
            let Spatial(velocity, spin) = node.response(residual);
            velocity.length() + spin.length() * node.radius
        };
        // Not `max`, which would hide a NaN.
        self.nodes
            .iter()
            .zip(&self.residuals)
            .map(speed)
            .fold(0.0, |most, own| if own <= most { most } else { own + most * 0.0 })
    }

    fn find_step(&mut self, firsts: &[u32], margin: f64) -> bool {
        self.matrix.reset(firsts.iter().flat_map(|&first| [6 * first as usize; 6]));
        for (index, node) in self.nodes.iter().enumerate() {
            for axis in 0..3 {
                self.matrix.add(6 * index + axis, 6 * index + axis, &[node.mass]);
                self.matrix.add(
                    6 * index + 3 + axis,
                    6 * index + 3,
                    &node.inertia.col(axis).to_array(),
                );
            }
        }
        for contact in &self.contacts {
            let (mut own, mut bears) = ([[0.0; 6]; 6], false);
            contact.stiffness(margin, |row, weight| {
                bears = true;
                let row = row.to_array();
                for (sums, entry) in own.iter_mut().zip(row) {
                    sums.iter_mut()
                        .zip(row)
                        .for_each(|(sum, other)| *sum += entry * weight * other);
                }
            });
            if bears {
                add_blocks(&mut self.matrix, contact, &own);
            }
        }
        if !self.matrix.factorise() {
            return false;
        }
        self.step.clear();
        self.step.extend(self.residuals.iter().map(|residual| residual.to_array()));
        self.matrix.solve(self.step.as_flattened_mut());
        true
    }

    /// Goes along the step to where the cost, which is convex, is least.
    fn take_step(&mut self, margin: f64) {
        let step = |node: usize| Spatial::from_array(self.step[node]);
        self.strides.clear();
        self.strides.extend(
            self.contacts
                .iter()
                .map(|own| own.relative(own.nodes.map(|node| node.map(step).unwrap_or_default()))),
        );
        let (mut start, mut momentum, mut inertia) = (0.0, 0.0, 0.0);
        for (index, node) in self.nodes.iter().enumerate() {
            start -= step(index).dot(self.residuals[index]);
            momentum += step(index).dot(node.momentum(self.changes[index]));
            inertia += step(index).dot(node.momentum(step(index)));
        }

        let (mut length, mut low, mut high) = (1.0, 0.0, f64::INFINITY);
        for _ in 0..MAX_SEARCH {
            let moved = || {
                self.contacts
                    .iter()
                    .zip(&self.strides)
                    .map(|(own, &stride)| (own, stride, own.motion + stride * length))
            };
            let work: f64 = moved()
                .map(|(own, stride, motion)| stride.dot(own.wrench(motion) - own.applied))
                .sum();
            let slope = momentum + inertia * length - work;
            if slope.abs() <= FLAT * start.abs() {
                break;
            }
            let curvature = inertia
                + moved().map(|(own, stride, motion)| own.curvature(motion, stride)).sum::<f64>();
            *(if slope < 0.0 { &mut low } else { &mut high }) = length;
            let guess = length - slope / curvature;
            length = if low < guess && guess < high {
                guess
            } else {
                0.5 * (low + high.min(3.0 * length))
            };
        }
        for (index, change) in self.changes.iter_mut().enumerate() {
            *change = *change + step(index) * length;
        }
        for (contact, &stride) in self.contacts.iter_mut().zip(&self.strides) {
            contact.expect(margin, stride);
            contact.motion = contact.motion + stride * length;
        }
    }
}

/// Adds a contact's stiffness, which is symmetric and is about its second body's centre.
fn add_blocks(matrix: &mut Skyline, contact: &Contact, second: &[[f64; 6]; 6]) {
    let react = |rows: &[[f64; 6]; 6]| {
        rows.map(|row| contact.reaction(Spatial::from_array(row)).to_array())
    };
    let transpose =
        |rows: &[[f64; 6]; 6]| std::array::from_fn(|column| rows.map(|row| row[column]));
    let mut add = |row: usize, column: usize, block: &[[f64; 6]; 6]| {
        (6 * row..).zip(block).for_each(|(row, values)| matrix.add(row, 6 * column, values));
    };
    contact.nodes[1].into_iter().for_each(|b| add(b, b, second));
    let Some(a) = contact.nodes[0] else { return };
    let second_by_first = react(second);
    let first_by_second = transpose(&second_by_first);
    add(a, a, &react(&first_by_second));
    if let Some(b) = contact.nodes[1] {
        add(a, b, &first_by_second);
        add(b, a, &second_by_first);
    }
}
