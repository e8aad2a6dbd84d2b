//! Shares a run's wall time out, and tells when the clock asks for a checkpoint or for the end.

use std::time::{Duration, Instant};

use crate::{
    host::Host,
    options::Options,
    profile::Profile,
    summary::Wall,
    usage::{self, WORTH_ASKING},
};

/// The seconds to allow for the last files: at least, and for each body or point.
const LEAST_ENDING: f64 = 0.05;
const ENDING_PER_BODY: f64 = 5e-6;

/// A step or a write may take this many times as long as the slowest so far.
const SAFETY: f64 = 2.0;

/// This share of the limit is kept for a slow disk and for starting the program, up to so many seconds.
const SPARE: f64 = 0.02;
const MOST_SPARE: f64 = 30.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Load,
    Output,
    Other,
}

pub(super) struct Clock {
    started: Instant,
    profile: Profile,
    /// When the part in hand began.
    lap: Instant,
    wall: Wall,
    /// When the last checkpoint was saved, or the run began.
    saved: Instant,
    /// In seconds.
    slowest_step: f64,
    slowest_output: f64,
    slowest_save: f64,
    is_shared: bool,
    processor_before: Option<Duration>,
}

impl Clock {
    pub(super) fn start(host: &Host) -> Self {
        Self {
            started: host.started,
            profile: host.profile.clone(),
            lap: Instant::now(),
            wall: Wall::default(),
            saved: Instant::now(),
            slowest_step: 0.0,
            slowest_output: 0.0,
            slowest_save: 0.0,
            is_shared: host.is_shared,
            processor_before: usage::processor_time(host.is_shared),
        }
    }

    fn lap(&mut self) -> f64 {
        let now = Instant::now();
        (now - std::mem::replace(&mut self.lap, now)).as_secs_f64()
    }

    /// Gives `part` the time since the last call.
    pub(super) fn charge(&mut self, part: Part) -> f64 {
        let seconds = self.lap();
        let owner = match part {
            Part::Load => {
                self.wall.load += seconds;
                "load"
            }
            Part::Output => {
                self.wall.output += seconds;
                self.slowest_output = self.slowest_output.max(seconds);
                "output"
            }
            Part::Other => "other",
        };
        if part == Part::Load {
            self.profile.note_memory(owner, f64::INFINITY);
        } else if seconds > WORTH_ASKING {
            self.profile.note_memory(owner, seconds);
        }
        seconds
    }

    /// The same for a step, which the profile may have timed without its own work.
    pub(super) fn charge_step(&mut self, timed: Option<f64>) -> f64 {
        let seconds = self.lap();
        self.slowest_step = self.slowest_step.max(seconds);
        self.wall.steps += timed.unwrap_or(seconds);
        timed.unwrap_or(seconds)
    }

    /// The same for a checkpoint.
    pub(super) fn charge_save(&mut self) {
        let slowest_output = self.slowest_output;
        self.slowest_save = self.slowest_save.max(self.charge(Part::Output));
        (self.slowest_output, self.saved) = (slowest_output, self.lap);
    }

    pub(super) fn is_save_due(&self, options: &Options) -> bool {
        options.checkpoint_wall.is_some_and(|every| self.lap - self.saved >= every)
    }

    /// Whether one more step might leave no time to end a run of so many `bodies` and points, whose
    /// plot will take so many seconds.
    pub(super) fn is_time_up(&self, options: &Options, bodies: usize, plotting: f64) -> bool {
        options.max_wall.is_some_and(|limit| {
            let limit = limit.as_secs_f64();
            // The step may be due to save, and the end saves and writes the last moment once more.
            let known = self.slowest_step + 2.0 * (self.slowest_output + self.slowest_save);
            let ending = LEAST_ENDING + ENDING_PER_BODY * bodies as f64 + plotting;
            let needed = SAFETY * known + ending + (SPARE * limit).min(MOST_SPARE);
            (self.lap - self.started).as_secs_f64() + needed > limit
        })
    }

    /// As of the last charge.
    pub(super) fn wall(&self) -> Wall {
        let (total, Wall { load, steps, output, .. }) =
            ((self.lap - self.started).as_secs_f64(), self.wall);
        Wall { total, other: (total - load - steps - output).max(0.0), ..self.wall }
    }

    pub(super) fn processor_seconds(&self) -> Option<f64> {
        Some(
            usage::processor_time(self.is_shared)?
                .saturating_sub(self.processor_before?)
                .as_secs_f64(),
        )
    }
}
