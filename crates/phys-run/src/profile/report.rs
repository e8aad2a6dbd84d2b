//! What the steps of a profile add up to.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::forecast::{Forecast, THREADS};

/// A pair of shapes with a smaller share of the step gets no row in the table.
const LEAST_SHOWN: f64 = 0.005;

/// The time of some work that each step does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stage {
    /// The name of its span, or `other` for what is in no stage.
    pub name: String,
    /// Its mean time in a step, in ms, without the stages inside it.
    pub mean_ms: f64,
    /// Its longest time in a step.
    pub worst_ms: f64,
    /// What it counts, and how many in a step that has any.
    pub count: Option<(String, f64)>,
    /// What more threads would do for it.
    pub forecast: Forecast,
}

/// A profile so far. It prints as a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How many steps it has seen.
    pub steps: u64,
    /// In how many it timed the stages. Brief steps are sampled, so that timing them costs little.
    pub timed_steps: u64,
    /// The whole step.
    pub step: Stage,
    /// The number of the step that took longest.
    pub worst_step: u64,
    /// Those that have run, in the order of a step.
    pub stages: Vec<Stage>,
    /// The mean ms of the narrow phase that went to each pair of shapes, such as `box-mesh`.
    pub narrow_phase_ms: BTreeMap<String, f64>,
    /// The bytes by which each stage, or each other part of a run, raised the process's peak memory.
    pub memory: BTreeMap<String, u64>,
}

impl Report {
    /// The mean times, the worst of the worst and the total counts of several ranks. The memory is that
    /// of the one with the most.
    pub(crate) fn of_ranks(ranks: &[Self]) -> Self {
        let most = ranks.iter().max_by_key(|rank| rank.memory.values().sum::<u64>());
        let mut all = Self {
            stages: Vec::new(),
            narrow_phase_ms: BTreeMap::new(),
            ..most.cloned().unwrap_or_default()
        };
        let share = 1.0 / ranks.len() as f64;
        all.step = Stage { name: all.step.name, ..Stage::default() };
        for rank in ranks {
            all.step.add(&rank.step, share);
            for stage in &rank.stages {
                if all.stages.iter().all(|known| known.name != stage.name) {
                    all.stages.push(Stage { name: stage.name.clone(), ..Stage::default() });
                }
                all.stages
                    .iter_mut()
                    .filter(|known| known.name == stage.name)
                    .for_each(|known| known.add(stage, share));
            }
            for (pair, ms) in &rank.narrow_phase_ms {
                *all.narrow_phase_ms.entry(pair.clone()).or_default() += share * ms;
            }
        }
        all
    }

    fn row(&self, stage: &Stage, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stage { name, mean_ms, worst_ms, count, forecast } = stage;
        let (share, serial) =
            (100.0 * mean_ms / self.step.mean_ms, 100.0 * forecast.serial_share());
        write!(formatter, "{name:<17}{mean_ms:>9.3}{share:>6.0}%{worst_ms:>10.3}{serial:>7.0}%")?;
        count.iter().try_for_each(|(what, count)| write!(formatter, "   {count:.0} {what}"))?;
        writeln!(formatter)
    }
}

impl Stage {
    fn add(&mut self, other: &Self, share: f64) {
        self.mean_ms += share * other.mean_ms;
        self.worst_ms = self.worst_ms.max(other.worst_ms);
        self.forecast += other.forecast;
        if let Some((what, count)) = &other.count {
            self.count.get_or_insert_with(|| (what.clone(), 0.0)).1 += count;
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.steps == 0 {
            return Ok(());
        }
        writeln!(
            formatter,
            "{:<17}{:>9}{:>7}{:>10}{:>8}   in a step",
            "stage", "ms/step", "share", "worst", "serial"
        )?;
        for stage in &self.stages {
            self.row(stage, formatter)?;
            let is_shown = |&(pair, ms): &(&str, f64)| {
                stage.name == "narrow phase"
                    && pair != "other"
                    && ms >= LEAST_SHOWN * self.step.mean_ms
            };
            for (pair, ms) in by_size(&self.narrow_phase_ms).filter(is_shown) {
                writeln!(
                    formatter,
                    "  {pair:<15}{ms:>9.3}{:>6.0}%",
                    100.0 * ms / self.step.mean_ms
                )?;
            }
        }
        self.row(&self.step, formatter)?;
        write!(formatter, "The worst step was number {}.", self.worst_step)?;
        if self.timed_steps < self.steps {
            write!(
                formatter,
                " Stages were timed in {} of {} steps.",
                self.timed_steps, self.steps
            )?;
        }
        let speedups = THREADS.iter().zip(self.step.forecast.speedups());
        let speedups: Vec<_> =
            speedups.map(|(threads, speedup)| format!("{speedup:.1}x on {threads}")).collect();
        writeln!(
            formatter,
            "\nAgainst one thread, expect {} threads. That leaves out memory bandwidth.",
            speedups.join(", ")
        )
    }
}

/// The entries of `map`, the greatest first.
pub(crate) fn by_size(map: &BTreeMap<String, f64>) -> impl Iterator<Item = (&str, f64)> {
    let mut entries: Vec<_> = map.iter().map(|(name, &size)| (name.as_str(), size)).collect();
    entries.sort_by(|a, b| b.1.total_cmp(&a.1));
    entries.into_iter()
}
