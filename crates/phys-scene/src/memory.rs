//! Refuses what would not fit in the memory that this process may use.

use std::cell::OnceCell;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const GIB: f64 = (1 << 30) as f64;

/// Less is not worth a look at the machine.
const SMALL_BYTES: f64 = 64e6;

/// Growing lists and the allocator reserve more addresses than they fill.
const ADDRESSES_PER_BYTE: f64 = 1.5;

/// The limits on a process. They are read once, when something large first asks.
#[derive(Debug)]
pub(crate) struct Memory {
    /// How many ranks like this one share the machine.
    ranks_here: f64,
    tightest: OnceCell<Option<Limit>>,
}

#[derive(Clone, Copy, Debug)]
struct Limit {
    name: &'static str,
    /// What it leaves for this process.
    bytes: f64,
}

impl Default for Memory {
    fn default() -> Self {
        Self::shared_by(1.0)
    }
}

impl Memory {
    pub(crate) fn shared_by(ranks_here: f64) -> Self {
        Self { ranks_here, tightest: OnceCell::new() }
    }

    /// The error says that `subject` needs too much, if it takes `bytes` in this process.
    pub(crate) fn check(&self, subject: &str, bytes: f64) -> Result<(), String> {
        if bytes <= SMALL_BYTES {
            return Ok(());
        }
        match self.tightest.get_or_init(|| self.find_tightest()) {
            Some(limit) if bytes > limit.bytes => Err(format!(
                "{subject} needs about {:.2} GiB of memory{}, but {} leaves room for {:.2} GiB",
                bytes / GIB,
                if self.ranks_here > 1.0 { " on each rank" } else { "" },
                limit.name,
                limit.bytes / GIB
            )),
            _ => Ok(()),
        }
    }

    fn find_tightest(&self) -> Option<Limit> {
        let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        system.refresh_memory();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid);

        let shared = |name, bytes: u64| Limit { name, bytes: bytes as f64 / self.ranks_here };
        let machine = Some(system.total_memory())
            .filter(|&bytes| bytes > 0)
            .map(|bytes| shared("this machine's limit", bytes));
        let cgroup = process.and_then(|process| process.cgroup_limits()).map(|limits| {
            shared("the limit of this job or container (its cgroup)", limits.total_memory)
        });
        let addresses = address_space().map(|bytes| {
            let free = bytes.saturating_sub(process.map_or(0, |process| process.virtual_memory()));
            Limit {
                name: "the limit on address space (ulimit -v)",
                bytes: free as f64 / ADDRESSES_PER_BYTE,
            }
        });
        [machine, cgroup, addresses]
            .into_iter()
            .flatten()
            .min_by(|a, b| a.bytes.total_cmp(&b.bytes))
    }
}

fn address_space() -> Option<u64> {
    cfg_select! {
        target_os = "linux" => {
            use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
            let (limit, _) = getrlimit(Resource::RLIMIT_AS).ok()?;
            (limit != RLIM_INFINITY).then_some(limit as _)
        }
        _ => None,
    }
}
