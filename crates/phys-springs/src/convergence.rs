//! What the implicit solver is asked for, and what it spends.

use phys_core::{InvalidValue, check};

use crate::Preconditioner;

/// How the implicit solver finds a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// For the conjugate gradients.
    pub preconditioner: Preconditioner,
    /// The unbalanced force that may remain, as a share of the forces at work. Each linear solve
    /// cuts its residual to this share too. From 1e-14 to 0.1; the default is 1e-3.
    pub tolerance: f64,
}

impl Default for Convergence {
    fn default() -> Self {
        Self { preconditioner: Preconditioner::default(), tolerance: 1e-3 }
    }
}

impl Convergence {
    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        check::within("tolerance", self.tolerance, 1e-14..=0.1).map(drop)
    }
}

/// What the implicit solver spent on a step, failed tries included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Effort {
    /// Newton's iterations. Each is one linear solve.
    pub solves: u64,
    /// The iterations of conjugate gradients, in all of those.
    pub iterations: u64,
    /// How many times the substeps were halved, because the solver did not converge.
    pub cuts: u64,
}

impl std::ops::AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.solves += other.solves;
        self.iterations += other.iterations;
        self.cuts += other.cuts;
    }
}
