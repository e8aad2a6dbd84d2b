//! Tells each warning to the listener, and keeps it for the summary.

use std::sync::Arc;

use phys_scene::printable;

use crate::host::{Host, Listener};

/// Internal: no stable API.
pub struct Warnings {
    told: Vec<String>,
    /// Of several ranks, only the leader has one.
    listener: Option<Arc<dyn Listener>>,
}

impl Warnings {
    /// It begins with those of the host.
    pub fn of(host: &Host) -> Self {
        let listener = host.comm.is_leader().then(|| Arc::clone(&host.listener));
        let mut warnings = Self { told: Vec::new(), listener };
        host.warnings.iter().for_each(|warning| warnings.tell(warning));
        warnings
    }

    /// Control characters are escaped.
    pub fn tell(&mut self, warning: impl AsRef<str>) {
        let warning = printable(warning.as_ref());
        self.listener.iter().for_each(|listener| listener.warn(&warning));
        self.told.push(warning);
    }

    /// In order.
    pub fn told(&self) -> &[String] {
        &self.told
    }
}
