//! Which spans a trace shows, and those that wait to be written.

use std::{ops::RangeInclusive, str::FromStr};

use super::{
    span::Span,
    stages::{Laps, STAGES, stage_called},
    tree::Tree,
};

/// The name of a counter, its time in nanoseconds, and its value.
type Reading = (&'static str, u64, u64);

/// How much of a step a trace shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum TraceLevel {
    /// Each step and its stages
    #[default]
    Stages,
    /// Also each task of each thread, and the parts of the solvers
    Tasks,
}

/// Steps by their numbers, which count from 1. It is written `A..B` with both ends included, `A..`, `..B` or `A`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepRange(pub RangeInclusive<u64>);

impl Default for StepRange {
    fn default() -> Self {
        Self(1..=u64::MAX)
    }
}

impl FromStr for StepRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let number = |text: &str, open| {
            if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
        };
        match (number(first, 1), number(last.trim_start_matches('='), u64::MAX)) {
            (Some(first), Some(last)) if first <= last && last > 0 && !text.is_empty() => {
                Ok(Self(first..=last))
            }
            _ => Err("expected the numbers of a first and a last step, such as 100..102"),
        }
    }
}

/// What waits to be written.
pub(super) struct Tape {
    level: TraceLevel,
    steps: StepRange,
    pub(super) spans: Vec<Span>,
    pub(super) readings: Vec<Reading>,
}

impl Tape {
    pub(super) fn new(level: TraceLevel, steps: StepRange) -> Self {
        Self { level, steps, spans: Vec::new(), readings: Vec::new() }
    }

    /// `None` if the step of this `number` is not traced.
    pub(super) fn level_of(&self, number: u64) -> Option<TraceLevel> {
        self.steps.0.contains(&number).then_some(self.level)
    }

    /// Copies the spans of `tree`. `step` is the index of the step's own.
    pub(super) fn add_step(&mut self, tree: &Tree, step: usize, laps: &Laps, memory: u64) {
        let time = tree.spans[step].start;
        let substeps = tree.spans[step].count("substeps").map(|count| ("substeps", count));
        let of_stages = STAGES.iter().zip(&laps.stages).filter_map(|(stage, lap)| {
            lap.count.map(|(what, count)| {
                (if stage.0 == "group" { "bodies in groups" } else { what }, count)
            })
        });
        let counts = of_stages.chain(substeps).chain([("peak memory, MB", memory / 1_000_000)]);
        self.readings.extend(counts.map(|(name, count)| (name, time, count)));

        let mut pending = vec![(step, "step")];
        while let Some((index, stage)) = pending.pop() {
            let span = &tree.spans[index];
            let is_stage = index == step || stage_called(span.name).is_some();
            let stage = if is_stage { span.name } else { stage };
            pending.extend(tree.children(index).map(|child| (child, stage)));
            match span.name {
                _ if is_stage => self.spans.push(span.clone()),
                _ if self.level == TraceLevel::Stages => {}
                // A worker's track would otherwise not tell what its tasks are for.
                "task" => {
                    let fields =
                        span.fields.iter().filter(|field| field.0 != "region").cloned().collect();
                    self.spans.push(Span { name: stage, fields, ..span.clone() });
                }
                "region" | "pairs" | "island" | "share" => {}
                _ => self.spans.push(span.clone()),
            }
        }
    }
}
