//! Which steps a trace shows, and its counters.

use std::{ops::RangeInclusive, str::FromStr};

use super::{
    span::Span,
    stages::{Laps, STAGES},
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

/// What is to be traced, and the readings that wait to be written.
pub(super) struct Tape {
    level: TraceLevel,
    steps: StepRange,
    pub(super) readings: Vec<Reading>,
}

impl Tape {
    pub(super) fn new(level: TraceLevel, steps: StepRange) -> Self {
        Self { level, steps, readings: Vec::new() }
    }

    /// `None` if the step of this `number` is not traced.
    pub(super) fn level_of(&self, number: u64) -> Option<TraceLevel> {
        self.steps.0.contains(&number).then_some(self.level)
    }

    /// Reads the counters of a `step` that has ended. `memory` is in bytes.
    pub(super) fn add_step(&mut self, step: &Span, laps: &Laps, memory: u64) {
        let time = step.start;
        let substeps = step.count("substeps").map(|count| ("substeps", count));
        let of_stages = STAGES.iter().zip(&laps.stages).filter_map(|(stage, lap)| {
            lap.count.map(|(what, count)| {
                (if stage.0 == "group" { "bodies in groups" } else { what }, count)
            })
        });
        let counts = of_stages.chain(substeps).chain([("peak memory, MB", memory / 1_000_000)]);
        self.readings.extend(counts.map(|(name, count)| (name, time, count)));
    }
}
