//! The forces of the elastic elements, and their Jacobians.
//!
//! Over a step of `h`, a damper `c` adds `c (C - C₀)² / 2h` to an element's energy `k C² / 2`. The two
//! make one spring of stiffness `k + c/h`. Rigid motion leaves `C` alone, and so is not damped.

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;

use crate::{
    fabric::laws::{Curvature, Law},
    linear::{blocks::outer, buckets::Buckets, sparse::Accumulator},
};

pub(super) const CHUNK: usize = 512;

/// How the elements that cannot stretch are held in one step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Firmness {
    /// The factor on their stiffness.
    pub(crate) factor: f64,
    /// The stretch that they have goes no faster than in this time, so a new factor gives no jolt.
    pub(crate) damping_time: f64,
}

impl Firmness {
    pub(crate) const PLAIN: Self = Self { factor: 1.0, damping_time: 0.0 };
}

/// Some nodes' places at the start of the step, and their moves since.
#[derive(Clone, Copy)]
pub(super) struct Pose<'a> {
    pub(super) starts: &'a [DVec3],
    pub(super) moves: &'a [DVec3],
}

impl Pose<'_> {
    /// Where `nodes` are, as offsets from the first.
    #[inline(always)]
    pub(super) fn points<const N: usize>(&self, nodes: &[u32; N]) -> [DVec3; N] {
        let (starts, moves) = (offsets(nodes, self.starts), offsets(nodes, self.moves));
        std::array::from_fn(|corner| starts[corner] + moves[corner])
    }
}

/// Offsets from the first corner keep their precision far from the origin.
#[inline(always)]
pub(super) fn offsets<const N: usize>(nodes: &[u32; N], vectors: &[DVec3]) -> [DVec3; N] {
    nodes.map(|node| vectors[node as usize] - vectors[nodes[0] as usize])
}

/// For each node, `N` times each element on it, plus its corner there.
pub(super) struct Corners<const N: usize>(Buckets<u32>);

impl<const N: usize> Corners<N> {
    pub(super) fn new<I: Iterator<Item = [u32; N]>>(
        nodes: usize,
        elements: impl Fn() -> I,
    ) -> Self {
        Self(Buckets::sort(nodes, || elements().flatten().map(|node| node as usize).zip(0..)))
    }

    /// Each element on `node`, and its corner there.
    #[inline(always)]
    pub(super) fn around(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        self.0.get(node).iter().map(|&code| (code as usize / N, code as usize % N))
    }
}

/// Elements of one law. Nodes count from the first of their part.
pub(super) trait Family: Send + Sync {
    /// Starts a step, in which each element has the `damping_time` besides its own damper.
    fn begin(&mut self, _starts: &[DVec3], _damping_time: f64, _firmness: Firmness, _h: f64) {}

    /// Finds each element's strain, and returns their energy.
    fn strain(&mut self, pose: Pose) -> f64;

    /// Expects the tensions that `step` gives to first order, or with none those of the last strain.
    ///
    /// Turning a stiff spring along a straight line stretches it, which the next step undoes.
    /// A Jacobian that took that tension for real would make all later steps tiny.
    fn expect(&mut self, _step: Option<&[DVec3]>) {}

    /// The gradient of the energy at one node.
    fn gradient(&self, node: usize) -> DVec3;

    /// Adds the node's row of the Hessian, kept positive semi-definite, but for columns that are
    /// not free. The part starts at column `first`.
    fn add_row(&self, node: usize, first: usize, is_free: &[bool], sums: &mut Accumulator);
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
    corners: Corners<N>,
}

impl<L: Law<N>, const N: usize> Group<L, N> {
    pub(super) fn new(nodes: usize, elements: Vec<Element<L, N>>) -> Self {
        let corners = Corners::new(nodes, || elements.iter().map(|element| element.nodes));
        Self { elements, tangents: Vec::new(), corners }
    }
}

impl<L: Law<N>, const N: usize> Family for Group<L, N> {
    fn begin(&mut self, starts: &[DVec3], damping_time: f64, firmness: Firmness, h: f64) {
        let tangents = self.elements.par_iter().with_min_len(CHUNK).map(|element| {
            let strain = element.law.strain(&offsets(&element.nodes, starts).map(Into::into)).value;
            let own = if element.law.compliance() == 0.0 { firmness } else { Firmness::PLAIN };
            let spring = element.stiffness * own.factor;
            let damper = (element.damping + damping_time.max(own.damping_time) * spring) / h;
            let stiffness = spring + damper;
            Tangent {
                stiffness,
                neutral: strain * (damper / stiffness),
                strain,
                gradient: [DVec3::ZERO; N],
                expected_tension: spring * strain,
                curvature: Curvature::NONE,
            }
        });
        tangents.collect_into_vec(&mut self.tangents);
    }

