//! What the steps so far add up to.

use std::collections::BTreeMap;

use phys_scene::Scene;
use phys_world::{Deformable, Energy, Method, StepReport};
use serde::{Deserialize, Serialize};

use crate::substeps::Requests;

/// Checkpoints hold it by these names.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Totals {
    pub(crate) initial_energy: Option<Joules>,
    /// The most that a step has had.
    pub(crate) substeps: u32,
    pub(crate) impacts: u64,
    pub(crate) damped_impacts: u64,
    pub(crate) contact_passes: u64,
    /// The steps in which an island ran out of passes.
    pub(crate) unconverged_steps: u64,
    /// Of each implicit deformable, by name.
    pub(crate) efforts: BTreeMap<String, Work>,
    /// The steps that the implicit solver had to cut.
    pub(crate) cut_steps: u64,
    /// Who asked for the substeps of the step that had the most.
    pub(crate) requests: Requests,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Joules {
    kinetic: f64,
    potential: f64,
    elastic: f64,
    pub(crate) total: f64,
}

impl From<Energy> for Joules {
    fn from(energy: Energy) -> Self {
        let Energy { kinetic, potential, elastic, .. } = energy;
        Self { kinetic, potential, elastic, total: energy.total() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Work {
    pub(crate) solves: u64,
    pub(crate) iterations: u64,
}

impl Totals {
    pub(crate) fn add(&mut self, report: &StepReport) {
        self.substeps = self.substeps.max(report.substeps);
        self.impacts += report.impacts as u64;
        self.damped_impacts += report.damped_impacts as u64;
        self.contact_passes += report.contact_passes as u64;
        self.unconverged_steps += u64::from(report.unconverged.is_some());
    }

    /// Returns the name of a deformable whose step was cut, if any was.
    pub(crate) fn add_efforts<'a>(&mut self, scene: &'a Scene) -> Option<&'a str> {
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
