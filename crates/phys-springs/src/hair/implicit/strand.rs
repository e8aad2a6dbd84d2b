//! The substep of one strand.

use glam::{DMat3, DQuat, DVec3};

use super::{
    contact::{Contact, Spring},
    newton::{self, Link},
};
use crate::{
    collider::{Candidate, collide},
    hair::{
        column,
        energy::ROOT_JOINT,
        frame::Frame,
        nearby::Nearby,
        plan::{Obstacle, Plan, Substep},
        pull::Pull,
        task::Lock,
    },
    linear::blocks::outer,
};

const MAX_ITERATIONS: u32 = 24;

/// In radians. The solve has converged when no segment turns by more in an iteration.
const TOLERANCE: f64 = 0.01;

/// In radians: the most that an iteration turns a segment.
const MAX_TURN: f64 = 0.5;

/// A contact is this many times as stiff as the strand that presses on it.
const CONTACT_STIFFNESS: f64 = 1e3;

/// As a share of a segment: the overlap and the slip that a contact overlooks.
const SLOP: f64 = 1e-4;

/// A point after the root, and the segment that ends at it.
#[derive(Clone, Debug)]
struct Node {
    /// At the start of the substep.
    position: DVec3,
    velocity: DVec3,
    frame: Frame<f64>,
    /// The present guess of the frame at the end, and of the point's move.
    guess: Frame<f64>,
    motion: DVec3,
    /// The move that the last linear system gave.
    solved: DVec3,
    /// The move if nothing but gravity and drag acted.
    flight: DVec3,
    /// The force on it from the air and its contacts, less its inertia. Its segments bear that.
    load: DVec3,
    contacts: Vec<Contact>,
}

pub(super) struct Strand<'a> {
    plan: &'a Plan,
    /// The root and the first segment's rest frame, in the head's frame.
    seat: DVec3,
    rest: Frame<f64>,
    root: DVec3,
    root_velocity: DVec3,
    root_motion: DVec3,
    nodes: Vec<Node>,
    links: Vec<Link>,
    nearby: Nearby,
}

/// The air's force on a point that moves by `motion`, and its stiffness.
fn air(substep: &Substep, tangent: DVec3, motion: DVec3) -> (DVec3, DMat3) {
    if substep.exposure == 0.0 {
        return (DVec3::ZERO, DMat3::ZERO);
    }
    let across = (substep.breeze - motion).reject_from_normalized(tangent);
    let (rate, way) = (substep.exposure * across.length(), across.normalize_or_zero());
    (across * rate, (DMat3::IDENTITY - outer(tangent, tangent) + outer(way, way)) * rate)
}

