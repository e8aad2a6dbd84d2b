//! Turns the signals that would end the program into a request to stop.

use std::{
    ffi::c_int,
    fs,
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use signal_hook::{consts::signal::*, flag};

/// What a user, a closed terminal, a scheduler or a limit on processor time sends.
const STOPPING: &[c_int] = cfg_select! {
    unix => &[SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU],
    _ => &[SIGINT, SIGTERM],
};

/// `timeout` and schedulers may send one signal twice over. A second Ctrl-C counts only after this.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Signals(Arc<AtomicUsize>);

impl Signals {
    pub(crate) fn catch() -> io::Result<Self> {
        let (caught, may_insist) =
            (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let ignored = ignored();
        for &signal in STOPPING.iter().filter(|&signal| ignored >> (signal - 1) & 1 == 0) {
            if signal == SIGINT {
                flag::register_conditional_default(signal, Arc::clone(&may_insist))?;
            }
            flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
        }
        // Caught, a limit on file size fails the write, as a full disk does.
        #[cfg(unix)]
        flag::register(SIGXFSZ, Arc::default())?;

        let watched = Arc::clone(&caught);
        thread::Builder::new().name("signals".to_owned()).spawn(move || {
            while watched.load(SeqCst) == 0 {
                thread::sleep(PATIENCE);
            }
            thread::sleep(PATIENCE);
            may_insist.store(true, SeqCst);
        })?;
        Ok(Self(caught))
    }

    pub(crate) fn caught(&self) -> Option<u8> {
        Some(self.0.load(SeqCst) as u8).filter(|&signal| signal != 0)
    }
}

/// A bit for each signal that was inherited as ignored, from signal 1 up.
///
/// Only Linux tells that without `unsafe`. Elsewhere, output that goes to no terminal is taken as
/// the sign of `nohup`, which ignores signal 1.
fn ignored() -> u128 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or_else(|| u128::from(!io::stdout().is_terminal()))
}
