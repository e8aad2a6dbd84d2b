//! The schedule: which pairs may be solved side by side.
//!
//! Pairs are sorted into *cells*, and cells into *phases*. No dynamic body is in two cells of one
//! phase, so those run in parallel, in any order, with the same bits. Within a cell, graph colouring
//! sorts the contacts into batches of eight that share no dynamic body.

mod address;
mod colour;
mod phases;
mod window;

pub(crate) use self::{
    address::{Address, Directory},
    colour::{Colours, batch_and_lane},
    phases::{Mail, Schedule, Task},
    window::{Access, Shared, Window},
};
