//! Refuses what would not fit in this machine.

use sysinfo::System;

const GIB: f64 = (1 << 30) as f64;

/// Less is not worth a look at the machine.
const SMALL_BYTES: f64 = 64e6;

/// The error says that `subject` needs too much.
pub(crate) fn check(subject: &str, bytes: f64) -> Result<(), String> {
    match (bytes > SMALL_BYTES).then(total).flatten().filter(|&memory| bytes > memory) {
        Some(memory) => Err(format!(
            "{subject} needs about {:.1} GiB of memory, past this machine's limit of {:.1} GiB",
            bytes / GIB,
            memory / GIB
        )),
        None => Ok(()),
    }
}

fn total() -> Option<f64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (bytes > 0).then_some(bytes as f64)
}
