//! What the spans of one step say of its stages.

use std::collections::BTreeMap;

use super::{
    forecast::Forecast,
    span::{Span, Value},
    tree::Tree,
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
    /// The work on each pair of shapes in the narrow phase.
    pub(super) pairs: BTreeMap<String, f64>,
}

#[derive(Debug, Default)]
pub(super) struct Laps {
    pub(super) stages: [Lap; STAGES.len()],
    pub(super) spending: Spending,
}

/// Goes through the tree of a step.
struct Walk<'a> {
    tree: &'a Tree,
    threads: usize,
    is_sample: bool,
    laps: Laps,
    /// The group in hand, and the greatest count of each stage in it.
    group: Option<usize>,
    levels: [u64; STAGES.len()],
    /// The work of the islands of deformables, by index.
    island_work: BTreeMap<usize, f64>,
    pair_work: Vec<([&'a str; 2], f64)>,
}

impl Laps {
    /// `step` is the index of the step's span, which ran on so many `threads`.
    pub(super) fn of(tree: &Tree, step: usize, threads: usize, is_sample: bool) -> Self {
        let (laps, group, levels, island_work, pair_work) = Default::default();
        let mut walk =
            Walk { tree, threads, is_sample, laps, group, levels, island_work, pair_work };
        walk.stage(step, OTHER);
        let Walk { mut laps, island_work, pair_work, .. } = walk;

        // The stage's time on the clock is shared as the work in it was.
        let seconds = stage_called("deformables").map_or(0.0, |stage| laps.stages[stage].seconds);
        let work: f64 = island_work.values().sum();
        for (soft, own) in island_work.into_iter().filter(|_| work > 0.0) {
            *laps.spending.softs.entry(soft).or_default() += seconds * own / work;
        }
        laps.spending.pairs =
            pair_work.into_iter().map(|(shapes, work)| (shapes.join("-"), work)).collect();
        laps
    }
}

impl Walk<'_> {
    fn stage(&mut self, index: usize, stage: usize) {
        let span = &self.tree.spans[index];
        let outer = span
            .count("number")
            .map(|number| (self.group.replace(number as usize), std::mem::take(&mut self.levels)));
        let (forecast, in_stages) = self.serial(index);
        if let Some(outer) = outer {
            (self.group, self.levels) = outer;
            self.levels[stage] = 0;
        }
        let (lap, seconds) = (&mut self.laps.stages[stage], (span.seconds() - in_stages).max(0.0));
        (lap.has_run, lap.seconds) = (true, lap.seconds + seconds);
        lap.forecast += forecast;
        if stage != OTHER {
            self.count(span, stage);
        }
        if self.is_sample {
            let spending = &mut self.laps.spending;
            let group = span.count("number").map(|number| number as usize).or(self.group);
            *match span.count("soft") {
                Some(soft) => spending.softs.entry(soft as usize).or_default(),
                None => spending.bodies.entry((group, STAGES[stage].1)).or_default(),
            } += seconds;
        }
    }

    fn count(&mut self, span: &Span, stage: usize) {
        let mut counts = span.fields.iter().filter(|field| !["number", "soft"].contains(&field.0));
        let Some(&(what, Value::Count(count))) = counts.next() else { return };
        let level = &mut self.levels[stage];
        let more = if EVENTS.contains(&what) { count } else { count.saturating_sub(*level) };
        *level += more;
        self.laps.stages[stage].count.get_or_insert((what, 0)).1 += more;
    }

    /// The work of a span and of all that it holds but for stages, and the seconds of those stages.
    fn serial(&mut self, index: usize) -> (Forecast, f64) {
        let tree = self.tree;
        let (mut sum, mut in_stages) = (Forecast::serial(tree.own_seconds(index)), 0.0);
        for child in tree.children(index) {
            let span = &tree.spans[child];
            if span.name == "region" {
                let tasks: Vec<_> = tree.children(child).map(|task| self.serial(task).0).collect();
                sum += Forecast::parallel(&tasks, span.count("parts").unwrap_or(1).max(1) as usize);
            } else if span.name == "parallel sort" {
                let items = span.count("items").unwrap_or_default() as f64;
                sum += Forecast::sort(items, tree.own_seconds(child), self.threads);
            } else if let Some(stage) = stage_called(span.name) {
                self.stage(child, stage);
                in_stages += span.seconds();
            } else {
                let (own, inner) = self.serial(child);
                self.charge(child, own.work);
                in_stages += inner;
                sum += own;
            }
        }
        (sum, in_stages)
    }

    /// Notes who the `work` of a span was for, if the span tells.
    fn charge(&mut self, index: usize, work: f64) {
        let spans = &self.tree.spans;
        if let (Some(a), Some(b)) = (spans[index].text("a"), spans[index].text("b")) {
            match self.pair_work.iter_mut().find(|known| known.0 == [a, b]) {
                Some(known) => known.1 += work,
                None => self.pair_work.push(([a, b], work)),
            }
        }
        for child in self.tree.children(index).filter(|_| spans[index].name == "island") {
            if let (Some(soft), Some(Value::Number(share))) =
                (spans[child].count("soft"), spans[child].field("share"))
            {
                *self.island_work.entry(soft as usize).or_default() += share * work;
            }
        }
    }
}
