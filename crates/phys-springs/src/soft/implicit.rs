//! The implicit members of an island, and its bodies, in one system of equations.

use std::sync::Arc;

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;

use super::{
    contacts::ContactSearch,
    member::Member,
    rigids::Rigids,
    substep::Substep,
    surface::Surfaces,
    work::{Implicit, Work},
};
use crate::{
    Convergence, Deformable, Effort, Preconditioner,
    collider::ColliderState,
    implicit::{Firmness, Node, Part, Stalled, System},
    linear::vectors::spread,
    pattern::Kind,
};

/// A substep is short enough for points to pass what they may touch by this many spacings.
const LONGEST_TRAVEL: f64 = 0.5;

/// That asks for at most this many substeps in a second.
const MOST_RATE: f64 = 16.0 * 60.0;

/// Under load, what cannot stretch gives up its stretch in about this many seconds.
const YIELDING_TIME: f64 = 0.02;

/// After this many cuts, a substep that stalls leaves its touches to the solve that comes after it.
const CUTS_FOR_TOUCHES: u64 = 2;

/// The substeps that contact asks for. A curved surface counts as flat for one, and so must pass slowly.
pub(super) fn substeps(
    members: &[Member],
    colliders: &[ColliderState],
    do_meet: bool,
    dt: f64,
) -> u32 {
    let curved = || colliders.iter().filter(|collider| !collider.is_planes());
    let rate = |member: &Member, passing: f64| {
        passing.max(landing(member.body, colliders, dt))
            / (LONGEST_TRAVEL * member.body.pattern.spacing)
    };
    let mut passing = 0.0;
    if members.iter().any(Member::is_implicit) && (do_meet || curved().next().is_some()) {
        let own = members.iter().flat_map(|member| member.body.velocities.iter().copied());
        passing = spread(own.chain(curved().map(|collider| collider.source.flight.path.velocity)));
        passing += curved().map(ColliderState::deforming_speed).fold(0.0, f64::max);
    }
    let rates =
        members.iter().filter(|member| member.is_implicit()).map(|member| rate(member, passing));
    (rates.fold(0.0, f64::max).min(MOST_RATE) * dt).ceil().max(1.0) as u32
}

/// The speed at which a rope or a cloth is about to hit a plane. It will crumple, and Newton's
/// method can follow only a few folds at a time.
fn landing(body: &Deformable, colliders: &[ColliderState], dt: f64) -> f64 {
    let mut fastest: f64 = 0.0;
    for collider in
        colliders.iter().filter(|collider| collider.is_planes() && body.pattern.kind != Kind::Jelly)
    {
        for (&position, &velocity) in body.positions.iter().zip(&body.velocities) {
            let velocity = velocity - collider.source.flight.path.velocity;
            collider.for_each_near(
                position,
                velocity.length() * dt + body.handling.thickness,
                |part, _| {
                    fastest = fastest.max(-velocity.dot(collider.proximity(part, position).normal));
                },
            );
        }
    }
    fastest
}

impl Implicit {
    /// Starts a step. Members that are solved together get the strictest of their settings.
    pub(super) fn enlist(&mut self, members: &[Member]) {
        let mut order: Vec<_> =
            (0..members.len()).filter(|&index| members[index].is_implicit()).collect();
        order.sort_by_key(|&index| members[index].body.pattern.structure.rank());
        let bodies = || order.iter().map(|&index| members[index].body);
        if !bodies()
            .map(|body| Arc::as_ptr(&body.pattern))
            .eq(self.patterns.iter().map(Arc::as_ptr))
        {
            self.patterns = bodies().map(|body| Arc::clone(&body.pattern)).collect();
            self.system.parts = bodies().map(|body| Part::of(&body.pattern)).collect();
        }
        self.convergence = Convergence { preconditioner: Preconditioner::Jacobi, tolerance: 1.0 };
        let mut first = 0;
        self.places.clear();
        for ((body, part), &member) in bodies().zip(&mut self.system.parts).zip(&order) {
            let Convergence { preconditioner, tolerance } = body.handling.convergence;
            if preconditioner != Preconditioner::Jacobi {
                self.convergence.preconditioner = preconditioner;
            }
            self.convergence.tolerance = self.convergence.tolerance.min(tolerance);
            part.damping_time = body.handling.damping_time;
            self.places.push([member, first]);
            first += body.positions.len();
        }
        self.effort = Effort::default();
    }

