//! Finds the bodies that have entered a sink, and removes them.

use hecs::{Entity, World};
use phys_core::InvalidValue;

use crate::{
    BodyId, Motion, Physics, Removal, Sink,
    flow::{Drain, Path, check_corners},
    sync::Tables,
};

/// A body that a sink will remove once the step is stored.
pub(crate) struct Sunk {
    id: BodyId,
    entity: Entity,
    sink: usize,
    mass: f64,
}

impl Physics {
    /// Adds a sink. A body that enters several in one step counts for the one added first.
    pub fn add_sink(&mut self, sink: Sink) -> Result<(), InvalidValue> {
        check_corners(sink.min, sink.max)?;
        self.flow.drains.push(Drain { sink, removal: Removal::default() });
        Ok(())
    }

    /// What each sink has removed, in the order they were added.
    pub fn sinks(&self) -> impl ExactSizeIterator<Item = Removal> {
        self.flow.drains.iter().map(|drain| drain.removal)
    }

    /// The bodies that have entered a sink in the step of `dt` that is yet to be stored, in order of id.
    pub(crate) fn find_sunk(&self, tables: &Tables, dt: f64) -> Vec<Sunk> {
        let sinks = self.flow.drains.iter().map(|drain| drain.sink).enumerate();
        let sinks: Vec<_> = sinks
            .filter(|(_, sink)| sink.active.interval().contains(&(self.time() + 0.5 * dt)))
            .collect();
        if sinks.is_empty() {
            return Vec::new();
        }
        let _span = tracing::info_span!("sinks").entered();
        let periodic = &self.settings.periodic;
        self.mirror.select(tables, |member| {
            let (row, end) = (tables.row(&member), self.mirror.store.outcome(member.entity.id())?);
            let path = Path::of(&row, (end.position, end.velocity), dt, periodic);
            let meets = |sink: &Sink| path.any_piece(periodic, |start, end| sink.meets(start, end));
            let (sink, _) =
                sinks.iter().find(|(_, sink)| row.motion == Motion::Dynamic && meets(sink))?;
            Some(Sunk { id: member.id, entity: member.entity, sink: *sink, mass: row.mass })
        })
    }

    /// Returns how many bodies all ranks have removed.
    pub(crate) fn remove(&mut self, world: &mut World, sunk: &[Sunk]) -> usize {
        if self.flow.drains.is_empty() {
            return 0;
        }
        // Each was found in this world, in this step.
        sunk.iter().for_each(|body| _ = world.despawn(body.entity));
        let mut all = self
            .comm()
            .all_gather(
                sunk.iter().map(|body| (body.id.0, body.sink, body.mass)).collect::<Vec<_>>(),
            )
            .concat();
        all.sort_by_key(|body| body.0);
        for &(_, sink, mass) in &all {
            let removal = &mut self.flow.drains[sink].removal;
            (removal.removed, removal.mass) = (removal.removed + 1, removal.mass + mass);
        }
        all.len()
    }
}
