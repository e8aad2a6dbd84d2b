//! Backward Euler, as the search for the moves that have the least energy.
//!
//! That energy is the elements' and the contacts', plus `m |u - ũ|² / 2h²` for each node that would
//! move by `ũ` if nothing held it. Its gradient is the residual of the step, and its Hessian is
//! `(M - h ∂f/∂v - h² ∂f/∂x) / h²`.

mod cells;
mod contact;
mod elements;
mod gas;
mod network;
mod newton;
mod part;
mod system;
mod ties;

pub use self::network::ImplicitNetwork;
pub(crate) use self::{
    contact::Contact,
    elements::Firmness,
    newton::{Newton, Stalled},
    part::Part,
    system::{Node, System},
};

/// A step that does not converge is taken again in halves, at most this many times over.
pub(crate) const MOST_CUTS: u32 = 8;
