//! Rayon's parallel loops, with a `tracing` span for each task. Internal: no stable API.
//!
//! The crates that step a world import this [`prelude`] in place of rayon's. The methods have the same
//! names, so a profile sees every loop with no word about it where the loop is written.
//!
//! | Span, at level `TRACE` | Covers | Fields |
//! |---|---|---|
//! | `region` | One loop, on the thread that starts it | `parts`: into how many each task would divide on more threads |
//! | `task` | What one thread does of it in one go | `region`: the id of that span. `items` |
//! | `parallel sort` | A sort, whose tasks rayon keeps to itself | `items` |

mod loops;
mod region;
mod sources;

pub use rayon::{current_num_threads, current_thread_index, scope};

pub use self::{loops::Loop, region::join};

/// The target of the spans.
pub const TASKS: &str = "phys_tasks";

/// While a subscriber enables this target, loops are cut as finely as any number of threads could cut
/// them. So one thread can time the tasks that many would have.
pub const FINEST: &str = "phys_finest_tasks";

/// The target of the spans that tell who some work was for.
pub const COSTS: &str = "phys_costs";

/// What a file with a parallel loop imports.
pub mod prelude {
    pub use rayon::iter::{IndexedParallelIterator, ParallelExtend, ParallelIterator};

    pub use crate::sources::{IntoLoop, LoopByMut, LoopByRef, SliceLoops};
}
