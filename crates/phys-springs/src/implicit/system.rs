//! The energy of a step, with its gradient and its Hessian.

use glam::{DMat3, DVec3};
use phys_core::tolerance;
use phys_tasks::prelude::*;
use tracing::{debug_span, field::Empty};

use super::{Contact, Part, elements::Pose};
use crate::linear::{
    buckets::Buckets,
    multigrid::{Layout, Site, Structure},
    sparse::{Accumulator, Sparse},
    vectors::sum,
};

const CHUNK: usize = 512;

/// A point, or the shift or the turn of a body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node {
    /// Its mass over `h²` and its drag over `h`.
    pub(crate) inertia: DMat3,
    /// Its move if nothing held it. One that is not free makes that move.
    pub(crate) aim: DVec3,
    /// Its move at its present velocity.
    pub(crate) coast: DVec3,
    /// The force from outside.
    pub(crate) load: DVec3,
    /// Turns a squared force on it into its share of the mean squared acceleration of its owner.
    pub(crate) weight: f64,
}

impl Node {
    /// A point of `mass`, in something of the `whole` mass. With drag, `inertia` needs more.
    pub(crate) fn point([mass, whole]: [f64; 2], velocity: DVec3, load: DVec3, h: f64) -> Self {
        Self {
            inertia: DMat3::IDENTITY * (mass / (h * h)),
            aim: velocity * h + load * (h * h / mass),
            coast: velocity * h,
            load,
            weight: 1.0 / (mass * whole),
        }
    }

    pub(crate) fn driven(by: DVec3) -> Self {
        Self { inertia: DMat3::ZERO, aim: by, coast: by, ..Self::default() }
    }
}

/// The nodes of the parts, in order of structure, and then a shift and a turn for each body.
#[derive(Default)]
pub(crate) struct System {
    pub(crate) parts: Vec<Part>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) starts: Vec<DVec3>,
    pub(crate) contacts: Vec<Contact>,
    pub(crate) moves: Vec<DVec3>,
    /// Where each part starts, and then the bodies.
    firsts: Vec<usize>,
    is_free: Vec<bool>,
}

impl System {
    /// Starts a step of `h`, once the parts, the nodes and their starts are given.
    pub(crate) fn begin(&mut self, h: f64) {
        self.firsts = vec![0];
        for (index, part) in self.parts.iter_mut().enumerate() {
            let starts = &self.starts[self.firsts[index]..][..part.node_count];
            part.families
                .iter_mut()
                .for_each(|family| family.begin(starts, part.damping_time, part.firmness, h));
            self.firsts.push(self.firsts[index] + part.node_count);
        }
        self.is_free.clear();
        self.is_free.extend(self.nodes.iter().map(|node| node.weight > 0.0));
    }

    /// Gives each free node the move that `choose` picks.
    pub(super) fn place(&mut self, choose: impl Fn(&Node) -> DVec3) {
        self.moves.clear();
        self.moves.extend(
            self.nodes.iter().map(|node| if node.weight > 0.0 { choose(node) } else { node.aim }),
        );
    }

    /// Strains everything by the moves, and returns the energy.
    pub(super) fn strain(&mut self) -> f64 {
        let (nodes, moves) = (&self.nodes, &self.moves);
        let mut energy = sum(nodes.len(), |node| {
            let miss = moves[node] - nodes[node].aim;
            0.5 * miss.dot(nodes[node].inertia * miss)
        });
        for (part, &first) in self.parts.iter_mut().zip(&self.firsts) {
            let pose = Pose { starts: &self.starts[first..], moves: &moves[first..] };
            energy += part.families.iter_mut().map(|family| family.strain(pose)).sum::<f64>();
        }
        let contacts = self.contacts.par_chunks_mut(CHUNK);
        let energies =
            contacts.map(|contacts| contacts.iter_mut().map(|contact| contact.strain(moves)).sum());
        energy + energies.collect::<Vec<f64>>().into_iter().sum::<f64>()
    }

