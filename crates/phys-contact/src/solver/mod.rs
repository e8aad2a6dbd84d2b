//! The narrow phase, and the solver of resting contacts: rigid, warm-started, and iterated until
//! each island converges.

mod cell;
mod census;
mod contacts;
mod convergence;
mod direct;
mod law;
mod leap;
mod manifold;
mod pair_spans;
mod passes;
mod progress;
mod rods;
mod sharing;
mod solve;
mod sphere;
mod sub_shapes;
mod surroundings;
mod table;
mod tally;
mod wall;

pub(crate) use self::{
    cell::{Cell, Ending},
    contacts::Contacts,
    convergence::Effort,
    rods::{Misfit, Rods, Sharing},
    sharing::{Guest, enlist},
    sphere::Ballistic,
    surroundings::Surroundings,
};
