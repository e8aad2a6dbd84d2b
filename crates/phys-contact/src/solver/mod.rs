//! The narrow phase, and the solver of resting contacts: soft, warm-started, and run once in each substep.

mod cell;
mod contacts;
mod law;
mod manifold;
mod rods;
mod sphere;
mod sub_shapes;
mod surroundings;
mod table;
mod wall;

pub(crate) use self::{
    cell::{Cell, Ending},
    contacts::Contacts,
    rods::{Misfit, Rods, Sharing},
    sphere::Ballistic,
    surroundings::Surroundings,
};
