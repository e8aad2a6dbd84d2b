//! Stops a run once it meets a condition.

use std::collections::BTreeSet;

use phys_scene::Scene;
use phys_world::{ContactModel, Measurements, StepError};
use serde::{Deserialize, Serialize};

use crate::condition::{self, Condition};

/// Checkpoints hold it by these names, so that a resumed run stops where an unbroken one would.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Until {
    /// The conditions that some step has not met. A pile that starts at rest has yet to settle.
    armed: BTreeSet<String>,
}

impl Until {
    /// The first of the `conditions` that now stops the run. The scene may have been `measured` already.
    pub(super) fn check(
        &mut self,
        conditions: &[Condition],
        scene: &mut Scene,
        measured: &mut Option<Measurements>,
    ) -> Result<Option<Condition>, StepError> {
        if conditions.is_empty() || scene.physics.steps() == 0 {
            return Ok(None);
        }
        let has_grains =
            matches!(scene.physics.settings.contact, ContactModel::Hertz | ContactModel::Hooke);
        if measured.is_none() && conditions.iter().any(|own| own.needs_contacts(has_grains)) {
            *measured = Some(scene.physics.measure(&scene.world)?);
        }
        let measured = measured.map_or_else(|| scene.physics.measure_motion(&scene.world), Ok)?;
        let row = condition::row(scene, &measured);
        let (met, unmet): (Vec<Condition>, _) = conditions.iter().partition(|own| own.is_met(&row));
        self.armed.extend(unmet.iter().map(Condition::to_string));
        Ok(met.into_iter().find(|own| self.is_armed(own)))
    }

    pub(super) fn is_armed(&self, condition: &Condition) -> bool {
        self.armed.contains(&condition.to_string())
    }
}
