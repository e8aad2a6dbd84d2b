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

/// One item for each archetype. Most worlds have few, and then it takes no allocation.
pub(crate) type PerArchetype<T> = smallvec::SmallVec<[T; 8]>;

/// The fewest rows that are worth a task.
pub(crate) const CHUNK: usize = 1024;
