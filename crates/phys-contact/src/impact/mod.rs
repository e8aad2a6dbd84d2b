//! Continuous collision detection (CCD): two-body impacts, each at its own time of impact within a substep.
//!
//! They are resolved in rounds. A round takes each predicted impact that is the earliest for both
//! of its bodies, resolves those in parallel, and then predicts afresh for the bodies that were
//! struck. The exact model takes them one by one instead.

mod block;
mod clocks;
mod event;
mod kicks;
mod linked;
mod lone;
mod manifold;
mod multi_point;
mod predict;
mod predictor;
mod queue;
mod resolver;
mod rounds;
mod search;
mod sphere;
mod supports;
mod swept;
mod threshold;
mod toi;
mod winners;

pub(crate) use self::rounds::{Arena, Impacts};
