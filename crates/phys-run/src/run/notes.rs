//! What a run starts from, and what its checkpoints hold beside the scene.

use phys_scene::{Checkpoint, Scene, Source};
use serde::{Deserialize, Serialize};

use super::{until::Until, watch::Watch};
use crate::{output::Mark, totals::Totals};

/// Checkpoints hold it as JSON, by these names.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub(super) totals: Totals,
    pub(super) watch: Watch,
    pub(super) until: Until,
    /// Each `--set` of the run, and of each resume since.
    pub(super) overrides: Vec<String>,
    pub(super) output: Option<Mark>,
}

pub(super) struct Start {
    pub(super) scene: Scene,
    pub(super) source: Source,
    pub(super) notes: Notes,
    pub(super) is_exact: bool,
}

impl From<Checkpoint> for Start {
    fn from(Checkpoint { scene, source, notes, is_exact, .. }: Checkpoint) -> Self {
        // Another program's notes are its own business.
        let notes = serde_json::from_str(&notes).unwrap_or_default();
        Self { scene, source, notes, is_exact }
    }
}
