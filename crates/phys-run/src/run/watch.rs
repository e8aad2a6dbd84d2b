//! Watches the steps, and warns the first time that one gives cause.

use std::collections::BTreeSet;

use phys_scene::Scene;
use phys_world::{ContactModel, StepReport};
use serde::{Deserialize, Serialize};

/// A grain that overlaps by more than this share of its radius no longer acts as a hard one.
const DEEPEST_OVERLAP: f64 = 0.2;

/// A substep of more than this many advised ones leaves an impact too few of them.
const COARSEST_SUBSTEP: f64 = 3.0;

/// Checkpoints hold it by these names.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Watch {
    /// What it has said. A resumed run says that again, since its results still rest on those steps.
    pub(super) told: Vec<String>,
    has_told_of_overlap: bool,
    has_told_of_substep: bool,
    has_told_of_passes: bool,
    /// The emitters that have been behind.
    blocked: BTreeSet<String>,
}

impl Watch {
    /// `first_cut` names the deformable, if this is the first step that the implicit solver cut.
    pub(super) fn after_step(
        &mut self,
        scene: &Scene,
        report: &StepReport,
        first_cut: Option<&str>,
    ) -> &[String] {
        let (known, warnings, time) = (self.told.len(), &mut self.told, scene.time());
        if report.grain_overlap > DEEPEST_OVERLAP
            && !std::mem::replace(&mut self.has_told_of_overlap, true)
        {
            let key = if scene.physics.settings.contact == ContactModel::Hooke {
                "contact.stiffness"
            } else {
                "the materials' young"
            };
            warnings.push(format!(
                "at {time:.6} s a grain overlaps by {:.0}% of its radius, and no longer acts as a hard one: raise {key}, or part any grains that start inside something",
                100.0 * report.grain_overlap
            ));
        }
        let substep = scene.dt / f64::from(report.substeps);
        if let Some(advised) =
            report.advised_substep.filter(|advised| substep > COARSEST_SUBSTEP * advised)
            && report.grain_overlap > 0.0
            && !std::mem::replace(&mut self.has_told_of_substep, true)
        {
            warnings.push(format!(
                "at {time:.6} s the substep is {substep:.2e} s where {advised:.2e} s is advised, so grains may bounce wrongly: raise simulation.substeps, or leave it out"
            ));
        }
        if let Some(id) = report.unconverged
            && !std::mem::replace(&mut self.has_told_of_passes, true)
        {
            warnings.push(format!(
                "at {time:.6} s the contacts around body {id} of {:?} ran out of passes before they converged, and may have given; the summary counts such steps",
                scene.name_of(id).unwrap_or_default()
            ));
        }
        for (name, emission) in scene.emitters().filter(|(_, emission)| emission.behind > 0) {
            if self.blocked.insert(name.to_owned()) {
                warnings.push(format!(
                    "at {time:.6} s {}, and will catch up if room appears while it is active",
                    blocked(name, emission.behind)
                ));
            }
        }
        if let Some(name) = first_cut {
            warnings.push(format!(
                "step {} did not converge in {name:?}, and was cut into shorter substeps; the summary counts such steps",
                scene.physics.steps()
            ));
        }
        &warnings[known..]
    }
}

pub(super) fn at_end(scene: &Scene) -> impl Iterator<Item = String> {
    let behind = scene.emitters().filter(|(_, emission)| emission.behind > 0);
    behind.map(|(name, emission)| {
        format!(
            "{}: enlarge its box, lower its rate, or give its bodies a velocity",
            blocked(name, emission.behind)
        )
    })
}

fn blocked(name: &str, behind: u64) -> String {
    format!(
        "the emitter {name:?} is blocked and {behind} {} behind",
        if behind == 1 { "body" } else { "bodies" }
    )
}
