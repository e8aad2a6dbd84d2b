//! All that a run holds, and the checkpoint of it.

use std::io;

use anyhow::Result;
use phys_scene::{Checkpoint, Scene, Source};
use phys_world::Measurements;

use super::{blame::Blame, claim::Claim, clock::Clock, notes::Notes};
use crate::{host::Host, options::Options, output::Output, profile::Trace, warnings::Warnings};

pub(super) struct State {
    pub(super) scene: Scene,
    pub(super) source: Source,
    pub(super) options: Options,
    pub(super) host: Host,
    pub(super) notes: Notes,
    pub(super) output: Option<Output>,
    pub(super) trace: Option<Trace>,
    pub(super) warnings: Warnings,
    pub(super) clock: Clock,
    pub(super) blame: Blame,
    /// The step and the time from which this process has run it.
    pub(super) began_at: (u64, f64),
    pub(super) last_step: u64,
    /// With the points of deformables, on all ranks.
    pub(super) bodies: usize,
    /// The scene, if it has been measured since its last step.
    pub(super) measured: Option<Measurements>,
    /// Whether the file of `--checkpoint` holds this run.
    pub(super) is_saved: bool,
    pub(super) is_in_sweep: bool,
    pub(super) _claim: Claim,
}

impl State {
    /// Writes the checkpoint, if one is wanted.
    pub(super) fn save(&mut self) -> Result<()> {
        let Some(path) = &self.options.checkpoint else { return Ok(()) };
        let mark = self.output.as_ref().map(Output::mark).transpose();
        let mark = self.host.comm.agree(mark, io::Error::other);
        // If the output is not on the disk, the last checkpoint can write it again. With no such
        // checkpoint, the state alone is still worth saving.
        if mark.is_ok() || !self.is_saved {
            self.notes.output = mark.as_ref().ok().cloned().flatten();
            Checkpoint::save(
                &self.scene,
                &self.source,
                &serde_json::to_string(&self.notes)?,
                path,
            )?;
            self.is_saved = true;
        }
        self.clock.charge_save();
        Ok(mark.map(drop)?)
    }
}
