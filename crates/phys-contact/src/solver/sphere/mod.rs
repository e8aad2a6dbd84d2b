//! Contacts between two spheres, eight at a time.

mod ballistic;
mod batch;
mod contacts;
mod passes;
mod watch;

pub(crate) use self::ballistic::Ballistic;
pub(super) use self::contacts::{Spheres, Workspace};