    /// Expects the forces that `step` gives to first order, or with none those of the last strain.
    pub(super) fn expect(&mut self, step: Option<&[DVec3]>) {
        for (part, &first) in self.parts.iter_mut().zip(&self.firsts) {
            part.families
                .iter_mut()
                .for_each(|family| family.expect(step.map(|step| &step[first..])));
        }
        self.contacts.par_iter_mut().with_min_len(CHUNK).for_each(|contact| contact.expect(step));
    }

    /// A node's part, and that part's first node.
    #[inline]
    fn owner(&self, node: usize) -> Option<(&Part, usize)> {
        let index = self.firsts.partition_point(|&first| first <= node) - 1;
        Some((self.parts.get(index)?, self.firsts[index]))
    }

    fn elastic_gradient(&self, node: usize) -> DVec3 {
        self.owner(node).map_or(DVec3::ZERO, |(part, first)| {
            part.families.iter().map(|family| family.gradient(node - first)).sum()
        })
    }

    /// Minus the gradient, at the last strain: the force that is unbalanced on each free node.
    pub(super) fn residual(&self, residual: &mut Vec<DVec3>) {
        let unbalanced = |node: usize| {
            let Node { inertia, aim, .. } = &self.nodes[node];
            let force = || inertia * (aim - self.moves[node]) - self.elastic_gradient(node);
            if self.is_free[node] { force() } else { DVec3::ZERO }
        };
        (0..self.nodes.len())
            .into_par_iter()
            .with_min_len(CHUNK)
            .map(unbalanced)
            .collect_into_vec(residual);
        self.scatter(Contact::added, residual);
    }

    /// The size of the forces that the contacts' springs bear. They are left in `forces`.
    pub(super) fn unsettled(&self, forces: &mut Vec<DVec3>) -> f64 {
        forces.clear();
        forces.resize(self.nodes.len(), DVec3::ZERO);
        self.scatter(Contact::unsettled, forces);
        self.size(|node| forces[node])
    }

    /// Adds a `force` of each contact to its free nodes.
    fn scatter(&self, force: impl Fn(&Contact) -> DVec3, forces: &mut [DVec3]) {
        for contact in self.contacts.iter().filter(|contact| force(contact) != DVec3::ZERO) {
            for (node, jacobian) in contact.jacobians().filter(|jacobian| self.is_free[jacobian.0])
            {
                forces[node] += jacobian.transpose_mul_vec3(force(contact));
            }
        }
    }

    /// The size of the `force` on each node, as an acceleration.
    pub(super) fn size(&self, force: impl Fn(usize) -> DVec3 + Sync) -> f64 {
        sum(self.nodes.len(), |node| force(node).length_squared() * self.nodes[node].weight).sqrt()
    }

    /// The size of the forces at work: those from outside, and the net of all the others.
    pub(super) fn scale(&self) -> f64 {
        let inner =
            |node: usize| self.nodes[node].inertia * (self.moves[node] - self.nodes[node].aim);
        self.size(inner).max(self.size(|node| self.nodes[node].load))
    }

    /// The size of the residual that rounding alone would leave.
    pub(super) fn noise(&self, hessian: &Sparse) -> f64 {
        self.size(|node| {
            let spacing = self.owner(node).map_or(0.0, |(part, _)| part.spacing);
            hessian.row(node).get(node).diagonal()
                * (tolerance::ROUNDING * (spacing + self.moves[node].length()))
        })
    }

    /// Starts each contact that touches with the force that would keep its point at rest.
    /// The last strain is that of no moves.
    pub(super) fn guess_loads(&mut self) {
        let mut contacts = std::mem::take(&mut self.contacts);
        let mut unbalanced = vec![None; if contacts.is_empty() { 0 } else { self.nodes.len() }];
        for contact in &mut contacts {
            let (node, _) = contact.nodes[0];
            let spacing = self.owner(node).map_or(0.0, |(part, _)| part.spacing);
            contact.force = contact.given.unwrap_or_default();
            if contact.given.is_none()
                && contact.gap <= tolerance::LOADED_GAP * spacing
                && self.is_free[node]
            {
                contact
                    .bear(unbalanced[node].get_or_insert_with(|| {
                        self.elastic_gradient(node) - self.nodes[node].load
                    }));
            }
            contact.force += contact.normal.unwrap_or_default() * contact.grip;
        }
        self.contacts = contacts;
    }

