//! Contacts between two spheres, eight at a time.

mod batch;
mod contacts;
mod watch;

pub(super) use self::contacts::{Spheres, Workspace};
