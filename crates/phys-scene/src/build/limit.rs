//! Refuses a scene that would not fit, before any of it is made.

use phys_world::MAX_POINTS;
use sysinfo::System;

use super::{Named, lattice, soft};
use crate::error::Fault;

const MAX_BODIES: f64 = 200e6;
const BYTES_PER_SPHERE: f64 = 900.0;
const BYTES_PER_SOLID: f64 = 4000.0;
const BYTES_PER_SPRING: f64 = 200.0;
const BYTES_PER_POINT: f64 = 400.0;
const BYTES_PER_HAIR_POINT: f64 = 40.0;
const GIB: f64 = (1 << 30) as f64;

/// Smaller scenes are not worth a look at the machine.
const SMALL_BYTES: f64 = 64e6;

pub(super) fn check(tables: &[Named]) -> Result<(), Fault> {
    let (mut bodies, mut bytes) = (0.0, 0.0);
    for Named { kind, fields, .. } in tables {
        let blame = |message| {
            if *kind == "lattice" {
                fields.fault("counts", message)
            } else {
                fields.fault_here(message)
            }
        };
        if *kind == "lattice" {
            let (count, springs) = lattice::size(fields)?;
            bodies += count;
            bytes += count * if fields.has("sphere") { BYTES_PER_SPHERE } else { BYTES_PER_SOLID }
                + springs * BYTES_PER_SPRING;
        } else if soft::SOFT_TABLES.contains(kind) {
            // More than the limit is refused later, by its key.
            let points =
                Some(soft::size(kind, fields)?).filter(|&points| points <= MAX_POINTS as f64);
            bytes += points.unwrap_or_default()
                * if *kind == "hair" { BYTES_PER_HAIR_POINT } else { BYTES_PER_POINT };
        }
        if bodies > MAX_BODIES {
            return Err(blame(format!(
                "the scene would have {bodies:.3e} bodies, past the limit of {MAX_BODIES:e}"
            )));
        }
        if let Some(memory) =
            (bytes > SMALL_BYTES).then(memory).flatten().filter(|&memory| bytes > memory)
        {
            let message = format!(
                "the scene needs about {:.1} GiB of memory, past this machine's limit of {:.1} GiB",
                bytes / GIB,
                memory / GIB
            );
            return Err(blame(message));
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
