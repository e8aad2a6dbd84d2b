//! Solves `A x = b` for a symmetric, positive definite matrix of 3×3 blocks.
//!
//! A *node* has three unknowns, and a row of blocks. One whose row is empty is not in the system.

pub(crate) mod blocks;
pub(crate) mod buckets;
pub(crate) mod multigrid;
pub(crate) mod sparse;
pub(crate) mod spatial;
pub(crate) mod vectors;

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;
use tracing::{debug_span, field::Empty};

use self::{
    multigrid::{Layout, Multigrid},
    sparse::Sparse,
    vectors::{CHUNK, dot, update},
};

/// A solve that needs more iterations has failed.
const MOST_ITERATIONS: u32 = 10_000;

/// Making the coarse levels costs about this many iterations.
const SET_UP: u32 = 6;

/// What speeds up the conjugate gradients of the implicit solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preconditioner {
    /// A V-cycle, whose iterations hardly grow with the number of points. A rope, or anything as
    /// narrow or small, is solved directly.
    #[default]
    Multigrid,
    /// The inverse of each point's own block. It has no set-up, which suits soft materials.
    Jacobi,
}

/// Preconditioned conjugate gradients, with the memory that they work in.
#[derive(Default)]
pub(crate) struct ConjugateGradients {
    preconditioner: Preconditioner,
    multigrid: Multigrid,
    /// The iterations that the coarse levels of an earlier matrix get, before they are made anew.
    grace: u32,
    inverses: Vec<DMat3>,
    direction: Vec<DVec3>,
    /// The preconditioned residual, and then the matrix times the direction.
    image: Vec<DVec3>,
}

impl ConjugateGradients {
    /// Starts a run of like matrices, which may share their coarse levels.
    pub(crate) fn begin(&mut self, preconditioner: Preconditioner) {
        (self.preconditioner, self.grace) = (preconditioner, 0);
    }

    /// Starts from zero, with `b` in `residual`, and goes on until that is `small_enough`.
    ///
    /// Returns the iterations, as an error if they did not suffice.
    pub(crate) fn solve(
        &mut self,
        (matrix, layout): (&mut Sparse, impl FnOnce() -> Layout),
        residual: &mut [DVec3],
        solution: &mut Vec<DVec3>,
        small_enough: impl Fn(&[DVec3]) -> bool,
    ) -> Result<u32, u32> {
        let span = debug_span!("linear solve", iterations = Empty).entered();
        for vector in [&mut *solution, &mut self.direction, &mut self.image] {
            vector.clear();
            vector.resize(residual.len(), DVec3::ZERO);
        }
        let mut iterate = |solver: &mut Self, matrix: &Sparse, most| {
            solver.iterate(matrix, [&mut *residual, &mut solution[..]], &small_enough, most)
        };
        let mut outcome = Err(0);
        if self.preconditioner == Preconditioner::Jacobi {
            matrix.invert_diagonal(&mut self.inverses);
            outcome = iterate(self, matrix, MOST_ITERATIONS);
        } else {
            if self.grace > 0 && self.multigrid.refresh(matrix) {
                outcome = iterate(self, matrix, self.grace);
            }
            if let Err(spent) = outcome {
                self.multigrid.build(matrix, layout());
                outcome = iterate(self, matrix, MOST_ITERATIONS);
                self.grace = outcome.map_or(0, |iterations| iterations + SET_UP);
                outcome = outcome.map(|more| spent + more).map_err(|more| spent + more);
            }
        }
        span.record("iterations", outcome.unwrap_or_else(|spent| spent));
        outcome
    }

    fn iterate(
        &mut self,
        matrix: &Sparse,
        [residual, solution]: [&mut [DVec3]; 2],
        small_enough: impl Fn(&[DVec3]) -> bool,
        most: u32,
    ) -> Result<u32, u32> {
        let mut last_product = f64::INFINITY;
        for iteration in 1..=most {
            self.precondition(matrix, residual);
            let Self { direction, image, .. } = self;
            let product = dot(residual, image);
            update(direction, image, |old, new| new + old * (product / last_product));
            matrix.multiply(direction, image, |_, sum| sum);
            let length = product / dot(direction, image);
            if !(length > 0.0 && length.is_finite()) {
                return Err(iteration);
            }
            update(solution, direction, |old, step| old + step * length);
            update(residual, image, |old, step| old - step * length);
            if small_enough(residual) {
                return Ok(iteration);
            }
            last_product = product;
        }
        Err(most)
    }

    fn precondition(&mut self, matrix: &Sparse, residual: &[DVec3]) {
        match self.preconditioner {
            Preconditioner::Multigrid => self.multigrid.cycle(matrix, residual, &mut self.image),
            Preconditioner::Jacobi => (&mut self.image, &self.inverses, residual)
                .into_par_iter()
                .with_min_len(CHUNK)
                .for_each(|(image, inverse, residual)| *image = inverse * residual),
        }
    }
}