impl<'a> Strand<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let (none, frame) = (DVec3::ZERO, Frame::from(DQuat::IDENTITY));
        let node = Node {
            position: none,
            velocity: none,
            frame,
            guess: frame,
            motion: none,
            solved: none,
            flight: none,
            load: none,
            contacts: Vec::new(),
        };
        Self {
            plan,
            seat: none,
            rest: frame,
            root: none,
            root_velocity: none,
            root_motion: none,
            nodes: vec![node; plan.style.segments],
            links: vec![Link::default(); plan.style.segments],
            nearby: Nearby::default(),
        }
    }

    pub(super) fn load(&mut self, lock: &Lock, lane: usize) {
        self.seat = column(&lock.roots.normals, lane) * self.plan.root_radius();
        self.rest = Frame::read(&lock.roots.frames, lane).normalised();
        (self.root, self.root_velocity) = lock.knots[0].point(lane);
        let mut behind = self.root;
        for (index, node) in self.nodes.iter_mut().enumerate() {
            (node.position, node.velocity) = lock.knots[index + 1].point(lane);
            // Any frame along its segment serves straight hair.
            let tangent = (node.position - behind).normalize_or(DVec3::Z);
            node.frame = lock.frames.get(index).map_or_else(
                || DQuat::from_rotation_arc(DVec3::Z, tangent).into(),
                |rows| Frame::read(rows, lane),
            );
            behind = node.position;
        }
    }

    pub(super) fn store(&self, lock: &mut Lock, lane: usize) {
        lock.knots[0].set(lane, self.root, self.root_velocity);
        for (knot, node) in lock.knots[1..].iter_mut().zip(&self.nodes) {
            knot.set(lane, node.position, node.velocity);
        }
        lock.frames
            .iter_mut()
            .zip(&self.nodes)
            .for_each(|(rows, node)| node.frame.write(rows, lane));
    }

    /// Finds where a substep would end, and returns whether that converged.
    pub(super) fn solve(&mut self, substep: &Substep) -> bool {
        let spring = Spring {
            stiffness: CONTACT_STIFFNESS * (self.nodes.len() as f64 + substep.stiffness),
            slop: SLOP * self.plan.length,
        };
        self.predict(substep);
        self.find_contacts(substep, spring, true);
        for iteration in 0..MAX_ITERATIONS {
            self.linearise(substep);
            newton::solve(&mut self.links);
            let turns = self.links.iter().map(|link| link.turn.length_squared());
            let greatest = turns.fold(0.0, f64::max).sqrt();
            if !self.links.iter().all(|link| link.turn.is_finite()) {
                return false;
            }
            let has_changed = self.turn((MAX_TURN / greatest).min(1.0), iteration, spring);
            let has_new = self.find_contacts(substep, spring, false);
            if greatest < TOLERANCE && !has_changed && !has_new {
                return true;
            }
        }
        false
    }

    /// Ends the substep that was last solved, and adds `scale` times its impulses to `pulls`.
    pub(super) fn finish(&mut self, substep: &Substep, scale: f64, pulls: &mut [Pull]) {
        for node in &mut self.nodes {
            // The head answers for all the momentum that nothing else gave.
            let tangent = node.guess.tangent().into();
            let mut tug = node.motion - node.flight - air(substep, tangent, node.motion).0;
            for &Contact { obstacle, push, .. } in &node.contacts {
                if obstacle < self.plan.neighbours.len() {
                    let lever = node.position - substep.obstacles[obstacle].pose.position;
                    pulls[1 + obstacle].strike(-push * scale, lever);
                    tug -= push;
                }
            }
            pulls[0].strike(-tug * scale, node.position - substep.head.centre);
            node.position += node.motion;
            node.velocity = node.motion / substep.h;
            node.frame = node.guess;
        }
        self.root += self.root_motion;
        self.root_velocity = self.root_motion / substep.h;
    }

    /// The first guess is that each segment goes on turning as it was.
    fn predict(&mut self, Substep { head, h, lag_kept, kept, gain, .. }: &Substep) {
        let [start, end] = head.orientations.map(|orientation| orientation * self.seat);
        let lag = self.root - head.centre - start;
        self.root_motion = head.shift + (end - start) - lag * (1.0 - lag_kept);
        let mut behind = self.root + self.root_velocity * h;
        for node in &mut self.nodes {
            let coasted = node.position + node.velocity * h;
            node.guess = node.frame.along((coasted - behind).normalize_or_zero().into());
            node.flight = node.velocity * (h * kept) + gain;
            node.contacts.clear();
            behind = coasted;
        }
        self.place();
        self.nodes.iter_mut().for_each(|node| node.load = node.flight - node.motion);
    }

    /// Finds the points' moves from the guessed frames.
    fn place(&mut self) {
        let mut end = self.root + self.root_motion;
        for (node, link) in self.nodes.iter_mut().zip(&mut self.links) {
            link.segment = DVec3::from(node.guess.tangent()) * self.plan.length;
            end += link.segment;
            node.motion = end - node.position;
        }
    }

    /// Gives a contact to each point whose guessed move meets a surface. Returns whether any is new.
    fn find_contacts(&mut self, substep: &Substep, spring: Spring, is_first: bool) -> bool {
        let moves = self.nodes.iter().map(|node| node.motion.length_squared());
        let travel = moves.fold(0.0, f64::max).sqrt() + substep.travel;
        if is_first || travel > self.nearby.allowance {
            self.nearby.restart(2.0 * travel);
            let points = self.nodes.iter().map(|node| node.position).enumerate();
            self.nearby.add(points, &substep.obstacles);
        }
        let (candidates, mut has_new) = (&mut self.nearby.candidates, false);
        for index in 0..candidates.len() {
            let Candidate { slot, collider, part, .. } = candidates[index];
            let (node, key) = (&mut self.nodes[slot as usize], (collider as usize, part));
            let Obstacle { pose, terms } = &substep.obstacles[key.0];
            let path = [node.position, node.position + node.motion];
            let is_known =
                node.contacts.iter().any(|contact| (contact.obstacle, contact.part) == key);
            if !is_known && collide(candidates, index, pose, path, terms).is_some() {
                node.contacts.push(Contact::new(
                    substep,
                    key,
                    node.position,
                    node.velocity,
                    spring,
                ));
                has_new = true;
            }
        }
        has_new
    }

    fn linearise(&mut self, substep: &Substep) {
        let square = self.plan.length * self.plan.length;
        let mut rest = Frame::from(substep.head.orientations[1]) * self.rest;
        let mut stiffness = f64::from(ROOT_JOINT) * substep.stiffness * square;
        for (node, link) in self.nodes.iter().zip(&mut self.links) {
            let tangent = node.guess.tangent();
            let (strain, next) = match self.plan.curl {
                Some(joint) => (node.guess.strain(rest), node.guess * joint.into()),
                None => (rest.tangent().cross(tangent), node.guess),
            };
            (link.moment, link.stiffness) = (DVec3::from(strain) * stiffness, stiffness);
            (rest, stiffness) = (next, substep.stiffness * square);

            let (force, resistance) = air(substep, tangent.into(), node.motion);
            link.gradient = node.motion - node.flight - force;
            link.hessian = DMat3::IDENTITY + resistance;
            for contact in &node.contacts {
                link.gradient -= contact.force(node.motion);
                link.hessian += contact.stiffness();
            }
        }
        let mut borne = DVec3::ZERO;
        for (node, link) in self.nodes.iter().zip(&mut self.links).rev() {
            borne += node.load;
            link.tautness = (borne.dot(link.segment) / square).max(0.0);
        }
    }

    /// Takes a `share` of Newton's step. Returns whether a contact needs another.
    fn turn(&mut self, share: f64, iteration: u32, spring: Spring) -> bool {
        for (node, link) in self.nodes.iter_mut().zip(&self.links) {
            node.guess = node.guess.turned((link.turn * share).into());
            // A stiff contact's force is known only in the linear system: the step's error swamps it.
            node.load = -(link.gradient + link.hessian * link.shift);
            node.solved = node.motion + link.shift;
        }
        self.place();
        let mut has_changed = false;
        for node in &mut self.nodes {
            for contact in &mut node.contacts {
                has_changed |= contact.update([node.solved, node.motion], iteration, spring);
            }
        }
        has_changed
    }
}
