//! Refuses a scene that would not fit, before any of it is made.

use sysinfo::System;

use super::{Named, lattice};
use crate::error::Fault;

const MAX_BODIES: f64 = 200e6;
const BYTES_PER_SPHERE: f64 = 900.0;
const BYTES_PER_SOLID: f64 = 4000.0;
const BYTES_PER_SPRING: f64 = 200.0;
const GIB: f64 = (1 << 30) as f64;

/// Smaller scenes are not worth a look at the machine.
const SMALL_BYTES: f64 = 64e6;

pub(super) fn check(tables: &[Named]) -> Result<(), Fault> {
    let (mut bodies, mut bytes) = (0.0, 0.0);
    for Named { fields, .. } in tables.iter().filter(|table| table.kind == "lattice") {
        let (count, springs) = lattice::size(fields)?;
        bodies += count;
        bytes += count * if fields.has("sphere") { BYTES_PER_SPHERE } else { BYTES_PER_SOLID }
            + springs * BYTES_PER_SPRING;
        if bodies > MAX_BODIES {
            return Err(fields.fault(
                "counts",
                format!(
                    "the scene would have {bodies:.3e} bodies, past the limit of {MAX_BODIES:e}"
                ),
            ));
        }
        if let Some(memory) =
            (bytes > SMALL_BYTES).then(memory).flatten().filter(|&memory| bytes > memory)
        {
            let message = format!(
                "the scene needs about {:.1} GiB of memory, past this machine's limit of {:.1} GiB",
                bytes / GIB,
                memory / GIB
            );
            return Err(fields.fault("counts", message));
        }
    }
    Ok(())
}

fn memory() -> Option<f64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (bytes > 0).then_some(bytes as f64)
}