    /// Takes a substep, with the contacts and the pins that bodies bear.
    pub(super) fn advance(
        &mut self,
        members: &mut [Member],
        rigids: &mut Rigids,
        surfaces: &mut Surfaces,
        substep: Substep,
    ) -> Result<(), Stalled> {
        let (system, h) = (&mut self.system, members[0].h);
        system.nodes.clear();
        system.starts.clear();
        for (part, &[member, _]) in self.places.iter().enumerate() {
            system.parts[part].firmness = members[member].implicit_firmness();
            members[member].prepare(&rigids.colliders, substep);
            members[member].add_nodes(system);
        }
        let bodies: Vec<_> =
            (0..rigids.len()).map(|number| add_body(rigids, number, system, h)).collect();
        let mut search = ContactSearch::new(&self.places, &bodies);
        self.move_points(members, |node| self.system.nodes[node].aim);
        search.run(&mut self.system, members, rigids, surfaces, false);
        loop {
            self.system.begin(h);
            if let Err(stalled) =
                self.newton.solve(&mut self.system, self.convergence, &mut self.effort)
            {
                if self.effort.cuts < CUTS_FOR_TOUCHES || !search.forgo_touches() {
                    return Err(stalled);
                }
                search.run(&mut self.system, members, rigids, surfaces, false);
                continue;
            }
            self.move_points(members, |node| self.system.moves[node]);
            if !search.run(&mut self.system, members, rigids, surfaces, true) {
                break;
            }
        }
        search.strike(&self.system, rigids, h);
        for &[member, _] in &self.places {
            members[member].find_candidates(rigids);
        }
        Ok(())
    }

    /// Puts each point at its start, plus the move of its node.
    fn move_points(&self, members: &mut [Member], move_of: impl Fn(usize) -> DVec3) {
        for &[member, first] in &self.places {
            let Work { positions, starts, inverse_masses, .. } = &mut *members[member].work;
            positions.fill(inverse_masses.len(), |slot| starts.get(slot) + move_of(first + slot));
        }
    }
}

/// Adds the moves by which a body leaves its flight, if it can. Returns the first of the two nodes.
fn add_body(rigids: &Rigids, number: usize, system: &mut System, h: f64) -> Option<usize> {
    let (mass, inertia) = rigids.inertia(number)?;
    let shift = Node::point([mass; 2], DVec3::ZERO, DVec3::ZERO, h);
    let weight = 3.0 / (mass * inertia.diagonal().element_sum());
    system.nodes.extend([shift, Node { inertia: inertia / (h * h), weight, ..shift }]);
    system.starts.extend([rigids.position(number), DVec3::ZERO]);
    Some(system.nodes.len() - 2)
}

impl Member<'_> {
    fn implicit_firmness(&self) -> Firmness {
        let factor = self.firmness;
        let is_raised = factor > 1.0 || self.method != self.body.handling.method;
        if is_raised { Firmness { factor, damping_time: YIELDING_TIME } } else { Firmness::PLAIN }
    }

    /// Adds its points, whose substep then starts where they are.
    fn add_nodes(&mut self, system: &mut System) {
        let (Work { positions, starts, inverse_masses, air, pins, .. }, h) =
            (&mut *self.work, self.h);
        let (first, environment, whole) =
            (system.nodes.len(), self.environment, self.body.pattern.mass);
        let point = |(slot, &inverse_mass): (usize, &f64)| {
            if inverse_mass == 0.0 {
                return Node::driven(DVec3::ZERO);
            }
            let (mass, velocity) =
                (1.0 / inverse_mass, (positions.get(slot) - starts.get(slot)) / h);
            let (field, drag) = air.linear(slot, velocity, inverse_mass, environment);
            let (node, slowing) =
                (Node::point([mass, whole], velocity, field * mass, h), DMat3::IDENTITY + drag * h);
            Node { inertia: node.inertia * slowing, aim: slowing.inverse() * node.aim, ..node }
        };
        system
            .nodes
            .par_extend(inverse_masses.par_iter().enumerate().with_min_len(1024).map(point));
        system.starts.extend((0..inverse_masses.len()).map(|slot| positions.get(slot)));
        for (&slot, &pin) in self.tethers.pins.iter().zip(&*pins) {
            if inverse_masses[slot as usize] == 0.0 {
                system.nodes[first + slot as usize] =
                    Node::driven(pin - positions.get(slot as usize));
            }
        }
        starts.clone_from(positions);
    }
}
