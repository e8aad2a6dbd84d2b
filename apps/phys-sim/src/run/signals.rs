//! Turns SIGINT and SIGTERM into a request to stop.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use phys_world::Crew;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

/// `timeout` and schedulers may send one signal twice over. A second Ctrl-C counts only after this.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Signals(Arc<AtomicUsize>);

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        let (caught, may_insist) =
            (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        flag::register_conditional_default(SIGINT, Arc::clone(&may_insist))?;
        for signal in [SIGINT, SIGTERM] {
            flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
        }
        // Caught, a limit on file size fails the write, as a full disk does.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;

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

    pub(super) fn caught_by_any(&self, crew: &Crew) -> Option<u8> {
        let mut negated = [-(self.0.load(SeqCst) as f64)];
        crew.least(&mut negated);
        Some(-negated[0] as u8).filter(|&signal| signal != 0)
    }
}