    fn strain(&mut self, pose: Pose) -> f64 {
        let chunks = self.elements.par_chunks(CHUNK).zip(self.tangents.par_chunks_mut(CHUNK));
        let energies = chunks.map(|(elements, tangents)| {
            let energy = |(element, tangent): (&Element<L, N>, &mut Tangent<N>)| {
                let strain = element.law.strain(&pose.points(&element.nodes).map(Into::into));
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
                    offsets(&element.nodes, step)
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
        self.corners.around(node).map(pull).sum()
    }

    fn add_row(&self, node: usize, first: usize, is_free: &[bool], sums: &mut Accumulator) {
        for (index, corner) in self.corners.around(node) {
            let (Element { nodes, .. }, Tangent { stiffness, gradient, curvature, .. }) =
                (&self.elements[index], &self.tangents[index]);
            let weights = curvature.weights;
            let along = gradient[corner] * (stiffness * (1.0 - curvature.along));
            let across = weights[corner] * stiffness * curvature.across;
            for other in (0..N).filter(|&other| is_free[first + nodes[other] as usize]) {
                let block = outer(along, gradient[other])
                    + DMat3::from_diagonal(DVec3::splat(across * weights[other]));
                sums.add(first + nodes[other] as usize, block);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_pcg::{Pcg32, rand_core::Rng};

    use super::*;
    use crate::fabric::laws::{Bend, Shear, Stretch};

    const NUDGE: f64 = 1e-6;

    /// For random elements: the force is minus the energy's slope, and the Jacobian is the force's
    /// wherever `is_exact` of the tension. Everywhere it is semi-definite.
    fn check<L: Law<N>, const N: usize>(
        law: impl Fn(&[DVec3; N]) -> L,
        reach: f64,
        is_exact: fn(f64) -> bool,
    ) {
        let mut random = Pcg32::new(N as u64, 0);
        let mut vectors = || {
            [(); N].map(|()| {
                DVec3::from(
                    [(); 3].map(|()| f64::from(random.next_u32()) / f64::from(u32::MAX) - 0.5),
                )
            })
        };
        let mut exact = 0;
        for _ in 0..200 {
            let (starts, moves, way) = (vectors(), vectors().map(|own| own * reach), vectors());
            let element = Element {
                law: law(&starts),
                nodes: std::array::from_fn(|node| node as u32),
                stiffness: 3.0,
                damping: 0.1,
            };
            let mut group = Group::new(N, vec![element]);
            group.begin(&starts, 0.02, Firmness::PLAIN, 0.1);
            let [behind, ahead, here] = [-NUDGE, NUDGE, 0.0].map(|nudge| {
                let moves: Vec<_> =
                    moves.iter().zip(way).map(|(own, way)| own + way * nudge).collect();
                group.strain(Pose { starts: &starts, moves: &moves });
                group.expect(None);
                let energy = group.strain(Pose { starts: &starts, moves: &moves });
                (energy, std::array::from_fn::<_, N, _>(|node| group.gradient(node)))
            });
            let along = |vectors: [DVec3; N]| {
                vectors.iter().zip(way).map(|(own, way)| own.dot(way)).sum::<f64>()
            };
            let slope = along(here.1);
            assert!(
                ((ahead.0 - behind.0) / (2.0 * NUDGE) - slope).abs()
                    < 1e-6 * (1.0 + slope.abs()) + (ahead.0 - here.0).abs()
            );

            let changes = std::array::from_fn(|node| {
                let mut sums = Accumulator::new(N);
                group.add_row(node, 0, &[true; N], &mut sums);
                sums.row().entries().map(|(other, block)| block * way[other]).sum::<DVec3>()
            });
            assert!(along(changes) >= 0.0);
            if is_exact(group.tangents[0].tension()) {
                exact += 1;
                for (node, change) in changes.into_iter().enumerate() {
                    let found = (ahead.1[node] - behind.1[node]) / (2.0 * NUDGE);
                    assert!(
                        found.abs_diff_eq(change, 1e-5 * (1.0 + change.length())),
                        "{found} {change}"
                    );
                }
            }
        }
        assert!(exact >= 20, "{exact}");
    }

    #[test]
    fn jacobians_match_finite_differences_under_tension() {
        let (compliance, pulls) = (1.0, |tension| tension > 0.0);
        for rest in [0.0, 0.6] {
            check(|_| Stretch { rest, compliance }, 1.0, pulls);
            check(|_| Bend { weights: [1.0, -2.0, 1.0], rest, compliance }, 1.0, pulls);
            check(|_| Bend { weights: [1.0, 0.5, -2.0, 0.5], rest, compliance }, 1.0, pulls);
        }
    }

    /// Under any load their true Jacobians are indefinite.
    #[test]
    fn those_of_faces_match_at_rest() {
        let compliance = 1.0;
        let shear = |corners: &[DVec3; 4]| Shear {
            rest: Shear { rest: 0.0, compliance }.strain(&corners.map(Into::into)).value,
            compliance,
        };
        check(shear, 0.0, |_| true);
    }
}
