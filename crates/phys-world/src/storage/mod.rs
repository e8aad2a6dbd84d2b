//! Reading a hecs world by the column, and writing it back.

mod roster;
mod springs;
pub(crate) mod store;
mod tables;

pub(crate) use roster::Roster;
pub(crate) use springs::Springs;
pub(crate) use tables::{Borrows, Row, Tables};

/// The fewest rows that are worth a task.
pub(crate) const CHUNK: usize = 1024;
