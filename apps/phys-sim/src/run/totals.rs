//! What the steps so far add up to.

use std::{collections::BTreeMap, time::Duration};

use phys_scene::Scene;
use phys_world::{Deformable, Energy, Method, StepReport};
use serde::{Deserialize, Serialize};

/// Checkpoints hold it by these names.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Totals {
    pub(super) initial_energy: Option<Joules>,
    /// The most that a step has had.
    pub(super) substeps: u32,
    pub(super) impacts: u64,
    pub(super) damped_impacts: u64,
    pub(super) contact_passes: u64,
    /// The steps in which an island ran out of passes.
    pub(super) unconverged_steps: u64,
    /// Of each implicit deformable, by name.
    pub(super) efforts: BTreeMap<String, Work>,
    /// The steps that the implicit solver had to cut.
    pub(super) cut_steps: u64,
    /// The steps that this process has taken, and their time.
    #[serde(skip)]
    pub(super) timed: (u64, Duration),
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Joules {
    kinetic: f64,
    potential: f64,
    elastic: f64,
    pub(super) total: f64,
}

impl From<Energy> for Joules {
    fn from(energy: Energy) -> Self {
        let Energy { kinetic, potential, elastic, .. } = energy;
        Self { kinetic, potential, elastic, total: energy.total() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Work {
    pub(super) solves: u64,
    pub(super) iterations: u64,
}

impl Totals {
    pub(super) fn add(&mut self, report: &StepReport, took: Duration) {
        self.substeps = self.substeps.max(report.substeps);
        self.impacts += report.impacts as u64;
        self.damped_impacts += report.damped_impacts as u64;
        self.contact_passes += report.contact_passes as u64;
        self.unconverged_steps += u64::from(report.unconverged.is_some());
        self.timed = (self.timed.0 + 1, self.timed.1 + took);
    }

    /// Returns the name of a deformable whose step was cut, if any was.
    pub(super) fn add_efforts<'a>(&mut self, scene: &'a Scene) -> Option<&'a str> {
        let mut cut = None;
        for (name, entity) in scene.softs() {
            let Ok(body) = scene.world.get::<&Deformable>(entity) else { continue };
            if body.handling.method == Method::Implicit {
                let (effort, work) =
                    (body.effort(), self.efforts.entry(name.to_owned()).or_default());
                (work.solves, work.iterations) =
                    (work.solves + effort.solves, work.iterations + effort.iterations);
                cut = cut.or((effort.cuts > 0).then_some(name));
            }
        }
        self.cut_steps += u64::from(cut.is_some());
        cut
    }
}
