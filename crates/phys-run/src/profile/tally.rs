//! Adds up the steps. One whose stages or tasks were not timed is taken to be like the last that was.

use std::collections::BTreeMap;

use super::{
    forecast::Forecast,
    report::{Report, Stage},
    stages::{Laps, NARROW_PHASE, OTHER, STAGES},
};

/// A stage has changed once it takes this many times as long as ever before, and this share of a step.
const GROWTH: f64 = 3.0;
const WEIGHTY: f64 = 0.2;

/// The times of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StepTimes {
    /// The number of the step, from 1.
    pub number: u64,
    /// How long it took.
    pub seconds: f64,
    pub(crate) stages: [f64; STAGES.len()],
}

impl StepTimes {
    /// The name and the seconds of each stage that ran.
    pub fn stages(&self) -> impl Iterator<Item = (&'static str, f64)> {
        STAGES
            .iter()
            .zip(self.stages)
            .map(|(stage, seconds)| (stage.0, seconds))
            .filter(|stage| stage.1 > 0.0)
    }
}

#[derive(Clone, Debug, Default)]
struct Sums {
    has_run: bool,
    seconds: f64,
    worst: f64,
    /// What it counts, the total, and in how many steps.
    count: Option<(&'static str, u64, u64)>,
    forecast: Forecast,
    /// That of each second, in the last sample that it ran in.
    rate: Option<Forecast>,
    /// Its seconds when it was last found to have changed.
    known: f64,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    steps: u64,
    timed_steps: u64,
    seconds: f64,
    worst: StepTimes,
    pub(super) last: StepTimes,
    stages: [Sums; STAGES.len()],
    /// The seconds of each pair of shapes, and its share of the narrow phase in the last sample.
    pairs: BTreeMap<String, [f64; 2]>,
}

impl Tally {
    /// Learns how the work of each stage divides, from a step whose tasks were timed on so many `threads`.
    pub(super) fn learn(&mut self, laps: &Laps, threads: usize) {
        for (sums, lap) in self.stages.iter_mut().zip(&laps.stages) {
            let seconds = lap.forecast.seconds_taken(lap.seconds, threads);
            sums.rate = (seconds > 0.0).then(|| lap.forecast * (1.0 / seconds)).or(sums.rate);
        }
        let work = laps.stages[NARROW_PHASE].forecast.work;
        self.pairs.values_mut().for_each(|[_, share]| *share = 0.0);
        for (shapes, own) in laps.pair_work.iter().filter(|_| work > 0.0) {
            self.pairs.entry(shapes.clone()).or_default()[1] = own / work;
        }
    }

    /// Adds a step, with its `laps` if its stages were timed.
    pub(super) fn add(&mut self, number: u64, seconds: f64, laps: Option<&Laps>) {
        let stages = match laps {
            Some(laps) => laps.stages.map(|lap| lap.seconds),
            None if self.last.seconds > 0.0 => {
                self.last.stages.map(|own| own * seconds / self.last.seconds)
            }
            None => std::array::from_fn(|stage| if stage == OTHER { seconds } else { 0.0 }),
        };
        self.last = StepTimes { number, seconds, stages };
        if seconds > self.worst.seconds {
            self.worst = self.last;
        }
        (self.steps, self.seconds) = (self.steps + 1, self.seconds + seconds);
        for (sums, seconds) in self.stages.iter_mut().zip(stages).filter(|stage| stage.1 > 0.0) {
            sums.seconds += seconds;
            sums.forecast += sums.rate.unwrap_or(Forecast::serial(1.0)) * seconds;
        }
        self.pairs.values_mut().for_each(|[sum, share]| *sum += *share * stages[NARROW_PHASE]);

        let Some(laps) = laps else { return };
        self.timed_steps += 1;
        for (sums, lap) in self.stages.iter_mut().zip(&laps.stages) {
            (sums.has_run, sums.worst) = (sums.has_run | lap.has_run, sums.worst.max(lap.seconds));
            if let Some((what, count)) = lap.count {
                let (_, total, steps) = sums.count.get_or_insert((what, 0, 0));
                (*total, *steps) = (*total + count, *steps + 1);
            }
        }
    }

    /// Whether the `laps` of the last step are so unlike any before that no sample can stand for them.
    pub(super) fn has_changed(&mut self, laps: &Laps) -> bool {
        let mut has_changed = false;
        for (sums, lap) in self.stages.iter_mut().zip(&laps.stages) {
            if lap.seconds > (GROWTH * sums.known).max(WEIGHTY * self.last.seconds) {
                (sums.known, has_changed) = (lap.seconds, true);
            }
        }
        has_changed
    }

    /// It has no memory.
    pub(super) fn report(&self) -> Report {
        let mean_ms = |seconds: f64| 1e3 * seconds / self.steps.max(1) as f64;
        let ran = STAGES.iter().zip(&self.stages).filter(|(_, sums)| sums.has_run);
        let stages: Vec<_> = ran
            .map(|(stage, sums)| Stage {
                name: stage.0.to_owned(),
                mean_ms: mean_ms(sums.seconds),
                worst_ms: (1e3 * sums.worst).max(mean_ms(sums.seconds)),
                count: sums
                    .count
                    .map(|(what, total, steps)| (what.to_owned(), total as f64 / steps as f64)),
                forecast: sums.forecast,
            })
            .collect();
        let mut step = Stage {
            name: "step".to_owned(),
            mean_ms: mean_ms(self.seconds),
            worst_ms: 1e3 * self.worst.seconds,
            ..Stage::default()
        };
        stages.iter().for_each(|stage| step.forecast += stage.forecast);
        let mut narrow_phase_ms: BTreeMap<_, _> = self
            .pairs
            .iter()
            .map(|(pair, [seconds, _])| (pair.clone(), mean_ms(*seconds)))
            .collect();
        if !narrow_phase_ms.is_empty() {
            let rest =
                mean_ms(self.stages[NARROW_PHASE].seconds) - narrow_phase_ms.values().sum::<f64>();
            narrow_phase_ms.insert("other".to_owned(), rest.max(0.0));
        }
        Report {
            steps: self.steps,
            timed_steps: self.timed_steps,
            step,
            worst_step: self.worst.number,
            stages,
            narrow_phase_ms,
            memory: BTreeMap::new(),
        }
    }
}
