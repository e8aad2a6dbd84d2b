//! The body store, which lasts from step to step.
//!
//! A body has three numbers. Its *id* is never reused, and is all that results depend on. Its
//! *handle* is the caller's small number for it. Its *slot* is where the store keeps it: slots run
//! through space, and change only when the store is sorted.

mod block;
mod edit;
mod home;
mod lend;
mod octet;
mod order;
mod pose_delta;
mod segments;
mod store;
mod totals;

pub(crate) use self::{
    block::{BLOCK, Block, Kind, OCTETS, Resting, Rotation, Tag, column, common},
    home::Home,
    octet::{Octet, Quantity, Rows, get, put},
    order::{SavedOrder, SavedSlot},
    pose_delta::PoseDelta,
    store::Pair,
};
pub use self::{
    edit::{BodyDef, BodyRef, Editor},
    store::Bodies,
    totals::Totals,
};
