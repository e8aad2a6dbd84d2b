//! Finds the mistakes that are quick to find, before anything large is built or read.

use phys_world::{Physics, hecs::World};

use super::{Builder, Named};
use crate::{error::Fault, mesh, table};

/// Files of more than this many bytes in all take a while to read.
const LARGE_FILES: u64 = 8 << 20;

impl Builder<'_> {
    pub(super) fn rehearse(&mut self, tables: &[Named]) -> Result<(), Fault> {
        let mut bytes = 0;
        for Named { kind, fields, .. } in tables {
            let (limit, holders) = match *kind {
                "import" => (table::LIMIT_IN_MIB, vec![fields.clone()]),
                "mesh" | "cloth" | "jelly" => (mesh::LIMIT_IN_MIB, vec![fields.clone()]),
                // A mistake in these keys is told when they are read.
                _ => (
                    mesh::LIMIT_IN_MIB,
                    ["hull", "solid"].iter().filter_map(|key| fields.child(key).ok()?).collect(),
                ),
            };
            for fields in holders {
                let Some(file) = fields.get::<&str>("file")? else { continue };
                let path = self.folder.join(file);
                bytes += self
                    .reader
                    .size(&path, limit)
                    .map_err(|error| fields.unreadable(&path, error))?;
            }
        }
        if bytes < LARGE_FILES && !self.demand.is_large() {
            return Ok(());
        }

        // What is small and names no body is made once for nothing.
        let mut spare = Physics::new(self.physics.settings);
        spare.materials_mut().clone_from(self.physics.materials());
        let physics = std::mem::replace(&mut self.physics, spare);
        for Named { kind, fields, .. } in tables {
            match *kind {
                "body" => _ = self.add_body(fields)?,
                "lattice" => {
                    let body = self.read_body(fields)?;
                    self.spawn(fields, body, None)?;
                }
                "plane" => _ = self.add_plane(fields)?,
                "container" => _ = self.add_container(fields)?,
                "emitter" => self.add_emitter(fields)?,
                "sink" => self.add_sink(fields)?,
                _ => {}
            }
        }
        (self.world, self.physics) = (World::new(), physics);
        Ok(())
    }
}
