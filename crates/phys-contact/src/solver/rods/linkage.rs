//! Rods that are joined to one another, and the bodies at their ends.

use glam::{DMat3, DQuat, DVec3};
use phys_core::{
    laws::{self, COINCIDENT_NORMAL},
    rotate,
    shared::Support,
    tolerance,
};

use super::system::{Jacobian, Motion, System};
use crate::{
    Rod,
    bodies::{BLOCK, Bodies},
    schedule::Shared,
    solver::{leap::Leap, tally::Norms},
    solver_body::{Role, SolverBody},
};

/// A rod that starts at the wrong length mends this share of its length in each substep.
const MENDING: f64 = 0.02;

/// Contact moves the ends after the rods have had their turn. Mending more than this share of that
/// in a substep would shake what the rods stand on.
const EASING: f64 = 0.02;

/// A rod that misses its length by this share, for so many substeps in which it does not mend, cannot reach it.
const MISFIT: f64 = 0.01;
const PATIENCE: u32 = 2000;

/// Each round leaves the square of the angle turned, as a share of the error.
const MAX_ROUNDS: usize = 8;

/// A body, or the world.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    handle: Option<u32>,
    slot: u32,
    /// Whether a rod holds it off its centre.
    is_turned: bool,
    position: DVec3,
    orientation: DQuat,
    /// Its orientation when the Jacobians were found.
    start: DQuat,
    /// What rods gave it in this substep. Its solver body repeats that in the next, as it does for contact.
    given: Motion,
    /// The same before the last leap.
    previous: Motion,
    /// What it turns in this substep beyond what its solver body's spin tells.
    skew: DVec3,
    /// Its squared frequency across its rods.
    shaking: f64,
}

#[derive(Clone, Copy, Debug)]
struct DistanceJoint {
    anchors: [DVec3; 2],
    length: f64,
    /// The distance between its ends when its Jacobian was found.
    span: f64,
    /// How fast they should part.
    stretching: f64,
}

#[derive(Debug, Default)]
pub(super) struct Linkage {
    nodes: Vec<Node>,
    joints: Vec<DistanceJoint>,
    system: System,
    /// By node.
    motions: Vec<Motion>,
    /// By rod.
    excess: Vec<f64>,
    /// The greatest squared frequency at which tension has shaken a body, since this was cleared.
    pub(super) shaking: f64,
    /// The substeps on end for which a rod has missed its length.
    pub(super) misfits: u32,
    /// What it did in the last pass over the contacts, if it took part.
    pub(super) change: Option<Norms<f32>>,
}

/// Room for passing an impulse along a linkage.
#[derive(Debug, Default)]
pub(crate) struct Sharing {
    system: System,
    motions: Vec<Motion>,
    excess: Vec<f64>,
}

impl Linkage {
    pub(super) fn add_node(&mut self, handle: Option<u32>) -> usize {
        self.nodes.push(Node { handle, ..Node::default() });
        self.system.mobilities.push((0.0, DMat3::ZERO));
        self.motions.push(Motion::default());
        self.nodes.len() - 1
    }

    pub(super) fn add_rod(&mut self, rod: &Rod, nodes: [usize; 2]) {
        for (node, anchor) in nodes.into_iter().zip(rod.anchors) {
            self.nodes[node].is_turned |= anchor != DVec3::ZERO;
        }
        self.joints.push(DistanceJoint {
            anchors: rod.anchors,
            length: rod.length,
            span: 0.0,
            stretching: 0.0,
        });
        self.system.jacobians.push(Jacobian { nodes, ..Jacobian::default() });
    }

    /// The id of its first body.
    pub(super) fn id(&self, store: &Bodies) -> u32 {
        let first = self.nodes.iter().find_map(|node| store.slot(node.handle?));
        first.map_or(0, |slot| store.tag(slot).id)
    }

    /// Tells the solver bodies that rods hold them.
    pub(super) fn enlist(&self, store: &Bodies, shared: &Shared) {
        for node in self.nodes.iter().filter(|node| node.handle.is_some()) {
            let (block, place) = store.locate(node.slot);
            let role = &mut shared.block_of(node.slot)[place].role;
            *role = role
                .with(Role::JOINTED, true)
                .with(Role::TURNS, node.is_turned && block.rotation(place).is_some());
        }
    }

