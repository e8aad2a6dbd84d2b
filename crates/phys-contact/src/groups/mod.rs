//! Groups: bodies that may meet within a step, and so share their substeps.
//!
//! Most bodies take the *base* substeps, in the store itself. One that needs more is a *seed*. Its
//! group is all that it may reach through springs, rods and bounds that overlap.

mod bounds;
mod flood;
mod needs;
mod partition;
mod seeds;
mod throws;
mod typical;

pub use self::needs::{Needs, substeps_for};
pub(crate) use self::partition::{Partition, Problem};
pub(crate) use self::throws::{Throw, find_throws};
pub use self::typical::Typical;
