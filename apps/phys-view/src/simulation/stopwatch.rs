//! Times the stages of each step, by listening to the engine's spans.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use tracing::{Level, Metadata, Subscriber, span::Id};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

/// The name of each stage in the order that they first ran, and its seconds.
pub(crate) type StageTimes = Vec<(&'static str, f64)>;

#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Arc<Mutex<StageTimes>>);

impl Stopwatch {
    /// Whether a span could be a step or a stage.
    pub(crate) fn times(span: &Metadata<'_>) -> bool {
        span.is_span() && *span.level() <= Level::INFO && span.target().starts_with("phys")
    }

    /// The times since the last call.
    pub(super) fn lap(&self) -> StageTimes {
        std::mem::take(&mut self.stages())
    }

    fn stages(&self) -> MutexGuard<'_, StageTimes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Stopwatch {
    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && span.parent().is_some_and(|parent| parent.name() == "step")
        {
            span.extensions_mut().replace(Instant::now());
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let Some(start) = span.extensions_mut().remove::<Instant>() else { return };
        let (mut stages, seconds) = (self.stages(), start.elapsed().as_secs_f64());
        match stages.iter_mut().find(|stage| stage.0 == span.name()) {
            Some(stage) => stage.1 += seconds,
            None => stages.push((span.name(), seconds)),
        }
    }
}