    pub(super) fn begin(&mut self, store: &Bodies) {
        for node in &mut self.nodes {
            let Some(slot) = node.handle.and_then(|handle| store.slot(handle)) else { continue };
            node.slot = slot;
            node.given = Motion::default();
            node.position = store.position(slot);
            node.orientation = store.solid(node.slot).orientation();
        }
        self.update_jacobians(store);
    }

    pub(super) fn push(&mut self, store: &Bodies, solver_bodies: &[SolverBody], h: f64) {
        self.load(store, solver_bodies);
        for (node, motion) in self.nodes.iter_mut().zip(&mut self.motions) {
            *motion = [0, 1].map(|part| motion[part] - node.given[part]);
            node.given = motion.map(|before| -before);
        }
        let is_resting = self
            .nodes
            .iter()
            .any(|node| node.handle.is_some() && solver_bodies[node.slot as usize].is_resting());
        let (easing, mut enough, mut last) =
            (if is_resting { EASING } else { 1.0 }, 0.0, f64::INFINITY);
        self.system.jacobians.iter_mut().for_each(|jacobian| jacobian.impulse = 0.0);
        for round in 0..MAX_ROUNDS {
            self.find_skews(store, h);
            self.place(store, solver_bodies, h);
            self.excess.clear();
            let mut worst: f64 = 0.0;
            for (joint, jacobian) in self.joints.iter().zip(&self.system.jacobians) {
                let mending = MENDING * joint.length.max(joint.span);
                let wanted =
                    joint.span + ((joint.length - joint.span) * easing).clamp(-mending, mending);
                let excess = ends(&self.nodes, joint, jacobian).0.length() - wanted;
                worst = worst.max(excess.abs() / joint.length);
                self.excess.push(excess / h);
            }
            if worst <= enough || worst >= last {
                break;
            }
            if round == 0 {
                enough = tolerance::ROD_LENGTH.max(tolerance::ROD_RESIDUAL * worst);
            }
            last = worst;
            self.system.cancel(&self.excess, &mut self.motions);
        }
        for (joint, jacobian) in self.joints.iter_mut().zip(&self.system.jacobians) {
            joint.stretching = jacobian.stretching(&self.motions);
        }
        self.count_given(1.0);
        self.note_shaking(store, h);
    }

    /// Follows the bodies to where the substep has left them, and stops the rods stretching there.
    pub(super) fn arrive(&mut self, store: &Bodies, solver_bodies: &[SolverBody]) {
        self.load(store, solver_bodies);
        self.place(store, solver_bodies, 0.0);
        // A body keeps its angular momentum, not its spin, as its inertia turns with it.
        for (node, motion) in
            self.nodes.iter_mut().zip(&mut self.motions).filter(|(node, _)| node.handle.is_some())
        {
            let body = store.body(node.slot);
            if body.is_solid && body.is_dynamic() {
                let free = store.solid(node.slot).rotor();
                let [start, end] = [node.start, node.orientation]
                    .map(|orientation| store.solid(node.slot).inertia.rotor(orientation));
                let given =
                    end.spin(free.momentum(body.spin) + start.momentum(node.given[1])) - body.spin;
                (motion[1], node.given[1]) = (motion[1] + given - node.given[1], given);
            }
        }
        let before = self.worst_miss();
        self.update_jacobians(store);
        self.joints.iter_mut().for_each(|joint| joint.stretching = 0.0);
        self.restore_stretching();
        let after = self.worst_miss();
        let is_mending = after < (1.0 - 0.25 * EASING) * before;
        self.misfits =
            if after > MISFIT { self.misfits.saturating_add((!is_mending).into()) } else { 0 };
    }

    /// As a share of its rod's length.
    fn worst_miss(&self) -> f64 {
        self.joints
            .iter()
            .map(|joint| (joint.span - joint.length).abs() / joint.length)
            .fold(0.0, f64::max)
    }

    /// Those of its dynamic bodies.
    pub(super) fn slots(&self) -> impl Iterator<Item = u32> {
        let nodes = self.nodes.iter().zip(&self.system.mobilities);
        nodes.filter(|(_, mobility)| mobility.0 > 0.0).map(|(node, _)| node.slot)
    }

