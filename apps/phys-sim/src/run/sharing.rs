//! How the ranks of a run have shared its work.

use std::time::Duration;

use phys_scene::Scene;
use phys_world::Motion;
use serde::Serialize;

use crate::profile::Stage;

/// The stages in which a rank mostly waits for the others.
const IDLE: [&str; 3] = ["waiting", "ghosts", "migration"];

#[derive(Serialize)]
pub(super) struct Sharing {
    /// The dynamic bodies of each rank, at the end.
    pub(super) bodies: Vec<u64>,
    /// How much longer the busiest rank has worked than the mean one, as a share of that.
    pub(super) imbalance: f64,
    /// What the mean rank sends its neighbours in a substep.
    pub(super) messages_per_substep: f64,
    pub(super) bytes_per_substep: f64,
}

impl Sharing {
    /// `None` for a process on its own. Otherwise it turns `stages` into the mean times and the
    /// whole counts of all ranks.
    pub(super) fn of(scene: &Scene, stages: &mut [Stage]) -> Option<Self> {
        let (comm, traffic) =
            (Some(scene.physics.comm()).filter(|comm| !comm.is_alone())?, scene.physics.traffic());
        let own = stages
            .iter()
            .map(|stage| (stage.name.to_owned(), stage.time, stage.count.unwrap_or_default().1));
        let ranks = comm.all_gather(own.collect::<Vec<_>>());
        for stage in stages {
            let each = || ranks.iter().flatten().filter(|theirs| theirs.0 == stage.name);
            stage.time = each().map(|theirs| theirs.1).sum::<Duration>() / ranks.len() as u32;
            stage.count = stage.count.map(|(what, _)| (what, each().map(|theirs| theirs.2).sum()));
        }
        let busy = ranks.iter().map(|stages| {
            stages
                .iter()
                .filter(|stage| !IDLE.contains(&&*stage.0))
                .map(|stage| stage.1.as_secs_f64())
                .sum::<f64>()
        });
        let (most, mean) =
            (busy.clone().fold(0.0, f64::max), busy.sum::<f64>() / ranks.len() as f64);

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
