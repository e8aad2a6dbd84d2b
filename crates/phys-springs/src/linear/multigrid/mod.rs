//! A V-cycle, as a preconditioner.
//!
//! Each level smooths the error that changes from node to node, and hands the rest to a coarser
//! one. A *prolongation* `P` brings the answer back, and the coarser matrix is Galerkin's, `Pᵀ A P`.
//! Both smoothing sweeps and `P` are used in mirror image, so the cycle is symmetric.

mod aggregates;
mod direct;
mod grid;
mod smoother;

use glam::{DMat3, DVec3};
use tracing::{debug_span, field::Empty, trace_span};

pub(crate) use self::grid::Grid;
use self::{aggregates::Aggregates, direct::Factors, smoother::Smoother};
use super::{
    blocks::inverse,
    sparse::{Accumulator, Sparse},
};

/// The work that a direct solve may take, in products of blocks: a trifle, and more for each block of
/// the finest matrix. That is on the finest, where it saves all iterations, on a coarser one, and on
/// one that cannot be coarsened.
const TRIFLE: f64 = 2000.0;
const DIRECT_WORK: [f64; 3] = [5.0, 0.25, 50.0];

/// A level is worth making if it has under this share of the nodes of the one above.
const LEAST_COARSENING: f64 = 0.8;

/// It is not if it would have this many times the blocks, as that of a random network would.
const MOST_FILL: usize = 3;

/// The rows that its blocks are estimated from.
const SAMPLES: usize = 16;

/// How one thing's nodes are tied. Things come in the order of these.
#[derive(Clone, Debug)]
pub(crate) enum Structure {
    Chain,
    Grid(Grid),
    Loose,
}

impl Structure {
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Chain => 0,
            Self::Grid(_) => 1,
            Self::Loose => 2,
        }
    }
}

/// What a loose node stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    /// The move of what is at this position.
    Shift(DVec3),
    /// The move of a point that hangs on a few others by a stiff tie.
    Tied,
    /// The turn of what the node before shifts.
    Turn,
}

/// Where the nodes are: first those that are kept, then those of the grids, and then the loose ones.
#[derive(Default)]
pub(crate) struct Layout {
    /// Chains go whole to the direct solve. A kinked one has soft modes that no coarse level holds.
    pub(crate) kept: usize,
    pub(crate) grids: Vec<Grid>,
    pub(crate) loose: Vec<Site>,
}

impl Layout {
    fn len(&self) -> usize {
        self.kept + self.grids.iter().map(Grid::len).sum::<usize>() + self.loose.len()
    }

    fn has_ties(&self) -> bool {
        self.loose.iter().any(|site| matches!(site, Site::Tied))
    }

    /// Coarsens by dropping only the tied nodes, each of which goes where its own row puts it. The
    /// coarse matrix is then all but the Schur complement, in which the stiff ties have cancelled.
    fn untie(&self, matrix: &Sparse, prolongation: &mut Sparse) -> Self {
        let first = self.len() - self.loose.len();
        let is_kept = |node: usize| node < first || !matches!(self.loose[node - first], Site::Tied);
        let mut width = 0;
        let coarse_node = |node: usize| {
            width += usize::from(is_kept(node));
            is_kept(node).then(|| width - 1)
        };
        let coarse: Vec<_> = (0..self.len()).map(coarse_node).collect();
        prolongation.fill([matrix.height, width, 0], |node, sums, _| {
            let row = matrix.row(node);
            match coarse[node] {
                _ if row.columns.is_empty() => {}
                Some(own) => sums.add(own, DMat3::IDENTITY),
                None => {
                    let yielding = -inverse(row.get(node));
                    for (other, block) in row.entries() {
                        if let Some(other) = coarse[other] {
                            sums.add(other, yielding * *block);
                        }
                    }
                }
            }
        });
        let loose = (first..).zip(&self.loose).filter(|&(node, _)| is_kept(node));
        Self {
            kept: self.kept,
            grids: self.grids.clone(),
            loose: loose.map(|(_, &site)| site).collect(),
        }
    }

    /// Finds the prolongation, and the layout that it comes from.
    fn coarsen(&self, matrix: &Sparse, prolongation: &mut Sparse) -> Self {
        if self.has_ties() {
            return self.untie(matrix, prolongation);
        }
        let halvings: Vec<_> = self.grids.iter().map(Grid::halve).collect();
        let mut firsts = vec![[self.kept; 2]];
        for (index, (grid, halving)) in self.grids.iter().zip(&halvings).enumerate() {
            firsts.push([firsts[index][0] + grid.len(), firsts[index][1] + halving.coarse.len()]);
        }
        let aggregates = Aggregates::of(matrix, &self.loose, firsts[self.grids.len()]);
        let width = firsts[self.grids.len()][1] + aggregates.sites.len();
        prolongation.fill([matrix.height, width, 0], |node, sums, _| {
            let part = firsts[1..].partition_point(|first| first[0] <= node);
            match halvings.get(part) {
                _ if matrix.row(node).columns.is_empty() => {}
                _ if node < self.kept => sums.add(node, DMat3::IDENTITY),
                Some(halving) => halving.interpolate(node - firsts[part][0], |parent, weight| {
                    sums.add(firsts[part][1] + parent, DMat3::IDENTITY * weight)
                }),
                None => aggregates.interpolate(node, sums),
            }
        });
        Self {
            kept: self.kept,
            grids: halvings.into_iter().map(|halving| halving.coarse).collect(),
            loose: aggregates.sites,
        }
    }
}

