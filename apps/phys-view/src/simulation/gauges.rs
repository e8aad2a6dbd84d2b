//! What the steps cost, and what they do to the energy.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use phys_run::Profile;
use phys_scene::Scene;
use phys_world::{Energy, Measurements};

/// Times are means over this long, which keeps them still enough to read.
const LAP: Duration = Duration::from_millis(500);

/// The plot of energy keeps this many samples.
const SAMPLES: usize = 600;

/// Measuring waits this many times as long as it last took, and at least for the pause.
const MEASURING_REST: u32 = 10;
const MEASURING_PAUSE: Duration = Duration::from_millis(10);

/// The name of each stage in the order that they first ran, and its seconds.
type StageTimes = Vec<(&'static str, f64)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Readings {
    /// In seconds for each step, as are the stages.
    pub(crate) step: f64,
    pub(crate) stages: StageTimes,
    /// Simulated seconds in a real one.
    pub(crate) pace: f64,
    pub(crate) substeps: u32,
    pub(crate) latest: Measurements,
    pub(crate) energies: VecDeque<(f64, Energy)>,
}

pub(super) struct Gauges {
    pub(super) readings: Readings,
    pub(super) profile: Profile,
    lap: Option<Lap>,
    next_measurement: Instant,
}

struct Lap {
    start: Instant,
    steps: u32,
    stepping: Duration,
    stages: StageTimes,
}

impl Lap {
    fn from(start: Instant) -> Self {
        Self { start, steps: 0, stepping: Duration::ZERO, stages: Vec::new() }
    }
}

impl Gauges {
    pub(super) fn new(profile: Profile) -> Self {
        Self { readings: Readings::default(), profile, lap: None, next_measurement: Instant::now() }
    }

    /// Counts a step of `dt` that began at `start`, and has just ended.
    pub(super) fn count_step(&mut self, start: Instant, dt: f64, substeps: u32) {
        let lap = self.lap.get_or_insert(Lap::from(start));
        (lap.steps, lap.stepping) = (lap.steps + 1, lap.stepping + start.elapsed());
        for (name, seconds) in self.profile.last_step().stages() {
            match lap.stages.iter_mut().find(|stage| stage.0 == name) {
                Some(stage) => stage.1 += seconds,
                None => lap.stages.push((name, seconds)),
            }
        }
        self.readings.substeps = substeps;
        if lap.start.elapsed() >= LAP {
            self.readings.pace = f64::from(lap.steps) * dt / lap.start.elapsed().as_secs_f64();
            self.end_lap();
            self.lap = Some(Lap::from(Instant::now()));
        }
    }

    /// Reads the times now, so that a pause is no part of them.
    pub(super) fn end_lap(&mut self) {
        let Some(lap) = self.lap.take().filter(|lap| lap.steps > 0) else { return };
        let steps = f64::from(lap.steps);
        self.readings.step = lap.stepping.as_secs_f64() / steps;
        self.readings.stages = lap.stages;
        self.readings.stages.iter_mut().for_each(|stage| stage.1 /= steps);
    }

    pub(super) fn is_measurement_due(&self) -> bool {
        Instant::now() >= self.next_measurement
    }

    /// A world that cannot be measured cannot be stepped either, and the step says why.
    pub(super) fn measure(&mut self, scene: &mut Scene) {
        let (start, readings) = (Instant::now(), &mut self.readings);
        if let Ok(measurements) = scene.physics.measure(&scene.world) {
            readings.latest = measurements;
            if readings.energies.len() == SAMPLES {
                readings.energies.pop_front();
            }
            readings.energies.push_back((scene.physics.time(), measurements.energy));
        }
        self.next_measurement =
            Instant::now() + (start.elapsed() * MEASURING_REST).max(MEASURING_PAUSE);
    }
}
