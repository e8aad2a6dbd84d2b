//! Rods that are joined to one another, and the bodies at their ends.

use glam::{DMat3, DQuat, DVec3};
use phys_core::{laws::COINCIDENT_NORMAL, rotate, tolerance};

use super::system::{Line, Motion, System};
use crate::{
    Rod,
    crowd::{Crowd, Proxy},
};

/// A rod that starts at the wrong length mends this share of its length in each substep.
const MENDING: f64 = 0.02;

/// Each round leaves the square of the angle turned, as a share of the error.
const MAX_ROUNDS: usize = 8;

/// A body, or the world.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    index: Option<usize>,
    slot: usize,
    position: DVec3,
    orientation: DQuat,
    /// What rods gave it in this substep. Its proxy repeats that in the next, as it does for contact.
    given: Motion,
}

#[derive(Clone, Copy, Debug)]
struct Strut {
    anchors: [DVec3; 2],
    length: f64,
    /// The distance between its ends when its line was drawn.
    span: f64,
}

#[derive(Debug, Default)]
pub(super) struct Frame {
    nodes: Vec<Node>,
    struts: Vec<Strut>,
    system: System,
    /// By node.
    motions: Vec<Motion>,
    /// By rod.
    excess: Vec<f64>,
}

impl Frame {
    pub(super) fn add_node(&mut self, index: Option<usize>) -> usize {
        self.nodes.push(Node { index, ..Node::default() });
        self.system.mobilities.push((0.0, DMat3::ZERO));
        self.motions.push(Motion::default());
        self.nodes.len() - 1
    }

    pub(super) fn add_rod(&mut self, rod: &Rod, nodes: [usize; 2]) {
        self.struts.push(Strut { anchors: rod.anchors, length: rod.length, span: 0.0 });
        self.system.lines.push(Line { nodes, ..Line::default() });
    }

    pub(super) fn begin(&mut self, crowd: &Crowd) {
        for node in &mut self.nodes {
            let Some(index) = node.index else { continue };
            (node.slot, node.given) = (crowd.slot(index), Motion::default());
            node.position = crowd.bodies[node.slot].position;
            node.orientation = crowd.solid(node.slot).orientation();
        }
        self.draw_lines(crowd);
    }

    pub(super) fn push(&mut self, crowd: &Crowd, proxies: &[Proxy], h: f64) {
        self.load(crowd, proxies);
        for (node, motion) in self.nodes.iter_mut().zip(&mut self.motions) {
            *motion = [0, 1].map(|part| motion[part] - node.given[part]);
            node.given = motion.map(|before| -before);
        }
        let (mut enough, mut last) = (0.0, f64::INFINITY);
        for round in 0..MAX_ROUNDS {
            self.place(crowd, proxies, h);
            self.excess.clear();
            let mut worst: f64 = 0.0;
            for (strut, line) in self.struts.iter().zip(&self.system.lines) {
                let mending = MENDING * strut.length.max(strut.span);
                let wanted = strut.length.min(strut.span + mending).max(strut.span - mending);
                let excess = ends(&self.nodes, strut, line).0.length() - wanted;
                worst = worst.max(excess.abs() / strut.length);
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
        self.count_given(1.0);
    }

    pub(super) fn relax(&mut self, crowd: &Crowd, proxies: &[Proxy]) {
        self.load(crowd, proxies);
        self.place(crowd, proxies, 0.0);
        self.draw_lines(crowd);
        self.excess.clear();
        self.excess.extend(self.system.lines.iter().map(|line| line.stretching(&self.motions)));
        self.count_given(-1.0);
        self.system.cancel(&self.excess, &mut self.motions);
        self.count_given(1.0);
    }

    pub(super) fn store(&self, proxies: &mut [Proxy]) {
        for ((node, [velocity, spin]), mobility) in
            self.nodes.iter().zip(&self.motions).zip(&self.system.mobilities)
        {
            if mobility.0 > 0.0 {
                let proxy = &mut proxies[node.slot];
                proxy.linear.set_vector(velocity.as_vec3());
                proxy.angular.set_vector((*spin * f64::from(proxy.place.scalar())).as_vec3());
            }
        }
    }

    fn load(&mut self, crowd: &Crowd, proxies: &[Proxy]) {
        for (node, motion) in
            self.nodes.iter().zip(&mut self.motions).filter(|(node, _)| node.index.is_some())
        {
            let (proxy, body) = (&proxies[node.slot], &crowd.bodies[node.slot]);
            let spin = proxy.angular.vector().as_dvec3() / f64::from(proxy.place.scalar());
            *motion = if body.is_dynamic() {
                [proxy.linear.vector().as_dvec3(), spin]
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

    /// Puts the nodes where their proxies will be after `ahead` seconds of their motions.
    fn place(&mut self, crowd: &Crowd, proxies: &[Proxy], ahead: f64) {
        for (node, [velocity, spin]) in
            self.nodes.iter_mut().zip(&self.motions).filter(|(node, _)| node.index.is_some())
        {
            let proxy = &proxies[node.slot];
            node.position = crowd.envelopes[node.slot].centre
                + proxy.place.vector().as_dvec3()
                + *velocity * ahead;
            if let Some(turning) = crowd.turning(node.slot) {
                let turn =
                    (proxy.lag / proxy.place.scalar() - turning.turn).as_dvec3() + *spin * ahead;
                node.orientation = rotate(turning.solid.orientation(), turn, 1.0);
            }
        }
    }

    fn draw_lines(&mut self, crowd: &Crowd) {
        for (strut, line) in self.struts.iter_mut().zip(&mut self.system.lines) {
            let (offset, levers) = ends(&self.nodes, strut, line);
            (strut.span, line.direction, line.levers) =
                (offset.length(), offset.normalize_or(COINCIDENT_NORMAL), levers);
        }
        for (node, mobility) in self
            .nodes
            .iter()
            .zip(&mut self.system.mobilities)
            .filter(|(node, _)| node.index.is_some())
        {
            let (mut solid, inverse_mass) =
                (crowd.solid(node.slot), crowd.bodies[node.slot].inverse_mass);
            solid.set_orientation(node.orientation);
            *mobility = (inverse_mass, solid.rotor.inverse_inertia() * inverse_mass);
        }
    }
}

/// From a rod's first end to its second, and each end's lever.
fn ends(nodes: &[Node], strut: &Strut, line: &Line) -> (DVec3, [DVec3; 2]) {
    let [first, second] = line.nodes.map(|node| &nodes[node]);
    let levers = [first.orientation * strut.anchors[0], second.orientation * strut.anchors[1]];
    ((second.position - first.position) + (levers[1] - levers[0]), levers)
}