/// What lies between one matrix and the next coarser, and that one.
#[derive(Default)]
struct Level {
    smoother: Smoother,
    prolongation: Sparse,
    restriction: Sparse,
    coarse: Sparse,
    residual: Vec<DVec3>,
    coarse_residual: Vec<DVec3>,
    correction: Vec<DVec3>,
}

impl Level {
    /// Returns the coarse matrix's layout, or `None` if there is to be no such matrix.
    fn build(&mut self, matrix: &mut Sparse, layout: &Layout) -> Option<Layout> {
        self.smoother.prepare(matrix);
        let Self { prolongation, restriction, coarse, .. } = self;
        let coarser = layout.coarsen(matrix, prolongation);
        let (nodes, count) = (matrix.height, coarser.len());
        let is_coarser = layout.has_ties()
            || ((count - layout.kept) as f64) < LEAST_COARSENING * (nodes - layout.kept) as f64;
        if count == 0 || !is_coarser {
            return None;
        }
        prolongation.transpose(restriction);
        let galerkin = |node: usize, sums: &mut Accumulator, fine: &mut Accumulator| {
            restriction.row(node).multiply(matrix, fine);
            if !fine.row().columns.is_empty() {
                sums.add(node, DMat3::ZERO);
            }
            fine.row().multiply(prolongation, sums);
        };
        let (mut sums, mut fine) = (Accumulator::new(count), Accumulator::new(nodes));
        let mut lengths: [usize; SAMPLES] = std::array::from_fn(|sample| {
            sums.clear();
            fine.clear();
            galerkin(sample * count / SAMPLES, &mut sums, &mut fine);
            sums.row().columns.len()
        });
        lengths.sort_unstable();
        if lengths[SAMPLES / 2] * count > MOST_FILL * matrix.block_count() {
            return None;
        }
        coarse.fill([count, count, nodes], galerkin);
        self.residual.resize(nodes, DVec3::ZERO);
        self.coarse_residual.resize(count, DVec3::ZERO);
        self.correction.resize(count, DVec3::ZERO);
        Some(coarser)
    }
}

#[derive(Default)]
pub(super) struct Multigrid {
    /// Those past `depth` are only memory.
    levels: Vec<Level>,
    depth: usize,
    /// Of the coarsest matrix. Without them, that is only smoothed, by the level at `depth`.
    factors: Option<Factors>,
}

impl Multigrid {
    /// It reorders the blocks within the rows of `finest`.
    pub(super) fn build(&mut self, finest: &mut Sparse, mut layout: Layout) {
        let blocks = finest.block_count() as f64;
        self.depth = 0;
        loop {
            self.levels.resize_with(self.levels.len().max(self.depth + 1), Level::default);
            let (above, below) = self.levels.split_at_mut(self.depth);
            let matrix = above.last_mut().map_or(&mut *finest, |level| &mut level.coarse);
            let span = debug_span!(
                "level set-up",
                level = self.depth,
                nodes = matrix.height,
                blocks = matrix.block_count(),
                direct = Empty
            )
            .entered();
            self.factors =
                Factors::within(matrix, TRIFLE + DIRECT_WORK[self.depth.min(1)] * blocks);
            span.record("direct", self.factors.is_some());
            if self.factors.is_some() {
                return;
            }
            let Some(coarser) = below[0].build(matrix, &layout) else {
                self.factors = Factors::within(matrix, TRIFLE + DIRECT_WORK[2] * blocks);
                return;
            };
            (layout, self.depth) = (coarser, self.depth + 1);
        }
    }

    /// Takes a new `finest` matrix of the same nodes, and keeps the coarser ones, if there are any.
    pub(super) fn refresh(&mut self, finest: &mut Sparse) -> bool {
        if self.depth > 0 {
            self.levels[0].smoother.prepare(finest);
        }
        self.depth > 0
    }

    /// Finds roughly the `solution` of `matrix` for `load`.
    pub(super) fn cycle(&mut self, matrix: &Sparse, load: &[DVec3], solution: &mut [DVec3]) {
        descend(&mut self.levels[..=self.depth], self.factors.as_ref(), 0, matrix, load, solution);
    }
}

fn descend(
    levels: &mut [Level],
    factors: Option<&Factors>,
    depth: usize,
    matrix: &Sparse,
    load: &[DVec3],
    solution: &mut [DVec3],
) {
    let _span = trace_span!("level", level = depth, nodes = matrix.height).entered();
    let Some((level, below)) = levels.split_first_mut() else { return };
    if let Some(factors) = factors.filter(|_| below.is_empty()) {
        return factors.solve(load, solution);
    }
    let Level {
        smoother,
        prolongation,
        restriction,
        coarse,
        residual,
        coarse_residual,
        correction,
    } = level;
    smoother.sweep_forwards(matrix, load, solution);
    if !below.is_empty() {
        smoother.residual(matrix, solution, residual);
        restriction.multiply(residual, coarse_residual, |_, sum| sum);
        descend(below, factors, depth + 1, coarse, coarse_residual, correction);
        prolongation.multiply(correction, solution, |old, sum| old + sum);
    }
    smoother.sweep_backwards(matrix, load, solution);
}
