//! Spans that tell which pair of shapes the narrow phase is working on.

use phys_tasks::COSTS;
use tracing::{Level, span::EnteredSpan, trace_span};

use super::surroundings::Surroundings;
use crate::{bodies::Pair, colliders::SubShape, pairs::WORLD};

/// The names of two shapes, in alphabetical order.
pub(super) type Shapes = [&'static str; 2];

/// Pairs of one kind tend to come in runs, and each run has one span. The default opens none.
#[derive(Default)]
pub(super) struct PairSpans {
    is_wanted: bool,
    current: Option<(Shapes, EnteredSpan)>,
}

impl PairSpans {
    /// Makes one for each cell, and asks the subscriber only once.
    pub(super) fn maker() -> impl Fn() -> Self + Sync {
        let is_wanted = tracing::enabled!(target: COSTS, Level::TRACE);
        move || Self { is_wanted, current: None }
    }

    /// The work from here on is for these `shapes`.
    #[inline(always)]
    pub(super) fn turn_to(&mut self, shapes: impl FnOnce() -> Shapes) {
        if self.is_wanted {
            self.switch(shapes());
        }
    }

    #[cold]
    fn switch(&mut self, shapes @ [a, b]: Shapes) {
        if self.current.as_ref().is_none_or(|current| current.0 != shapes) {
            self.end();
            self.current = Some((shapes, trace_span!(target: COSTS, "pairs", a, b).entered()));
        }
    }

    #[inline]
    pub(super) fn end(&mut self) {
        self.current = None;
    }
}

/// `part` is one near the second body, if the first is the world.
#[cold]
pub(super) fn shapes_of(pair: Pair, part: Option<SubShape>, at: &Surroundings) -> Shapes {
    let is_mesh = part.is_some_and(|part| at.colliders.get(part.collider).shape.is_mesh());
    let mut shapes = pair.map(|slot| match slot {
        WORLD if is_mesh => "mesh",
        WORLD => "plane",
        _ => at.store.solid(slot).shape.name(),
    });
    shapes.sort_unstable();
    shapes
}
