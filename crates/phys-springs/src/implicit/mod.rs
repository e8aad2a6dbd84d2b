//! Backward Euler, as the search for the moves that have the least energy.
//!
//! That energy is the elements' and the contacts', plus `m |u - ũ|² / 2h²` for each node that would
//! move by `ũ` if nothing held it. Its gradient is the residual of the step, and its Hessian is
//! `(M - h ∂f/∂v - h² ∂f/∂x) / h²`.

mod contact;
mod elements;
mod network;
mod newton;
mod part;
mod system;

use phys_core::{InvalidValue, check};

pub use self::network::ImplicitNetwork;
pub(crate) use self::{
    contact::Contact,
    newton::{Newton, Stalled},
    part::Part,
    system::{Node, System},
};
use crate::Preconditioner;

/// A step that does not converge is taken again in halves, at most this many times over.
pub(crate) const MOST_CUTS: u32 = 8;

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