    /// Each rod, and the slots of its ends.
    pub(super) fn supports(&self) -> impl Iterator<Item = ([Option<u32>; 2], Support)> {
        self.system.jacobians.iter().map(|&Jacobian { nodes, direction, levers, .. }| {
            let slots = nodes.map(|node| self.nodes[node].handle.map(|_| self.nodes[node].slot));
            (slots, Support { levers, normal: direction, ..Support::default() })
        })
    }

    /// Gives each rod the stretching that it was last solved for. The bodies have made the `leap` already.
    pub(super) fn hold(
        &mut self,
        store: &Bodies,
        solver_bodies: &[SolverBody],
        leap: Leap,
        factor: f32,
    ) -> Norms<f32> {
        self.load(store, solver_bodies);
        for Node { given, previous, .. } in &mut self.nodes {
            given
                .iter_mut()
                .zip(previous)
                .for_each(|(own, old)| leap.apply(own, old, f64::from(factor)));
        }
        self.restore_stretching();
        let mut norms = Norms::default();
        for ((joint, excess), mass) in
            self.joints.iter().zip(&self.excess).zip(self.system.masses())
        {
            norms.join(Norms::of_change(
                (excess * excess) as f32,
                mass as f32,
                (1.0 / joint.length) as f32,
            ));
        }
        norms
    }

    /// Adds what the rods make of the `gains` of some slots, for each of the linkage's dynamic bodies.
    pub(super) fn share(
        &self,
        gains: &[(u32, Motion)],
        shared: &mut Vec<(u32, Motion)>,
        room: &mut Sharing,
    ) {
        let Sharing { system, motions, excess } = room;
        system.jacobians.clone_from(&self.system.jacobians);
        system.mobilities.clone_from(&self.system.mobilities);
        motions.clear();
        motions.extend(self.nodes.iter().map(|node| {
            let own = gains.iter().find(|gain| node.handle.is_some() && gain.0 == node.slot);
            own.map(|gain| gain.1).unwrap_or_default()
        }));
        excess.clear();
        excess.extend(system.jacobians.iter().map(|jacobian| jacobian.stretching(motions)));
        system.cancel(excess, motions);
        let each = self.nodes.iter().zip(&*motions).zip(&system.mobilities);
        shared.extend(
            each.filter(|(_, mobility)| mobility.0 > 0.0)
                .map(|((node, &motion), _)| (node.slot, motion)),
        );
    }

    /// The handle of a body whose rod cannot reach its length.
    pub(super) fn misfit(&self) -> Option<u32> {
        self.nodes.iter().find_map(|node| node.handle).filter(|_| self.misfits > PATIENCE)
    }

    /// The rods' torque also changes how a body tumbles. Without that, a slender one gains energy.
    fn find_skews(&mut self, store: &Bodies, h: f64) {
        for (node, motion) in
            self.nodes.iter_mut().zip(&self.motions).filter(|(node, _)| node.handle.is_some())
        {
            let body = store.body(node.slot);
            if body.is_solid && body.is_dynamic() {
                let (free, given) = (store.solid(node.slot).rotor(), motion[1] + node.given[1]);
                let start = store.solid(node.slot).inertia.rotor(node.start);
                let [alone, pulled] = [DVec3::ZERO, start.momentum(given)].map(|gain| {
                    let mut rotor = start;
                    rotor.tumble(free.momentum(body.spin) + gain, h);
                    rotor.orientation
                });
                node.skew = 2.0 * (pulled * alone.conjugate()).xyz() - given * h;
            }
        }
    }

    /// A taut rod is a spring across its length, and the substep has to follow that.
    fn note_shaking(&mut self, store: &Bodies, h: f64) {
        self.nodes.iter_mut().for_each(|node| node.shaking = 0.0);
        for (joint, jacobian) in self.joints.iter().zip(&self.system.jacobians) {
            for (node, anchor) in jacobian.nodes.into_iter().zip(joint.anchors) {
                let (node, inverse_mass) = (&mut self.nodes[node], self.system.mobilities[node].0);
                if inverse_mass > 0.0 {
                    let arms = laws::arms_squared(anchor);
                    let turning = store
                        .solid(node.slot)
                        .rotor()
                        .inverse_moments
                        .dot(arms.map(f64::sqrt) + arms / joint.length);
                    node.shaking +=
                        jacobian.impulse.abs() / h * inverse_mass * (2.0 / joint.length + turning);
                    self.shaking = self.shaking.max(node.shaking);
                }
            }
        }
    }

