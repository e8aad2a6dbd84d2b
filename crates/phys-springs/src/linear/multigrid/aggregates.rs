//! Coarsens nodes that lie on no grid, by smoothed aggregation (Vaněk, Mandel and Brezina, 1996).
//!
//! A node and those that it is tied to strongly form an *aggregate*, which moves as a rigid body:
//! its two coarse nodes are its shift and its turn. One Jacobi step then blurs the aggregates' edges.

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;

use super::Site;
use crate::linear::{
    blocks::swing,
    sparse::{Accumulator, BAND, Sparse},
    vectors::dot,
};

/// A block is strong above this share of the geometric mean of its two diagonal ones.
const STRONG: f64 = 0.02;

/// The Jacobi step, over the greatest eigenvalue of `D⁻¹ A`.
const BLUR: f64 = 4.0 / 3.0;
const POWER_ITERATIONS: usize = 5;

/// A hub with more neighbours is not blurred. It would tie all their aggregates together.
const MOST_BLURRED: usize = 512;

const NONE: u32 = u32::MAX;

pub(super) struct Aggregates<'a> {
    matrix: &'a Sparse,
    loose: &'a [Site],
    /// The first loose node, and the first of the coarse ones.
    firsts: [usize; 2],
    /// For each loose node, its aggregate or [`NONE`].
    owners: Vec<u32>,
    pub(super) sites: Vec<Site>,
    inverses: Vec<DMat3>,
    blur: f64,
}

impl<'a> Aggregates<'a> {
    pub(super) fn of(matrix: &'a Sparse, loose: &'a [Site], firsts: [usize; 2]) -> Self {
        let (mut owners, count) = gather(&strong_ties(matrix, loose, firsts[0]));
        let mut sums = vec![(DVec3::ZERO, 0.0); count];
        for (node, &site) in loose.iter().enumerate() {
            match (site, sums.get_mut(owners[node] as usize)) {
                (Site::Turn, _) => owners[node] = owners[node - 1],
                (Site::Shift(position), Some(sum)) => *sum = (sum.0 + position, sum.1 + 1.0),
                _ => {}
            }
        }
        let sites =
            sums.into_iter().flat_map(|(sum, count)| [Site::Shift(sum / count), Site::Turn]);
        let (mut inverses, mut blur) = (Vec::new(), 0.0);
        if count > 0 {
            matrix.invert_diagonal(&mut inverses);
            blur = BLUR / greatest_eigenvalue(matrix, &inverses);
        }
        Self { matrix, loose, firsts, owners, sites: sites.collect(), inverses, blur }
    }

    /// Adds a loose node's row of the prolongation to `sums`.
    pub(super) fn interpolate(&self, node: usize, sums: &mut Accumulator) {
        self.follow(node, DMat3::IDENTITY, sums);
        let row = self.matrix.row(node);
        // A pull from a grid or a chain, whose motion is not in hand, would draw the node towards rest.
        let is_apart = row.columns.iter().all(|&column| column as usize >= self.firsts[0]);
        if self.owners[node - self.firsts[0]] != NONE
            && is_apart
            && row.columns.len() <= MOST_BLURRED
        {
            let step = self.inverses[node] * -self.blur;
            row.entries().for_each(|(other, block)| self.follow(other, step * block, sums));
        }
    }

    /// Adds `weight` times the rigid motion that its aggregate gives `node`.
    #[inline]
    fn follow(&self, node: usize, weight: DMat3, sums: &mut Accumulator) {
        let (place, [_, first]) = (node - self.firsts[0], self.firsts);
        let shift = 2 * self.owners[place] as usize;
        match (self.loose[place], self.sites.get(shift)) {
            (Site::Shift(position), Some(&Site::Shift(centre))) => {
                sums.add(first + shift, weight);
                sums.add(first + shift + 1, weight * swing(position - centre));
            }
            (Site::Turn, Some(_)) => sums.add(first + shift + 1, weight),
            _ => {}
        }
    }
}

/// For each loose node, the loose shifts that it is tied to strongly. `None` if it has no strong
/// tie at all, so that smoothing is enough for it, or if it is a turn.
fn strong_ties(matrix: &Sparse, loose: &[Site], first: usize) -> Vec<Option<Vec<u32>>> {
    let size = |block: &DMat3| block.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>();
    let own = |node: usize| size(&matrix.row(node).get(node)).sqrt();
    let is_shift = |node: usize| node < first || matches!(loose[node - first], Site::Shift(_));
    let ties = |node: usize| {
        let bound = STRONG * STRONG * own(node);
        let strong = matrix.row(node).entries().filter(|&(other, block)| {
            other != node && is_shift(other) && size(block) > bound * own(other)
        });
        let mut strong = strong.map(|(other, _)| other).peekable();
        (is_shift(node) && strong.peek().is_some())
            .then(|| strong.filter_map(|other| Some(other.checked_sub(first)? as u32)).collect())
    };
    (first..matrix.height).into_par_iter().with_min_len(BAND).map(ties).collect()
}

/// The aggregate of each node, and how many there are.
fn gather(ties: &[Option<Vec<u32>>]) -> (Vec<u32>, usize) {
    let (mut owners, mut count) = (vec![NONE; ties.len()], 0);
    let tied = || ties.iter().enumerate().filter_map(|(node, ties)| Some((node, ties.as_ref()?)));
    for (node, others) in tied() {
        if owners[node] == NONE && others.iter().all(|&other| owners[other as usize] == NONE) {
            owners[node] = count;
            others.iter().for_each(|&other| owners[other as usize] = count);
            count += 1;
        }
    }
    let cores = owners.clone();
    for (node, others) in tied().filter(|&(node, _)| cores[node] == NONE) {
        owners[node] = others.iter().map(|&other| cores[other as usize]).min().unwrap_or(NONE);
    }
    (owners, count as usize)
}

/// Of `D⁻¹ A`, by power iteration.
fn greatest_eigenvalue(matrix: &Sparse, inverses: &[DMat3]) -> f64 {
    // Steps of irrational size make a start that holds some of every mode.
    let noise =
        |node: usize| (DVec3::new(2.0, 3.0, 7.0).sqrt() * (node as f64).powi(2)).fract() - 0.5;
    let mut vector: Vec<_> = (0..matrix.height).map(noise).collect();
    let (mut load, mut estimate) = (vector.clone(), 1.0);
    for _ in 0..POWER_ITERATIONS {
        matrix.multiply(&vector, &mut load, |_, sum| sum);
        let energy = dot(&vector, &load);
        vector
            .iter_mut()
            .zip(inverses)
            .zip(&load)
            .for_each(|((own, inverse), load)| *own = inverse * load);
        estimate = dot(&vector, &load) / energy;
    }
    estimate.max(1.0)
}
