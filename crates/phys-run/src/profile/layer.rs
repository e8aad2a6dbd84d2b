//! The profile as a layer of `tracing`.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use tracing::{
    Event, Metadata, Subscriber,
    span::{Attributes, Id, Record},
    subscriber::Interest,
};
use tracing_subscriber::layer::{Context, Filter, Layer};

use super::watch::Watch;

pub(super) struct Recorder(pub(super) Arc<Watch>);

impl Recorder {
    fn interest(callsite: &Metadata<'_>) -> Interest {
        match callsite.target().starts_with("phys") && !callsite.is_event() {
            true => Interest::sometimes(),
            false => Interest::never(),
        }
    }
}

impl<S: Subscriber> Layer<S> for Recorder {
    fn register_callsite(&self, callsite: &'static Metadata<'static>) -> Interest {
        Self::interest(callsite)
    }

    fn enabled(&self, callsite: &Metadata<'_>, _: Context<'_, S>) -> bool {
        self.0.wants(callsite)
    }

    // The engine enters each span as it makes it, and only once.
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        self.0.begin(attributes, id.into_u64());
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        self.0.record(id.into_u64(), values);
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        self.0.end(id.into_u64());
    }
}

/// As a filter, it leaves other layers to choose for themselves.
impl<S> Filter<S> for Recorder {
    fn callsite_enabled(&self, callsite: &'static Metadata<'static>) -> Interest {
        Self::interest(callsite)
    }

    fn enabled(&self, callsite: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        self.0.wants(callsite)
    }
}

/// A subscriber that only numbers spans. A registry would store each too, at twice the cost.
pub(super) struct Numbering;

impl Subscriber for Numbering {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        // Each thread has a range of its own, since a shared counter would slow short tasks.
        static THREADS: AtomicU64 = AtomicU64::new(0);
        thread_local!(static LAST: AtomicU64 = AtomicU64::new(THREADS.fetch_add(1 << 40, Relaxed)));
        Id::from_u64(LAST.with(|last| last.fetch_add(1, Relaxed)) + 1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