    /// Starts a round of the contacts.
    pub(super) fn renew_contacts(&mut self) {
        let (mut contacts, count) = (std::mem::take(&mut self.contacts), self.nodes.len());
        let mut is_touched = vec![false; count];
        contacts
            .iter()
            .flat_map(Contact::jacobians)
            .for_each(|(node, _)| is_touched[node] = self.is_free[node]);
        let diagonal = |sums: &mut Accumulator, node: usize| {
            is_touched[node].then(|| {
                sums.clear();
                self.add_row(node, sums);
                sums.row().get(node)
            })
        };
        let nodes = (0..count).into_par_iter().with_min_len(CHUNK);
        let diagonals: Vec<_> = nodes.map_init(|| Accumulator::new(count), diagonal).collect();
        contacts
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|contact| contact.renew(|node| diagonals[node]));
        self.contacts = contacts;
    }

    fn add_row(&self, node: usize, sums: &mut Accumulator) {
        sums.add(node, self.nodes[node].inertia);
        if let Some((part, first)) = self.owner(node) {
            part.families
                .iter()
                .for_each(|family| family.add_row(node - first, first, &self.is_free, sums));
        }
    }

    /// The Hessian at the last strain. Each node gathers its own row.
    pub(super) fn assemble(&self, hessian: &mut Sparse) {
        let (span, count) = (debug_span!("assembly", blocks = Empty).entered(), self.nodes.len());
        let stiff = self.contacts.iter().filter_map(|contact| Some((contact, contact.tangent()?)));
        let stiff: Vec<_> = stiff.collect();
        let touching = Buckets::sort(count, || {
            stiff.iter().enumerate().flat_map(|(index, (contact, _))| {
                contact.jacobians().map(move |(node, jacobian)| (node, (index, jacobian)))
            })
        });
        hessian.fill([count, count, 0], |node, sums, _| {
            if !self.is_free[node] {
                return;
            }
            self.add_row(node, sums);
            for &(index, own) in touching.get(node) {
                let (contact, tangent) = stiff[index];
                for (other, jacobian) in contact.jacobians().filter(|other| self.is_free[other.0]) {
                    sums.add(other, own.transpose() * tangent * jacobian);
                }
            }
        });
        span.record("blocks", hessian.block_count());
    }

    pub(super) fn layout(&self) -> Layout {
        let (mut layout, mut placed) = (Layout::default(), 0);
        for part in &self.parts {
            match &part.structure {
                Structure::Chain => layout.kept += part.node_count,
                Structure::Grid(grid) => layout.grids.push(grid.clone()),
                Structure::Loose => break,
            }
            placed += part.node_count;
        }
        let bodies = self.firsts[self.parts.len()];
        let site = |node: usize| match node.checked_sub(bodies) {
            Some(place) if place % 2 == 1 => Site::Turn,
            _ if self.owner(node).is_some_and(|(part, first)| node - first >= part.first_tied) => {
                Site::Tied
            }
            _ => Site::Shift(self.starts[node] + self.moves[node]),
        };
        Layout { loose: (placed..self.nodes.len()).map(site).collect(), ..layout }
    }

    /// Shifts each part that has no pins until its `residual` adds up to nothing. Its inner forces do
    /// not notice, and its momentum is then exact at any tolerance.
    pub(super) fn balance(&mut self, residual: &[DVec3]) {
        for span in self.firsts.windows(2).map(|ends| ends[0]..ends[1]) {
            if !self.is_free[span.clone()].contains(&false) {
                let inertia: DMat3 = self.nodes[span.clone()].iter().map(|node| node.inertia).sum();
                let shift = inertia.inverse() * residual[span.clone()].iter().sum::<DVec3>();
                self.moves[span].iter_mut().for_each(|own| *own += shift);
            }
        }
    }
}
