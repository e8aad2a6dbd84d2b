//! What this process has used of the machine.

use std::{collections::BTreeMap, time::Duration};

/// The seconds of work after which it costs little to ask the system for the peak memory, and to read
/// it from a file.
pub(crate) const WORTH_ASKING: f64 = 5e-4;
const WORTH_READING: f64 = 2e-2;

/// So many page faults are worth reading it too.
const MANY_FAULTS: u64 = 512;

/// The most memory that this process has held, in bytes, if the system tells.
pub fn peak_memory() -> Option<u64> {
    cfg_select! {
        target_os = "linux" => {
            let status = std::fs::read_to_string("/proc/self/status").ok()?;
            let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
            Some(1024 * line.trim().trim_end_matches("kB").trim().parse::<u64>().ok()?)
        }
        _ => quick_look().map(|look| look.peak),
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct QuickLook {
    /// On Linux it is never less than what the program that started this one held.
    peak: u64,
    page_faults: u64,
}

fn quick_look() -> Option<QuickLook> {
    cfg_select! {
        unix => {
            use nix::sys::resource::{UsageWho, getrusage};
            let (usage, unit) = (getrusage(UsageWho::RUSAGE_SELF).ok()?, if cfg!(target_vendor = "apple") { 1 } else { 1024 });
            Some(QuickLook { peak: unit * usage.max_rss() as u64, page_faults: usage.minor_page_faults() as u64 })
        }
        _ => None,
    }
}

/// The processor time of the process, or of the threads of the current pool alone.
pub(crate) fn processor_time(of_pool: bool) -> Option<Duration> {
    cfg_select! {
        unix => {
            use nix::time::ClockId;
            let read = |clock: ClockId| clock.now().ok().map(Duration::from);
            match of_pool {
                true => rayon::broadcast(|_| read(ClockId::CLOCK_THREAD_CPUTIME_ID)).into_iter().sum(),
                false => read(ClockId::CLOCK_PROCESS_CPUTIME_ID),
            }
        }
        _ => {
            _ = of_pool;
            None
        }
    }
}

/// Who has raised the peak memory, and by how many bytes.
#[derive(Debug)]
pub(crate) struct Owners {
    peak: u64,
    /// The first peak, past which a quick look tells this process's own, and the faults at the last reading.
    known: QuickLook,
    bytes: BTreeMap<&'static str, u64>,
}

/// What there is already belongs to the program.
impl Default for Owners {
    fn default() -> Self {
        let mut owners =
            Self { peak: 0, known: quick_look().unwrap_or_default(), bytes: BTreeMap::new() };
        owners.note("program", f64::INFINITY);
        owners
    }
}

impl Owners {
    /// Gives `owner` what the peak has grown by since the last look, if its `seconds` of work are worth one.
    pub(crate) fn note(&mut self, owner: &'static str, seconds: f64) {
        let Some(look) = quick_look() else { return };
        let has_faulted = look.page_faults >= self.known.page_faults + MANY_FAULTS;
        let peak = if look.peak > self.known.peak {
            Some(look.peak)
        } else if has_faulted || seconds > WORTH_READING {
            self.known.page_faults = look.page_faults;
            peak_memory()
        } else {
            None
        };
        if let Some(peak) = peak.filter(|&peak| peak > self.peak) {
            *self.bytes.entry(owner).or_default() += peak - std::mem::replace(&mut self.peak, peak);
        }
    }

    /// As of the last look.
    pub(crate) fn peak(&self) -> u64 {
        self.peak
    }

    pub(crate) fn owners(&self) -> BTreeMap<String, u64> {
        self.bytes.iter().map(|(&owner, &bytes)| (owner.to_owned(), bytes)).collect()
    }
}
