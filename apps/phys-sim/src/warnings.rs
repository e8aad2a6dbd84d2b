//! Says each warning on stderr, and keeps it for the summary.

use std::io::{self, Write};

use phys_comm::Communicator;
use phys_scene::printable;

#[derive(Default)]
pub(crate) struct Warnings {
    told: Vec<String>,
    /// Of several ranks, only the leader prints.
    is_silent: bool,
}

impl Warnings {
    pub(crate) fn of(comm: &Communicator) -> Self {
        Self { told: Vec::new(), is_silent: !comm.is_leader() }
    }

    pub(crate) fn tell(&mut self, warning: impl AsRef<str>) {
        let warning = printable(warning.as_ref());
        if !self.is_silent {
            // A closed terminal is no reason to stop.
            _ = writeln!(io::stderr(), "warning: {warning}");
        }
        self.told.push(warning);
    }

    pub(crate) fn told(&self) -> &[String] {
        &self.told
    }
}
