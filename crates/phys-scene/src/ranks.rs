//! A scene that several processes share. Internal: no stable API.

use crate::{Scene, SceneError};
use phys_comm::Communicator;

/// Until they know where bodies lie, ranks take them by turns in runs of this many ids.
const RUN: u64 = 1024;

/// Whether this rank is the first to have the dynamic body of this id.
pub(crate) fn is_dealt(comm: &Communicator, id: u64) -> bool {
    (id / RUN) as usize % comm.count() == comm.rank()
}

pub(crate) fn refusal(feature: &str) -> String {
    format!("a run on several ranks does not support {feature}: run it without mpirun")
}

/// Finishes a scene that each rank has made its share of, or fails on all of them.
pub(crate) fn assemble<T>(
    comm: &Communicator,
    share: Result<T, SceneError>,
    scene: impl Fn(&mut T) -> &mut Scene,
) -> Result<T, SceneError> {
    let mut share = comm.agree(share, SceneError::new)?;
    let Scene { world, physics, .. } = scene(&mut share);
    physics.join(comm);
    physics.migrate(world).map_err(|error| SceneError::new(error.to_string()))?;
    Ok(share)
}