    fn restore_stretching(&mut self) {
        let rods = self.joints.iter().zip(&self.system.jacobians);
        self.excess.clear();
        self.excess.extend(
            rods.map(|(joint, jacobian)| jacobian.stretching(&self.motions) - joint.stretching),
        );
        self.count_given(-1.0);
        self.system.cancel(&self.excess, &mut self.motions);
        self.count_given(1.0);
    }

    pub(super) fn store(&mut self, shared: &Shared) {
        for ((node, [velocity, spin]), mobility) in
            self.nodes.iter_mut().zip(&self.motions).zip(&self.system.mobilities)
        {
            if mobility.0 > 0.0 {
                let solver_body = &mut shared.block_of(node.slot)[node.slot as usize % BLOCK];
                solver_body.turn +=
                    std::mem::take(&mut node.skew).as_vec3() * solver_body.place.scalar();
                solver_body.linear.set_vector(velocity.as_vec3());
                solver_body
                    .angular
                    .set_vector((*spin * f64::from(solver_body.place.scalar())).as_vec3());
            }
        }
    }

    fn load(&mut self, store: &Bodies, solver_bodies: &[SolverBody]) {
        for (node, motion) in
            self.nodes.iter().zip(&mut self.motions).filter(|(node, _)| node.handle.is_some())
        {
            let (solver_body, body) = (&solver_bodies[node.slot as usize], store.body(node.slot));
            let spin =
                solver_body.angular.vector().as_dvec3() / f64::from(solver_body.place.scalar());
            *motion = if body.is_dynamic() {
                [solver_body.linear.vector().as_dvec3(), spin]
            } else {
                [body.velocity, body.spin]
            };
        }
    }

    fn count_given(&mut self, sign: f64) {
        for (node, motion) in self.nodes.iter_mut().zip(&self.motions) {
            node.given = [0, 1].map(|part| node.given[part] + motion[part] * sign);
        }
    }

    /// Puts the nodes where their solver bodies will be after `ahead` seconds of their motions.
    fn place(&mut self, store: &Bodies, solver_bodies: &[SolverBody], ahead: f64) {
        for (node, [velocity, spin]) in
            self.nodes.iter_mut().zip(&self.motions).filter(|(node, _)| node.handle.is_some())
        {
            let solver_body = &solver_bodies[node.slot as usize];
            node.position =
                store.origin(node.slot) + solver_body.place.vector().as_dvec3() + *velocity * ahead;
            let (block, place) = store.locate(node.slot);
            if let Some(rotation) = block.rotation(place).filter(|_| solver_body.turns()) {
                let turn = (solver_body.turn / solver_body.place.scalar() - rotation.turn)
                    .as_dvec3()
                    + *spin * ahead
                    + node.skew;
                node.orientation = rotate(rotation.orientation, turn, 1.0);
            }
        }
    }

    fn update_jacobians(&mut self, store: &Bodies) {
        for (joint, jacobian) in self.joints.iter_mut().zip(&mut self.system.jacobians) {
            let (offset, levers) = ends(&self.nodes, joint, jacobian);
            (joint.span, jacobian.direction, jacobian.levers) =
                (offset.length(), offset.normalize_or(COINCIDENT_NORMAL), levers);
        }
        for (node, mobility) in self
            .nodes
            .iter_mut()
            .zip(&mut self.system.mobilities)
            .filter(|(node, _)| node.handle.is_some())
        {
            let (mut solid, inverse_mass) =
                (store.solid(node.slot), store.body(node.slot).inverse_mass());
            solid.set_orientation(node.orientation);
            node.start = node.orientation;
            *mobility = (inverse_mass, solid.rotor().inverse_inertia() * inverse_mass);
        }
    }
}

/// From a rod's first end to its second, and each end's lever.
fn ends(nodes: &[Node], joint: &DistanceJoint, jacobian: &Jacobian) -> (DVec3, [DVec3; 2]) {
    let [first, second] = jacobian.nodes.map(|node| &nodes[node]);
    let levers = [first.orientation * joint.anchors[0], second.orientation * joint.anchors[1]];
    ((second.position - first.position) + (levers[1] - levers[0]), levers)
}
