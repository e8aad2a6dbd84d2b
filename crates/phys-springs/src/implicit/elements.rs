//! The forces of the elastic elements, and their Jacobians.
//!
//! Over a step of `h`, a damper `c` adds `c (C - C₀)² / 2h` to an element's energy `k C² / 2`. The two
//! make one spring of stiffness `k + c/h`. Rigid motion leaves `C` alone, and so is not damped.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::{
    fabric::laws::{Curvature, Law},
    linear::{blocks::outer, buckets::Buckets, sparse::Tally},
};

const CHUNK: usize = 512;

/// Some nodes' places at the start of the step, and their moves since.
#[derive(Clone, Copy)]
pub(super) struct Pose<'a> {
    pub(super) starts: &'a [DVec3],
    pub(super) moves: &'a [DVec3],
}

/// Elements of one law. Nodes count from the first of their part.
pub(super) trait Family: Send + Sync {
    /// Starts a step, in which each element has the `damping_time` besides its own damper.
    fn begin(&mut self, starts: &[DVec3], damping_time: f64, h: f64);

    /// Finds each element's strain, and returns their energy.
    fn strain(&mut self, pose: Pose) -> f64;

    /// Expects the tensions that `step` gives to first order, or with none those of the last strain.
    ///
    /// Turning a stiff spring along a straight line stretches it, which the next step undoes.
    /// A Jacobian that took that tension for real would make all later steps tiny.
    fn expect(&mut self, step: Option<&[DVec3]>);

    /// The gradient of the energy at one node.
    fn gradient(&self, node: usize) -> DVec3;

    /// Adds the node's row of the Hessian, kept positive semi-definite, but for columns that are
    /// not free. The part starts at column `first`.
    fn add_row(&self, node: usize, first: usize, is_free: &[bool], tally: &mut Tally);
}

pub(crate) struct Element<L, const N: usize> {
    pub(crate) law: L,
    pub(crate) nodes: [u32; N],
    pub(crate) stiffness: f64,
    pub(crate) damping: f64,
}

/// An element within a step.
#[derive(Clone, Copy)]
struct Tangent<const N: usize> {
    /// With the damper.
    stiffness: f64,
    /// The strain at which the spring and the damper cancel.
    neutral: f64,
    strain: f64,
    gradient: [DVec3; N],
    expected_tension: f64,
    curvature: Curvature<N>,
}

impl<const N: usize> Tangent<N> {
    #[inline(always)]
    fn tension(&self) -> f64 {
        self.stiffness * (self.strain - self.neutral)
    }
}

pub(super) struct Group<L, const N: usize> {
    elements: Vec<Element<L, N>>,
    tangents: Vec<Tangent<N>>,
    /// For each node, `N` times each element on it, plus its corner there.
    corners: Buckets<u32>,
}

impl<L: Law<N> + 'static, const N: usize> Group<L, N> {
    pub(super) fn boxed(nodes: usize, elements: Vec<Element<L, N>>) -> Box<dyn Family> {
        let corners = Buckets::sort(nodes, || {
            elements.iter().flat_map(|element| element.nodes).map(|node| node as usize).zip(0..)
        });
        Box::new(Self { elements, tangents: Vec::new(), corners })
    }

    #[inline(always)]
    fn around(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        self.corners.get(node).iter().map(|&code| (code as usize / N, code as usize % N))
    }
}

impl<L: Law<N>, const N: usize> Element<L, N> {
    /// Offsets from the first corner keep their precision far from the origin.
    #[inline(always)]
    fn offsets(&self, vectors: &[DVec3]) -> [DVec3; N] {
        self.nodes.map(|node| vectors[node as usize] - vectors[self.nodes[0] as usize])
    }
}

impl<L: Law<N> + 'static, const N: usize> Family for Group<L, N> {
    fn begin(&mut self, starts: &[DVec3], damping_time: f64, h: f64) {
        let tangents = self.elements.par_iter().with_min_len(CHUNK).map(|element| {
            let strain = element.law.strain(&element.offsets(starts).map(Into::into)).value;
            let damper = (element.damping + damping_time * element.stiffness) / h;
            let stiffness = element.stiffness + damper;
            Tangent {
                stiffness,
                neutral: strain * (damper / stiffness),
                strain,
                gradient: [DVec3::ZERO; N],
                expected_tension: element.stiffness * strain,
                curvature: Curvature::NONE,
            }
        });
        tangents.collect_into_vec(&mut self.tangents);
    }

    fn strain(&mut self, pose: Pose) -> f64 {
        let chunks = self.elements.par_chunks(CHUNK).zip(self.tangents.par_chunks_mut(CHUNK));
        let energies = chunks.map(|(elements, tangents)| {
            let energy = |(element, tangent): (&Element<L, N>, &mut Tangent<N>)| {
                let (starts, moves) = (element.offsets(pose.starts), element.offsets(pose.moves));
                let strain = element
                    .law
                    .strain(&std::array::from_fn(|corner| (starts[corner] + moves[corner]).into()));
                (tangent.strain, tangent.gradient) =
                    (strain.value, strain.gradient.map(Into::into));
                let Tangent { stiffness, neutral, expected_tension, .. } = *tangent;
                tangent.curvature =
                    element.law.curvature(strain.value, neutral, expected_tension / stiffness);
                0.5 * tangent.tension() * (strain.value - neutral)
            };
            elements.iter().zip(tangents).map(energy).sum()
        });
        energies.collect::<Vec<f64>>().into_iter().sum()
    }

    fn expect(&mut self, step: Option<&[DVec3]>) {
        (&self.elements, &mut self.tangents).into_par_iter().with_min_len(CHUNK).for_each(
            |(element, tangent)| {
                let gain = step.map_or(0.0, |step| {
                    element
                        .offsets(step)
                        .iter()
                        .zip(tangent.gradient)
                        .map(|(step, slope)| step.dot(slope))
                        .sum()
                });
                tangent.expected_tension = tangent.tension() + tangent.stiffness * gain;
            },
        );
    }

    fn gradient(&self, node: usize) -> DVec3 {
        let pull = |(element, corner): (usize, usize)| {
            self.tangents[element].gradient[corner] * self.tangents[element].tension()
        };
        self.around(node).map(pull).sum()
    }

    fn add_row(&self, node: usize, first: usize, is_free: &[bool], tally: &mut Tally) {
        for (index, corner) in self.around(node) {
            let (Element { nodes, .. }, Tangent { stiffness, gradient, curvature, .. }) =
                (&self.elements[index], &self.tangents[index]);
            let weights = curvature.weights;
            let along = gradient[corner] * (stiffness * (1.0 - curvature.along));
            let across = weights[corner] * stiffness * curvature.across;
            for other in (0..N).filter(|&other| is_free[first + nodes[other] as usize]) {
                let block = outer(along, gradient[other])
                    + DMat3::from_diagonal(DVec3::splat(across * weights[other]));
                tally.add(first + nodes[other] as usize, block);
            }
        }
    }
}
