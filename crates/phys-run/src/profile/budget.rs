//! Chooses the steps to look at closely, so that their spans take under a hundredth of the run.

/// The seconds that a span costs, from its start to its end.
const SPAN_COST: f64 = 3e-7;

/// The shares of the steps' time that may go to timing stages, and to timing tasks.
const FOR_STAGES: f64 = 0.002;
const FOR_TASKS: f64 = 0.0015;

/// The first step sets much up, so the second is sampled too.
const FIRST_SAMPLES: u64 = 2;

/// How closely a step is looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    Step,
    Stages,
    /// A *sample*: each task, and who it was for.
    Tasks,
}

/// The seconds that each depth has in hand. A debt is paid off before it is used again.
#[derive(Debug, Default)]
pub(super) struct Budget {
    steps: u64,
    for_stages: f64,
    for_tasks: f64,
    is_sample_due: bool,
}

impl Budget {
    pub(super) fn next_depth(&self) -> Depth {
        if self.steps < FIRST_SAMPLES || self.is_sample_due || self.for_tasks >= 0.0 {
            Depth::Tasks
        } else if self.for_stages >= 0.0 {
            Depth::Stages
        } else {
            Depth::Step
        }
    }

    /// Has the next step sampled, on credit.
    pub(super) fn call_for_sample(&mut self) {
        self.is_sample_due = true;
    }

    /// Notes a step of so many `seconds` and `spans`, which then took `analysis` seconds to add up.
    pub(super) fn add(&mut self, depth: Depth, seconds: f64, spans: usize, analysis: f64) {
        self.steps += 1;
        self.for_stages += FOR_STAGES * seconds;
        self.for_tasks += FOR_TASKS * seconds;
        let cost = SPAN_COST * spans as f64 + analysis;
        match depth {
            Depth::Step => {}
            Depth::Stages => self.for_stages -= cost,
            Depth::Tasks => {
                self.is_sample_due = false;
                self.charge_sample(cost);
                // The next step is timed, to stand for those after it: a sample's own spans slow it.
                self.for_stages = self.for_stages.max(0.0);
            }
        }
    }

    pub(super) fn charge_sample(&mut self, seconds: f64) {
        // The second sample is the one that must be paid off.
        if self.steps >= FIRST_SAMPLES {
            self.for_tasks -= seconds;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_of_any_length_spend_under_a_hundredth() {
        for seconds in [1e-5, 1e-3, 1.0] {
            let (mut budget, mut spent, mut samples) = (Budget::default(), 0.0, 0);
            for _ in 0..1_000_000 {
                let depth = budget.next_depth();
                let spans = [0, 70, 3000][depth as usize];
                budget.add(depth, seconds, spans, 0.0);
                spent += SPAN_COST * spans as f64;
                samples += u32::from(depth == Depth::Tasks);
            }
            assert!(spent < 0.01 * 1e6 * seconds && samples > 10, "{seconds}: {spent}, {samples}");
        }
    }
}
