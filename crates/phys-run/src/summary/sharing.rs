//! How the ranks of a run have shared its work.

use phys_scene::Scene;
use phys_world::Motion;
use serde::Serialize;

use crate::profile::Report;

/// The stages in which a rank mostly waits for the others.
const IDLE: [&str; 3] = ["waiting", "ghosts", "migration"];

#[derive(Serialize)]
pub(crate) struct Sharing {
    /// The dynamic bodies of each rank, at the end.
    pub(super) bodies: Vec<u64>,
    /// How much longer the busiest rank has worked than the mean one, as a share of that.
    pub(super) imbalance: f64,
    /// What the mean rank sends its neighbours in a substep.
    pub(super) messages_per_substep: f64,
    pub(super) bytes_per_substep: f64,
}

impl Sharing {
    /// `None` for a process on its own. `reports` are those of each rank.
    pub(crate) fn of(scene: &Scene, reports: &[Report]) -> Option<Self> {
        let (comm, traffic) =
            (Some(scene.physics.comm()).filter(|comm| !comm.is_alone())?, scene.physics.traffic());
        let busy = reports.iter().map(|report| {
            let working = report.stages.iter().filter(|stage| !IDLE.contains(&&*stage.name));
            working.map(|stage| stage.mean_ms).sum::<f64>()
        });
        let (most, mean) =
            (busy.clone().fold(0.0, f64::max), busy.sum::<f64>() / reports.len() as f64);

        let dynamic = scene
            .world
            .query::<&Motion>()
            .iter()
            .filter(|&&motion| motion == Motion::Dynamic)
            .count();
        let mut sent = [traffic.swaps, traffic.messages, traffic.bytes];
        comm.all_reduce_sum(&mut sent);
        Some(Self {
            bodies: comm.all_gather(dynamic as u64),
            imbalance: if mean > 0.0 { most / mean - 1.0 } else { 0.0 },
            messages_per_substep: sent[1] as f64 / sent[0].max(1) as f64,
            bytes_per_substep: sent[2] as f64 / sent[0].max(1) as f64,
        })
    }

    pub(super) fn text(&self) -> String {
        let Self { bodies, imbalance, messages_per_substep, bytes_per_substep } = self;
        let [least, most] = [bodies.iter().min(), bodies.iter().max()]
            .map(|count| count.copied().unwrap_or_default());
        format!(
            "ranks        {}, with {least} to {most} grains; imbalance {:.1}%; each sends {bytes_per_substep:.0} bytes a substep in {messages_per_substep:.1} messages",
            bodies.len(),
            100.0 * imbalance
        )
    }
}
