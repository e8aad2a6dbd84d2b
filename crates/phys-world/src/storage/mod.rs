//! Reading a hecs world by the column, and writing it back.

mod rods;
mod roster;
mod row;
mod springs;
pub(crate) mod store;
mod survey;
mod tables;

pub(crate) use rods::Rods;
pub(crate) use roster::{Member, Roster};
pub(crate) use row::Row;
pub(crate) use springs::Springs;
pub(crate) use survey::Survey;
pub(crate) use tables::{Borrows, Tables};

/// The fewest rows that are worth a task.
pub(crate) const CHUNK: usize = 1024;
