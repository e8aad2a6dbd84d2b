//! What the spans of one step say of its stages.

use std::collections::BTreeMap;

use super::{
    forecast::Forecast,
    span::{Span, Value},
};

/// What the time of a stage grows with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Driver {
    /// The bodies, once a step.
    Bodies,
    /// The bodies, in each substep.
    Motion,
    Contacts,
    Impacts,
    Deformables,
}

/// Each stage, in the order of a step. The last is whatever is in no other.
///
/// `timing.csv` has a column for each. If the list changes, a resumed table must keep the columns that it began with.
pub(crate) const STAGES: [(&str, Driver); 22] = [
    ("sync in", Driver::Bodies),
    ("groups", Driver::Bodies),
    ("group", Driver::Bodies),
    ("sort", Driver::Bodies),
    ("broad phase", Driver::Motion),
    ("narrow phase", Driver::Contacts),
    ("integrate", Driver::Motion),
    ("impacts", Driver::Impacts),
    ("solve", Driver::Contacts),
    ("mesh guard", Driver::Motion),
    ("islands", Driver::Contacts),
    ("neighbours", Driver::Bodies),
    ("dem", Driver::Contacts),
    ("deformables", Driver::Deformables),
    ("hair", Driver::Deformables),
    ("sync out", Driver::Bodies),
    ("sinks", Driver::Bodies),
    ("emit", Driver::Bodies),
    ("waiting", Driver::Bodies),
    ("ghosts", Driver::Motion),
    ("migration", Driver::Bodies),
    ("other", Driver::Bodies),
];

pub(crate) const OTHER: usize = STAGES.len() - 1;
pub(super) const NARROW_PHASE: usize = 5;

/// These fields count what happened in a span. The others count what was there, which later passes
/// of the same step meet again.
const EVENTS: [&str; 2] = ["impacts", "passes"];

/// These count nothing, but tell whose span it is.
const OWNERS: [&str; 3] = ["number", "soft", "emitter"];

pub(super) fn stage_called(name: &str) -> Option<usize> {
    STAGES.iter().position(|stage| stage.0 == name)
}

/// One stage in one step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lap {
    pub(super) has_run: bool,
    /// Without the stages inside it.
    pub(super) seconds: f64,
    pub(super) forecast: Forecast,
    /// What it counts, and how many.
    pub(super) count: Option<(&'static str, u64)>,
}

/// Who the time of a step was spent on. Only a sampled step tells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spending {
    /// Seconds, by the group that ran apart from the rest, if any.
    pub(crate) bodies: BTreeMap<(Option<usize>, Driver), f64>,
    /// Seconds, by the index of a deformable or a head of hair.
    pub(crate) softs: BTreeMap<usize, f64>,
    /// Seconds, by the number of an emitter.
    pub(crate) emitters: BTreeMap<usize, f64>,
}

/// What one thread, or all, have seen of the step in hand.
#[derive(Debug, Default)]
pub(super) struct Laps {
    pub(super) stages: [Lap; STAGES.len()],
    /// The work on each pair of shapes in the narrow phase, by names such as `box-mesh`.
    pub(super) pair_work: Vec<(String, f64)>,
    /// The work of the islands of deformables, by index.
    pub(super) island_work: BTreeMap<usize, f64>,
    spending: Spending,
    /// The group in hand.
    group: Option<usize>,
    /// The greatest count of each stage outside the groups, and in that one.
    levels: [[u64; STAGES.len()]; 2],
}

impl Laps {
    /// The span of a stage begins.
    pub(super) fn begin(&mut self, span: &Span) {
        if span.name == "group" {
            (self.group, self.levels[1]) =
                (span.count("number").map(|number| number as usize), Default::default());
        }
    }

    /// It has ended, after `seconds` of its own. Only a sample has a `forecast`.
    pub(super) fn end(
        &mut self,
        span: &Span,
        stage: usize,
        seconds: f64,
        forecast: Option<Forecast>,
    ) {
        let lap = &mut self.stages[stage];
        (lap.has_run, lap.seconds) = (true, lap.seconds + seconds);
        if let Some(forecast) = forecast {
            lap.forecast += forecast;
            *match (span.count("soft"), span.count("emitter")) {
                (Some(soft), _) => self.spending.softs.entry(soft as usize).or_default(),
                (_, Some(emitter)) => self.spending.emitters.entry(emitter as usize).or_default(),
                _ => self.spending.bodies.entry((self.group, STAGES[stage].1)).or_default(),
            } += seconds;
        }
        let mut counts =
            span.fields.iter().filter(|field| stage != OTHER && !OWNERS.contains(&field.0));
        if let Some(&(what, Value::Count(count))) = counts.next() {
            let level = &mut self.levels[usize::from(self.group.is_some())][stage];
            let more = if EVENTS.contains(&what) { count } else { count.saturating_sub(*level) };
            *level += more;
            lap.count.get_or_insert((what, 0)).1 += more;
        }
        if span.name == "group" {
            self.group = None;
        }
    }

    pub(super) fn add_pair_work(&mut self, [a, b]: [&str; 2], work: f64) {
        match self.pair_work.iter_mut().find(|known| known.0.split_once('-') == Some((a, b))) {
            Some(known) => known.1 += work,
            None => self.pair_work.push((format!("{a}-{b}"), work)),
        }
    }

    /// Takes what a worker has seen, which is no stage.
    pub(super) fn take_from(&mut self, worker: &mut Self) {
        for (shapes, work) in worker.pair_work.drain(..) {
            shapes
                .split_once('-')
                .into_iter()
                .for_each(|shapes| self.add_pair_work(shapes.into(), work));
        }
        for (soft, work) in std::mem::take(&mut worker.island_work) {
            *self.island_work.entry(soft).or_default() += work;
        }
    }

    pub(super) fn into_spending(mut self) -> Spending {
        // The stage's time on the clock is shared as the work in it was.
        let seconds = stage_called("deformables").map_or(0.0, |stage| self.stages[stage].seconds);
        let work: f64 = self.island_work.values().sum();
        for (soft, own) in self.island_work.into_iter().filter(|_| work > 0.0) {
            *self.spending.softs.entry(soft).or_default() += seconds * own / work;
        }
        self.spending
    }
}
