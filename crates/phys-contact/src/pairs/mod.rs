//! The table of pairs: all that contacts bring from one step to the next.
//!
//! Each cell of the schedule has a page of it. A row names its two bodies and, for a wall, its
//! sub-shape. Warm starts, islands, reports and checkpoints all read the same rows. The solvers work
//! on copies in lanes, and the rows change only when a step is committed.

mod page;
mod row;

pub(crate) use self::{
    page::Page,
    row::{
        Impulse, ManifoldState, POINTS, ReducedManifold, Row, SAME_WAY, Touching, WORLD, WallState,
        key, rows_of,
    },
};
