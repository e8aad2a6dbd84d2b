//! Groups: bodies that may meet within a step, and so share their substeps.

mod needs;
mod typical;

pub use self::needs::{Needs, substeps_for};
