//! Adds up the time and the counts of the spans directly inside each step.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tracing::{
    Subscriber,
    field::{Field, Visit},
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

/// This stage also runs inside those that take the bodies' substeps, whose time then leaves it out.
const GUEST: &str = "deformables";

#[derive(Clone, Debug, Default)]
pub(crate) struct Stage {
    pub(crate) name: &'static str,
    pub(crate) time: Duration,
    /// What the stage counts, and the total.
    pub(crate) count: Option<(&'static str, u64)>,
}

impl Visit for Stage {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.count.get_or_insert((field.name(), 0)).1 += value;
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

#[derive(Default)]
struct Tally {
    stages: Vec<Stage>,
    /// The stage in hand, and then any guest: its span, its place and its start.
    open: Vec<(Id, usize, Instant)>,
}

#[derive(Clone, Default)]
pub(crate) struct Stages(Arc<Mutex<Tally>>);

impl Stages {
    /// In the order that they first ran.
    pub(crate) fn totals(&self) -> Vec<Stage> {
        self.tally().stages.clone()
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Stages {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let name = attributes.metadata().name();
        if name != GUEST && context.lookup_current().is_none_or(|parent| parent.name() != "step") {
            return;
        }
        let mut tally = self.tally();
        let place =
            tally.stages.iter().position(|stage| stage.name == name).unwrap_or(tally.stages.len());
        if place == tally.stages.len() {
            tally.stages.push(Stage { name, ..Stage::default() });
        }
        tally.open.push((id.clone(), place, Instant::now()));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        let Tally { stages, open } = &mut *self.tally();
        if let Some((_, place, _)) = open.iter().find(|open| open.0 == *id) {
            values.record(&mut stages[*place]);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let mut tally = self.tally();
        if let Some((_, place, start)) = tally.open.pop_if(|open| open.0 == *id) {
            let time = start.elapsed();
            tally.stages[place].time += time;
            tally.open.iter_mut().for_each(|host| host.2 += time);
        }
    }
}
