//! Where the time and the memory of a run went.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::profile::{Report, Stage, THREADS, by_size};

/// The text lists no more tables or owners of memory than this.
const LISTED: usize = 6;

const MEGABYTE: f64 = 1e6;

/// In seconds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Wall {
    pub(crate) total: f64,
    pub(crate) load: f64,
    pub(crate) steps: f64,
    pub(crate) output: f64,
    pub(crate) other: f64,
}

/// It covers this process's part of the run, and nothing before a checkpoint.
pub(crate) struct Account {
    pub(crate) wall: Wall,
    pub(crate) cpu_seconds: Option<f64>,
    /// Seconds.
    pub(crate) simulated: f64,
    pub(crate) steps: u64,
    pub(crate) cost_ms: BTreeMap<String, f64>,
    pub(crate) report: Report,
}

impl Account {
    fn step_ms(&self) -> f64 {
        if self.report.steps > 0 {
            self.report.step.mean_ms
        } else {
            1e3 * self.wall.steps / self.steps.max(1) as f64
        }
    }

    fn memory_mb(&self) -> BTreeMap<String, f64> {
        self.report
            .memory
            .iter()
            .map(|(owner, &bytes)| (owner.clone(), bytes as f64 / MEGABYTE))
            .collect()
    }

    fn peak_memory_mb(&self) -> Option<f64> {
        let bytes: u64 = self.report.memory.values().sum();
        (bytes > 0).then_some(bytes as f64 / MEGABYTE)
    }

    pub(super) fn json(&self) -> Value {
        let Self { wall, report, .. } = self;
        let of_each_stage = |figure: &dyn Fn(&Stage) -> Option<Value>| -> Map<_, _> {
            report
                .stages
                .iter()
                .filter_map(|stage| Some((stage.name.replace(' ', "_"), figure(stage)?)))
                .collect()
        };
        let speedups = |stage: &Stage| -> Map<_, _> {
            THREADS
                .iter()
                .map(usize::to_string)
                .zip(stage.forecast.speedups().map(Value::from))
                .collect()
        };
        let has_steps = report.steps > 0;
        json!({
            "wall_seconds": wall,
            "cpu_seconds": self.cpu_seconds,
            "pace": self.simulated / wall.total,
            "peak_memory_mb": self.peak_memory_mb(),
            "memory_mb": self.memory_mb().into_iter().map(|(owner, own)| (owner.replace(' ', "_"), own.into())).collect::<Map<_, _>>(),
            "step_ms": self.step_ms(),
            "worst_step_ms": report.step.worst_ms,
            "worst_step": has_steps.then_some(report.worst_step),
            "stages": of_each_stage(&|stage| Some(stage.mean_ms.into())),
            "worst_stage_ms": of_each_stage(&|stage| Some(stage.worst_ms.into())),
            "stage_counts": of_each_stage(&|stage| stage.count.as_ref().map(|count| count.1.into())),
            "narrow_phase_ms": report.narrow_phase_ms,
            "cost_ms": self.cost_ms,
            "serial_share": of_each_stage(&|stage| Some(stage.forecast.serial_share().into())),
            "stage_speedup": of_each_stage(&|stage| Some(speedups(stage).into())),
            "predicted_speedup": has_steps.then(|| speedups(&report.step)),
        })
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let Wall { total, load, steps, output, other } = self.wall;
        let (threads, simd) = (rayon::current_num_threads(), phys_world::simd());
        let processor =
            self.cpu_seconds.map_or(String::new(), |seconds| format!("{seconds:.2} s, "));
        let mut lines = vec![
            format!(
                "wall time    {total:.2} s: load {load:.2}, steps {steps:.2}, output {output:.2}, other {other:.2}"
            ),
            format!("processor    {processor}threads: {threads}, simd: {simd}"),
            format!("pace         {} times real time", three_digits(self.simulated / total)),
        ];
        lines.extend(self.peak_memory_mb().map(|peak| {
            let owners = list(&self.memory_mb(), |owner, own| {
                (own >= 0.5).then(|| format!("{owner} {own:.0}"))
            });
            format!("peak memory  {peak:.0} MB: {owners}")
        }));
        if self.report.steps == 0 {
            return lines;
        }
        lines.push(format!("\n{:<17}{:>9}{:>7}", "table", "ms/step", "share"));
        let row = |table: &str, ms: f64| {
            format!("{table:<17}{ms:>9.3}{:>6.0}%", 100.0 * ms / self.step_ms())
        };
        let costs: Vec<_> = by_size(&self.cost_ms).filter(|cost| cost.1 > 0.0).collect();
        let (first, rest) =
            costs.split_at(if costs.len() > LISTED + 1 { LISTED } else { costs.len() });
        lines.extend(first.iter().map(|&(table, ms)| row(table, ms)));
        if !rest.is_empty() {
            lines.push(row(&format!("{} more", rest.len()), rest.iter().map(|cost| cost.1).sum()));
        }
        lines.push(format!("\n{}", self.report));
        lines
    }
}

fn list(sizes: &BTreeMap<String, f64>, item: impl Fn(&str, f64) -> Option<String>) -> String {
    by_size(sizes)
        .take(LISTED)
        .filter_map(|(name, size)| item(name, size))
        .collect::<Vec<_>>()
        .join(", ")
}

/// With three significant digits, or more before the point.
pub fn three_digits(number: f64) -> String {
    let decimals = if number > 0.0 { (2.0 - number.log10().floor()).max(0.0) as usize } else { 0 };
    format!("{number:.decimals$}")
}
